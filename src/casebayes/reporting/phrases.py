"""Phrases that the workshop's reports share."""

from casebayes.reporting.quantities import counted, percent, two_figures


def quoted(label: str) -> str:
    return f"“{label}”"


def duration(days: float | None) -> str:
    """Such as "14 days", "15 months" or "4.5 years"."""
    if days is None:
        return "never"
    if days < 1:
        return "under a day"
    if days < 120:
        return counted(round(days), "day")
    if days < 730:
        return counted(round(days / 30.44), "month")
    return f"{two_figures(days / 365.25).removesuffix('.0')} years"


def percent_within(share: float | None, interval: tuple[float, float] | None) -> str:
    if share is None:
        return "undefined"
    if interval is None or interval[0] == interval[1]:
        return percent(share)
    return f"{percent(share)} ({percent(interval[0]).removesuffix('%')}–{percent(interval[1])})"
