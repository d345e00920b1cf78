from casebayes.web.casework.caseload import opening, views
from casebayes.web.core.access import CASE_READERS, CASEWORKERS
from casebayes.web.core.routing import ACTION, FORM, route

app_name = "caseload"
urlpatterns = [
    route("", views.case_list, "list", CASE_READERS),
    route("export/", views.export_page, "export", CASE_READERS, ACTION),
    route("open/", opening.open_page, "open", CASEWORKERS, FORM),
    route("open/referral/<int:referral_id>/", opening.open_page, "open-referral", CASEWORKERS, FORM),
]
