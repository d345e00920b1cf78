"""Where each version stands, from submitted to live to replaced."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from casebayes.web.catalogue.models import Activation, CaseModel, ModelVersion
from casebayes.web.catalogue.versions import live_version


class VersionStatus(NamedTuple):
    label: str
    tone: str


LIVE = VersionStatus("Live", "green")
REPLACED = VersionStatus("Replaced", "grey")
APPROVED = VersionStatus("Approved, not live", "blue")
AWAITING = VersionStatus("Awaiting approval", "amber")
OFFERED = VersionStatus("Offered for approval", "amber")
SENT_BACK = VersionStatus("Sent back", "grey")
WITHDRAWN = VersionStatus("Withdrawn", "grey")


def versions() -> QuerySet[ModelVersion]:
    """Every model version, newest first, annotated with all that ``status_of`` needs."""
    latest = Activation.objects.filter(version__model=OuterRef("model")).order_by("-pk").values("version")[:1]
    return (
        ModelVersion.objects.select_related("model", "author", "verdict__user", "withdrawal__user")
        .annotate(
            live_id=Subquery(latest), was_live=Exists(Activation.objects.filter(version=OuterRef("pk")))
        )
        .order_by("-pk")
    )


def status_of(version: ModelVersion) -> VersionStatus:
    if vars(version)["was_live"]:
        return LIVE if vars(version)["live_id"] == version.pk else REPLACED
    if hasattr(version, "withdrawal"):
        return WITHDRAWN
    if verdict := getattr(version, "verdict", None):
        return APPROVED if verdict.approved else SENT_BACK
    return AWAITING if version.author_id else OFFERED


def live_or_none(model: CaseModel) -> ModelVersion | None:
    return live_version(model) if Activation.objects.filter(version__model=model).exists() else None
