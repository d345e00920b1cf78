"""How well a model's past figures foretold what followed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from casebayes.accuracy.calibration import Banding
from casebayes.accuracy.cutoffs import curve_points
from casebayes.accuracy.figures import Interval
from casebayes.accuracy.intervals import IntervalEstimate
from casebayes.accuracy.performance import SMALL_BELOW, Performance, measure
from casebayes.accuracy.roc import Roc
from casebayes.accuracy.scales import ScoreScale
from casebayes.errors import InputError
from casebayes.evidence.rows import NEVER
from casebayes.kernels import Bools, Floats, Ints, Records
from casebayes.validation.clustered_intervals import Cases
from casebayes.validation.looks import Replay, Schedule
from casebayes.validation.record_counts import count_baseline

FLAGGED_SHARE = 0.1
_LOOKS_TO_A_STRATUM = 200
_MOST_STRATA = 10
_SUREST = 1e-12


class NothingToJudgeError(InputError):
    """No look was followed for a whole horizon."""


@dataclass(frozen=True)
class WarningTime:
    """An incident was warned of if the last look before it was flagged.

    Its warning ran from the start of that unbroken run of flags. ``days`` lists these, shortest first.
    """

    incidents: int
    unreviewed: int
    """Further incidents, with no look since the opening or the incident before."""
    warned: int
    warned_rate: float | None
    warned_rate_interval: Interval | None
    median_days: float | None
    quartile_days: Interval | None
    days: list[int]


def outcomes_of(looks: Records, schedule: Schedule) -> tuple[Bools, Floats]:
    """Whether an incident followed within the horizon, and each look's weight; 0 where it cannot be judged.

    A spell that ends early shows an incident before its end, but never the lack of one after. Dropping
    those looks alone would inflate the rate, so each passes its weight to the looks of like risk that
    were followed for longer (inverse probability of censoring).
    """
    day, horizon = looks["day"], schedule.horizon
    followed = looks["incident"] <= day + horizon
    seen = np.where(followed, looks["incident"], np.minimum(looks["followed_until"], day + horizon)) - day
    cut = ~followed & (seen < horizon)
    due = np.flatnonzero((day + horizon <= schedule.end) & ~np.isnan(looks["risk"]))
    weights = np.zeros(len(looks))
    if len(due):
        strata = min(max(len(due) // _LOOKS_TO_A_STRATUM, 1), _MOST_STRATA)
        risks = comparable(looks["risk"][due])
        stratum = np.searchsorted(np.quantile(risks, np.arange(1, strata) / strata), risks)
        for own in (due[stratum == one] for one in np.unique(stratum)):
            weights[own] = _censoring_weights(seen[own], cut[own], horizon)
    return followed, weights


def comparable(risks: Floats) -> Floats:
    """Rounded to 12 figures, so that rounding error cannot rank like cases."""
    fraction, power = np.frexp(risks)
    return np.asarray(np.ldexp(np.round(fraction * 2**40) / 2**40, power))


def _censoring_weights(seen: Ints, cut: Bools, horizon: int) -> Floats:
    lost = np.bincount(seen[cut], minlength=horizon + 1)
    longer = len(seen) - np.cumsum(np.bincount(seen, minlength=horizon + 1))
    growth = np.cumprod(1 + lost / np.maximum(longer, 1))
    return np.where(cut, 0.0, growth[seen - 1])


def score_looks(replay: Replay, schedule: Schedule, threshold: float | None = None) -> dict[str, Any]:
    """The figures of a ``Backtest``. With no ``threshold``, about the riskiest tenth of looks are flagged."""
    looks = replay.looks
    followed, weights = outcomes_of(looks, schedule)
    impossible, judged = np.isnan(looks["risk"]), weights > 0
    too_recent = ~impossible & (looks["day"] + schedule.horizon > schedule.end)
    cut_short = int((~judged & ~impossible & ~too_recent).sum())
    if not judged.any():
        raise NothingToJudgeError(
            f"There is nothing to judge: no open case was followed for {schedule.horizon} days after a "
            f"review date. Of {len(looks):,} looks, {too_recent.sum():,} are too recent, {cut_short:,} were "
            f"cut short by a closing or an intervention, and {impossible.sum():,} had no result. Shorten the "
            "horizon, or check the opened rows and recorded dates."
        )
    risks, outcomes, weights = comparable(looks["risk"][judged]), followed[judged], weights[judged]
    numbers, case = np.unique(looks["case"][judged], return_inverse=True)
    cases, roc = Cases(case, len(numbers)), Roc.of(risks, outcomes, weights)
    cutoff = cutoff_for(roc, FLAGGED_SHARE) if threshold is None else threshold
    banding = Banding.of(roc, ScoreScale(), probabilities=True)
    naive = measure(roc, banding, cutoff)
    with_outcome, without = (int(np.count_nonzero(cases.totals(side))) for side in (outcomes, ~outcomes))
    figures: dict[str, Any] = vars(naive) | _intervals(
        naive, banding, cases, risks, outcomes, weights, cutoff
    )
    figures["small"] = min(with_outcome, without) < SMALL_BELOW
    ratio = cases.ratio(weights * risks, weights * outcomes).positive()
    stated = risks.clip(_SUREST, 1 - _SUREST)
    return dict(
        figures,
        count=count_baseline(cases, risks, looks["records"][judged], outcomes, weights, schedule.count_days),
        expected_over_observed=ratio.value,
        expected_over_observed_interval=ratio.interval,
        log_loss=float(np.average(-np.log(np.where(outcomes, stated, 1 - stated)), weights=weights)),
        horizon=schedule.horizon,
        every=schedule.every,
        threshold=cutoff,
        threshold_is_default=threshold is None,
        cases=cases.count,
        cases_with_outcome=with_outcome,
        looks=len(risks),
        looks_too_recent=int(too_recent.sum()),
        looks_cut_short=cut_short,
        looks_without_result=int(impossible.sum()),
        incidents_outside_follow_up=replay.incidents_outside,
        interventions=replay.interventions,
        curve=curve_points(roc, ScoreScale(), roc.outline(100)),
        warning=_warning(looks, comparable(looks["risk"]) >= cutoff, replay.incidents),
    )


def cutoff_for(roc: Roc, share: float) -> float:
    """The lowest score that flags no more than ``share`` of the people, or failing that the highest."""
    level = int(np.searchsorted(roc.hits + roc.alarms, share * roc.people * (1 + 1e-9), "right")) - 1
    return float(roc.scores[max(level, 1)])


def _intervals(
    naive: Performance,
    banding: Banding,
    cases: Cases,
    risks: Floats,
    outcomes: Bools,
    weights: Floats,
    cutoff: float,
) -> dict[str, Any]:
    """In place of the audit's own, which take every row for a different person."""

    def share(part: Bools, among: Bools) -> Interval | None:
        return cases.proportion(weights * (part & among), weights * among).interval

    everyone, flagged = np.ones(len(risks), bool), risks >= cutoff
    overall = share(outcomes, everyone)
    bands = zip(naive.calibration, banding.floors[::-1], banding.ceilings[::-1], strict=True)
    predicted = naive.predicted_rate or 0.0
    return {
        "auc_interval": cases.auc(risks, outcomes, weights).area().interval,
        "outcome_rate_interval": overall,
        "calibration_gap_interval": overall and (overall[0] - predicted, overall[1] - predicted),
        "flagged_rate_interval": share(flagged, everyone),
        "false_positive_rate_interval": share(flagged, ~outcomes),
        "false_negative_rate_interval": share(~flagged, outcomes),
        "recall_interval": share(flagged, outcomes),
        "ppv_interval": share(outcomes, flagged),
        "npv_interval": share(~outcomes, ~flagged),
        "calibration": tuple(
            replace(band, observed_interval=share(outcomes, (floor <= risks) & (risks <= ceiling)))
            for band, floor, ceiling in bands
        ),
    }


def _warning(looks: Records, flagged: Bools, incidents: int) -> WarningTime:
    story = looks[["case", "incident"]]
    same_story = np.append(False, story[1:] == story[:-1])
    last = np.flatnonzero(~np.append(same_story[1:], False) & (looks["incident"] != NEVER))
    run_begins = ~(same_story & np.roll(flagged, 1))
    began = np.maximum.accumulate(np.where(run_begins, np.arange(len(looks)), 0))
    warned = last[flagged[last]]
    days = np.sort(looks["incident"][warned] - looks["day"][began[warned]])
    rate = IntervalEstimate(None, None)
    if len(last):
        numbers, case = np.unique(looks["case"][last], return_inverse=True)
        rate = Cases(case, len(numbers)).proportion(flagged[last].astype(float), np.ones(len(last)))
    low, median, high = np.quantile(days, [0.25, 0.5, 0.75]).tolist() if len(days) else (None, None, None)
    quartiles = None if low is None or high is None else (low, high)
    return WarningTime(len(last), incidents - len(last), len(warned), *rate, median, quartiles, days.tolist())
