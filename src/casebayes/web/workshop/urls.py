from casebayes.web.access import MODELLERS, SIGNED_IN
from casebayes.web.catalogue.approval import APPROVERS
from casebayes.web.routing import ACTION, FORM, route
from casebayes.web.workshop.views import drafting, editor, studying, versions

_VERSION, _DRAFT = "versions/<int:version_id>/", "drafts/<int:draft_id>/"

app_name = "workshop"
urlpatterns = [
    route("", versions.models, "models", SIGNED_IN),
    route("new/", drafting.new_model, "new", MODELLERS, FORM),
    route(_VERSION, versions.overview, "version", SIGNED_IN, FORM),
    route(_VERSION + "statements/", versions.statements, "statements", SIGNED_IN),
    route(_VERSION + "card/", versions.card, "card", SIGNED_IN),
    route(_VERSION + "history/", versions.history, "versions", SIGNED_IN),
    route(_VERSION + "download/", versions.download, "download-version", SIGNED_IN),
    route(_VERSION + "preview/", versions.preview, "preview", APPROVERS, ACTION),
    route(_VERSION + "checks/", versions.run_checks, "run-checks", MODELLERS, ACTION),
    route(_VERSION + "draft/", drafting.draft_from, "draft-from", MODELLERS, ACTION),
    route(_DRAFT, drafting.overview, "draft", MODELLERS, FORM),
    route(_DRAFT + "statements/", drafting.statements, "draft-statements", MODELLERS),
    route(_DRAFT + "file/", drafting.file, "file", MODELLERS, FORM),
    route(_DRAFT + "download/", drafting.download, "download-draft", MODELLERS),
    route(_DRAFT + "history/", drafting.history, "history", MODELLERS, FORM),
    route(_DRAFT + "put-away/", drafting.put_away, "put-away", MODELLERS, ACTION),
    route(_DRAFT + "<slug:section>/", editor.questions, "questions", MODELLERS, FORM),
    route(_DRAFT + "<slug:section>/add/", editor.add_part, "add-part", MODELLERS, FORM),
    route(_DRAFT + "<slug:section>/remove/", editor.remove_part, "remove-part", MODELLERS, FORM),
    route("studies/", studying.studies, "studies", MODELLERS),
    route("studies/<slug:kind>/", studying.start, "study", MODELLERS, FORM),
    route("results/<int:job_id>/", studying.result, "result", APPROVERS, FORM),
    route("results/<int:job_id>/remove/", studying.stop, "stop", MODELLERS, ACTION),
]
