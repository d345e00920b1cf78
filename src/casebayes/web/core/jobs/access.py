"""A job is its owner's alone, and so is what it found, while they may see every case behind that."""

from django.shortcuts import get_object_or_404

from casebayes.web.core.access import MODELLERS, modelling_cases, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks
from casebayes.web.core.jobs.models import Job


def own_job(user: User, job_id: int, **conditions: object) -> Job:
    """The job, or a 404. One whose results are withheld comes as if it had failed; that is not stored."""
    job = get_object_or_404(user.jobs, pk=job_id, **conditions)
    # Only a modelling job's results are free of names, whatever other roles its owner has.
    is_modelling = MODELLERS.admits(user) and job.kind.startswith("model.")
    seen = modelling_cases(user) if is_modelling else visible_cases(user)
    if any(seen.filter(pk__in=some).count() < len(some) for some in chunks(job.result.get("cases", []))):
        job.state, job.result = Job.State.FAILED, {}
        job.error = "The results draw on a case that you may no longer see. Start it again."
    return job
