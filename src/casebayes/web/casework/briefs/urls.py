from casebayes.web.casework.briefs import views
from casebayes.web.core.access import CASE_READERS, CASEWORKERS
from casebayes.web.core.routing import FORM, route

app_name = "briefs"
urlpatterns = [
    route("", views.briefs_given, "list", CASE_READERS),
    route("new/", views.new_brief, "new", CASEWORKERS, FORM),
    route("preview/", views.preview, "preview", CASEWORKERS),
]
