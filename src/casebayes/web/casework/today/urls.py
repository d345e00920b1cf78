from casebayes.web.casework.today import views
from casebayes.web.core.access import CASEWORKERS, SIGNED_IN
from casebayes.web.core.routing import ACTION, route

urlpatterns = [
    route("", views.today, "home", SIGNED_IN),
    route("today/seen/", views.mark_seen, "mark-seen", CASEWORKERS, ACTION),
]
