"""How a team's own ratings and a model's hidden figures each did, on the same cases on the same days."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from casebayes.accuracy.audits.audit import audit
from casebayes.accuracy.audits.comparison import PairedDifference, RatingPerformance
from casebayes.evidence.rows import day_of
from casebayes.validation.backtest_scores import comparable
from casebayes.validation.looks import Schedule
from casebayes.validation.track_record import weighted_for_closings, with_what_followed

FEWEST_OF_EACH_OUTCOME = 5
"""With fewer incidents than this, or fewer cases without one, an AUC's interval cannot be trusted."""


@dataclass(frozen=True)
class Level:
    """The cases that the team put at one level, beside as many that the model ranked in the same place."""

    level: int
    cases: int
    incidents: int
    incidents_by_model: float
    """Cases with the same figure share their incidents, so it need not be whole."""


@dataclass(frozen=True)
class ShadowTrial:
    rated: int
    too_recent: int
    cut_short: int
    """Closed within the horizon, with no incident. Like cases that stayed open stand in for them."""
    intervened: int
    """Judged cases that were given more than routine handling, which may have prevented an incident."""
    levels: tuple[Level, ...]
    """Highest first."""
    team: RatingPerformance | None = None
    model: RatingPerformance | None = None
    difference: PairedDifference | None = None
    """The team's AUC less the model's. These three are left out where there is too little to judge."""

    @property
    def judged(self) -> int:
        return sum(each.cases for each in self.levels)

    @property
    def incidents(self) -> int:
        return sum(each.incidents for each in self.levels)

    @property
    def leader(self) -> str | None:
        """Which of "team" and "model" ranked cases better, if the difference is beyond chance."""
        if not self.difference or not self.difference.interval:
            return None
        low, high = self.difference.interval
        return "team" if low > 0 else "model" if high < 0 else None


def shadow_trial(looks: pl.DataFrame, events: pl.DataFrame, end: date, horizon: int) -> ShadowTrial:
    """Judge one rating of each case against the incidents of the next ``horizon`` days, up to ``end``.

    ``looks`` has ``case``, ``date``, ``level`` and ``risk``. ``events`` is as for `track_record`.
    """
    every = with_what_followed(looks.sort("case"), events, horizon)
    due = every.filter(pl.col("date") + pl.duration(days=horizon) <= end)
    judged = weighted_for_closings(due, Schedule(day_of(end), horizon, horizon)) if len(due) else due
    counts = len(every), len(every) - len(due), len(due) - len(judged), int(judged["intervened"].sum())
    if judged.is_empty():
        return ShadowTrial(*counts, ())
    judged = judged.with_columns(pl.Series("risk", comparable(judged["risk"].to_numpy())))
    incidents = int(judged["followed"].sum())
    if min(incidents, len(judged) - incidents) < FEWEST_OF_EACH_OUTCOME:
        return ShadowTrial(*counts, _levels(judged))
    compared = audit(
        _in_the_teams_levels(judged), "level", "followed", compare="risk", weight="weight"
    ).comparison
    assert compared
    return ShadowTrial(
        *counts, _levels(judged), compared.ratings["level"], compared.ratings["risk"], compared.pairs[0]
    )


def _in_the_teams_levels(judged: pl.DataFrame) -> pl.DataFrame:
    """Each risk becomes the level at its place in the ranking. A finer scale would win on ties alone."""
    ranked = judged.sort("risk", "case").with_columns(place=pl.col("level").sort())
    return ranked.with_columns(risk=pl.col("place").mean().over("risk"))


def _levels(judged: pl.DataFrame) -> tuple[Level, ...]:
    by_level = judged.group_by("level").agg(pl.len(), pl.col("followed").sum()).sort("level", descending=True)
    shared = judged.sort("risk", descending=True).select(pl.col("followed").mean().over("risk"))
    groups = np.split(shared["followed"].to_numpy(), by_level["len"].cum_sum().to_list()[:-1])
    return tuple(
        Level(level, cases, int(incidents), float(group.sum()))
        for (level, cases, incidents), group in zip(by_level.iter_rows(), groups, strict=True)
    )
