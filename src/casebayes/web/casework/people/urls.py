from casebayes.web.casework.people import views
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, SUPERVISORS
from casebayes.web.core.routing import ACTION, FORM, route

app_name = "people"
urlpatterns = [
    route("", views.page, "page", CASE_READERS),
    route("new/", views.add_party, "add-party", CASEWORKERS, FORM),
    route("<int:party_id>/end/", views.end_party, "end-party", CASEWORKERS, ACTION),
    route("<int:party_id>/safety-plan/", views.safety_plan, "safety-plan", CASEWORKERS, FORM),
    route("circumstance/", views.circumstance, "circumstance", CASEWORKERS, FORM),
    route("circumstance/check/", views.check_restraint, "check-restraint", CASEWORKERS),
    route("dates/<int:date_id>/", views.move_key_date, "move-date", CASEWORKERS, FORM),
    route("dates/new/", views.add_key_date, "add-date", CASEWORKERS, FORM),
    route("dates/<int:date_id>/cancel/", views.cancel_key_date, "cancel-date", CASEWORKERS, ACTION),
    route("links/new/", views.add_link, "add-link", CASEWORKERS, FORM),
    route("links/<int:link_id>/remove/", views.remove_link, "remove-link", CASEWORKERS, ACTION),
    route("merge/", views.merge_page, "merge", SUPERVISORS, FORM),
    route("merge/<int:merge_id>/undo/", views.undo_merge, "undo-merge", SUPERVISORS, FORM),
]
