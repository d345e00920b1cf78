"""Putting a model version live over the stored cases."""

from collections.abc import Callable, Iterator

import polars as pl
from django.db.models import Max, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from casebayes.errors import Fault, InputError, quote
from casebayes.evidence import read_reports
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.model import Model
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.estimates import invalidate
from casebayes.web.catalogue.approval import APPROVERS
from casebayes.web.catalogue.models import Activation, ModelVersion
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing

GUARDS: list[Callable[[ModelVersion], None]] = []
"""Other apps' quick checks. Each raises ``InputError`` if a version would break what that app keeps."""

version_activated = Signal()
"""Sent inside the transaction, with the ``version`` that has gone live."""


def activate(user: User, version: ModelVersion, reason: str = "") -> None:
    """Make an approved version the live one from today, unless it would break what is stored."""
    APPROVERS.require(user)
    version.require_cleared()
    checked_to = Report.with_staged.aggregate(last=Max("pk"))["last"] or 0
    require_readable(version, Report.with_staged.all())
    with writing():
        require_compatible(version, Report.with_staged.filter(pk__gt=checked_to))
        Activation.objects.create(version=version, user=user, reason=reason)
        version_activated.send(ModelVersion, version=version)
        invalidate(Case.objects.filter(model=version.model))
        record(user, "model.activate", version=version)


def require_compatible(version: ModelVersion, reports: QuerySet[Report]) -> None:
    """Raise an error if a version cannot read these reports, or one of the ``GUARDS`` objects to it."""
    require_readable(version, reports)
    for guard in GUARDS:
        guard(version)


def require_readable(version: ModelVersion, reports: QuerySet[Report]) -> None:
    """Raise an error that names the signals and grades which a version cannot read.

    Those are the model's own words. It gives no value, case, date or count, since some cases are hidden.
    """
    kinds = list(reports.filter(case__model=version.model).values_list("signal", "value", "grade").distinct())
    frame = pl.DataFrame(kinds, schema=dict.fromkeys(["signal", "value", "grade"], pl.String), orient="row")
    if kinds and not _reads(version.definition, frame):
        faults = [Fault("stored reports", problem) for problem in _problems(version.definition, frame)]
        raise InputError(f"{version} cannot read reports that are already stored:", faults, shown=50)


def _reads(model: Model, rows: pl.DataFrame) -> bool:
    try:
        read_reports(rows.with_columns(case=pl.lit("any"), date=timezone.localdate()), model)
    except InputError:
        return False
    return True


def _problems(model: Model, kinds: pl.DataFrame) -> Iterator[str]:
    vocabulary = Vocabulary.of(model)
    for (signal,), rows in kinds.drop("grade").sort("signal").group_by("signal", maintain_order=True):
        if vocabulary.topic(signal) is None:
            yield f"some are of {quote(signal)}, which this version does not have"
        elif not _reads(model, rows):
            yield f"some of {quote(signal)} give a value, level or stage that this version does not allow"
    for grade in kinds["grade"].unique().sort():
        if grade and vocabulary.grade(grade) is None:
            yield f"some have the grade {quote(grade)}, which this version does not have"
