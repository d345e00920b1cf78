"""Undoing an import as a whole, by withdrawing its reports or its cases."""

from django.db.models import QuerySet

from casebayes.errors import InputError
from casebayes.web.cases.services.batches import withdraw_batch
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, require_reason, writing
from casebayes.web.intake.imports.models import Import
from casebayes.web.intake.imports.undo_cases import withdraw_cases
from casebayes.web.intake.referrals.models import HeldReport, Referral, contents_changed


def waiting_reports(sent: Import) -> QuerySet[HeldReport]:
    """The import's reports that are still in the intake queue."""
    waiting = HeldReport.objects.filter(referral__status=Referral.Status.WAITING)
    return waiting.filter(batch=sent.batch_id or 0)


def undo_import(sent: Import, reason: str) -> None:
    """Withdraw all that an import stored, or nothing. The same rows can then be imported again."""
    reason, user = require_reason(reason), sent.user
    with writing():
        if not Import.objects.filter(pk=sent.pk, state=Import.State.DONE, batch__isnull=False).update(
            state=Import.State.UNDONE
        ):
            raise InputError("This import has been undone already.")
        withdraw = withdraw_cases if sent.kind == Import.Kind.CASES else withdraw_batch
        case_ids, count = withdraw(user, sent.batch_id, reason)
        items = list(waiting_reports(sent).values_list("referral", flat=True).distinct())
        waiting_reports(sent).delete()
        contents_changed.send(Referral, ids=items)
        for some in chunks(items):
            Referral.objects.filter(pk__in=some, reports=None, name="").delete()
        record(user, "import.undo", case_ids, upload=sent, rows=count)
