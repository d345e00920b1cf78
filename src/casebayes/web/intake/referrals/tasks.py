from django.utils import timezone

from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.extraction.stored import read_waiting
from casebayes.web.core.jobs.queue import chore
from casebayes.web.intake.referrals.models import (
    DECLINED_KEPT,
    DeletedReferral,
    Referral,
    ReferralFileText,
    SenderTally,
    contents_changed,
)
from casebayes.web.intake.referrals.submission import SENDERS_REMEMBERED


@chore(every_seconds=3600)
def delete_declined_items() -> None:
    due = Referral.objects.filter(
        status=Referral.Status.DECLINED, decided_at__lt=timezone.now() - DECLINED_KEPT
    )
    with writing():
        if ids := list(due.values_list("pk", flat=True)):
            counted = ("team_id", "route", "urgent", "received_on", "created_at", "decided_at")
            DeletedReferral.objects.bulk_create(
                DeletedReferral(**each) for each in due.filter(reference="").values(*counted)
            )
            due.delete()
            record(None, "referral.expire", referrals=ids)


@chore(every_seconds=3600)
def forget_senders() -> None:
    with writing():
        SenderTally.objects.filter(hour__lt=timezone.now() - SENDERS_REMEMBERED).delete()


@chore(every_seconds=2)
def read_referrals_files() -> None:
    """Apart from the cases' files, so that a flood from outside cannot hold those up."""

    def note_change(pk: int) -> None:
        contents_changed.send(Referral, ids=[Referral.objects.get(files=pk).pk])

    read_waiting(ReferralFileText, note_change)
