"""What happened on which day, and what stood open on given days, in the terms of the report's measures."""

from collections.abc import Collection
from datetime import date

import polars as pl
from django.utils import timezone

from casebayes.web.cases.models import Concern
from casebayes.web.casework.supervision.management_report.spells import real_changes, spells_of
from casebayes.web.casework.supervision.management_report.stored import Stored

_OPENED, _CLOSED = pl.col("opened"), pl.col("closed")
_CONCERN = {0: "concern_not_set"} | {level.value: f"concern_{level.name.lower()}" for level in Concern}


def events(stored: Stored) -> pl.DataFrame:
    """A row for each thing that a ``measure`` counts, with its ``day``, team, case type and route.

    ``amount`` is a time taken, for the measures that have one.
    """
    spells = spells_of(real_changes(stored), "kept")
    # A merge copies incidents to the kept case, where they are corrected and withdrawn from then on.
    incidents = stored.incidents.filter(pl.col("case") == pl.col("kept")).select("kept", "date").unique()
    incidents = (
        incidents.sort("date")
        .join_asof(
            spells.sort("opened"), left_on="date", right_on="opened", by="kept", check_sortedness=False
        )
        .drop_nulls("opened")
        .with_columns(while_open=(pl.col("date") <= _CLOSED).fill_null(True))
    )
    kind = (
        pl.when("while_open")
        .then(pl.lit("incidents_while_open"))
        .otherwise(pl.lit("incidents_after_closure"))
    )
    on_cases = [
        *_openings_and_closures(spells, incidents.filter("while_open")),
        incidents.select("kept", day="date", measure=kind),
        _actions(stored.actions),
    ]
    found = pl.concat(on_cases, how="diagonal").join(stored.cases, on="kept").drop("kept")
    return pl.concat([found, *_referrals(stored.referrals)], how="diagonal")


def open_cases(stored: Stored, days: Collection[date]) -> pl.DataFrame:
    """The ``count`` of cases open at the end of each ``day``, by team, type and ``measure`` of concern."""
    ratings = stored.ratings.sort("case", "created_at", "pk").select(
        "case", "level", rated=pl.col("created_at").dt.date()
    )
    ratings = ratings.with_columns(replaced=pl.col("rated").shift(-1).over("case"))
    unrated = stored.changes.select("case", level=pl.lit(0, pl.Int64)).unique()
    levels = spells_of(real_changes(stored), "case").join(
        pl.concat([ratings, unrated], how="diagonal"), on="case"
    )
    stretches = levels.select(
        "kept", "level", start=pl.max_horizontal(_OPENED, "rated"), end=pl.min_horizontal(_CLOSED, "replaced")
    ).lazy()
    return pl.concat(
        stretches.filter(pl.col("start") <= day, (pl.col("end") > day).fill_null(True))
        .group_by("kept")
        .agg(pl.col("level").max())
        .join(stored.cases.lazy(), on="kept")
        .group_by(
            "team", "case_type", measure=pl.col("level").replace_strict(_CONCERN, return_dtype=pl.String)
        )
        .len("count")
        .with_columns(day=pl.lit(day))
        for day in days
    ).collect()


def _openings_and_closures(spells: pl.DataFrame, incidents: pl.DataFrame) -> list[pl.DataFrame]:
    opening = (
        pl.when(~pl.col("is_first"))
        .then(pl.lit("reopened"))
        .when("opened_undated")
        .then(pl.lit("imported_undated"))
        .otherwise(pl.lit("opened"))
    )
    closures, spell = spells.filter(~pl.col("closed_undated")), ["kept", "opened"]
    counted = {
        "closed_undated": spells.filter("closed_undated"),
        "closed": closures,
        "closed_after_incident": closures.join(incidents, on=spell, how="semi"),
        "closed_without_incident": closures.join(incidents, on=spell, how="anti"),
        "closed_then_reopened": closures.filter("is_reopened"),
    }
    length = (_CLOSED - _OPENED).dt.total_days().cast(pl.Float64)
    return [
        spells.select("kept", day=_OPENED, measure=opening),
        *(rows.select("kept", day=_CLOSED, measure=pl.lit(name)) for name, rows in counted.items()),
        closures.filter(~pl.col("opened_undated")).select(
            "kept", day=_CLOSED, measure=pl.lit("days_open_median"), amount=length
        ),
    ]


def _actions(actions: pl.DataFrame) -> pl.DataFrame:
    done = pl.col("done_at").dt.date()
    result = (
        pl.when(done <= pl.col("due_on"))
        .then(pl.lit("actions_on_time"))
        .when(done.is_null())
        .then(pl.lit("actions_not_done"))
        .otherwise(pl.lit("actions_late"))
    )
    return actions.filter(pl.col("due_on") < timezone.localdate()).select(
        "kept", day="due_on", measure=result
    )


def _referrals(referrals: pl.DataFrame) -> list[pl.DataFrame]:
    entered, received = pl.col("created_at"), pl.col("received_on")
    # Where the clocks go forward at midnight, that day begins at one.
    days = received.cast(pl.Datetime), received.cast(pl.Datetime) + pl.duration(hours=1)
    zone = timezone.get_current_timezone_name()
    dawn = pl.coalesce(
        day.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null") for day in days
    )
    start = pl.when(received < entered.dt.date()).then(dawn).otherwise(entered).dt.epoch("s")

    def hours_to(moment: pl.Expr) -> pl.Expr:
        return ((moment - start) / 3600).clip(0)

    taken = hours_to(pl.col("decided_at").dt.epoch("s"))
    waited = hours_to(pl.lit(int(timezone.now().timestamp())))
    about = "team", "route", received.alias("day")
    return [
        referrals.select(*about, measure=pl.lit("referrals"), amount=taken),
        referrals.filter(is_urgent=1).select(*about, measure=pl.lit("urgent_referrals"), amount=taken),
        referrals.select(*about, measure="referrals_" + pl.col("status"), amount=waited),
    ]
