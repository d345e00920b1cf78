"""Each version's model card: today's facts about it, and the slow checks as they last came out."""

from dataclasses import asdict, replace

import polars as pl
from django.conf import settings
from django.utils import timezone

from casebayes.progress import Progress
from casebayes.reporting.document import Document
from casebayes.reporting.quantities import day, listed
from casebayes.validation.card import model_card
from casebayes.validation.report.card import ModelCheck
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.database import writing
from casebayes.web.modelling.workshop.models import CheckRun
from casebayes.web.modelling.workshop.version_status import status_of


def run_checks(version: ModelVersion, reports: pl.DataFrame | None, progress: Progress) -> None:
    card = model_card(version.definition, reports, horizon=settings.HORIZON_DAYS, progress=progress)
    with writing():
        CheckRun.objects.create(version=version, checks=list(map(asdict, card.checks)), limits=card.limits)


def card_of(version: ModelVersion) -> Document:
    card = model_card(version.definition, details=_details(version), horizon=settings.HORIZON_DAYS, cases=0)
    if run := version.check_runs.order_by("pk").last():
        card = replace(
            card, checks=[ModelCheck(**check) for check in run.checks], limits=run.limits, made=run.date
        )
    return card.to_document()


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
