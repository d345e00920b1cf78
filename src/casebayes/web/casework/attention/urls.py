from casebayes.web.casework.attention import views
from casebayes.web.core.access import CASE_READERS
from casebayes.web.core.routing import FORM, route

app_name = "attention"
urlpatterns = [
    route("cases/<int:case_id>/attention/", views.deal, "deal", CASE_READERS, FORM),
    route("cases/<int:case_id>/concern/", views.concern, "concern", CASE_READERS, FORM),
]
