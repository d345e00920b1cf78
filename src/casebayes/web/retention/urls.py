from casebayes.web.access import SUPERVISORS
from casebayes.web.retention import views
from casebayes.web.routing import FORM, route

app_name = "retention"
urlpatterns = [
    route("", views.due, "due", SUPERVISORS),
    route("<int:case_id>/keep/", views.keep, "keep", SUPERVISORS, FORM),
    route("<int:case_id>/erase/", views.erase, "erase", SUPERVISORS, FORM),
]
