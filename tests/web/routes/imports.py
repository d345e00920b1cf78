from casebayes.web.cases.models import Batch
from casebayes.web.intake.imports.models import Import, SavedMapping
from tests.web.routes import Expect


def own_import(unit, user):
    return {"import_id": Import.objects.create(user=user, kind="reports", state="discarded").pk}


def own_mapping(unit, user):
    mapping, _ = SavedMapping.objects.get_or_create(team=unit.team, kind="reports", name="Ours")
    return {"mapping_id": mapping.pk}


def done_import(unit, user):
    batch = Batch.objects.create(author=user)
    return {"import_id": Import.objects.create(user=user, kind="reports", state="done", batch=batch).pk}


EXPECTED = {
    "imports:start": Expect("analyst supervisor"),
    "imports:review": Expect("analyst supervisor", arguments=own_import),
    "imports:discard": Expect("analyst supervisor", "post", own_import),
    "imports:undo": Expect("analyst supervisor", arguments=done_import),
    "imports:mapping": Expect("analyst supervisor", arguments=own_mapping),
    "imports:delete_mapping": Expect("analyst supervisor", "post", own_mapping),
}
