"""Pictures of a staged tree and of its chain event graph."""

from itertools import cycle

from rich.cells import cell_len

from casebayes.reporting import theme
from casebayes.reporting.graph_layout import LayoutEdge, Point, lay_out
from casebayes.reporting.quantities import percent
from casebayes.reporting.svg import STAGE_FILLS, arrow_line, element, picture, text
from casebayes.reporting.text import one_line
from casebayes.structure.tree import PathStep, Situation, StagedTree

MOST_LEAVES = 40
MOST_ROWS = 64
MOST_ARROWS = 120
_ROW, _RADIUS, _SMALL_LINE = 21, 9.5, 13
_LONGEST = 28
_LINE_COLOUR = "#7d8995"


def value_words(step: PathStep) -> str:
    return step.value or "(ends here)"


def tree_svg(tree: StagedTree) -> str | None:
    """Circles are situations, numbered by stage. A large tree is drawn without its last steps."""
    situations, fills = tree.situations, _fills(tree)
    with_leaves = sum(len(one.counts) - len(one.children) for one in situations) <= MOST_LEAVES
    if not with_leaves and not 1 < sum(not one.children for one in situations) <= MOST_ROWS:
        return None

    def branches(situation: Situation) -> list[PathStep]:
        return list(situation.counts if with_leaves else situation.children)

    # A column for each variable, so that a path which skips a step passes under its heading.
    drawn = [step for one in situations for step in branches(one)]
    left, right, edge = {}, {}, _RADIUS
    for variable in [*tree.variables, ""]:
        if labels := [value_words(step) for step in drawn if step.variable == variable]:
            left[variable] = edge
            edge += max(cell_len(one_line(label, _LONGEST)) for label in [variable, *labels]) * 6 + 48
            right[variable] = edge
    lines = [
        text(one_line(name, _LONGEST), (x + 26, 8), text_anchor="start", font_size=11, font_weight="bold")
        for name, x in left.items()
    ]
    circles: list[str] = []
    rows = iter(range(36, 10**6, _ROW))

    def draw(situation: Situation, x: float) -> float:
        ends = {
            step: draw(situations[situation.children[step]], right[step.variable])
            if step in situation.children
            else next(rows)
            for step in branches(situation)
        }
        y = (min(ends.values()) + max(ends.values())) / 2 if ends else next(rows)
        for step, end in ends.items():
            path = f"M{x:.1f},{y:.1f} H{x + 18:.1f} V{end:.1f} H{right[step.variable]:.1f}"
            lines.append(element("path", d=path, fill="none", stroke=_LINE_COLOUR))
            label = one_line(value_words(step), _LONGEST)
            lines.append(text(label, (left[step.variable] + 26, end - 4), text_anchor="start", font_size=11))
            if step not in situation.children:
                count = f"{situation.counts[step]:,.10g}"
                lines.append(
                    text(count, (right[step.variable] + 4, end + 4), text_anchor="start", font_size=11)
                )
        circles.append(_circle(str(situation.stage + 1), (x, y), _RADIUS, fills[situation.stage]))
        return y

    draw(situations[0], _RADIUS)
    return picture("The event tree, coloured by stage", [*lines, *circles], (edge + 50, next(rows) - 10))


def chain_svg(tree: StagedTree) -> str | None:
    """Circles are positions, numbered by stage. Edges between the same two are drawn as one arrow."""
    positions, fills = tree.positions, _fills(tree)
    labels: dict[tuple[int, int], list[str]] = {}
    for one in positions:
        for step, edge in zip(one.counts, tree.stages[one.stage].edges, strict=True):
            target = tree.situations[one.children[step]].position if step in one.children else len(positions)
            label = f"{one_line(value_words(step), _LONGEST)} {percent(edge.probability)}"
            labels.setdefault((one.position, target), []).append(label)
    if len(labels) > MOST_ARROWS:
        return None
    # The layout is told only how much room each label takes.
    links = tuple(
        LayoutEdge(*ends, "\\n".join("n" * (cell_len(line) + 1) for line in lines))
        for ends, lines in labels.items()
    )
    layout = lay_out((28, 28), len(positions) + 1, links)
    parts = [arrow_line(arrow, _LINE_COLOUR) for arrow in layout.arrows]
    for arrow, lines in zip(layout.arrows, labels.values(), strict=True):
        x, y = arrow.label_at or arrow.tip
        top = y + 4 - (len(lines) - 1) * _SMALL_LINE / 2
        parts += [text(line, (x, top + at * _SMALL_LINE), font_size=11) for at, line in enumerate(lines)]
    for one, centre in zip(positions, layout.centres, strict=False):
        parts.append(_circle(str(one.stage + 1), centre, 14, fills[one.stage]))
    parts.append(_circle("End", layout.centres[-1], 14, theme.GRID))
    return picture("The chain event graph", parts, layout.size)


def _fills(tree: StagedTree) -> list[str]:
    colours = cycle(STAGE_FILLS)
    return [next(colours) if len(stage.situations) > 1 else "white" for stage in tree.stages]


def _circle(label: str, centre: Point, radius: float, fill: str) -> str:
    x, y = centre
    disc = element("circle", cx=x, cy=y, r=radius, fill=fill, stroke=theme.INK)
    return element("g", disc + text(label, (x, y + 4), font_size=11, font_weight="bold", fill=theme.INK))
