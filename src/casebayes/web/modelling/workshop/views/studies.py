"""Starting studies, and reading what they found."""

from datetime import date
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.assessment.findings import FlagKind
from casebayes.assessment.report.labels import flag_label
from casebayes.frontends.registry import STUDIES
from casebayes.model.editing import edit_text
from casebayes.web.core.access import MODELLERS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.access import own_job
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import enqueue, kind_of
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download_pdf
from casebayes.web.core.site.forms import errors_shown_on, posted
from casebayes.web.modelling.workshop import drafts, learning, tasks
from casebayes.web.modelling.workshop.authorship import MODEL_FILE
from casebayes.web.modelling.workshop.documents import unpack
from casebayes.web.modelling.workshop.forms import ModelNameForm
from casebayes.web.modelling.workshop.preview import previewed_cases
from casebayes.web.modelling.workshop.studies import StudiedModel
from casebayes.web.modelling.workshop.study_forms import StudyForm
from casebayes.web.modelling.workshop.uploads import stored_upload

_STUDY, _SURVEY, _PREVIEW = kind_of(tasks.study), kind_of(tasks.survey_log), kind_of(tasks.preview_version)
_OFFERED = {kind: STUDIES[kind] for kind in (learning.KIND, *STUDIES) if STUDIES[kind].title}
MOST_AT_ONCE = 3


def studies(request: SignedInRequest) -> HttpResponse:
    jobs = request.user.jobs.filter(kind__in=[_STUDY, _SURVEY, _PREVIEW]).order_by("-pk")[:50]
    return render(request, "workshop/studies.html", {"studies": _OFFERED, "jobs": jobs})


def answers_if_ready(request: SignedInRequest, form: forms.Form) -> dict[str, Any] | None:
    """A valid form's answers, as a job stores them, unless the user has too many studies under way."""
    under_way = request.user.jobs.filter(kind__in=[_STUDY, _SURVEY], ended_at=None)
    if form.is_valid() and under_way.count() >= MOST_AT_ONCE:
        form.add_error(None, f"You have {MOST_AT_ONCE} studies under way. Wait for one, or stop one.")
    if not form.is_valid():
        return None
    return {name: str(one) if isinstance(one, date) else one for name, one in form.cleaned_data.items()}


def start(request: SignedInRequest, kind: str) -> HttpResponse:
    if kind not in _OFFERED:
        raise Http404
    study = STUDIES[kind]
    form = StudyForm(
        kind, posted(request), request.FILES or None, initial={"model": request.GET.get("model")}
    )
    if answers := answers_if_ready(request, form):
        upload, files = stored_upload(answers.pop("file", None))
        # A study of a file alone still posts the model that it would otherwise have taken cases from.
        of_model = "model" in answers and not (upload and kind == "structure")
        title = f"{study.title}: {StudiedModel.of(answers['model']).title}" if of_model else study.title
        job = enqueue(
            request.user,
            tasks.study,
            title,
            files=files,
            kind=kind,
            answers=answers,
            upload=upload,
            of_cases=not upload and "file" in form.fields,
        )
        return redirect(job)
    return render(request, "workshop/study.html", {"form": form, "study": study})


def stop(request: SignedInRequest, job_id: int) -> HttpResponse:
    with writing():
        get_object_or_404(request.user.jobs, pk=job_id, kind__in=[_STUDY, _SURVEY, _PREVIEW]).delete()
    messages.success(request, "Removed.")
    return redirect("workshop:studies")


def result(request: SignedInRequest, job_id: int) -> HttpResponseBase:
    user = request.user
    kinds = [_STUDY, _PREVIEW] if MODELLERS.admits(user) else [_PREVIEW]
    job = own_job(user, job_id, kind__in=kinds, state=Job.State.DONE)
    outputs = {file.name: bytes(file.data) for file in job.files.filter(is_input=False)}
    if job.error or tasks.REPORT not in outputs:
        return redirect(job)  # Its page says why it was withheld or emptied.
    content, text = unpack(outputs[tasks.REPORT]), outputs.get(MODEL_FILE, b"").decode()
    if "pdf" in request.GET:
        record(user, "job.download", job=job)
        return download_pdf(content)
    earlier = job.result.get("next_version_of")
    form = (forms.Form if earlier else ModelNameForm)(posted(request))
    if text and form.is_valid():
        with errors_shown_on(form):
            summary = f"Started from a study ({job.title})"
            if earlier:
                subject = StudiedModel.of(earlier)
                return redirect(drafts.start(user, subject.name, text, summary, subject.based_on))
            name = form.cleaned_data["name"]
            return redirect(drafts.start(user, name, edit_text(text, {("name",): name}), summary))
    context = {
        "job": job,
        "content": content,
        "form": form if text else None,
        "movers": _movers(request, job),
    }
    return render(request, "workshop/result.html", context | {"horizon": settings.HORIZON_DAYS})


def _movers(request: SignedInRequest, job: Job) -> list[dict[str, Any]]:
    """A modeller is not told which cases they are."""
    movers = {int(mover["case"]): mover for mover in job.result.get("movers", [])}
    if not movers:
        return []
    cases = previewed_cases(request.user).filter(pk__in=movers)
    shown = dict(cases.values_list("pk", "reference"))
    record(request.user, "model.read_preview", list(shown), job=job)
    return [
        mover
        | {"flags": [flag_label(FlagKind(kind)) for kind in (mover["flags_new"] or "").split()]}
        | ({"case": None} if MODELLERS.admits(request.user) else {"reference": shown[pk]})
        for pk, mover in movers.items()
        if pk in shown
    ]
