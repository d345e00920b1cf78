from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.routing import FORM, route
from casebayes.web.governance.retention import views

app_name = "retention"
urlpatterns = [
    route("", views.due, "due", SUPERVISORS),
    route("<int:case_id>/keep/", views.keep, "keep", SUPERVISORS, FORM),
    route("<int:case_id>/erase/", views.erase, "erase", SUPERVISORS, FORM),
    route("receipts/<int:number>/", views.receipt, "receipt", SUPERVISORS),
]
