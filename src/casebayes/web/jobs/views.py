from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.access import visible_cases
from casebayes.web.auditlog.chain import record
from casebayes.web.database import chunks
from casebayes.web.jobs.models import Job
from casebayes.web.routing import SignedInRequest
from casebayes.web.site import downloads


def job_page(request: SignedInRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(request.user.jobs, pk=job_id)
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
    job = get_object_or_404(request.user.jobs, pk=job_id, state=Job.State.DONE)
    file, case_ids = get_object_or_404(job.files, pk=file_id, is_input=False), job.result.get("cases", [])
    visible = visible_cases(request.user)
    if any(visible.filter(pk__in=some).count() < len(some) for some in chunks(case_ids)):
        messages.warning(request, "This file holds a case that you may no longer see. Make it again.")
        return redirect(job)
    record(request.user, "job.download", case_ids or None, job=job)
    return downloads.download(bytes(file.data), file.name)
