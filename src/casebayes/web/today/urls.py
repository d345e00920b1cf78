from casebayes.web.access import CASEWORKERS, SIGNED_IN
from casebayes.web.routing import ACTION, route
from casebayes.web.today import views

urlpatterns = [
    route("", views.today, "home", SIGNED_IN),
    route("today/due/", views.all_due, "all-due", CASEWORKERS),
    route("today/seen/", views.mark_seen, "mark-seen", CASEWORKERS, ACTION),
]
