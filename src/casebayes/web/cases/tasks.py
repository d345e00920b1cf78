"""Periodic upkeep of estimates and staged imports."""

from datetime import timedelta

from django.utils import timezone

from casebayes.web.cases.attention.from_rows import raise_on_closed
from casebayes.web.cases.models import Batch, Case
from casebayes.web.cases.services import batches, estimates
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=5)
def refresh_estimates() -> None:
    estimates.refresh(Case.objects.all())


@chore(every_seconds=300)
def look_for_red_flags_on_closed_cases() -> None:
    """For the reports that imports bring. Other writers see to their own."""
    raise_on_closed(Case.objects.filter(changed_at__gte=timezone.now() - timedelta(minutes=20)))


@chore(every_seconds=600)
def discard_abandoned_imports() -> None:
    for batch in Batch.objects.filter(
        published_at=None, touched_at__lt=timezone.now() - timedelta(minutes=10)
    ):
        batches.discard(batch)
