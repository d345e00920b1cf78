"""The stored estimates and events that the audit of the app's own record needs."""

from datetime import timedelta

import polars as pl
from django.conf import settings
from django.db.models import DateTimeField, ExpressionWrapper, F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.tables import Column, Upload, raise_faults, read_table
from casebayes.web.cases.models import Case, Decision, Estimate, Report, reference_key
from casebayes.web.database import chunks
from casebayes.workflows.accuracy.track_record import EVENTS

_LOOK = {"case": pl.Int64, "date": pl.Date, "risk": pl.Float64, "risk_without_override": pl.Float64}
_EVENT = {"case": pl.Int64, "date": pl.Date, "signal": pl.String, "value": pl.String}
_GROUPS = [Column("reference", aliases=("case", "case reference")), Column("group", blank_ok=True)]


def looks_at(cases: QuerySet[Case], after: int) -> pl.DataFrame:
    """The estimate that stood on each case ``after`` days after its first.

    It goes by when an estimate was stored, since one can be about an earlier date, such as a closing.
    """
    own = Estimate.objects.filter(case=OuterRef("pk"), horizon=settings.HORIZON_DAYS)
    standing = own.filter(created_at__lte=OuterRef("moment")).order_by("-created_at", "-pk")
    chosen = (
        cases.annotate(first=Subquery(own.order_by("created_at").values("created_at")[:1]))
        .annotate(moment=ExpressionWrapper(F("first") + timedelta(days=after), DateTimeField()))
        .annotate(standing=Subquery(standing.values("pk")[:1]))
    )
    days = {pk: timezone.localdate(moment) for pk, moment in chosen.values_list("standing", "moment") if pk}
    rows = [
        (case, days[pk], *risks)
        for some in chunks(list(days))
        for pk, case, *risks in Estimate.objects.filter(pk__in=some).values_list(
            "pk", "case", "risk", "risk_without_override"
        )
    ]
    return pl.DataFrame(rows, schema=_LOOK, orient="row")


def events_of(cases: QuerySet[Case], unnamed_decisions: bool) -> pl.DataFrame:
    """Openings, closings, incidents and options. A decision counts as its option."""
    reports = Report.objects.filter(case__in=cases, signal__in=EVENTS, withdrawn=None).order_by("pk")
    decisions = Decision.objects.filter(case__in=cases).values_list("case", "created_at", "option")
    rows = [
        *reports.values_list(*_EVENT),
        *(
            (case, timezone.localdate(at), "option", option or "unnamed")
            for case, at, option in decisions
            if option or unnamed_decisions
        ),
    ]
    return pl.DataFrame(rows, schema=_EVENT, orient="row")


def with_groups(looks: pl.DataFrame, cases: QuerySet[Case], file: Upload) -> pl.DataFrame:
    """Join a file of references and groups, in memory. No message repeats what is in its rows."""
    table = read_table(file, _GROUPS).frame.drop_nulls("group")
    table = table.with_columns(key=pl.Series(map(reference_key, table["reference"]), dtype=pl.String))
    raise_faults(
        f"{file.name} puts a case in two groups.",
        table.filter(pl.col("group").str.to_lowercase().n_unique().over("key") > 1),
        lambda _: "another row gives this reference a different group",
    )
    keys = list(cases.values_list("pk", "reference_key"))
    groups = pl.DataFrame(keys, schema={"case": pl.Int64, "key": pl.String}, orient="row").join(
        table.unique("key", keep="first"), on="key"
    )
    if groups.is_empty():
        raise InputError(f"{file.name} names none of the cases. Its references must be those in the app.")
    return looks.join(groups.select("case", "group"), on="case", how="left")
