from casebayes.web.intake.imports.models import Import
from tests.web.routes import Expect


def own_import(unit, user):
    return {"import_id": Import.objects.create(user=user, kind="reports", state="discarded").pk}


EXPECTED = {
    "imports:start": Expect("analyst supervisor"),
    "imports:review": Expect("analyst supervisor", arguments=own_import),
    "imports:discard": Expect("analyst supervisor", "post", own_import),
}
