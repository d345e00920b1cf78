"""What one run adds to its copy of the unit, before the server starts."""

from casebayes.web.cases.models import Case
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import Role, Team, User
from casebayes.web.modelling.workshop import drafts
from served import fiction


def arrange():
    """Returns the ids that addresses need."""
    modeller, model = User.objects.get(roles=[Role.MODELLER]), CaseModel.objects.get(name=fiction.MODEL)
    live = live_version(model)
    draft = drafts.start(modeller, fiction.MODEL, fiction.slower(live.text), "", live)
    return {
        "case_id": Case.objects.earliest("pk").pk,
        "team_id": Team.objects.earliest("pk").pk,
        "model_id": model.pk,
        "version_id": drafts.submit(modeller, draft.latest(), "To time it.").pk,
    }
