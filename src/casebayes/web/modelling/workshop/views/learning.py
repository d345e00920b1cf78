"""Learning a model from the unit's records, in two steps."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from casebayes.frontends.registry import STUDIES
from casebayes.web.core.jobs.access import own_job
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import enqueue, kind_of
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.forms import posted
from casebayes.web.modelling.workshop import tasks
from casebayes.web.modelling.workshop.learning import KIND
from casebayes.web.modelling.workshop.learning_forms import PredictionForm, RecordsForm
from casebayes.web.modelling.workshop.uploads import stored_upload
from casebayes.web.modelling.workshop.views.studies import answers_if_ready


def choose_records(request: SignedInRequest) -> HttpResponse:
    form = RecordsForm(posted(request), request.FILES or None, request.GET.get("model"))
    if answers := answers_if_ready(request, form):
        upload, files = stored_upload(answers.pop("file"))
        # An uploaded log is kept for the next step, so an erasure must reach it too.
        arguments = {"answers": answers, "upload": upload, "of_cases": True}
        return redirect(
            enqueue(request.user, tasks.survey_log, "Reading the records", files=files, **arguments)
        )
    return render(request, "workshop/learn_records.html", {"form": form})


def choose_incident(request: SignedInRequest, job_id: int) -> HttpResponse:
    survey = own_job(request.user, job_id, kind=kind_of(tasks.survey_log), state=Job.State.DONE)
    if "kinds" not in (found := survey.result):
        return redirect(survey)  # Its page says why it was withheld or emptied.
    form = PredictionForm(posted(request), request.FILES or None, found)
    if answers := answers_if_ready(request, form):
        answers["groups"], files = stored_upload(answers.get("groups"), "groups")
        files |= {file.name: bytes(file.data) for file in survey.files.all()}
        job = enqueue(
            request.user,
            tasks.study,
            STUDIES[KIND].title,
            files=files,
            kind=KIND,
            answers=found["answers"] | answers,
            upload=found["upload"],
            of_cases=not found["upload"],
        )
        return redirect(job)
    return render(request, "workshop/learn_incident.html", {"form": form, "found": found})
