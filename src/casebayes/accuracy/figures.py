"""Figures that may be undefined."""

import math

Interval = tuple[float, float]


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
