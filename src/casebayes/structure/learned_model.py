"""A model learned from dated state histories: its states, moves and holding times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath
from typing import Annotated, Any

import tomlkit

from casebayes import checks
from casebayes.assessment.arguments import to_date
from casebayes.errors import InputError, quote, suggest
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.model import Model, parse_model
from casebayes.model.editing import edit_text, to_figures
from casebayes.model.names import fold, spaced
from casebayes.progress import Progress, silent
from casebayes.reporting.document import Document
from casebayes.reporting.graph import graph_svg
from casebayes.reporting.quantities import counted
from casebayes.reporting.result import Result, plain
from casebayes.structure.rdceg import Rdceg, learn_rdceg
from casebayes.structure.report import rdceg_document, rdceg_summary
from casebayes.structure.stages import ALPHA, ALPHA_LIMITS
from casebayes.structure.stays import Stays, read_stays
from casebayes.tables import ReadOptions, Source

_HEADER = """\
# Stays, moves and priors were learned from dated state histories by `casebayes stages`.
# Those histories hold no reports, so the one signal and its credibility are placeholders.
# Add your own tasks and signals, then test the model with `casebayes backtest`.
"""


@dataclass(frozen=True, repr=False)
class LearnedStructure(Result):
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
        return rdceg_summary(self.graph)

    def to_document(self) -> Document:
        return rdceg_document(self.graph, self.model, self.source, self.as_of)

    def to_toml(self) -> str:
        return self.text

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


def learn_structure(
    source: Annotated[
        Source, params.TABLE.on_form("File of histories", "With the columns case, date and state.")
    ],
    *,
    incidents: Annotated[
        Sequence[str],
        Param(
            "STATE", "Histories: a state that is an incident. Repeatable.", params.NAMES, flag="--incident"
        ).on_form("Which of the file’s states are incidents?", "With commas between.", main=True),
    ] = (),
    dropouts: Annotated[
        Sequence[str],
        Param(
            "STATE", "Histories: a state to leave off the picture.", params.NAMES, flag="--dropout"
        ).on_form("Which are dropping out?", "With commas between.", main=True),
    ] = (),
    as_of: Annotated[
        date | str | None,
        Param("DATE", "Histories: the end of follow-up. Default: the last date.", str).on_form(
            "Use rows up to"
        ),
    ] = None,
    alpha: Annotated[float | None, ALPHA] = None,
    period_days: Annotated[int, Param("DAYS", "Histories: the model's period.")] = 7,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> LearnedStructure:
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

    Examples
    --------
    >>> import polars as pl
    >>> dates, states = ["2026-01-01", "2026-03-01"] * 2, ["calm", "harm"] * 2
    >>> histories = pl.DataFrame({"case": list("aabb"), "date": dates, "state": states})
    >>> learn_structure(histories, incidents=["harm"]).model.incident_states
    ['harm']
    """
    if alpha is not None:
        checks.within("alpha", alpha, *ALPHA_LIMITS)
    read = read_stays(source, None if as_of is None else to_date(as_of, "as-of"), options)
    marks = {"incident": _named(incidents, read.states), "dropout": _named(dropouts, read.states)}
    graph = learn_rdceg(
        read.states, read.stays, float(alpha or len(read.states)), marks["incident"], progress
    )
    text = _model_text(graph, read, marks, period_days)
    model = parse_model(text, f"The model learned from {read.source}")
    return LearnedStructure(PurePath(read.source).name, read.as_of, graph, model, text)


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
