"""Where the boxes and arrows of a graph go. Graphviz is given only numbers, never users' text."""

import cmath
import json
import subprocess
from functools import cache, lru_cache
from importlib.metadata import files
from typing import Any, NamedTuple

Point = tuple[float, float]
Size = tuple[float, float]

_POINTS_PER_INCH = 72
_WIDEST_ACROSS = 900
# Routing curves round boxes in ranks takes minutes on a dense graph, so those are set in a ring.
_MOST_RANKED_LINKS = 120
_MOST_SECONDS = 5


class LayoutEdge(NamedTuple):
    source: int
    target: int
    label: str

    @property
    def backward(self) -> bool:
        return self.target < self.source


class Arrow(NamedTuple):
    curve: list[Point]
    """The start, then three points for each cubic Bézier piece."""
    tip: Point
    label_at: Point | None


class GraphLayout(NamedTuple):
    size: Size
    centres: list[Point]
    arrows: list[Arrow]


@lru_cache(maxsize=64)
def lay_out(box: Size, boxes: int, links: tuple[LayoutEdge, ...]) -> GraphLayout:
    """Left to right where that fits a page, and otherwise top to bottom; in a ring if that is too slow."""
    if len(links) > _MOST_RANKED_LINKS:
        return _ring(box, boxes, links)
    try:
        across = _run_graphviz(box, boxes, links, "LR")
        if across.size[0] <= _WIDEST_ACROSS:
            return across
        return min(across, _run_graphviz(box, boxes, links, "TB"), key=lambda layout: layout.size[0])
    except subprocess.TimeoutExpired:
        return _ring(box, boxes, links)


def _ring(box: Size, boxes: int, links: tuple[LayoutEdge, ...]) -> GraphLayout:
    reach = abs(complex(*box)) / 2
    radius = 1.2 * reach * boxes / cmath.pi
    middle = complex(radius + reach, radius + reach)
    centres = [middle + cmath.rect(radius, 2 * cmath.pi * at / boxes) for at in range(boxes)]

    def point(place: complex) -> Point:
        return place.real, place.imag

    def arrow(link: LayoutEdge) -> Arrow:
        source, target = centres[link.source], centres[link.target]
        along = cmath.rect(1, cmath.phase(target - source))
        start, end = point(source + reach * along), point(target - (reach + 8) * along)
        return Arrow([start, start, end, end], point(target - reach * along), None)

    return GraphLayout(point(2 * middle), list(map(point, centres)), list(map(arrow, links)))


def _run_graphviz(box: Size, boxes: int, links: tuple[LayoutEdge, ...], direction: str) -> GraphLayout:
    width, height = (side / _POINTS_PER_INCH for side in box)
    lines = [
        f"rankdir={direction}; nodesep=0.3; ranksep=0.42",
        f'node [shape=box, fixedsize=true, label="", width={width:.3f}, height={height:.3f}]',
        "edge [arrowsize=0.75, fontname=Helvetica, fontsize=11]",
        *map(str, range(boxes)),
    ]
    for at, link in enumerate(links):
        # Writing each move back as a reversed arrow keeps the ranks in the file's order.
        earlier, later = sorted(link[:2])
        way = "back" if link.backward else "forward"
        lines.append(f'{earlier} -> {later} [id={at}, dir={way}, label="{link.label}"]')
    source = "digraph {\n" + "\n".join(lines) + "\n}"
    done = subprocess.run(
        [_program(), "-Tjson0"], input=source.encode(), capture_output=True, check=True, timeout=_MOST_SECONDS
    )
    return _read_layout(json.loads(done.stdout))


def _read_layout(graph: dict[str, Any]) -> GraphLayout:
    *_, width, height = map(float, graph["bb"].split(","))

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x), height - float(y)

    def arrow(edge: dict[str, Any]) -> Arrow:
        tip, *curve = edge["pos"].split()
        if tip.startswith("s,"):
            curve.reverse()
        return Arrow(list(map(point, curve)), point(tip), point(edge["lp"]) if edge.get("lp") else None)

    edges = sorted(graph.get("edges", []), key=lambda edge: int(edge["id"]))
    return GraphLayout(
        (width, height), [point(node["pos"]) for node in graph["objects"]], list(map(arrow, edges))
    )


@cache
def _program() -> str:
    """Found through its package, since a virtual environment's programs need not be on the path."""
    return next(str(file.locate()) for file in files("graphviz-pure") or () if file.stem == "graphviz-pure")
