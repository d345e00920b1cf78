from casebayes.web.casework.supervision import case_views, label_views, views
from casebayes.web.casework.supervision.management_report.views import report_page
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS
from casebayes.web.core.routing import ACTION, FORM, route

_CASE = "cases/<int:case_id>/"
_LABEL = "supervision/labels/<int:label_id>/"

app_name = "supervision"
urlpatterns = [
    route("supervision/", views.home, "home", SUPERVISORS),
    route("supervision/handover/<int:user_id>/", views.caseload_handover, "caseload", CASEWORKERS, FORM),
    route("supervision/report/", report_page, "report", SUPERVISORS),
    route("supervision/labels/", label_views.labels, "labels", SUPERVISORS, FORM),
    route(f"{_LABEL}rename/", label_views.rename_label, "rename-label", SUPERVISORS, FORM),
    route(f"{_LABEL}retire/", label_views.retire_label, "retire-label", SUPERVISORS, ACTION),
    route(f"{_CASE}handover/", case_views.hand_over, "handover", CASEWORKERS, FORM),
    route(f"{_CASE}escalate/", case_views.escalate, "escalate", CASEWORKERS, FORM),
    route(f"{_CASE}escalate/<int:escalation_id>/", case_views.acknowledge, "acknowledge", SUPERVISORS, FORM),
    route(f"{_CASE}close/", case_views.close, "close", CASEWORKERS, FORM),
    route(f"{_CASE}close/<int:closure_id>/", case_views.sign_off, "sign-off", CASEWORKERS, FORM),
    route(f"{_CASE}told/<int:disclosure_id>/", case_views.tell_partner, "tell-partner", CASEWORKERS, ACTION),
]
