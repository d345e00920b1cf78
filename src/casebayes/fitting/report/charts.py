"""Charts of what a fit moved, and of which cases favour which model."""

from collections.abc import Sequence

import numpy as np

from casebayes.assessment.report.charts.parts import (
    ROW,
    data,
    nominal,
    quantity,
    row_labels,
)
from casebayes.fitting.estimates import ParameterEstimate
from casebayes.fitting.report.wording import number_label, number_words
from casebayes.kernels import Floats
from casebayes.model import Model
from casebayes.reporting import theme
from casebayes.reporting.text import one_line
from casebayes.reporting.theme import Spec, themed

LABEL_WIDTH = 360
LONGEST_NAME = 34
_ROW_HEIGHT = 22
_BINS = 15


def moved_chart(estimates: Sequence[ParameterEstimate], model: Model) -> Spec:
    """Each fitted number and its interval, as multiples of the number before. All must be above zero."""
    rows: list[Spec] = [
        {
            "row": at,
            "label": one_line(number_label(one.key, model, LONGEST_NAME)),
            "times": one.value / one.before,
            "low": low / one.before,
            "high": high / one.before,
            "words": number_words(one.key, model, one.value),
        }
        for at, one in enumerate(estimates)
        for low, high in [one.interval or (one.value, one.value)]
    ]
    reach = max(1.5, *(max(row["high"], 1 / row["low"]) for row in rows)) * 1.1
    steps = (1.25, 1.5) if reach < 2 else (2, 5) if reach < 10 else (10, 100, 1000)
    ticks = [1, *(step**side for step in steps if step < reach for side in (1, -1))]
    label = (
        "datum.value == 1 ? 'same' : datum.value > 1 ? '×' + datum.value : '÷' + format(1 / datum.value, "
        "'.4~r')"
    )
    scale = {"type": "log", "domain": [1 / reach, reach], "nice": False}
    x = quantity(
        "times",
        title="Against the number before",
        scale=scale,
        axis={"values": sorted(ticks), "labelExpr": label},
    )
    by_row = [
        {
            "mark": {"type": "rule", "strokeWidth": 2, "color": theme.BLUE},
            "encoding": {"x": x | {"field": "low"}, "x2": {"field": "high"}},
        },
        {"mark": {"type": "point", "filled": True, "size": 60, "opacity": 1}, "encoding": {"x": x}},
        {
            "mark": {"type": "text", "x": "width", "dx": 10, "align": "left"},
            "encoding": {"text": nominal("words")},
        },
        row_labels(rows, LABEL_WIDTH),
    ]
    layers: list[Spec] = [
        {
            "data": data([{"times": 1}]),
            "mark": {"type": "rule", "color": theme.INK},
            "encoding": {"x": x},
        },
        {"data": data(rows), "encoding": {"y": ROW}, "layer": by_row},
    ]
    return rows_chart(layers, len(rows), theme.WIDTH - 85, {})


def rows_chart(layers: list[Spec], rows: int, width: int, config: Spec) -> Spec:
    size = {"width": max(width - LABEL_WIDTH, 140), "height": _ROW_HEIGHT * max(rows, 1)}
    return themed({**size, "layer": layers, "config": config})


def cases_chart(gaps: Floats, first: str, second: str) -> Spec:
    """How many cases favour each of two models. ``gaps`` are the first's scores less the second's."""
    reach = max(float(np.abs(gaps).max()), 1e-3)
    counts, edges = np.histogram(gaps, np.linspace(-reach, reach, 2 * _BINS + 1))
    sides = [f"Favour ‘{one_line(name)}’" for name in (second, first)]
    rows = [
        {
            "from": float(edges[at]),
            "to": float(edges[at + 1]),
            "cases": int(count),
            "side": sides[at >= _BINS],
        }
        for at, count in enumerate(counts)
        if count
    ]
    ticks = [0, *(step * 10**power for power in range(len(str(counts.max()))) for step in (1, 3))]
    x = quantity(
        "from",
        title="Difference in held-out log score",
        scale={"domain": [-reach, reach]},
        axis={"grid": False, "tickCount": 8},
    )
    bars = {
        "x": x,
        "x2": {"field": "to"},
        "y": quantity(
            "cases", title="Cases", scale={"type": "symlog"}, axis={"values": ticks, "format": ",d"}
        ),
        "y2": {"datum": 0},
        "color": nominal("side", title=None, scale={"domain": sides, "range": [theme.ORANGE, theme.BLUE]}),
    }
    layers: list[Spec] = [
        {"data": data(rows), "mark": {"type": "rect", "stroke": "white"}, "encoding": bars},
        {
            "data": data([{"from": 0}]),
            "mark": {"type": "rule", "color": theme.INK},
            "encoding": {"x": x},
        },
    ]
    return themed({"width": theme.WIDTH - 60, "height": 160, "layer": layers})
