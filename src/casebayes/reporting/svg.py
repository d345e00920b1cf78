"""The strokes that every drawing is made of: attributes only, with no styles or ids."""

from collections.abc import Iterable
from html import escape
from math import hypot

from casebayes.reporting import theme
from casebayes.reporting.graph_layout import Arrow, Point, Size
from casebayes.reporting.text import one_line

STAGE_FILLS = (
    "#ffd98a",
    "#a9d8f5",
    "#9fe0c6",
    "#f0bcd9",
    "#f5f0a0",
    "#c9c2f0",
    "#f7b799",
    "#c8dd9a",
    "#d9c4a9",
    "#9fc0d0",
)
"""Pale enough to write on. A stage is always named as well, so colour is never the only cue."""
_MARGIN = 6


def picture(title: str, parts: Iterable[str], size: Size, role: str = "img") -> str:
    width, height = (round(side) + 2 * _MARGIN for side in size)
    return element(
        "svg",
        element("title", escape(one_line(title))) + "".join(parts),
        xmlns="http://www.w3.org/2000/svg",
        role=role,
        width=width,
        height=height,
        viewBox=f"{-_MARGIN} {-_MARGIN} {width} {height}",
        font_family=theme.FONT,
        font_size=13,
        text_anchor="middle",
    )


def arrow_line(arrow: Arrow, colour: str, dashes: str = "none") -> str:
    start, *rest = (f"{x:.1f},{y:.1f}" for x, y in arrow.curve)
    line = element(
        "path", d=f"M{start} C{' '.join(rest)}", fill="none", stroke=colour, stroke_dasharray=dashes
    )
    (x, y), (tip_x, tip_y) = arrow.curve[-1], arrow.tip
    spread = 3.2 / (hypot(tip_x - x, tip_y - y) or 1)
    across_x, across_y = (y - tip_y) * spread, (tip_x - x) * spread
    corners = (arrow.tip, (x + across_x, y + across_y), (x - across_x, y - across_y))
    return line + element("polygon", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in corners), fill=colour)


def text(words: str, at: Point, **attributes: str | float) -> str:
    return element("text", escape(words), x=at[0], y=at[1], **attributes)


def element(tag: str, content: str = "", /, **attributes: str | float) -> str:
    written = "".join(
        f' {name.replace("_", "-")}="{escape(value) if isinstance(value, str) else round(value, 1)}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{written}>{content}</{tag}>"
