from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.intake.imports import views

app_name = "imports"
urlpatterns = [
    route("", views.start, "start", CASEWORKERS, FORM),
    route("<int:import_id>/", views.review, "review", CASEWORKERS, FORM),
    route("<int:import_id>/discard/", views.discard, "discard", CASEWORKERS, ACTION),
]
