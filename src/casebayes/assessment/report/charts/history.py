"""A case over time: its risk, and the probability of each state, with the reports marked."""

from collections import Counter
from math import floor, log10

import polars as pl

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import CircumstanceSpan, ReportEffect
from casebayes.assessment.report.charts.parts import (
    ROW,
    data,
    drawable,
    effect,
    effect_channels,
    first_day_shown,
    nominal,
    quantity,
    risk_scale,
    row_labels,
    time_scale,
)
from casebayes.assessment.report.labels import signal_label
from casebayes.reporting import theme
from casebayes.reporting.quantities import counted, frequency, percent
from casebayes.reporting.text import one_line, sentence_case
from casebayes.reporting.theme import Spec, themed

_MOST_SIGNAL_ROWS = 12
_MOST_GUIDES = 40
_LABEL_WIDTH = 200
_SMALLEST_TOP = 0.001


def risk_chart(explanation: Explanation, width: int = theme.WIDTH, height: int = 170) -> Spec:
    """The risk as it stood on each date, against the no-evidence figure.

    Time held is shaded, and the line there is the risk at large, since a dip would read as recovery.
    """
    figure = pl.coalesce(pl.col("^risk_at_large$"), "risk")
    suffix = " at large" if explanation.result.is_held else ""
    points = [
        {"date": when.isoformat(), "risk": drawable(risk), "words": frequency(risk, about=False) + suffix}
        for when, risk in _shown(explanation.history, explanation)
        .select("date", figure)
        .drop_nulls()
        .drop_nans()
        .rows()
    ]
    reference = {"risk": drawable(explanation.no_evidence_risk)}
    risks = [point["risk"] for point in (*points, reference)]
    y = risk_scale("risk", risks, f"Risk within {counted(explanation.horizon, 'day')}")
    placed = {"x": time_scale(explanation), "y": y}
    # The two labels at the right-hand end lean away from each other.
    lean = 6 if points and points[-1]["risk"] < reference["risk"] else -6
    beside = {"type": "text", "align": "left", "dx": 8}
    layers = [
        *_time_held(explanation),
        {"data": data([reference]), "mark": {"type": "rule", "strokeDash": [4, 3]}, "encoding": {"y": y}},
        {
            "data": data([reference]),
            "mark": {**beside, "x": "width", "dy": -lean, "text": "No evidence", "color": theme.MUTED},
            "encoding": {"y": y},
        },
        {"data": data(points), "mark": {"type": "line", "interpolate": "step-after"}, "encoding": placed},
        {"data": data(points[-1:]), "mark": {"type": "circle", "size": 50, "opacity": 1}, "encoding": placed},
        {
            "data": data(points[-1:]),
            "mark": {**beside, "dy": lean, "fontWeight": "bold"},
            "encoding": {**placed, "text": nominal("words")},
        },
    ]
    return themed({"width": width - (210 if suffix else 170), "height": height, "layer": layers})


def risk_description(explanation: Explanation) -> str:
    """``risk_chart`` in words, for those who cannot see it."""
    result = explanation.result
    return f"The risk over time, ending at {frequency(result.ranking_risk)}{' at large' * result.is_held}."


def _time_held(explanation: Explanation) -> list[Spec]:
    parts, x = explanation.model.circumstances, time_scale(explanation)
    held = [_dates(span, explanation) for span in _spans_shown(explanation) if parts[span.name].restrains]
    if not held:
        return []
    band = {"type": "rect", "color": theme.GRID, "opacity": 0.7, "aria": False}
    words = {
        "type": "text",
        "align": "right",
        "y": -7,
        "color": theme.MUTED,
        "text": "Shaded: held, with the risk at large",
    }
    return [
        {"data": data(held), "mark": band, "encoding": {"x": x, "x2": {"field": "end"}}},
        {"data": data([{}]), "mark": {**words, "x": "width"}},
    ]


def _shown(frame: pl.DataFrame, explanation: Explanation) -> pl.DataFrame:
    return frame.filter(pl.col("date") >= first_day_shown(explanation))


def _spans_shown(explanation: Explanation) -> list[CircumstanceSpan]:
    first = first_day_shown(explanation)
    return [span for span in explanation.circumstance_spans if span.end is None or span.end > first]


def _dates(span: CircumstanceSpan, explanation: Explanation) -> Spec:
    start = max(span.start, first_day_shown(explanation))
    return {"date": start.isoformat(), "end": (span.end or explanation.as_of).isoformat()}


def history_chart(explanation: Explanation, width: int = theme.WIDTH) -> Spec:
    """The reports and circumstances, over a strip for each state.

    Each strip has its own scale, so that rare states show.
    """
    plot_width = width - _LABEL_WIDTH - 60
    shown = [name for name in explanation.model.states if _peak(explanation, name) > 0]
    reports = [report for report in explanation.reports if not report.signal.startswith("circumstance:")]
    strips = [_report_strip(explanation, reports)] if reports else []
    strips += [_circumstance_strip(explanation)] if _spans_shown(explanation) else []
    strips += [_state_strip(explanation, name, labelled=name == shown[-1]) for name in shown]
    return themed({"vconcat": [{**strip, "width": plot_width} for strip in strips], "spacing": 14})


def _circumstance_strip(explanation: Explanation) -> Spec:
    """A bar for each stretch in force."""
    spans, parts = _spans_shown(explanation), explanation.model.circumstances
    rows = {name: at for at, name in enumerate(dict.fromkeys(span.name for span in spans))}
    labels = [{"row": at, "label": sentence_case(one_line(parts[name].label))} for name, at in rows.items()]
    bars = {
        "data": data({"row": rows[span.name], **_dates(span, explanation)} for span in spans),
        "mark": {"type": "rule", "strokeWidth": 7, "strokeCap": "round", "color": theme.MUTED, "aria": False},
        "encoding": {"x": time_scale(explanation, labelled=False), "x2": {"field": "end"}},
    }
    return _lanes(labels, bars)


def _report_strip(explanation: Explanation, reports: list[ReportEffect]) -> Spec:
    commonest = Counter(report.signal for report in reports).most_common(_MOST_SIGNAL_ROWS)
    named = {signal for signal, _ in commonest}
    in_order = sorted(reports, key=lambda report: report.date)
    rows = {s: at for at, s in enumerate(dict.fromkeys(r.signal for r in in_order if r.signal in named))}
    labels = [{"row": at, "label": one_line(signal_label(s, explanation.model))} for s, at in rows.items()]
    if any(report.signal not in rows for report in in_order):
        labels.append({"row": len(rows), "label": "Other reports"})
    marks = dict.fromkeys(
        (report.date.isoformat(), rows.get(report.signal, len(rows)), effect(report, explanation.result.risk))
        for report in in_order
    )
    points = {
        "data": data({"date": when, "row": row, "effect": way} for when, row, way in marks),
        "mark": {"type": "point", "filled": True, "size": 70, "opacity": 0.9, "aria": False},
        "encoding": {
            "x": time_scale(explanation, labelled=False),
            **effect_channels(way for *_, way in marks),
        },
    }
    return _lanes(labels, points)


def _lanes(labels: list[Spec], marks: Spec) -> Spec:
    lanes = {"data": data(labels), "mark": {"type": "rule", "color": theme.GRID, "aria": False}}
    return {
        "height": 17 * len(labels),
        "encoding": {"y": ROW},
        "layer": [lanes, marks, row_labels(labels, _LABEL_WIDTH)],
    }


def _state_strip(explanation: Explanation, name: str, labelled: bool) -> Spec:
    top = _round_up(_peak(explanation, name))
    axis = {"orient": "right", "values": [0, top], "format": ".1~%", "domain": False, "ticks": False}
    placed = {
        "x": time_scale(explanation, labelled),
        "y": quantity("chance", title=None, scale={"domain": [0, top]}, axis={**axis, "labelPadding": 6}),
    }
    step = {"interpolate": "step-after", "aria": False}
    # Hindsight is dated at the end of each period.
    back = step | {"interpolate": "step-before"}
    then, hindsight = (
        data(_series(_shown(frame, explanation), name))
        for frame in (explanation.history, explanation.hindsight)
    )
    first = first_day_shown(explanation)
    dates = sorted(
        day.isoformat()
        for day in {report.date for report in explanation.reports}
        if first <= day <= explanation.as_of
    )
    label = sentence_case(one_line(explanation.model.states[name].label))
    now = f"now {percent(explanation.result.states.get(name, 0.0))}"
    words = {"type": "text", "align": "right", "x": -10, "limit": _LABEL_WIDTH}
    return {
        "height": 34,
        "layer": [
            {
                "data": then,
                "mark": {"type": "area", "color": theme.PALE_BLUE, **step},
                "encoding": placed,
            },
            {
                "data": data({"date": when} for when in (dates if len(dates) <= _MOST_GUIDES else ())),
                "mark": {"type": "rule", "opacity": 0.2, "aria": False},
                "encoding": {"x": placed["x"]},
            },
            {
                "data": hindsight,
                "mark": {
                    "type": "line",
                    "color": theme.INK,
                    "strokeWidth": 1.2,
                    "strokeDash": [2, 2],
                    **back,
                },
                "encoding": placed,
            },
            {"data": then, "mark": {"type": "line", "strokeWidth": 1.6, **step}, "encoding": placed},
            *(
                {
                    "data": data([{"label": text}]),
                    "mark": words | look,
                    "encoding": {"text": nominal("label")},
                }
                for text, look in (
                    (label, {"y": 11, "fontSize": 12, "fontWeight": "bold"}),
                    (now, {"y": 26, "color": theme.MUTED}),
                )
            ),
        ],
    }


def _series(frame: pl.DataFrame, state: str) -> list[Spec]:
    pairs = zip(frame["date"], frame[f"state:{state}"].fill_nan(None), strict=True)
    return [{"date": when.isoformat(), "chance": round(p, 7)} for when, p in pairs if p is not None]


def _peak(explanation: Explanation, state: str) -> float:
    frames = (_shown(explanation.history, explanation), _shown(explanation.hindsight, explanation))
    return float(max((p for frame in frames for p in frame[f"state:{state}"] if p and p > 0), default=0))


def _round_up(peak: float) -> float:
    peak = min(max(peak, _SMALLEST_TOP), 1)
    unit = 10.0 ** floor(log10(peak))
    return next(step * unit for step in (1, 2, 5, 10) if step * unit >= peak)
