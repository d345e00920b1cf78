from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.jobs.access import own_job
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site import downloads


def job_page(request: SignedInRequest, job_id: int) -> HttpResponse:
    job = own_job(request.user, job_id)
    if url := job.result.get("url"):
        return redirect(url)
    outputs = job.files.filter(is_input=False).defer("data")
    return render(request, "jobs/job.html", {"job": job, "outputs": outputs})


def progress(request: SignedInRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(request.user.jobs, pk=job_id)
    if job.ended_at:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "jobs/progress.html", {"job": job})


def download(request: SignedInRequest, job_id: int, file_id: int) -> HttpResponseBase:
    job = own_job(request.user, job_id, state=Job.State.DONE)
    if job.error:
        return redirect(job)
    file = get_object_or_404(job.files, pk=file_id, is_input=False)
    record(request.user, "job.download", job.result.get("cases") or None, job=job)
    return downloads.download(bytes(file.data), file.name)
