"""Intervals for proportions and for the gaps between them. All are 95% unless told otherwise."""

import math
from typing import NamedTuple

from casebayes.accuracy.figures import Interval, ratio
from casebayes.accuracy.thresholds.detection import z_score

Z_95 = z_score(0.975)


class Proportion(NamedTuple):
    """So many out of so many, which may be weighted counts."""

    part: float
    whole: float

    @property
    def value(self) -> float | None:
        return ratio(self.part, self.whole)

    def interval(self, z: float = Z_95) -> Interval | None:
        """Wilson's interval, which stays honest for small counts and at 0 and 1."""
        part, whole = self
        if whole <= 0:
            return None
        centre = part + z**2 / 2
        margin = z * math.sqrt(max(part * (whole - part), 0) / whole + z**2 / 4)
        low, high = (centre - margin) / (whole + z**2), (centre + margin) / (whole + z**2)
        return 0.0 if part <= 0 else low, 1.0 if part >= whole else high


class IntervalEstimate(NamedTuple):
    """A point estimate and its interval, either of which may be undefined."""

    value: float | None
    interval: Interval | None


def difference(first: IntervalEstimate, second: IntervalEstimate) -> IntervalEstimate:
    """One independent estimate less another, with Newcombe's way of combining their intervals."""
    if first.value is None or second.value is None:
        return IntervalEstimate(None, None)
    gap = first.value - second.value
    if first.interval is None or second.interval is None:
        return IntervalEstimate(gap, None)
    below = math.hypot(first.value - first.interval[0], second.interval[1] - second.value)
    above = math.hypot(first.interval[1] - first.value, second.value - second.interval[0])
    return IntervalEstimate(gap, (gap - below, gap + above))


def normal_interval(value: float, variance: float, lowest: float, highest: float) -> Interval:
    margin = Z_95 * math.sqrt(variance)
    return max(value - margin, lowest), min(value + margin, highest)
