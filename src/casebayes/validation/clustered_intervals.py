"""Figures whose intervals take the case, and not the row, as the unit of chance.

Each figure carries every case's first-order influence on it. The variance is the sum of their squares, so
rows of one case may be as alike as they please, and two figures from the same cases subtract as a pair.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtrit

from casebayes.accuracy.intervals import IntervalEstimate, Proportion
from casebayes.accuracy.roc import Roc, placements
from casebayes.kernels import Bools, Floats, Ints


@dataclass(frozen=True)
class Measured:
    """A statistic (NaN if undefined) with each case's influence on it. It rests on ``support`` cases."""

    value: float
    influence: Floats
    support: int

    def __sub__(self, other: "Measured") -> "Measured":
        return Measured(
            self.value - other.value, self.influence - other.influence, min(self.support, other.support)
        )

    @property
    def variance(self) -> float:
        return float(self.influence @ self.influence) * self.support / max(self.support - 1, 1)

    @property
    def reach(self) -> float:
        """How many standard errors make a 95% interval."""
        return float(stdtrit(max(self.support - 1, 1), 0.975))

    def estimate(self) -> IntervalEstimate:
        if math.isnan(self.value) or self.support < 2:
            return IntervalEstimate(None if math.isnan(self.value) else self.value, None)
        margin = self.reach * math.sqrt(self.variance)
        return IntervalEstimate(self.value, (self.value - margin, self.value + margin))

    def positive(self) -> IntervalEstimate:
        """For a ratio: the interval is taken on the logarithm, so that it stays above 0."""
        value, interval = self.estimate()
        if not value or interval is None:
            return IntervalEstimate(value, None)
        factor = math.exp(interval[1] / value - 1)
        return IntervalEstimate(value, (value / factor, value * factor))

    def area(self) -> IntervalEstimate:
        """For an AUC: the interval is taken on the log-odds, so that it stays between 0 and 1."""
        value, interval = self.estimate()
        if value is None or interval is None or not 1e-12 < value < 1 - 1e-12:
            return IntervalEstimate(value, None)
        margin = (interval[1] - value) / (value * (1 - value))
        return IntervalEstimate(
            value, (float(expit(logit(value) - margin)), float(expit(logit(value) + margin)))
        )


@dataclass(frozen=True)
class Cases:
    """The clusters of a table: each row's case number, and the number of cases."""

    case: Ints
    count: int

    def totals(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.case, values, self.count).astype(float)

    def ratio(self, part: Floats, whole: Floats) -> Measured:
        parts, wholes = self.totals(part), self.totals(whole)
        if (total := float(wholes.sum())) <= 0:
            return Measured(math.nan, wholes, 0)
        value = float(parts.sum()) / total
        return Measured(value, (parts - value * wholes) / total, int(np.count_nonzero(wholes)))

    def proportion(self, part: Floats, whole: Floats) -> IntervalEstimate:
        """Wilson's interval, for as many independent rows as would give the same variance.

        Where few cases show the rarer side, the variance is itself unsure, so the rows are never worth
        more than if each case's came in runs as long as those seen.
        """
        share = self.ratio(part, whole)
        if math.isnan(share.value):
            return IntervalEstimate(None, None)
        value = min(share.value, 1.0)
        rarer = self.totals(part if value < 0.5 else whole - part)
        if not (seen := np.count_nonzero(rarer > 1e-12)):
            worth = float(share.support)
        else:
            by_runs = max(share.support, seen / min(value, 1 - value))
            by_variance = value * (1 - value) / share.variance if share.variance > 0 else share.support
            worth = min(by_variance, by_runs, float(np.count_nonzero(whole)))
        return IntervalEstimate(value, Proportion(value * worth, worth).interval())

    def auc(self, scores: Floats, outcomes: Bools, weights: Floats) -> Measured:
        """Obuchowski's extension of DeLong's method to clusters."""
        sides = weights * outcomes, weights * ~outcomes
        if not (sides[0].any() and sides[1].any()):
            return Measured(math.nan, np.zeros(self.count), 0)
        placed = placements(scores, outcomes, Roc.of(scores, outcomes, weights))
        had, had_not = (self.ratio(side * placed, side) for side in sides)
        return Measured(
            min(had.value, 1.0), had.influence + had_not.influence, min(had.support, had_not.support)
        )
