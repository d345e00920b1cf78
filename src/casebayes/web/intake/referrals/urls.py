from casebayes.web.core.access import CASEWORKERS, SUPERVISORS
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.intake.referrals import prior_views, views

app_name = "intake"
urlpatterns = [
    route("", views.queue, "queue", CASEWORKERS),
    route("decided/", views.decided, "decided", CASEWORKERS),
    route("new/", views.new, "new", CASEWORKERS, FORM),
    route("<int:referral_id>/", views.item, "item", CASEWORKERS, FORM),
    route("routes/", prior_views.routes, "routes", CASEWORKERS),
    route("routes/models/<int:model_id>/", prior_views.set_prior, "set-prior", SUPERVISORS, FORM),
    route("routes/<int:prior_id>/remove/", prior_views.remove_prior, "remove-prior", SUPERVISORS, ACTION),
]
