"""Each version's model card: today's facts about it, and the slow checks as they last came out."""

from dataclasses import asdict, replace

from django.conf import settings
from django.utils import timezone

from casebayes.progress import Progress
from casebayes.reporting.document import Document
from casebayes.reporting.quantities import day, listed
from casebayes.tables import ReadOptions, Source, Upload
from casebayes.validation.card import BACKTEST, model_card
from casebayes.validation.report.card import ModelCheck
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.models import Job
from casebayes.web.modelling.workshop.models import CheckRun
from casebayes.web.modelling.workshop.version_status import status_of

CHECK_TASK = "model.check"


def run_checks(
    version: ModelVersion, reports: Source | None, options: ReadOptions | None, progress: Progress
) -> None:
    """With no ``reports``, the version's last backtest stands."""
    model = version.definition
    card = model_card(model, reports, horizon=settings.HORIZON_DAYS, options=options, progress=progress)
    checks, limits = {check.name: asdict(check) for check in card.checks}, card.limits
    with writing():
        if reports is not None:
            source = "an uploaded file" if isinstance(reports, Upload) else "the stored cases"
            checks[BACKTEST]["result"] += f" Run on {source}, on {day(timezone.localdate())}."
        elif last := version.check_runs.order_by("pk").last():
            for check in last.checks:
                if check["name"] == BACKTEST and check["verdict"] != "not run":
                    checks[BACKTEST], limits = check, last.limits
        CheckRun.objects.create(version=version, checks=list(checks.values()), limits=limits)


def card_of(version: ModelVersion) -> Document:
    card = model_card(version.definition, details=_details(version), horizon=settings.HORIZON_DAYS, cases=0)
    if run := version.check_runs.order_by("pk").last():
        card = replace(
            card, checks=[ModelCheck(**check) for check in run.checks], limits=run.limits, made=run.date
        )
    return replace(card, checks=_with_those_running(version, card.checks)).to_document()


def _with_those_running(version: ModelVersion, checks: list[ModelCheck]) -> list[ModelCheck]:
    jobs = Job.objects.filter(kind=CHECK_TASK, ended_at=None, arguments__version_id=version.pk)
    asked = list(jobs.values_list("arguments", flat=True))
    backtesting = any(one.get("backtest") or one.get("upload") for one in asked)
    return [
        ModelCheck(check.name, "running", "It is under way. Load this page again in a minute.")
        if check.verdict == "not run" and (backtesting if check.name == BACKTEST else asked)
        else check
        for check in checks
    ]


def _details(version: ModelVersion) -> dict[str, str]:
    details = {
        "Version": f"{version.number} of {version.model.name} ({status_of(version).label.lower()})",
        "Written by": listed(
            [user.name for user in version.editors.order_by("name")] or ["the makers of casebayes"]
        ),
    }
    if version.comment:
        details["Why"] = version.comment
    if (verdict := getattr(version, "verdict", None)) and verdict.approved:
        details["Approved by"] = f"{verdict.user.name}, on {day(timezone.localdate(verdict.created_at))}"
    if first := version.activations.order_by("pk").first():
        details["First live on"] = day(first.date)
    return details
