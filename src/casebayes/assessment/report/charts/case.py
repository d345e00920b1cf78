"""A case today: what each report does to the risk, the tasks under way, and the forecast."""

from itertools import cycle, islice

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.report.charts.parts import (
    LONGEST_LABEL,
    ROW,
    data,
    drawable,
    effect,
    effect_channels,
    nominal,
    noticeable,
    quantity,
    risk_scale,
    row_labels,
    shared_total_labels,
)
from casebayes.assessment.report.circumstances import step_label
from casebayes.assessment.report.labels import incident_labels, report_label
from casebayes.reporting import theme
from casebayes.reporting.quantities import counted, day, frequency, percent
from casebayes.reporting.text import one_line, sentence_case
from casebayes.reporting.theme import Spec, themed

_EFFECT_LABEL_WIDTH = 310
_MOST_STEPS = 5
_STEP_LINE = 15


def effects_chart(explanation: Explanation, width: int = theme.WIDTH, most: int = 10) -> Spec:
    """For the reports that matter most, a line from the risk without each to the risk with it."""
    risk = explanation.result.risk or 0.0
    rows: list[Spec] = [
        {
            "row": at,
            "label": f"{report_label(report, explanation.model, 40)}, {day(report.date)}",
            "without": drawable(report.risk_without or 0.0),
            "words": frequency(report.risk_without or 0.0, about=False),
            "risk": drawable(risk),
            "effect": effect(report, risk),
        }
        for at, report in enumerate(noticeable(explanation)[:most])
    ]
    title = f"Risk within {counted(explanation.horizon, 'day')} without the report"
    x = risk_scale("without", [risk, *(row["without"] for row in rows)], title)
    channels = effect_channels(row["effect"] for row in rows)
    today = data([{"without": drawable(risk), "words": f"With all reports: {frequency(risk, about=False)}"}])
    by_row = [
        {
            "mark": {"type": "rule", "strokeWidth": 2, "aria": False},
            "encoding": {"x": x, "x2": {"field": "risk"}, "color": channels["color"]},
        },
        {
            "mark": {"type": "point", "filled": True, "size": 100, "opacity": 1},
            "encoding": {"x": x, **channels},
        },
        {
            "mark": {"type": "text", "x": "width", "dx": 12, "align": "left"},
            "encoding": {"text": nominal("words")},
        },
        row_labels(rows, _EFFECT_LABEL_WIDTH),
    ]
    layers = [
        {"data": data(rows), "encoding": {"y": ROW}, "layer": by_row},
        {"data": today, "mark": {"type": "rule", "color": theme.INK}, "encoding": {"x": x}},
        {
            "data": today,
            "mark": {"type": "text", "y": -9, "fontWeight": "bold"},
            "encoding": {"x": x, "text": nominal("words")},
        },
    ]
    return themed(
        {
            "width": max(width - _EFFECT_LABEL_WIDTH - 90, 140),
            "height": 22 * max(len(rows), 1),
            "layer": layers,
            "config": {"legend": theme.CONFIG["legend"] | {"offset": 26}},
        }
    )


def tasks_chart(explanation: Explanation, width: int = theme.WIDTH, most: int = 12) -> Spec:
    """The chance that each task is under way, likeliest first."""
    ranked = sorted(explanation.tasks.items(), key=lambda task: -task[1])[:most]
    rows: list[Spec] = [
        {
            "row": at,
            "label": sentence_case(one_line(explanation.model.tasks[name].label)),
            "chance": p,
            "words": percent(p),
        }
        for at, (name, p) in enumerate(ranked)
    ]
    axis = {"format": ".0%", "values": [0, 0.25, 0.5, 0.75, 1]}
    x = quantity("chance", title="Chance that the task is under way", scale={"domain": [0, 1]}, axis=axis)
    return themed(
        {
            "width": max(width - LONGEST_LABEL - 60, 120),
            "height": 22 * max(len(rows), 1),
            "data": data(rows),
            "encoding": {"y": ROW},
            "layer": [
                {"mark": {"type": "bar", "height": 13}, "encoding": {"x": x}},
                {
                    "mark": {"type": "text", "align": "left", "dx": 5},
                    "encoding": {"x": x, "text": nominal("words")},
                },
                row_labels(rows),
            ],
        }
    )


def forecast_chart(explanation: Explanation, width: int = theme.WIDTH, height: int = 170) -> Spec:
    """The chance of an incident by each day of the horizon, in all and by the kind of the first."""
    model, forecast = explanation.model, explanation.forecast
    columns = {"risk": "Any incident"}
    if len(labels := incident_labels(model)) > 1:
        columns |= {f"incident:{name}": sentence_case(one_line(label)) for name, label in labels.items()}
    rows: list[Spec] = [
        {"days": days, "chance": chance, "curve": at, "kind": label}
        for at, (column, label) in enumerate(columns.items())
        for days, chance in zip(forecast["days"], forecast[column], strict=True)
    ]
    kinds = list(dict.fromkeys(columns.values()))
    placed = {
        "x": quantity(
            "days",
            title=f"Days after {day(explanation.as_of)}",
            scale={"nice": False},
            axis={"grid": False, "tickMinStep": 1, "tickCount": 6},
        ),
        "y": quantity(
            "chance",
            title="Chance by that day",
            axis={"format": ".2~p", "tickCount": 4} | shared_total_labels(),
        ),
    }
    steps = _steps_up(explanation, placed["x"])
    above_steps = {"offset": 12 + _STEP_LINE * len(steps)} if steps else {}
    looks = {
        channel: nominal(
            "kind",
            title=None,
            scale={"domain": kinds, "range": list(islice(cycle(choices), len(kinds)))},
            legend={
                "symbolType": "stroke",
                "symbolSize": 500,
                "columns": max(width // 160, 1),
                **above_steps,
            },
        )
        for channel, choices in (
            ("color", theme.PALETTE),
            ("strokeDash", [list(d) for d in theme.DASHES]),
        )
    }
    last = forecast.tail(1).select("days", "risk").rows()
    end = {
        "data": data({"days": days, "chance": p, "words": frequency(p, about=False)} for days, p in last),
        "mark": {"type": "text", "align": "left", "dx": 8, "fontWeight": "bold"},
        "encoding": {**placed, "text": nominal("words")},
    }
    lines = {"data": data(rows), "mark": "line", "encoding": {**placed, **looks, "detail": nominal("curve")}}
    return themed({"width": width - 150, "height": height, "layer": [*steps, lines, end]})


def _steps_up(explanation: Explanation, x: Spec) -> list[Spec]:
    """A rule at each date on which the daily risk steps up. Labels are stacked above, so none overlap."""
    steps = [step for step in explanation.forecast_steps if step.raises_risk][:_MOST_STEPS]
    layers: list[Spec] = []
    # Labels run away from the nearer edge, each above the rules that it would otherwise cross.
    on_the_right = bool(steps) and (steps[-1].date - explanation.as_of).days > 0.6 * explanation.horizon
    for at, step in enumerate(reversed(steps) if on_the_right else steps):
        days, top = (step.date - explanation.as_of).days - 1, -_STEP_LINE * (len(steps) - at)
        words = f"{day(step.date)}: {one_line(step_label(step, explanation.model), 50)}"
        marks = [
            {
                "mark": {
                    "type": "rule",
                    "color": theme.MUTED,
                    "strokeDash": [2, 2],
                    "y": top,
                    "y2": "height",
                },
                "encoding": {"x": x},
            },
            {
                "mark": {
                    "type": "text",
                    "y": top + 4,
                    "align": "right" if on_the_right else "left",
                    "dx": -4 if on_the_right else 4,
                },
                "encoding": {"x": x, "text": nominal("words")},
            },
        ]
        layers.append({"data": data([{"days": days, "words": words}]), "layer": marks})
    return layers
