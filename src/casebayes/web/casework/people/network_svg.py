"""A case's network as SVG, in which each case is a link."""

from django.urls import reverse

from casebayes.reporting import svg
from casebayes.reporting.graph_layout import Arrow, LayoutEdge, Point, lay_out
from casebayes.reporting.text import one_line
from casebayes.reporting.theme import BLUE, INK, MUTED
from casebayes.web.cases.models import Case
from casebayes.web.casework.people.links import Network

_WIDTH, _HEIGHT = 190, 46


def network_svg(network: Network) -> str:
    links = tuple(LayoutEdge(*ends, ", ".join(kinds)) for ends, kinds in sorted(network.ties.items()))
    layout = lay_out((_WIDTH, _HEIGHT), len(network.cases), links)
    ties = [_tie(arrow, link.label) for arrow, link in zip(layout.arrows, links, strict=True)]
    boxes = [_box(case, layout.centres[place], place == 0) for place, case in enumerate(network.cases)]
    return svg.picture("Linked cases", [*ties, *boxes], layout.size, "group")  # An image may hold no links.


def _tie(arrow: Arrow, label: str) -> str:
    """A line with no head, since a link is the same from either end."""
    start, *bends, tip = (f"{x:.1f},{y:.1f}" for x, y in (*arrow.curve, arrow.tip))
    line = svg.element("path", d=f"M{start} C{' '.join(bends)} L{tip}", fill="none", stroke=MUTED)
    if arrow.label_at is None:
        return line
    return line + svg.text(label, (arrow.label_at[0], arrow.label_at[1] + 4), fill=MUTED, font_size=11)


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
        stroke=BLUE,
        stroke_width=2 if is_middle else 1,
        stroke_dasharray="4 3" if case.is_closed else "none",
    )
    status = "this case" if is_middle else "merged" if case.merged_into_id else case.status
    lines = svg.text(one_line(name, 22), (x, y - 3), fill=INK, font_weight="bold") + svg.text(
        f"{one_line(case.reference, 16)}, {status}", (x, y + 14), fill=MUTED, font_size=12
    )
    return svg.element("a", frame + lines, href=reverse("people:page", args=[case.pk]))
