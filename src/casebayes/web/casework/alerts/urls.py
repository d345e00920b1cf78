from casebayes.web.casework.alerts import views
from casebayes.web.core.access import ADMINISTRATORS, CASEWORKERS
from casebayes.web.core.routing import FORM, route

app_name = "alerts"
urlpatterns = [
    route("account/alerts/", views.own, "own", CASEWORKERS, FORM),
    route("administration/alerts/", views.delivery, "delivery", ADMINISTRATORS, FORM),
]
