"""Periodic upkeep of estimates and staged imports."""

from datetime import timedelta

from django.utils import timezone

from casebayes.web.cases.models import Batch, Case
from casebayes.web.cases.services import batches, estimates
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=5)
def refresh_estimates() -> None:
    estimates.refresh(Case.objects.all())


@chore(every_seconds=600)
def discard_abandoned_imports() -> None:
    for batch in Batch.objects.filter(
        published_at=None, touched_at__lt=timezone.now() - timedelta(minutes=10)
    ):
        batches.discard(batch)
