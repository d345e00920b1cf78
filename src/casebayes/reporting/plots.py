"""The few kinds of chart that the accuracy reports are drawn with."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from casebayes.reporting import theme
from casebayes.reporting.quantities import Interval
from casebayes.reporting.text import one_line
from casebayes.reporting.theme import Spec, themed

HALF = 310
Point = tuple[float, float]

_PLAIN_NUMBER = (
    "datum.value >= 1e12 ? format(datum.value, '.0e') : "
    "datum.value >= 1e9 ? format(datum.value / 1e9, ',~g') + ' billion' : "
    "datum.value >= 1e6 ? format(datum.value / 1e6, ',~g') + ' million' : format(datum.value, ',~g')"
)


class Whisker(NamedTuple):
    """A figure with its interval. ``hollow`` marks one that rests on few people."""

    label: str
    value: float | None
    interval: Interval | None
    hollow: bool = False


def axis(
    title: str,
    domain: Interval | None = None,
    *,
    percent: bool = False,
    log: bool = False,
    plain: bool = False,
) -> Spec:
    """A numeric position channel, less its field. ``plain`` spells out millions, as ``log`` also does."""
    scale: Spec = {"type": "log"} if log else {"zero": False}
    guide: Spec = {"title": title, "tickCount": 5}
    if domain:
        scale |= {"domain": list(domain), "nice": False}
    if percent:
        guide["format"] = "~%"
    elif log or plain:
        guide["labelExpr"] = _PLAIN_NUMBER
    if log and domain and domain[1] > 30 * domain[0]:
        powers = [10.0**power for power in range(-40, 41) if domain[0] <= 10.0**power <= domain[1]]
        guide["values"] = powers[:: -(len(powers) // 8 + 1)]
    return {"type": "quantitative", "scale": scale, "axis": guide}


def layer(mark: Spec, rows: Iterable[Mapping[str, object]], **encoding: Spec) -> Spec:
    return {"data": {"values": list(rows)}, "mark": mark, "encoding": encoding}


def chart(title: str, layers: Sequence[Spec], width: int = theme.WIDTH, height: int = 200) -> Spec:
    """``width`` includes the axes; ``height`` is that of the plot alone."""
    return themed(
        {
            "title": {"text": title, "limit": width - 10, "frame": "bounds", "offset": 10},
            "width": width,
            "height": height,
            "autosize": {"type": "fit-x", "contains": "padding"},
            "layer": list(layers),
        }
    )


def on(field: str, channel: Spec) -> Spec:
    return {"field": field, **channel}


def series_key(names: Sequence[str], values: Sequence[object], columns: int = 0) -> Spec:
    """A channel that tells series apart, with one legend however many such channels there are."""
    return {
        "field": "series",
        "type": "nominal",
        "scale": {"domain": list(names), "range": list(values)},
        "legend": {"title": None, "columns": columns, "orient": "bottom"},
    }


def lines(series: Mapping[str, Iterable[Point]], x: Spec, y: Spec, legend_columns: int = 0) -> Spec:
    rows = [
        {"series": one_line(name), "step": step, "x": across, "y": up}
        for name, path in series.items()
        for step, (across, up) in enumerate(path)
    ]
    names = [one_line(name) for name in series]
    keys = {
        "color": series_key(names, theme.PALETTE, legend_columns),
        "strokeDash": series_key(names, [list(dash) for dash in theme.DASHES], legend_columns),
    }
    return layer(
        {"type": "line", "clip": True},
        rows,
        x=on("x", x),
        y=on("y", y),
        order={"field": "step", "type": "quantitative"},
        **(keys if len(names) > 1 else {}),
    )


def guide_line(start: Point, end: Point, x: Spec, y: Spec) -> Spec:
    mark = {"type": "line", "color": theme.MUTED, "strokeWidth": 1, "strokeDash": [3, 3], "clip": True}
    return layer(mark, ({"x": across, "y": up} for across, up in (start, end)), x=on("x", x), y=on("y", y))


def upright(at: float, label: str, x: Spec, leftwards: bool = False) -> list[Spec]:
    """A vertical line, named just above the plot."""
    row = [{"x": at, "label": label}]
    text = {"type": "text", "align": "right" if leftwards else "left", "baseline": "bottom", "dy": -3}
    return [
        layer({"type": "rule", "color": theme.INK}, row, x=on("x", x)),
        layer(text, row, x=on("x", x), y={"value": 0}, text={"field": "label"}),
    ]


def spot(at: Point, label: str, x: Spec, y: Spec, leftwards: bool = False, dy: int = 10) -> list[Spec]:
    row = [{"x": at[0], "y": at[1], "label": label}]
    place = {"x": on("x", x), "y": on("y", y)}
    side = {"align": "right", "dx": -8} if leftwards else {"align": "left", "dx": 8}
    return [
        layer(
            {"type": "point", "filled": True, "size": 70, "color": theme.INK, "opacity": 1},
            row,
            **place,
        ),
        layer({"type": "text", "dy": dy, **side}, row, **place, text={"field": "label"}),
    ]


def categories(limit: int = 220) -> Spec:
    """Rows down the side, in the order of the data."""
    guide = {"title": None, "ticks": False, "domain": False, "labelLimit": limit, "labelPadding": 6}
    return {
        "field": "label",
        "type": "nominal",
        "sort": None,
        "axis": guide | {"labelColor": theme.INK},
    }


def whiskers(
    title: str,
    figures: Sequence[Whisker],
    x: Spec,
    width: int = theme.WIDTH,
    extra: Sequence[Spec] = (),
) -> Spec:
    rows = [
        {
            "label": one_line(label),
            "x": value,
            "low": ends and ends[0],
            "high": ends and ends[1],
            "hollow": hollow,
        }
        for label, value, ends, hollow in figures
    ]
    y = categories(width // 3 + 10) | {"scale": {"domain": [row["label"] for row in rows]}}
    fill = {"condition": {"test": "datum.hollow", "value": "white"}, "value": theme.BLUE}
    bar = {"type": "rule", "color": theme.BLUE, "strokeWidth": 2, "clip": True}
    dot = {"type": "point", "size": 60, "stroke": theme.BLUE, "opacity": 1}
    layers = [
        layer(
            bar, (row for row in rows if row["low"] is not None), x=on("low", x), x2={"field": "high"}, y=y
        ),
        layer(dot, (row for row in rows if row["x"] is not None), x=on("x", x), y=y, fill=fill),
    ]
    return chart(title, [*extra, *layers], width, 22 * len(rows))


def bars(title: str, figures: Sequence[tuple[str, float, str, bool]], x_title: str) -> Spec:
    """Each figure is a label, a value, that value in words, and whether to pick the bar out."""
    rows = [dict(zip(("label", "x", "words", "picked"), figure, strict=True)) for figure in figures]
    values = [0, *(value for _, value, _, _ in figures)]
    x, y = on("x", axis(x_title, (min(values), 1.15 * max(values) or 1), plain=True)), categories(280)
    colour = {"condition": {"test": "datum.picked", "value": theme.ORANGE}, "value": theme.BLUE}
    ends = [row | {"x": max(figure[1], 0)} for row, figure in zip(rows, figures, strict=True)]
    layers = [
        layer({"type": "bar", "height": 13}, rows, x=x, y=y, color=colour),
        layer({"type": "text", "align": "left", "dx": 4}, ends, x=x, y=y, text={"field": "words"}),
    ]
    return chart(title, layers, height=20 * len(rows))
