"""Scales, axes and marks that the case charts share."""

from collections.abc import Iterable
from datetime import date, timedelta

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import ReportEffect
from casebayes.assessment.report.wording import by_influence
from casebayes.reporting import theme
from casebayes.reporting.quantities import page_total
from casebayes.reporting.theme import Spec

LONGEST_LABEL = 200
ROW = {"field": "row", "type": "ordinal", "axis": None}
_RAREST_DRAWN = 1e-6
_ROOM = 1.1
_NOTICEABLE = 1.02
_SHORTEST_SPAN = timedelta(days=14)

RAISES, LOWERS, NEITHER = "Raises the risk", "Lowers the risk", "Little effect today"
_EFFECT_MARKS = {
    RAISES: (theme.ORANGE, "triangle-up"),
    LOWERS: (theme.BLUE, "triangle-down"),
    NEITHER: (theme.MUTED, "circle"),
}


def data(rows: Iterable[Spec]) -> Spec:
    return {"values": list(rows)}


def quantity(field: str, **settings: object) -> Spec:
    return {"field": field, "type": "quantitative", **settings}


def nominal(field: str, **settings: object) -> Spec:
    return {"field": field, "type": "nominal", **settings}


def risk_scale(field: str, risks: Iterable[float], title: str) -> Spec:
    """A logarithmic scale, since risks run over powers of ten, labelled "1 in 1,000" and so on."""
    drawn = [min(drawable(risk), 1) for risk in risks]
    least, most = min(drawn) / _ROOM, max(drawn) * _ROOM
    ladder = sorted({1 / (step * 10**power) for power in range(8) for step in (1, 2, 5)})
    bottom = max(tick for tick in ladder if tick <= least)
    top = min((tick for tick in ladder if tick >= most), default=1)
    ticks = [tick for tick in ladder if bottom <= tick <= top]
    if len(ticks) > 5:
        ticks = [1 / 10**power for power in range(8) if bottom <= 1 / 10**power <= top]
    label = "datum.value == 1 ? 'certain' : '1 in ' + format(1 / datum.value, ',.0f')"
    return quantity(
        field,
        title=title,
        scale={"type": "log", "domain": [bottom, top], "clamp": True},
        axis={"values": ticks, "labelExpr": label} | shared_total_labels(),
    )


def shared_total_labels() -> Spec:
    """The axis setting that labels chances out of the page's one total, if it has one."""
    total = page_total()
    return {"labelExpr": f"format(datum.value * {total}, ',~f') + ' in {total:,}'"} if total else {}


def drawable(risk: float) -> float:
    """A risk that a logarithmic scale can place."""
    return max(risk, _RAREST_DRAWN)


def first_day_shown(explanation: Explanation) -> date:
    """Circumstances do not count: a conviction of years ago would squeeze the case into a corner."""
    dates = (report.date for report in explanation.reports if not report.signal.startswith("circumstance:"))
    return min([explanation.as_of - _SHORTEST_SPAN, *dates])


def time_scale(explanation: Explanation, labelled: bool = True) -> Spec:
    """The case's whole history, in UTC so that a reader's time zone moves nothing."""
    start = first_day_shown(explanation)
    days = (explanation.as_of - start).days
    style = "%-d %b %Y" if days < 150 else "%b %Y" if days < 2200 else "%Y"
    axis = {
        "format": style,
        "tickCount": 5,
        "grid": False,
        "labelOverlap": True,
        "labelSeparation": 8,
        "labelFlush": False,
    }
    return {
        "field": "date",
        "type": "temporal",
        "title": None,
        "scale": {"type": "utc", "domain": [_milliseconds(start), _milliseconds(explanation.as_of)]},
        "axis": axis if labelled else None,
    }


def _milliseconds(when: date) -> int:
    return (when - date(1970, 1, 1)).days * 86_400_000


def effect(report: ReportEffect, risk: float | None) -> str:
    """Which way a row moves today's risk."""
    if risk is None or report.risk_without is None or report.signal in {"opened", "closed"}:
        return NEITHER
    if risk > report.risk_without * _NOTICEABLE:
        return RAISES
    return LOWERS if report.risk_without > risk * _NOTICEABLE else NEITHER


def noticeable(explanation: Explanation) -> list[ReportEffect]:
    """The rows that move the risk enough to draw, strongest first."""
    return [
        report for report in by_influence(explanation) if effect(report, explanation.result.risk) != NEITHER
    ]


def effect_channels(effects: Iterable[str]) -> Spec:
    """Colour and shape for the ``effect`` field, with a legend of those in use."""
    used = set(effects)
    marks = {name: mark for name, mark in _EFFECT_MARKS.items() if name in used}
    return {
        channel: nominal(
            "effect", title=None, scale={"domain": list(marks), "range": [m[at] for m in marks.values()]}
        )
        for at, channel in enumerate(("color", "shape"))
    }


def row_labels(rows: list[Spec], limit: int = LONGEST_LABEL) -> Spec:
    """A layer that writes each row's ``label`` to the left. Unlike an axis, it lets two rows share one."""
    return {
        "data": data(rows),
        "mark": {"type": "text", "align": "right", "x": -10, "limit": limit, "fontSize": 12, "aria": False},
        "encoding": {"text": nominal("label")},
    }
