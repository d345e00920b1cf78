from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.safestring import mark_safe
from django.utils.text import slugify

from casebayes.errors import InputError
from casebayes.tables import Upload, preview_table
from casebayes.web.core.access import AUDITORS
from casebayes.web.core.jobs.access import own_job
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import posted
from casebayes.web.core.site.question_form import QuestionForm
from casebayes.web.core.site.reading import for_a_page, read_options
from casebayes.web.modelling.accuracy import tasks
from casebayes.web.modelling.accuracy.audit_forms import estimate_parts, file_parts
from casebayes.web.modelling.accuracy.calculators import Calculator
from casebayes.web.modelling.accuracy.downloads import FORMATS

_ROWS_SHOWN = 3


def calculate(request: SignedInRequest, calculator: Calculator) -> HttpResponseBase:
    form, found = QuestionForm(calculator.parts, request.GET), None
    if form.is_valid():
        with form.showing_faults():
            found = calculator.work_out(**form.arguments())
    if found and (ending := request.GET.get("download")) in FORMATS:
        name = f"{slugify(type(found).__name__)}.{ending}"
        return download(FORMATS[str(ending)](found), name)
    context = {
        "title": calculator.title,
        "form": form,
        "formats": FORMATS,
        "report": found and found.to_document(),
    }
    return _page(request, "calculator", context, fragment="answer")


def audit_file(request: SignedInRequest) -> HttpResponse:
    """The file stays in the browser and comes with each request, so only a running job ever holds it."""
    context: dict[str, Any] = {}
    if file := request.FILES.get("file"):
        upload = Upload("Your file", file.read())
        try:
            options = read_options({name: request.POST.get(name) for name in ("sheet", "encoding")})
            preview = preview_table(upload, options=options, rows=_ROWS_SHOWN)
        except InputError as error:
            context["unreadable"] = str(for_a_page(error))
        else:
            form = QuestionForm(file_parts(request.user, preview), request.POST)
            context |= {"preview": preview, "form": form}
            if "run" not in request.POST:
                form.errors.clear()
            elif form.is_valid():
                files = {"scores": upload.data}
                context["job"] = enqueue(
                    request.user, tasks.audit_file, "Audit of a file", files=files, **form.arguments()
                )
    return _page(request, "audit_file", context, fragment="file_choices")


def audit_estimates(request: SignedInRequest) -> HttpResponse:
    form = QuestionForm(estimate_parts(request.user), posted(request))
    context: dict[str, Any] = {"form": form, "asks_groups": AUDITORS.admits(request.user)}
    if form.is_valid():
        files = {}
        if file := request.FILES.get("groups"):
            AUDITORS.require(request.user)
            files["groups"] = file.read()
        context["job"] = enqueue(
            request.user,
            tasks.audit_estimates,
            "Audit of past estimates",
            files=files,
            by_group=bool(files),
            **form.arguments(),
        )
    return _page(request, "audit_estimates", context, fragment="choices")


def report(request: SignedInRequest, job_id: int) -> HttpResponse:
    job = own_job(request.user, job_id, kind__startswith="audit.")
    context: dict[str, Any] = {"job": job}
    if job.state == Job.State.DONE:
        if (page := job.files.filter(name=tasks.PAGE).first()) is None:
            return redirect(job)  # Its page says why it was emptied.
        context["files"] = job.files.exclude(name=tasks.PAGE).defer("data").order_by("pk")
        # The job made this with the same templates, which escaped every word.
        context["findings"] = mark_safe(bytes(page.data).decode())
    return _page(request, "report", context, fragment="outcome")


def _page(request: SignedInRequest, name: str, context: dict[str, Any], fragment: str) -> HttpResponse:
    partial = "HX-Request" in request.headers and "HX-History-Restore-Request" not in request.headers
    return render(request, f"accuracy/{fragment if partial else name}.html", context | {"partial": partial})
