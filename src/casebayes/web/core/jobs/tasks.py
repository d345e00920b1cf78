from datetime import timedelta

from django.utils import timezone

from casebayes.web.core.auditlog.chain import chain_spooled
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import chore

chore(every_seconds=60)(chain_spooled)  # The log entries of a page process that died.


@chore(every_seconds=3600)
def forget_ended_jobs() -> None:
    with writing():
        Job.objects.filter(ended_at__lt=timezone.now() - timedelta(days=1)).delete()
