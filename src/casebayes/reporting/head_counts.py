"""Head counts and rates in words, from billions of people down to the far tails."""

import math

from casebayes.reporting.quantities import Interval, frequency

UNDEFINED = "undefined"
_LARGE = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))


def figure(value: float | None) -> str:
    """Three significant figures, such as "0.0257", "84.1", "1,280" or "15.9 million"."""
    if value is None:
        return UNDEFINED
    if math.isinf(value):
        return "no limit"
    rounded = float(f"{value:.3g}") + 0.0
    if abs(rounded) >= 1e15 or 0 < abs(rounded) < 1e-4:
        return f"{rounded:.3g}"
    for size, name in _LARGE:
        if abs(rounded) >= size:
            return f"{rounded / size:g} {name}"
    return f"{rounded:,g}"


def people(number: float | None, in_full_below: float = 1e6) -> str:
    """An expected number of people: whole from 10 up, and never rounded to nobody."""
    if number is None or number >= in_full_below:
        return figure(number)
    if 0 < number < 0.01:
        return "under 0.01"
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


def tally(number: float | None) -> str:
    """A count from a user's file as text, to two decimals at most, since weights may be fractions."""
    return UNDEFINED if number is None else f"{number:,.2f}".rstrip("0").rstrip(".")


def one_in(share: float) -> str:
    """A share as a natural frequency, such as "about 3 in 100" or "about 1 in 189,000"."""
    return f"about 1 in {figure(1 / share)}" if 1e-300 < share < 0.001 else frequency(share)


def rate(share: float | None) -> str:
    """A share for a table: "44.8%", or "1 in 189,000" where a percentage would be all zeros."""
    if share is None:
        return UNDEFINED
    if 0 < share < 1e-4:
        return f"1 in {figure(1 / share)}" if share > 1e-15 else "almost 0%"
    return "over 99.9%" if 0.9995 <= share < 1 else f"{figure(100 * share)}%"


def rate_within(share: float | None, interval: Interval | None) -> str:
    if share is None or interval is None:
        return rate(share)
    low, high = interval
    if high < 1e-4:
        return f"{rate(share)} ({rate(low)} to {rate(high)})"
    places = max(1, -1 - math.floor(math.log10(high)))
    return f"{share:.{places}%} ({100 * low:.{places}f}–{100 * high:.{places}f})"


def decimal(value: float | None, interval: Interval | None = None, places: int = 3) -> str:
    if value is None:
        return UNDEFINED
    shown = f"{value:z.{places}f}"
    if interval is None:
        return shown
    joint = " to " if interval[0] < 0 else "–"
    return f"{shown} ({interval[0]:z.{places}f}{joint}{interval[1]:z.{places}f})"


def points(gap: float | None, interval: Interval | None = None) -> str:
    """A difference between two rates, in percentage points."""
    if gap is None:
        return UNDEFINED
    shown = f"{100 * gap:+z.1f}"
    return shown if interval is None else f"{shown} ({100 * interval[0]:+z.1f} to {100 * interval[1]:+z.1f})"


def false_alarms(number: float) -> str:
    shown = people(number) if 10 <= number < 1000 else figure(number)
    return f"{shown} false alarm{'' if shown == '1' else 's'}"
