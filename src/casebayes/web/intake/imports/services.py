"""An import's steps: send a file, say how to read it, confirm. Checking and storing are jobs."""

from dataclasses import asdict

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.intake.imports.mappings import save_mapping
from casebayes.web.intake.imports.models import AT_WORK, ENDED, Import, ImportFile
from casebayes.web.intake.imports.reading import ImportOptions
from casebayes.web.intake.imports.tasks import run_import

MOST_UNFINISHED = 10


def send(user: User, kind: Import.Kind, data: bytes) -> Import:
    (SUPERVISORS if kind == Import.Kind.CASES else CASEWORKERS).require(user)
    teams = list(user.teams.values_list("pk", flat=True))
    if not teams:
        raise InputError("You are in no team. Ask an administrator to add you to one.")
    with writing():
        if user.imports.exclude(state__in=ENDED).count() >= MOST_UNFINISHED:
            raise InputError(f"You have {MOST_UNFINISHED} unfinished imports. Finish or discard one first.")
        sent = Import.objects.create(user=user, kind=kind, choices=asdict(ImportOptions(team=teams[0])))
        ImportFile.objects.create(owner=sent, data=data)
        _start(Import.objects.filter(pk=sent.pk), Import.State.CHECKING)
        record(user, "import.send", upload=sent, size=len(data))
    return sent


def choose(sent: Import, choices: ImportOptions) -> None:
    """Check the file again, read in another way."""
    with writing():
        idle = Import.objects.filter(pk=sent.pk).exclude(state__in=(*AT_WORK, *ENDED))
        idle.update(choices=asdict(choices))
        _start(idle, Import.State.CHECKING)


def send_again(sent: Import, data: bytes) -> None:
    """Put a mended file in the place of the first, and check it under the same choices."""
    with writing():
        idle = Import.objects.filter(pk=sent.pk).exclude(state__in=(*AT_WORK, *ENDED))
        if idle.exists():
            sent.files.all().delete()
            ImportFile.objects.create(owner=sent, data=data)
            _start(idle, Import.State.CHECKING)
            record(sent.user, "import.send", upload=sent, size=len(data))


def confirm(sent: Import, save_as: str = "") -> None:
    """Store a faultless file, keeping its choices under any name given. A second call does nothing."""
    with writing():
        ready = Import.objects.filter(pk=sent.pk, state=Import.State.READY)
        if save_as and (current := ready.first()):
            save_mapping(current, save_as)
        _start(ready, Import.State.IMPORTING)


def _start(imports: QuerySet[Import], state: Import.State) -> None:
    for sent in imports.select_related("user"):
        job = enqueue(sent.user, run_import, f"{state.label} a file", import_id=sent.pk)
        imports.update(state=state, job=job, touched_at=timezone.now())
