"""The stored estimates and events that the audit of the app's own record needs."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime, time, timedelta

import polars as pl
from django.conf import settings
from django.db.models import Min, Q, QuerySet, Value
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.tables import Column, Upload, raise_faults, read_table
from casebayes.validation.track_record import EVENTS
from casebayes.web.cases.models import Case, Decision, Estimate, Report, reference_key
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.database import chunks

_LOOK = {"case": pl.Int64, "date": pl.Date, "risk": pl.Float64, "risk_without_override": pl.Float64}
_EVENT = {"case": pl.Int64, "date": pl.Date, "signal": pl.String, "value": pl.String}
_GROUPS = [
    Column("reference", aliases=("case", "case reference"), role="reference"),
    Column("group", blank_ok=True, role="category"),
]


def looks_at(cases: QuerySet[Case], after: int) -> pl.DataFrame:
    """The estimate that stood on each case at the end of the day, ``after`` days after its first.

    It goes by when an estimate was stored, since one can be about an earlier date, such as a closing.
    """
    given = Estimate.objects.filter(horizon=settings.HORIZON_DAYS)
    by_day = defaultdict(list)
    for case, first in given.filter(case__in=cases).values_list("case").annotate(Min("created_at")):
        by_day[timezone.localdate(first) + timedelta(days=after)].append(case)
    looks = {}
    for day, alike in by_day.items():
        by_then = given.filter(created_at__lte=timezone.make_aware(datetime.combine(day, time.max)))
        for some in chunks(alike):
            in_order = by_then.filter(case__in=some).order_by("created_at", "pk")
            for case, *risks in in_order.values_list("case", "risk", "risk_without_override"):
                looks[case] = (case, day, *risks)
    return pl.DataFrame(list(looks.values()), schema=_LOOK, orient="row")


def events_of(cases: QuerySet[Case], unnamed_decisions: bool) -> pl.DataFrame:
    """Openings, closings, incidents and options. A decision counts as its option.

    An event is an incident if any version of its model that has been live says so.
    """
    standing = Report.objects.filter(case__in=cases, withdrawn=None).order_by("pk")
    is_incident = Q(pk__in=[])
    for version in ModelVersion.objects.filter(activations__isnull=False).distinct():
        is_incident |= Q(case__model=version.model_id, signal__in=version.definition.incident_events)
    events = standing.filter(is_incident).exclude(value__in=["no", "0"])
    decisions = Decision.objects.filter(case__in=cases).values_list("case", "created_at", "option")
    rows = [
        *standing.filter(signal__in=EVENTS).values_list(*_EVENT),
        *events.values_list("case", "date", Value("incident"), "signal"),
        *(
            (case, timezone.localdate(at), "option", option or "unnamed")
            for case, at, option in decisions
            if option or unnamed_decisions
        ),
    ]
    return pl.DataFrame(rows, schema=_EVENT, orient="row")


def with_groups(looks: pl.DataFrame, cases: QuerySet[Case], file: Upload) -> pl.DataFrame:
    """Join a file of references and groups, in memory. No message repeats what is in its rows."""
    try:
        table = read_table(file, _GROUPS).frame.drop_nulls("group")
    except InputError as error:
        problem = "looks damaged; check it, and save the file as xlsx or as UTF-8"
        faults = [
            replace(f, problem=problem, remedies=()) if f.row and f.remedies else f for f in error.faults
        ]
        raise InputError(error.summary, faults, error.total, remedies=error.remedies) from None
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
        raise InputError(f"{file.name} gives no case a group. Its references must be those in the app.")
    return looks.join(groups.select("case", "group"), on="case", how="left")
