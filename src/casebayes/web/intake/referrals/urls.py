from casebayes.web.core.access import CASEWORKERS, SUPERVISORS
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.intake.referrals import link_views, prior_views, views

app_name = "intake"
urlpatterns = [
    route("", views.queue, "queue", CASEWORKERS),
    route("decided/", views.decided, "decided", CASEWORKERS),
    route("new/", views.new, "new", CASEWORKERS, FORM),
    route("<int:referral_id>/", views.item, "item", CASEWORKERS, FORM),
    route("<int:referral_id>/undo/", views.undo, "undo", CASEWORKERS, FORM),
    route("<int:referral_id>/files/<int:file_id>/", views.file, "file", CASEWORKERS),
    route("links/", link_views.links, "links", SUPERVISORS, FORM),
    route("links/<int:link_id>/revoke/", link_views.revoke, "revoke-link", SUPERVISORS, FORM),
    route("routes/", prior_views.routes, "routes", CASEWORKERS),
    route("routes/models/<int:model_id>/", prior_views.set_prior, "set-prior", SUPERVISORS, FORM),
    route("routes/<int:prior_id>/remove/", prior_views.remove_prior, "remove-prior", SUPERVISORS, ACTION),
]
