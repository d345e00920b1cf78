from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.intake.imports import views

app_name = "imports"
urlpatterns = [
    route("", views.start, "start", CASEWORKERS, FORM),
    route("<int:import_id>/", views.review, "review", CASEWORKERS, FORM),
    route("<int:import_id>/discard/", views.discard, "discard", CASEWORKERS, ACTION),
    route("<int:import_id>/undo/", views.undo, "undo", CASEWORKERS, FORM),
    route("mappings/<int:mapping_id>/", views.download_mapping, "mapping", CASEWORKERS),
    route("mappings/<int:mapping_id>/delete/", views.delete_mapping, "delete_mapping", CASEWORKERS, ACTION),
]
