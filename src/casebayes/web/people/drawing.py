"""A case's network as SVG: the case on the left, its links next, and their links beyond."""

from textwrap import shorten

from django.urls import reverse

from casebayes.present import svg
from casebayes.web.cases.models import Case
from casebayes.web.people.links import Network

_WIDTH, _HEIGHT, _ACROSS, _DOWN, _BOW = 190, 46, 400, 70, 60
_INK, _MUTED, _BLUE = "#1c2733", "#55626f", "#1d5f96"
Point = tuple[float, float]


def network_svg(network: Network) -> str:
    rest = range(1, len(network.cases))
    near = [place for place in rest if (0, place) in network.ties]
    further = sorted(set(rest) - set(near), key=lambda far: min(a for a, b in network.ties if b == far))
    height = _DOWN * max(len(near), len(further))
    centres = {
        place: (_WIDTH / 2 + _ACROSS * across, (down + 0.5) * height / len(column))
        for across, column in enumerate(([0], near, further))
        for down, place in enumerate(column)
    }
    ties = [_tie(centres[a], centres[b], ", ".join(kinds)) for (a, b), kinds in network.ties.items()]
    boxes = [_box(case, centres[place], place == 0) for place, case in enumerate(network.cases)]
    parts = [*(line for line, _ in ties), *(label for _, label in ties), *boxes]
    drawn = svg.picture("Linked cases", parts, (_WIDTH + _ACROSS * (2 if further else 1.5), height))
    return drawn.replace('role="img"', 'role="group"', 1)  # An image may hold no links.


def _tie(start: Point, end: Point, label: str) -> tuple[str, str]:
    (x1, y1), (x2, y2) = sorted((start, end))
    if x1 == x2:
        x1 += _WIDTH / 2
        path, at = f"M{x1},{y1} Q{x1 + _BOW},{(y1 + y2) / 2} {x1},{y2}", (x1 + _BOW, (y1 + y2) / 2 + 4)
    else:
        x1, x2 = x1 + _WIDTH / 2, x2 - _WIDTH / 2
        bend = x1 + (x2 - x1) / 4
        path, at = f"M{x1},{y1} C{bend},{y1} {x1},{y2} {bend + 20},{y2} H{x2}", ((bend + x2) / 2 + 6, y2 - 6)
    words = svg.text(
        shorten(label, 26, placeholder="…"),
        at,
        fill=_MUTED,
        font_size=12,
        stroke="#fff",
        stroke_width=4,
        paint_order="stroke",
    )
    return svg.element("path", d=path, fill="none", stroke=_MUTED), words


def _box(case: Case, centre: Point, is_middle: bool) -> str:
    (x, y), name = centre, case.subject.name
    frame = svg.element(
        "rect",
        x=x - _WIDTH / 2,
        y=y - _HEIGHT / 2,
        width=_WIDTH,
        height=_HEIGHT,
        rx=4,
        fill="#e8f1f9" if is_middle else "#fff",
        stroke=_BLUE,
        stroke_width=2 if is_middle else 1,
        stroke_dasharray="4 3" if case.is_closed else "none",
    )
    status = "this case" if is_middle else "merged" if case.merged_into_id else case.status
    lines = svg.text(_cut(name, 24), (x, y - 3), fill=_INK, font_weight="bold") + svg.text(
        f"{_cut(case.reference, 16)}, {status}", (x, y + 14), fill=_MUTED, font_size=12
    )
    return svg.element("a", frame + lines, href=reverse("people:page", args=[case.pk]))


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
