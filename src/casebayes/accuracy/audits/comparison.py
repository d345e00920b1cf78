"""Several ratings of the same people, side by side."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from casebayes.accuracy.audits.sample import Sample
from casebayes.accuracy.calibration import Banding
from casebayes.accuracy.cutoffs import CarriedCutoff, CurvePoint, best_score, carry, curve_points
from casebayes.accuracy.figures import Interval
from casebayes.accuracy.roc import paired_difference, placements

_CURVE_STEPS = 50


@dataclass(frozen=True)
class RatingPerformance:
    """One rating's discrimination, beside the audited score's."""

    auc: float | None
    auc_interval: Interval | None
    average_precision: float | None
    brier: float | None
    best_cutoff: CarriedCutoff | None
    curve: tuple[CurvePoint, ...]


@dataclass(frozen=True)
class PairedDifference:
    """The AUC of ``first`` less that of ``second``, by DeLong's test for the same people."""

    first: str
    second: str
    difference: float | None
    interval: Interval | None
    p_value: float | None


@dataclass(frozen=True)
class RatingComparison:
    """The ratings side by side, among the people who have every one."""

    people: float
    rows_left_out: int
    ratings: dict[str, RatingPerformance]
    pairs: tuple[PairedDifference, ...]


def compare_ratings(sample: Sample, base_rate: float | None, miss_cost: float | None) -> RatingComparison:
    complete = sample.where(~np.any([np.isnan(rating.scores) for rating in sample.ratings], axis=0))
    ratings, placed = {}, {}
    for position, rating in enumerate(complete.ratings):
        roc = complete.roc(position)
        ratings[rating.name] = RatingPerformance(
            auc=roc.auc.value,
            auc_interval=roc.auc.interval,
            average_precision=roc.average_precision,
            brier=Banding.of(roc, rating.scale, rating.probabilities).calibrate(roc).brier,
            best_cutoff=carry(roc, rating.scale, best_score(roc, base_rate, miss_cost), base_rate, miss_cost),
            curve=curve_points(roc, rating.scale, roc.outline(_CURVE_STEPS)),
        )
        if roc.has_both_outcomes:
            placed[rating.name] = placements(rating.scores, complete.outcomes, roc)
    pairs = []
    for first, second in combinations(placed, 2):
        gap, p_value = paired_difference(placed[first] - placed[second], complete.outcomes, complete.weights)
        pairs.append(PairedDifference(first, second, gap.value, gap.interval, p_value))
    return RatingComparison(roc.people, len(sample.outcomes) - len(complete.outcomes), ratings, tuple(pairs))
