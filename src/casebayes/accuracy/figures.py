"""Figures that may be undefined."""

import math

from casebayes.reporting.quantities import Interval as Interval


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
