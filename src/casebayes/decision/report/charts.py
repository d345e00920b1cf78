"""Vega-Lite specs for options, budgets and the landscape."""

from collections.abc import Sequence

from casebayes.assessment.report.charts.parts import ROW, data, nominal, quantity, row_labels
from casebayes.decision.advice import Advice
from casebayes.decision.counts import Snapshot, StateCount
from casebayes.decision.landscape import Landscape
from casebayes.decision.plan import Allocation, Resource
from casebayes.decision.poisson_binomial import Count
from casebayes.decision.report.wording import amount
from casebayes.model.names import spaced
from casebayes.reporting import theme
from casebayes.reporting.text import one_line, sentence_case
from casebayes.reporting.theme import Spec, themed

_HALF = theme.WIDTH // 2 - 10
_LEAST_DRAWN = 1e-3
_PARTS = {
    "Harm to others": theme.ORANGE,
    "Intrusion on the person": theme.BLUE,
    "Cost": theme.RULE,
}
_DATE = {
    "field": "date",
    "type": "temporal",
    "title": None,
    "scale": {"type": "utc"},
    "axis": {
        "format": "%-d %b %y",
        "tickCount": 4,
        "grid": False,
        "labelOverlap": True,
        "labelSeparation": 8,
    },
}


def _sized(width: int, height: int, **spec: object) -> Spec:
    return themed({"width": width, "height": height, "autosize": {"type": "fit-x"}, **spec})


def options_chart(advice: Advice) -> Spec:
    """Each option's expected loss, split into its three parts."""
    totals, parts = [], []
    for row, option in enumerate(advice.options):
        note = amount(option.expected_loss) + (" (least)" if option.option == advice.option else "")
        totals.append(
            {"row": row, "label": one_line(option.label), "loss": option.expected_loss, "note": note}
        )
        losses = (option.harm, option.intrusion, option.cost)
        parts += [
            {"row": row, "part": part, "order": order, "loss": loss}
            for order, (part, loss) in enumerate(zip(_PARTS, losses, strict=True))
        ]
    most = max(option.expected_loss for option in advice.options) or 1
    loss = quantity("loss", title="Expected loss", scale={"domain": [0, most * 1.2]}, axis={"tickCount": 6})
    colour = nominal("part", title=None, scale={"domain": list(_PARTS), "range": list(_PARTS.values())})
    layers = [
        {
            "data": data(parts),
            "mark": {"type": "bar", "stroke": "white", "height": 18},
            "encoding": {"x": loss, "color": colour, "order": quantity("order")},
        },
        {
            "mark": {"type": "text", "align": "left", "dx": 6},
            "encoding": {"x": loss, "text": nominal("note")},
        },
        row_labels(totals, 180),
    ]
    return _sized(theme.WIDTH, 28 * len(totals), data=data(totals), encoding={"y": ROW}, layer=layers)


def budget_chart(plan: Allocation, resource: Resource) -> Spec:
    """The least expected loss at other budgets, with today's marked. A plan's charts share one scale."""
    losses = [point.expected_loss for each in plan.resources for point in each.curve]
    scale = {"domain": [min(losses), max(losses)], "zero": False, "nice": True}
    points = [{"budget": point.budget, "loss": point.expected_loss} for point in resource.curve]
    now = data(point for point in points if point["budget"] == resource.budget)
    title = sentence_case(one_line(spaced(resource.resource), 40))
    whole = {"tickMinStep": 1} if all(point.budget % 1 == 0 for point in resource.curve) else {}
    encoding = {
        "x": quantity("budget", title=title, axis={"grid": False, "tickCount": 5, "format": ",~f", **whole}),
        "y": quantity("loss", title="Expected loss", scale=scale, axis={"tickCount": 4}),
    }
    layers = [
        {"mark": {"type": "line", "point": True}},
        {
            "data": now,
            "mark": {"type": "point", "shape": "diamond", "size": 150, "filled": True, "opacity": 1},
            "encoding": {"color": {"value": theme.ORANGE}},
        },
        {"data": now, "mark": {"type": "text", "text": "Now", "align": "left", "dx": 7, "dy": -11}},
    ]
    return _sized(_HALF, 140, data=data(points), encoding=encoding, layer=layers)


def count_chart(count: Count, title: str) -> Spec:
    """The chance of each number, darker within the 90% range."""
    peak = max(count.probabilities)
    rows = [
        {"from": n - 0.45, "to": n + 0.45, "chance": chance, "within": count.low <= n <= count.high}
        for n, chance in enumerate(count.probabilities, count.first)
        if chance >= peak * _LEAST_DRAWN
    ]
    ends = [rows[0]["from"] - 0.3, max(rows[-1]["to"], rows[0]["to"] + 4) + 0.3]
    axis = {"tickMinStep": 1, "format": ",d", "grid": False, "tickCount": 10, "labelFlush": False}
    shades = {"domain": [True, False], "range": [theme.BLUE, theme.RULE]}
    encoding = {
        "x": quantity("from", title=title, scale={"domain": ends, "nice": False, "zero": False}, axis=axis),
        "x2": {"field": "to"},
        "y": quantity("chance", title="Chance", axis={"format": "~%", "tickCount": 4}),
        "y2": {"datum": 0},
        "color": nominal("within", scale=shades, legend=None),
    }
    return _sized(theme.WIDTH, 150, data=data(rows), mark="rect", encoding=encoding)


def _band(when: Snapshot, count: Count, forecast: bool) -> Spec:
    return {
        "date": when.date.isoformat(),
        "expected": count.expected,
        "low": count.low,
        "high": count.high,
        "forecast": forecast,
    }


def _band_layers(title: str | None, rows: Sequence[Spec]) -> list[Spec]:
    # A scale that ended below 1 would make a remote chance look like a surge.
    scale = {"domain": [0, max(1, *(max(row["high"], row["expected"]) for row in rows))], "nice": True}
    axis = {"tickCount": 3, "format": ",~f", "minExtent": 28}
    dashes = nominal("forecast", scale={"domain": [False, True], "range": [[1, 0], [5, 3]]}, legend=None)
    return [
        {
            "mark": {"type": "area", "color": theme.PALE_BLUE},
            "encoding": {
                "x": _DATE,
                "y": quantity("low", title=title, axis=axis, scale=scale),
                "y2": {"field": "high"},
                "detail": nominal("forecast"),
            },
        },
        {"mark": "line", "encoding": {"x": _DATE, "y": quantity("expected"), "strokeDash": dashes}},
    ]


def incidents_chart(snapshots: Sequence[Snapshot], title: str, forecast: bool) -> Spec:
    rows = [_band(snapshot, snapshot.incidents, forecast) for snapshot in snapshots]
    return _sized(_HALF, 140, data=data(rows), layer=_band_layers(title, rows))


def states_chart(landscape: Landscape, states: Sequence[StateCount]) -> Spec:
    """A small panel for each state, with its own scale: the past, and then the forecast, dashed."""
    timeline = [(snapshot, False) for snapshot in landscape.history]
    timeline += [(snapshot, True) for snapshot in (landscape.history[-1], *landscape.forecast)]
    panels = []
    for state in states:
        rows = [
            _band(snapshot, then.cases, forecast)
            for snapshot, forecast in timeline
            for then in snapshot.states
            if (then.model, then.state) == (state.model, state.state)
        ]
        title = {"text": one_line(sentence_case(state.label), 28), "fontSize": 11}
        panels.append(
            {
                "title": title,
                "width": 160,
                "height": 70,
                "data": data(rows),
                "layer": _band_layers(None, rows),
            }
        )
    return themed({"columns": 3, "spacing": 16, "concat": panels})
