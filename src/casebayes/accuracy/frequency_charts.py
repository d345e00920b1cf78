"""Natural frequencies as pictures: the icon array and the frequency tree."""

from collections.abc import Sequence
from typing import NamedTuple

from casebayes.reporting import theme
from casebayes.reporting.head_counts import people
from casebayes.reporting.plots import HALF, chart, layer, on, series_key
from casebayes.reporting.theme import Spec

_BOX_HEIGHT = 0.62


class Branch(NamedTuple):
    """A node of a frequency tree."""

    people: float
    label: str
    picked: bool = False


def _bare(low: float, high: float) -> Spec:
    return {
        "type": "quantitative",
        "axis": None,
        "scale": {"domain": [low, high], "nice": False, "zero": False},
    }


def frequency_tree(title: str, kinds: tuple[str, str], leaves: Sequence[Branch]) -> Spec:
    """Everyone, split into two kinds of people, and each kind into two of the four leaves."""
    halves = [Branch(leaves[at].people + leaves[at + 1].people, kinds[at // 2]) for at in (0, 2)]
    tiers = [[Branch(halves[0].people + halves[1].people, "people")], halves, leaves]
    boxes, links = [], []
    for depth, tier in enumerate(tiers):
        for position, branch in enumerate(tier):
            centre = (position + 0.5) / len(tier)
            boxes.append(
                {
                    "x": centre,
                    "left": centre - 0.118,
                    "right": centre + 0.118,
                    "y": depth + _BOX_HEIGHT / 2,
                    "top": depth,
                    "bottom": depth + _BOX_HEIGHT,
                    "number": people(branch.people, 1e13),
                    "label": branch.label,
                    "picked": branch.picked,
                }
            )
            if depth:
                parent = (position // 2 + 0.5) / len(tiers[depth - 1])
                links.append({"x": centre, "y": depth, "x2": parent, "y2": depth - 1 + _BOX_HEIGHT})
    x, y = _bare(0, 1), _bare(2.05 + _BOX_HEIGHT, -0.05)
    centred = {"x": on("x", x), "y": on("y", y)}

    def if_picked(picked: object, other: object) -> Spec:
        return {"condition": {"test": "datum.picked", "value": picked}, "value": other}

    layers = [
        layer({"type": "rule"}, links, **centred, x2={"field": "x2"}, y2={"field": "y2"}),
        layer(
            {"type": "rect", "cornerRadius": 3},
            boxes,
            x=on("left", x),
            x2={"field": "right"},
            y=on("top", y),
            y2={"field": "bottom"},
            fill=if_picked(theme.PALE_BLUE, "white"),
            stroke=if_picked(theme.BLUE, theme.RULE),
            strokeWidth=if_picked(2, 1),
        ),
        layer(
            {"type": "text", "dy": -7, "fontSize": 14, "fontWeight": "bold"},
            boxes,
            **centred,
            text={"field": "number"},
        ),
        layer({"type": "text", "dy": 10}, boxes, **centred, text={"field": "label"}),
    ]
    return chart(title, layers, height=190)


def icon_array(title: str, share: float, picked: str, rest: str, colour: str) -> Spec:
    """A hundred dots, or a thousand for a small share. Those picked are solid and the rest hollow."""
    columns, rows = (40, 25) if 0 < min(share, 1 - share) < 0.05 else (10, 10)
    total = columns * rows
    filled = round(share * total)
    names = [f"{filled:,} {picked}", f"{total - filled:,} {rest}"]
    if share > 0 and filled == 0:
        names[0] = f"fewer than 1 {picked}"
    if share < 1 and filled == total:
        names[1] = f"fewer than 1 {rest}"
    dots = [{"x": at % columns, "y": at // columns, "series": names[at >= filled]} for at in range(total)]
    across = _bare(-0.6, columns - 0.4 if total > 100 else 14.4)
    mark = {"type": "point", "size": 24 if total > 100 else 190, "strokeWidth": 0.8, "opacity": 1}
    drawn = layer(
        mark,
        dots,
        x=on("x", across),
        y=on("y", _bare(rows - 0.4, -0.6)),
        fill=series_key(names, [colour, "white"], 1),
        stroke=series_key(names, [colour, theme.MUTED if total == 100 else "#9aa5b0"], 1),
    )
    return chart(title.format(total=f"{total:,}"), [drawn], HALF, 195)
