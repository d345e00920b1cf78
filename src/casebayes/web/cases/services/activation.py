"""Putting a model version live over the stored cases."""

import polars as pl
from django.db.models import Max, QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.evidence import read_reports
from casebayes.web.access import MODELLERS, SUPERVISORS
from casebayes.web.accounts.models import User
from casebayes.web.auditlog.chain import record
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.estimates import invalidate
from casebayes.web.catalogue.models import Activation, ModelVersion
from casebayes.web.database import writing


def activate(user: User, version: ModelVersion) -> None:
    """Make a version the live one from today, unless it cannot read what is stored."""
    (MODELLERS | SUPERVISORS).require(user)
    checked_to = Report.with_staged.aggregate(last=Max("pk"))["last"] or 0
    require_readable(version, Report.with_staged.all())
    with writing():
        require_readable(version, Report.with_staged.filter(pk__gt=checked_to))
        Activation.objects.create(version=version, user=user)
        invalidate(Case.objects.filter(model=version.model))
        record(user, "model.activate", version=version)


def require_readable(version: ModelVersion, reports: QuerySet[Report]) -> None:
    """Raise an error that lists the signals, values and grades which a version cannot read."""
    kinds = list(reports.filter(case__model=version.model).values_list("signal", "value", "grade").distinct())
    if not kinds:
        return
    frame = pl.DataFrame(kinds, schema=["signal", "value", "grade"], orient="row")
    try:
        read_reports(frame.with_columns(case=pl.lit("any"), date=timezone.localdate()), version.definition)
    except InputError as error:
        faults = [Fault("stored reports", text) for text in dict.fromkeys(f.problem for f in error.faults)]
        raise InputError(f"{version} cannot read reports that are already stored:", faults) from error
