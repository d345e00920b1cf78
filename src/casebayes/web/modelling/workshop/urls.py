from casebayes.web.catalogue.approval import APPROVERS
from casebayes.web.core.access import MODELLERS, SIGNED_IN
from casebayes.web.core.routing import ACTION, FORM, route
from casebayes.web.modelling.workshop.views import drafts, editor, learning, studies, versions

_VERSION, _DRAFT = "versions/<int:version_id>/", "drafts/<int:draft_id>/"

app_name = "workshop"
urlpatterns = [
    route("", versions.models, "models", SIGNED_IN),
    route("new/", drafts.new_model, "new", MODELLERS, FORM),
    route(_VERSION, versions.overview, "version", SIGNED_IN, FORM),
    route(_VERSION + "statements/", versions.statements, "statements", SIGNED_IN),
    route(_VERSION + "card/", versions.card, "card", SIGNED_IN),
    route(_VERSION + "history/", versions.history, "versions", SIGNED_IN),
    route(_VERSION + "download/", versions.download, "download-version", SIGNED_IN),
    route(_VERSION + "preview/", versions.preview, "preview", APPROVERS, ACTION),
    route(_VERSION + "checks/", versions.run_checks, "run-checks", MODELLERS, ACTION),
    route(_VERSION + "draft/", drafts.draft_from, "draft-from", MODELLERS, ACTION),
    route(_DRAFT, drafts.overview, "draft", MODELLERS, FORM),
    route(_DRAFT + "statements/", drafts.statements, "draft-statements", MODELLERS),
    route(_DRAFT + "file/", drafts.file, "file", MODELLERS, FORM),
    route(_DRAFT + "download/", drafts.download, "download-draft", MODELLERS),
    route(_DRAFT + "history/", drafts.history, "history", MODELLERS, FORM),
    route(_DRAFT + "put-away/", drafts.put_away, "put-away", MODELLERS, ACTION),
    route(_DRAFT + "<slug:section>/", editor.questions, "questions", MODELLERS, FORM),
    route(_DRAFT + "<slug:section>/add/", editor.add_part, "add-part", MODELLERS, FORM),
    route(_DRAFT + "<slug:section>/remove/", editor.remove_part, "remove-part", MODELLERS, FORM),
    route("studies/", studies.studies, "studies", MODELLERS),
    route("studies/learn/", learning.choose_records, "learn", MODELLERS, FORM),
    route("studies/learn/<int:job_id>/", learning.choose_incident, "learn-choices", MODELLERS, FORM),
    route("studies/<slug:kind>/", studies.start, "study", MODELLERS, FORM),
    route("results/<int:job_id>/", studies.result, "result", APPROVERS, FORM),
    route("results/<int:job_id>/remove/", studies.stop, "stop", MODELLERS, ACTION),
]
