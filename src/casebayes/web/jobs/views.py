from io import BytesIO

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.web.auditlog.chain import record
from casebayes.web.jobs.models import JobFile
from casebayes.web.routing import SignedInRequest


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


def download(request: SignedInRequest, job_id: int, file_id: int) -> FileResponse:
    file = get_object_or_404(JobFile, pk=file_id, job=job_id, job__user=request.user, is_input=False)
    record(request.user, "job.download", job=job_id)
    return FileResponse(BytesIO(file.data), as_attachment=True, filename=file.name)
