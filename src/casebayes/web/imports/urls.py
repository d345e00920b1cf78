from casebayes.web.access import CASEWORKERS
from casebayes.web.imports import views
from casebayes.web.routing import ACTION, FORM, route

app_name = "imports"
urlpatterns = [
    route("", views.start, "start", CASEWORKERS, FORM),
    route("<int:import_id>/", views.review, "review", CASEWORKERS, FORM),
    route("<int:import_id>/discard/", views.discard, "discard", CASEWORKERS, ACTION),
]
