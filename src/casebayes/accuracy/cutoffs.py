"""What each cut-off of a real score would do, and which is worth using."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from casebayes.accuracy.figures import ratio
from casebayes.accuracy.roc import Roc
from casebayes.accuracy.scales import Score, ScoreScale
from casebayes.accuracy.stakes import HeadCount, Rates, best_beta, head_count, population_for
from casebayes.kernels import Ints


@dataclass(frozen=True)
class CurvePoint:
    """A point of both the ROC and the precision-recall curve. A ``threshold`` of ``None`` flags nobody."""

    threshold: Score | None
    flagged: float
    recall: float | None
    false_positive_rate: float | None
    precision: float | None


@dataclass(frozen=True)
class CarriedCutoff(HeadCount):
    """A cut-off's error rates in the sample, carried to the user's base rate."""

    threshold: Score | None
    base_rate: float
    hit_rate: float
    false_alarm_rate: float


@dataclass(frozen=True)
class NetBenefit:
    """Net benefit per person if action is warranted from ``probability`` up. Acting on nobody gives 0.

    ``score`` flags at that probability if scores are probabilities, and otherwise at the sample's best
    cut-off for it. ``threshold`` keeps to the audited threshold.
    """

    probability: float
    score: float
    threshold: float | None
    everybody: float


def curve_points(roc: Roc, scale: ScoreScale, levels: Ints) -> tuple[CurvePoint, ...]:
    columns = (values[levels].tolist() for values in (roc.scores, roc.hits, roc.alarms))
    had, had_not = roc.with_outcome, roc.without_outcome
    return tuple(
        CurvePoint(
            scale.outward(score),
            hits + alarms,
            ratio(hits, had),
            ratio(alarms, had_not),
            ratio(hits, hits + alarms),
        )
        for score, hits, alarms in zip(*columns, strict=True)
    )


def best_score(roc: Roc, base_rate: float | None, miss_cost: float | None) -> float | None:
    """The cut-off with the least expected loss, if the stakes are given and both outcomes were seen."""
    if base_rate is None or miss_cost is None or not roc.has_both_outcomes:
        return None
    return float(roc.scores[roc.best_level(best_beta(base_rate, miss_cost))])


def carry(
    roc: Roc, scale: ScoreScale, score: float | None, base_rate: float | None, miss_cost: float | None
) -> CarriedCutoff | None:
    if score is None or base_rate is None or not roc.has_both_outcomes:
        return None
    level = roc.levels([score])[0]
    hit_rate, alarm_rate = (
        float(roc.hits[level]) / roc.with_outcome,
        float(roc.alarms[level]) / roc.without_outcome,
    )
    rates = Rates(hit_rate, 1 - hit_rate, alarm_rate, 1 - alarm_rate)
    return CarriedCutoff(
        **asdict(head_count(rates, base_rate, population_for(base_rate), miss_cost)),
        threshold=scale.outward(score),
        base_rate=base_rate,
        hit_rate=hit_rate,
        false_alarm_rate=alarm_rate,
    )


def decision_curve(
    roc: Roc, probabilities: bool, threshold: float | None, base_rate: float | None
) -> tuple[NetBenefit, ...]:
    """Vickers and Elkin's decision curve, at the user's base rate if there is one."""
    if not roc.people or (base_rate is not None and not roc.has_both_outcomes):
        return ()
    sample_rate = roc.with_outcome / roc.people
    if base_rate is None:
        base_rate, per_hit, per_alarm = sample_rate, 1 / roc.people, 1 / roc.people
    else:
        per_hit, per_alarm = base_rate / roc.with_outcome, (1 - base_rate) / roc.without_outcome
    grid = np.arange(100) / 100
    if 0 < base_rate < 0.05:
        # For a rare outcome the whole curve would otherwise fall between the first few points.
        grid = np.union1d(grid, np.arange(100) / 10 ** math.ceil(1 - math.log10(base_rate)))
    odds = grid / (1 - grid)
    if probabilities:
        levels = roc.levels(grid)
    else:
        gains, costs = per_hit * roc.hits[roc.hull], per_alarm * roc.alarms[roc.hull]
        levels = roc.hull[np.argmax(gains - odds[:, None] * costs, axis=1)]

    def benefit(at: Ints) -> list[float]:
        return list((per_hit * roc.hits[at] - odds * per_alarm * roc.alarms[at]).tolist())

    fixed = [None] * len(grid) if threshold is None else benefit(roc.levels([threshold]))
    return tuple(map(NetBenefit, grid.tolist(), benefit(levels), fixed, benefit(np.array([-1]))))
