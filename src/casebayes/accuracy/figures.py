"""Figures that may be undefined."""

import math

from casebayes.reporting.quantities import Interval as Interval

Four = tuple[float, float, float, float]
"""A figure each for hits, misses, false alarms and correct rejections."""


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
