"""The audit of estimates that were really given, against what followed on the same cases."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from casebayes.accuracy.audits.audit import Audit, audit
from casebayes.errors import InputError
from casebayes.evidence.follow_up import ROUTINE_OPTIONS
from casebayes.evidence.rows import NEVER, day_of
from casebayes.model.names import fold
from casebayes.reporting.document import Document
from casebayes.validation.backtest_scores import comparable, outcomes_of
from casebayes.validation.looks import LOOK, Schedule
from casebayes.validation.report.track_record import Selection, track_record_document

EVENTS = ("opened", "closed", "incident", "option")
_GIVEN, _OWN = "Estimate", "Without overrides"


@dataclass(frozen=True, kw_only=True, repr=False)
class TrackRecord(Audit):
    """An audit of the estimates that were given, with an account of which cases were judged."""

    selection: Selection

    def to_document(self) -> Document:
        return track_record_document(self, self.selection)


def track_record(
    looks: pl.DataFrame, events: pl.DataFrame, end: date, horizon: int, after: int, **settings: Any
) -> TrackRecord:
    """Judge one estimate for each case, so that the rows are independent, as the audit's intervals assume.

    ``looks`` has ``case``, ``date``, ``risk``, ``risk_without_override`` and perhaps ``group``: what stood
    ``after`` days into each case. ``events`` has ``case``, ``date``, ``signal`` and ``value`` for the
    standing rows among ``EVENTS``, in order of entry. ``settings`` are passed to `audit`.
    """
    every = with_what_followed(looks.sort("case"), events, horizon)
    begun = every.filter(pl.col("date") <= end)
    open_then = begun.filter("was_open")
    scored = open_then.drop_nulls("risk")
    due = scored.filter(pl.col("date") + pl.duration(days=horizon) <= end)
    schedule = Schedule(day_of(end), horizon, horizon)
    parts = [weighted_for_closings(part, schedule) for part in due.partition_by("intervened")]
    judged = pl.concat(parts) if parts else due
    selection = Selection(
        horizon=horizon,
        after=after,
        cases=len(every),
        too_recent=len(every) - len(begun) + len(scored) - len(due),
        not_open=len(begun) - len(open_then),
        without_result=len(open_then) - len(scored),
        cut_short=len(due) - len(judged),
        intervened=int(judged["intervened"].sum()),
        judged=int((~judged["intervened"]).sum()),
    )
    if not selection.judged:
        raise InputError(
            f"There is nothing to judge yet. It takes a case that was open {after} days after its first "
            f"estimate, and was then followed for {horizon} more with no intervention."
        )
    found = audit(
        judged.with_columns(
            pl.Series(_GIVEN, comparable(judged["risk"].to_numpy())),
            pl.Series(_OWN, comparable(judged["risk_without_override"].fill_null(judged["risk"]).to_numpy())),
        ),
        _GIVEN,
        "followed",
        compare=_OWN if judged.filter(~pl.col("intervened"))["risk_without_override"].count() else None,
        group="group" if "group" in looks.columns else None,
        weight="weight",
        date="date",
        intervened="intervened",
        **settings,
    )
    figures = dict(vars(found))
    # These weights are not a survey's, and the report explains them itself.
    figures["read"] = replace(found.read, fractional_weights=False)
    return TrackRecord(**figures, selection=selection)


def with_what_followed(looks: pl.DataFrame, events: pl.DataFrame, horizon: int) -> pl.DataFrame:
    signal, when, look = pl.col("signal"), pl.col("when"), pl.col("date")
    options = events.filter(signal == "option")["value"].unique()
    routine = [name for name in options if fold(name) in ROUTINE_OPTIONS]
    summary = (
        events.rename({"date": "when"})
        .join(looks.select("case", "date"), on="case", maintain_order="left")
        .sort("when", maintain_order=True)
        .group_by("case")
        .agg(
            was_open=signal.filter(signal.is_in(["opened", "closed"]) & (when <= look)).last() == "opened",
            closed=when.filter((signal == "closed") & (when > look)).min(),
            incident=when.filter((signal == "incident") & (when > look)).min(),
            acted=when.filter((signal == "option") & ~pl.col("value").is_in(routine)).min(),
        )
    )
    incident, acted = pl.col("incident"), pl.col("acted")
    seen = pl.min_horizontal(look + pl.duration(days=horizon), "closed")
    # What was done because of an incident must not remove that incident from the reckoning.
    intervened = (acted <= seen) & (incident.is_null() | (acted < incident))
    return looks.join(summary, on="case", how="left", maintain_order="left").with_columns(
        pl.col("was_open").fill_null(False),
        incident=pl.when(incident <= seen).then(incident),
        intervened=intervened.fill_null(False),
    )


def weighted_for_closings(due: pl.DataFrame, schedule: Schedule) -> pl.DataFrame:
    """The looks that can be judged, with the backtest's weights for those that a closing cut short."""
    looks = np.zeros(len(due), LOOK)
    looks["risk"] = due["risk"].to_numpy()
    for field, column in (("day", "date"), ("followed_until", "closed"), ("incident", "incident")):
        looks[field] = due[column].to_physical().fill_null(NEVER).to_numpy()
    followed, weights = outcomes_of(looks, schedule)
    # A mean of 1 keeps the intervals as wide as the cases really judged would make them.
    return (
        due.with_columns(followed=followed, weight=weights)
        .filter(pl.col("weight") > 0)
        .with_columns(pl.col("weight") / pl.col("weight").mean())
    )
