"""A model's states and moves as a picture, shaded by a case's probabilities if they are given.

The SVG uses attributes only, with no styles or ids, so it can go inline under a strict content policy.
"""

from collections.abc import Mapping
from textwrap import wrap

from rich.cells import cell_len

from casebayes.model import Model, State
from casebayes.reporting import theme
from casebayes.reporting.graph_layout import Arrow, LayoutEdge, Point, Size, lay_out
from casebayes.reporting.quantities import counted, listed, percent, two_figures
from casebayes.reporting.svg import STAGE_FILLS, arrow_line, element, picture, text
from casebayes.reporting.text import one_line, sentence_case

_LINE_HEIGHT = 15
_CHARACTER_WIDTH = 7.0
_LINE_LENGTH = 16
_LONGEST_LABEL = 56
_NOTE_LENGTH = 70
_KEY = "Boxes give the mean stay, and arrows the chance of each next move."
_STAGE_KEY = "Boxes of one colour are like stages: the same moves, with the same chances."
# From each probability up: the fill, and the ink that can be read on it.
_SHADES = (
    (0.5, theme.BLUE, "white"),
    (0.2, "#7fb0d9", theme.INK),
    (0.05, "#b5d1e9", theme.INK),
    (0.01, "#e3eef7", theme.INK),
    (0.0, "white", theme.INK),
)


def graph_svg(
    model: Model, probabilities: Mapping[str, float] | None = None, show_dropout: bool = False
) -> str:
    """Draw the states with their ``probabilities``, or else with the model's mean stays and chances.

    Without probabilities, like stages are coloured alike.
    Incidents have a double border, and moves back to an earlier state are dashed. Drop-out states can
    be reached from everywhere, so they are named in a note unless ``show_dropout`` is set.
    """
    states = _drawn(model, show_dropout)
    position = {name: at for at, name in enumerate(states)}
    links = tuple(
        LayoutEdge(position[source], position[target], _chance(share) if probabilities is None else "")
        for source, target, share in _moves(states)
    )
    texts = _texts(model, states, probabilities)
    size = _box_size(texts)
    layout = lay_out(size, len(states), links)
    parts = [_arrow(link, arrow) for link, arrow in zip(links, layout.arrows, strict=True)]
    colours = _colours(model, probabilities)
    for (name, state), words, centre in zip(states.items(), texts, layout.centres, strict=True):
        parts.append(_box(state, *words, centre, size, colours[name]))
    width, height = layout.size
    for line in _notes(model, states, probabilities):
        height += _LINE_HEIGHT + 3
        width = max(width, cell_len(line) * 6.2)
        parts.append(text(line, (0, height - 3), fill=theme.MUTED, text_anchor="start", font_size=12))
    return picture(f"The stages of {model.name} and the moves between them", parts, (width, height))


def graph_dot(
    model: Model, probabilities: Mapping[str, float] | None = None, show_dropout: bool = False
) -> str:
    """A model's graph in Graphviz's language, for other tools."""
    states = _drawn(model, show_dropout)
    position = {name: at for at, name in enumerate(states)}
    lines = ["digraph {", "  rankdir=LR", '  node [shape=box, style="rounded,filled", fontname=Helvetica]']
    colours = _colours(model, probabilities)
    for (name, state), (words, detail) in zip(
        states.items(), _texts(model, states, probabilities), strict=True
    ):
        label = _dot_string(*words, detail)
        fill, ink = colours[name]
        lines.append(
            f'  s{position[name]} [label={label}, fillcolor="{fill}", fontcolor="{ink}", '
            f"peripheries={1 + state.incident}]"
        )
    lines += [
        f"  s{position[source]} -> s{position[target]} [label={_dot_string(_chance(share))}]"
        for source, target, share in _moves(states)
    ]
    if note := _notes(model, states, probabilities):
        lines.append(f"  label={_dot_string(*note)}")
    return "\n".join([*lines, "}\n"])


def like_stages(model: Model) -> list[list[str]]:
    """The sets of two or more states that lead to the same states with the same chances."""
    stages: dict[frozenset[tuple[str, float]], list[str]] = {}
    for name, state in model.states.items():
        if moves := frozenset((to, round(share, 6)) for to, share in state.next.items() if share > 0):
            stages.setdefault(moves, []).append(name)
    return [names for names in stages.values() if len(names) > 1]


def _stage_numbers(model: Model, probabilities: Mapping[str, float] | None) -> dict[str, int]:
    """Shading by probability takes the place of colouring by stage."""
    stages = like_stages(model) if probabilities is None else []
    return {name: number for number, names in enumerate(stages) for name in names}


def _colours(model: Model, probabilities: Mapping[str, float] | None) -> dict[str, tuple[str, str]]:
    shaded = {name: _shade((probabilities or {}).get(name, 0.0)) for name in model.states}
    stages = _stage_numbers(model, probabilities)
    return shaded | {name: (STAGE_FILLS[at % len(STAGE_FILLS)], theme.INK) for name, at in stages.items()}


def _texts(
    model: Model, drawn: Mapping[str, State], probabilities: Mapping[str, float] | None
) -> list[tuple[list[str], str]]:
    marks = {name: [f"(like stage {at + 1})"] for name, at in _stage_numbers(model, probabilities).items()}
    return [
        (_label_lines(state) + marks.get(name, []), _detail(name, state, probabilities))
        for name, state in drawn.items()
    ]


def _dot_string(*lines: str) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def _drawn(model: Model, show_dropout: bool) -> dict[str, State]:
    kept = {name: state for name, state in model.states.items() if show_dropout or not state.dropout}
    return kept or model.states


def _moves(states: Mapping[str, State]) -> list[tuple[str, str, float]]:
    return [
        (source, target, share)
        for source, state in states.items()
        for target, share in state.next.items()
        if share > 0 and target in states
    ]


def _chance(share: float) -> str:
    return percent(share).replace(".0%", "%")


def _label_lines(state: State) -> list[str]:
    return wrap(sentence_case(one_line(state.label, _LONGEST_LABEL)), _LINE_LENGTH) or [""]


def _detail(name: str, state: State, probabilities: Mapping[str, float] | None) -> str:
    if probabilities is not None:
        return percent(probabilities.get(name, 0.0))
    if state.stay_days is None:
        return "stay not given" if state.next else "never left"
    if state.stay_days >= 730:
        return f"{two_figures(state.stay_days / 365.25).removesuffix('.0')} years"
    return counted(round(state.stay_days), "day") if state.stay_days >= 1 else "under a day"


def _notes(model: Model, drawn: Mapping[str, State], probabilities: Mapping[str, float] | None) -> list[str]:
    hidden = [
        f"“{one_line(state.label, _LONGEST_LABEL)}”"
        + ("" if probabilities is None else f" ({percent(probabilities.get(name, 0.0))})")
        for name, state in model.states.items()
        if name not in drawn
    ]
    key = [_KEY] if probabilities is None else []
    key += [_STAGE_KEY] if _stage_numbers(model, probabilities) else []
    return key + (wrap(f"Not drawn: dropping out to {listed(hidden)}.", _NOTE_LENGTH) if hidden else [])


def _box_size(texts: list[tuple[list[str], str]]) -> Size:
    longest = max(cell_len(line) for lines, detail in texts for line in (*lines, detail))
    return longest * _CHARACTER_WIDTH + 16, (max(len(lines) for lines, _ in texts) + 1) * _LINE_HEIGHT + 18


def _shade(probability: float) -> tuple[str, str]:
    return next((fill, ink) for least, fill, ink in _SHADES if max(probability, 0) >= least)


def _box(
    state: State, lines: list[str], detail: str, centre: Point, size: Size, colours: tuple[str, str]
) -> str:
    (x, y), (width, height) = centre, size
    fill, ink = colours
    border = theme.ORANGE if state.incident else theme.BLUE
    frames = [
        element(
            "rect",
            x=x - width / 2 + inset,
            y=y - height / 2 + inset,
            width=width - 2 * inset,
            height=height - 2 * inset,
            rx=7 - inset,
            fill="white" if state.incident and not inset else fill,
            stroke=border,
            stroke_width=1.2,
        )
        for inset in ((0, 3) if state.incident else (0,))
    ]
    top = y - len(lines) * _LINE_HEIGHT / 2 + 3.5
    words = [text(line, (x, top + at * _LINE_HEIGHT), fill=ink) for at, line in enumerate(lines)]
    figure = text(detail, (x, top + len(lines) * _LINE_HEIGHT + 2), fill=ink, font_weight="bold")
    return element("g", "".join([*frames, *words, figure]))


def _arrow(link: LayoutEdge, arrow: Arrow) -> str:
    line = arrow_line(arrow, "#7d8995", "4 3") if link.backward else arrow_line(arrow, theme.INK)
    if arrow.label_at is None:
        return line
    x, y = arrow.label_at
    return line + text(link.label, (x, y + 4), fill=theme.MUTED, font_size=11)
