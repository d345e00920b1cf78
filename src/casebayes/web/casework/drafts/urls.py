from casebayes.web.casework.drafts import views
from casebayes.web.core.access import CASEWORKERS, PUBLIC
from casebayes.web.core.routing import ACTION, FORM, route

app_name = "drafts"
urlpatterns = [
    route("", views.own_drafts, "list", CASEWORKERS),
    route("<int:draft_id>/", views.one_draft, "draft", CASEWORKERS, FORM),
    # These two take a ticket in place of a session.
    route("autosave/", views.autosave, "autosave", PUBLIC, ACTION),
    route("later/", views.finish_later, "later", PUBLIC, ACTION),
]
