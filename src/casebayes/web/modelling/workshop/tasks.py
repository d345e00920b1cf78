"""The workshop's long work. A job marked ``of_cases`` is emptied when any case is erased."""

from typing import Any

from django.urls import reverse

from casebayes.tables import Upload
from casebayes.web.cases.models import Case
from casebayes.web.cases.services import estimates
from casebayes.web.cases.services.activation import activate
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.access import MODELLERS
from casebayes.web.core.jobs.queue import Run, task
from casebayes.web.core.site.reading import read_options
from casebayes.web.modelling.workshop import cards, documents, learning, studies
from casebayes.web.modelling.workshop.authorship import MODEL_FILE
from casebayes.web.modelling.workshop.preview import preview
from casebayes.web.modelling.workshop.version_status import live_or_none

REPORT = "report.json"


@task("model.go_live")
def go_live(run: Run, version_id: int, reason: str) -> dict[str, Any]:
    version = ModelVersion.objects.get(pk=version_id)
    run.progress(None, "Checking that it can read every stored report")
    # After a crash it may be live already, and a colleague may even have rolled it back since.
    done = version.activations.filter(user=run.user, created_at__gte=run.job.created_at).exists()
    if not done and live_or_none(version.model) != version:
        activate(run.user, version, reason)
    step = "It is live. Working out each open case’s figure again"
    estimates.refresh(Case.objects.filter(model=version.model), lambda share: run.progress(share, step))
    return {"url": reverse("workshop:version", args=[version_id])}


@task(cards.CHECK_TASK)
def check_version(
    run: Run,
    version_id: int,
    backtest: bool = False,
    of_cases: bool = False,
    upload: str | None = None,
    reading: dict[str, Any] | None = None,
) -> dict[str, Any]:
    version = ModelVersion.objects.get(pk=version_id)
    rows = studies.stored_rows(run.user, version.model.name, run.progress) if backtest else _file(run, upload)
    cards.run_checks(version, rows, read_options(reading or {}), run.progress)
    return {"url": reverse("workshop:card", args=[version_id])}


@task("model.preview")
def preview_version(run: Run, version_id: int, of_cases: bool) -> dict[str, Any]:
    document, covered = preview(run.user, ModelVersion.objects.get(pk=version_id), run.progress)
    run.write(REPORT, documents.pack(document))
    url = reverse("workshop:result", args=[run.job.pk])
    return {"url": url, "version": version_id, "of_cases": of_cases, **covered}


@task("model.study")
def study(run: Run, kind: str, answers: dict[str, Any], upload: str | None, of_cases: bool) -> dict[str, Any]:
    MODELLERS.require(run.user)
    if kind == learning.KIND:
        groups = _file(run, answers["groups"])
        found = learning.run_learn(run.user, answers, _file(run, upload), groups, run.progress)
    else:
        found = studies.run_study(run.user, kind, answers, _file(run, upload), run.progress)
    run.progress(1, "Writing the report")
    run.write(REPORT, documents.pack(found.report))
    if found.text:
        run.write(MODEL_FILE, found.text.encode())
    url = reverse("workshop:result", args=[run.job.pk])
    earlier = answers["model"] if found.revises else None
    return {"url": url, "next_version_of": earlier, "of_cases": of_cases, "cases": found.cases}


@task("model.survey")
def survey_log(run: Run, answers: dict[str, Any], upload: str | None, of_cases: bool) -> dict[str, Any]:
    """The first step of learning: list the kinds of record. A file is kept for the second."""
    MODELLERS.require(run.user)
    file = _file(run, upload)
    run.progress(None, "Reading the records")
    found = learning.survey_log(run.user, answers, file, run.progress)
    if file:
        run.write(file.name, file.data)
    url = reverse("workshop:learn-choices", args=[run.job.pk])
    return {"url": url, "answers": answers, "upload": upload, "of_cases": of_cases, **found}


def _file(run: Run, name: str | None) -> Upload | None:
    return Upload(name, run.read(name)) if name else None
