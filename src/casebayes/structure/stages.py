"""Structure from data: a chain event graph from paths, or a model from dated state histories."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath
from typing import Any

import tomlkit

from casebayes import checks
from casebayes.assessment.arguments import to_date
from casebayes.errors import InputError, quote, suggest
from casebayes.model import Model, parse_model
from casebayes.model.editing import edit_text, to_figures
from casebayes.model.names import fold, spaced
from casebayes.progress import Progress, silent
from casebayes.reporting.document import Document
from casebayes.reporting.graph import graph_svg
from casebayes.reporting.quantities import counted
from casebayes.reporting.result import Result, plain
from casebayes.structure import report as words
from casebayes.structure.drawing import chain_svg, tree_svg
from casebayes.structure.paths import read_paths
from casebayes.structure.rdceg import Rdceg, learn_rdceg
from casebayes.structure.stays import Stays, read_stays
from casebayes.structure.tree import StagedTree, stage_tree
from casebayes.tables import ReadOptions, Source

_ALPHAS = (1e-6, 1e9)
_HEADER = """\
# Stays, moves and priors were learned from dated state histories by `casebayes stages`.
# Those histories hold no reports, so the one signal and its credibility are placeholders.
# Add your own tasks and signals, then test the model with `casebayes backtest`.
"""


@dataclass(frozen=True, repr=False)
class Stages(Result):
    """A staged tree and its chain event graph. As a frame: a row for each edge of each stage."""

    source: str
    tree: StagedTree

    @property
    def log_marginal_likelihood(self) -> float:
        return self.tree.log_marginal_likelihood

    def summary(self) -> str:
        return words.tree_summary(self.tree)

    def to_document(self) -> Document:
        return words.tree_document(self.tree, self.source)

    def graph_svg(self) -> str | None:
        """The chain event graph, or ``None`` if it is too large to read."""
        return chain_svg(self.tree)

    def tree_svg(self) -> str | None:
        """The staged tree, or ``None`` if it is too large to read."""
        return tree_svg(self.tree)

    def to_dict(self) -> dict[str, Any]:
        """Stages and positions are numbered from 1. An edge to ``None`` ends at the sink."""
        tree = self.tree
        stages = [
            {
                "stage": number,
                "situations": [dict(tree.situations[at].path) for at in stage.situations],
                "probabilities": {edge.value: edge.probability for edge in stage.edges},
                "edges": plain(stage.edges),
            }
            for number, stage in enumerate(tree.stages, 1)
        ]
        positions = [
            {
                "position": one.position + 1,
                "stage": one.stage + 1,
                "edges": [
                    step._asdict()
                    | {
                        "to": tree.situations[one.children[step]].position + 1
                        if step in one.children
                        else None
                    }
                    for step in one.counts
                ],
            }
            for one in tree.positions
        ]
        return {
            "log_marginal_likelihood": tree.log_marginal_likelihood,
            "unmerged_log_marginal_likelihood": tree.unmerged_log_marginal_likelihood,
            "alpha": tree.alpha,
            "people": tree.people,
            "variables": tree.variables,
            "stages": stages,
            "positions": positions,
            "summary": self.summary(),
        }

    def _rows(self) -> list[dict[str, Any]]:
        stages = enumerate(self.tree.stages, 1)
        return [{"stage": number, **plain(edge)} for number, stage in stages for edge in stage.edges]


@dataclass(frozen=True, repr=False)
class LearnedModel(Result):
    """An RDCEG with holding times. ``text`` is its model file. As a frame: a row for each state."""

    source: str
    as_of: date
    graph: Rdceg
    model: Model
    text: str

    @property
    def log_marginal_likelihood(self) -> float:
        return self.graph.log_marginal_likelihood

    def summary(self) -> str:
        return words.rdceg_summary(self.graph)

    def to_document(self) -> Document:
        return words.rdceg_document(self.graph, self.model, self.source, self.as_of)

    def graph_svg(self) -> str:
        return graph_svg(self.model)

    def to_dict(self) -> dict[str, Any]:
        stages = [
            {
                "stage": number,
                "states": names,
                "probabilities": {to: p for to, (_, p, _) in self.graph.states[names[0]].next.items()},
            }
            for number, names in enumerate(self.graph.stages, 1)
        ]
        states = {row.pop("state"): row for row in self._rows()}
        extra = {"as_of": self.as_of.isoformat(), "summary": self.summary()}
        return {**plain(self.graph), "stages": stages, "states": states, **extra}

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {"state": name}
            | {key: value for key, value in plain(state).items() if key != "stay"}
            | {
                "stage": None if state.stage is None else state.stage + 1,
                "stay_days": state.stay and state.stay.days,
                "stay_days_interval": state.stay and state.stay.interval,
                "phases": state.stay and state.stay.phases,
            }
            for name, state in self.graph.states.items()
        ]


def stages(
    source: Source,
    weight: str | None = None,
    alpha: float | None = None,
    *,
    steps: Sequence[str] = (),
    across_variables: bool = False,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> Stages:
    """Find which situations in a table of paths share their probabilities.

    Parameters
    ----------
    source
        A table with a column for each step, in order of events. A blank is a step that the path skips.
    weight
        The heading of a column that says how many took each path. 0 makes an unseen path possible.
    alpha
        The prior's weight, in imaginary people. Default: the most values that any step has.
    steps
        The headings of the steps, in order. Default: every column but the weight.
    across_variables
        Let different steps share a stage where their values have the same names.
    progress
        Called with the share of the work that is done, and what is being done.
    """
    if alpha is not None:
        checks.within("alpha", alpha, *_ALPHAS)
    variables, paths, name = read_paths(source, weight, steps, options)
    if alpha is None:
        seen = [step.variable for step in {step for path in paths for step in path}]
        alpha = max(map(seen.count, variables))
    return Stages(PurePath(name).name, stage_tree(variables, paths, float(alpha), across_variables, progress))


def learn_structure(
    source: Source,
    *,
    incidents: Sequence[str] = (),
    dropouts: Sequence[str] = (),
    as_of: date | str | None = None,
    alpha: float | None = None,
    period_days: int = 7,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> LearnedModel:
    """Learn states, moves and holding times from dated state histories, as a model.

    Parameters
    ----------
    source
        A table of ``case``, ``date`` and ``state``. The state ``closed`` ends a case's follow-up.
    incidents, dropouts
        The states that are incidents, and those to leave off the picture.
    as_of
        When follow-up ends for cases not closed. Default: the latest date in the table.
    alpha
        The prior's weight, in imaginary moves. Default: one for each state.
    progress
        Called with the share of the work that is done, and what is being done.
    """
    if alpha is not None:
        checks.within("alpha", alpha, *_ALPHAS)
    read = read_stays(source, None if as_of is None else to_date(as_of, "as-of"), options)
    marks = {"incident": _named(incidents, read.states), "dropout": _named(dropouts, read.states)}
    graph = learn_rdceg(
        read.states, read.stays, float(alpha or len(read.states)), marks["incident"], progress
    )
    text = _model_text(graph, read, marks, period_days)
    model = parse_model(text, f"The model learned from {read.source}")
    return LearnedModel(PurePath(read.source).name, read.as_of, graph, model, text)


def _named(wanted: Sequence[str], states: list[str]) -> set[str]:
    by_spelling = {fold(state): state for state in states}
    wanted = [wanted] if isinstance(wanted, str) else wanted
    for name in wanted:
        if fold(name) not in by_spelling:
            raise InputError(f"The histories have no state {quote(name)}; {suggest(name, states)}")
    return {by_spelling[fold(name)] for name in wanted}


def _model_text(graph: Rdceg, read: Stays, marks: dict[str, set[str]], period_days: int) -> str:
    keys = {name: re.sub(r"[\s:=,;]+", "_", name) for name in graph.states}
    if len(set(keys.values())) < len(keys):
        raise InputError(f"Two states in {read.source} differ only in punctuation. Spell each one way.")
    origin = f"{counted(read.cases, 'case')} in {PurePath(read.source).name}, up to {read.as_of}"
    states = {}
    for name, state in graph.states.items():
        table: dict[str, Any] = {"label": spaced(name), "prior": to_figures(state.prior)}
        table |= {mark: True for mark, names in marks.items() if name in names}
        table["source"] = f"{counted(state.ended, 'stay')} seen to end, and {state.censored:,} cut short."
        if state.stay:
            table |= {
                "stay_days": to_figures(state.stay.days, 5),
                "phases": state.stay.phases,
                "next": {keys[to]: to_figures(chance.probability) for to, chance in state.next.items()},
                "stay_weight": state.ended,
                "next_weight": round(sum(chance.seen for chance in state.next.values())),
            }
        states[keys[name]] = table
    levels = list(keys.values())
    seen = {
        "description": "A report of the state itself. Replace it with your own signals.",
        "source": "A placeholder: not learned from data.",
        "kind": "category",
        "levels": levels,
        "given": {own: [int(own == level) for level in levels] for own in levels},
    }
    top = {
        "format": 1,
        "name": "Learned from state histories",
        "source": f"Learned from {origin}.",
        "period_days": period_days,
        "default_credibility": 0.95,
    }
    parts: dict[tuple[str, ...], Any] = {
        ("weights",): {"prior": graph.spells},
        ("states",): states,
        ("signals",): {"state_seen": seen},
    }
    return edit_text(_HEADER + tomlkit.dumps(top), parts)
