"""Undoing an import of reports as a whole, by withdrawing them."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import Batch, Case, Report
from casebayes.web.cases.services import history, storage
from casebayes.web.core.access import workable_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, require_reason, writing
from casebayes.web.intake.imports.models import Import
from casebayes.web.intake.referrals.models import HeldReport, Referral


def standing_reports(sent: Import) -> QuerySet[Report]:
    """The import's reports that still count, and the copies of them that merges have made.

    A report that someone has corrected since is theirs, and stays.
    """
    own = found = Q(batch=sent.batch_id or 0)
    while copies := list(
        Report.objects.filter(carried_from__original__in=Report.objects.filter(found)).values_list(
            "pk", flat=True
        )
    ):
        found = Q(pk__in=copies)
        own |= found
    return Report.objects.filter(own, withdrawn=None)


def waiting_reports(sent: Import) -> QuerySet[HeldReport]:
    """The import's reports that are still in the intake queue."""
    waiting = HeldReport.objects.filter(referral__status=Referral.Status.WAITING)
    return waiting.filter(batch=sent.batch_id or 0)


def undo_import(sent: Import, reason: str) -> None:
    """Withdraw them all or none. The same rows can then be imported again."""
    reason, user = require_reason(reason), sent.user
    with writing():
        if not Import.objects.filter(pk=sent.pk, state=Import.State.DONE, batch__isnull=False).update(
            state=Import.State.UNDONE
        ):
            raise InputError("This import has been undone already.")
        reports = standing_reports(sent)
        case_ids = sorted(set(reports.values_list("case", flat=True)))
        if reports.exclude(case__in=workable_cases(user)).exists():
            raise InputError("Some of its cases are no longer open to you, so nothing was withdrawn.")
        undoing = Batch.objects.create(author=user, undoes_id=sent.batch_id, published_at=timezone.now())
        count = reports.update(
            batch=undoing, withdrawn=timezone.localdate(), withdrawn_by=user, withdrawal_reason=reason
        )
        items = list(waiting_reports(sent).values_list("referral", flat=True).distinct())
        waiting_reports(sent).delete()
        for some in chunks(items):
            Referral.objects.filter(pk__in=some, reports=None, name="").delete()
        for some in chunks(case_ids):
            storage.note_change(Case.objects.filter(pk__in=some))
        history.reassess_at_closure(case_ids)
        record(user, "import.undo", case_ids, upload=sent, rows=count)
