from django.utils import timezone

from casebayes.web.auditlog.chain import record
from casebayes.web.database import writing
from casebayes.web.intake.models import DECLINED_KEPT, Referral
from casebayes.web.jobs.queue import chore


@chore(every_seconds=3600)
def delete_declined_items() -> None:
    due = Referral.objects.filter(
        status=Referral.Status.DECLINED, decided_at__lt=timezone.now() - DECLINED_KEPT
    )
    with writing():
        if ids := list(due.values_list("pk", flat=True)):
            due.delete()
            record(None, "referral.expire", referrals=ids)
