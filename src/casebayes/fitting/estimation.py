"""The histories that a fit or a comparison can use, and the objective over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from casebayes.errors import Fault, InputError
from casebayes.evidence import Histories
from casebayes.evidence.follow_up import LeftOut, Spells
from casebayes.evidence.rows import Kind
from casebayes.evidence.vocabulary import Form
from casebayes.fitting.gradient import log_likelihoods_of
from casebayes.fitting.optimiser import Objective
from casebayes.fitting.training_data import TrainingData
from casebayes.inference import Engine
from casebayes.inference.impossible import first_impossible_row
from casebayes.kernels import Bools
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import ParameterGroup

_NOTHING_SEEN = 1e-9
IMPOSSIBLE_LISTED = 100


@dataclass(frozen=True)
class ImpossibleRow:
    """The first row of a history to which a model gives no chance. Zeros stay zero, so no fit can help."""

    row: int
    case: str
    date: date
    signal: str
    value: str


@dataclass(frozen=True)
class Used:
    """The histories that a fit or a comparison rests on."""

    as_of: date
    cases: int
    histories: int
    days: int
    """Of follow-up, in all."""
    observations: int
    incidents: int
    impossible_histories: int
    left_out: LeftOut

    @staticmethod
    def of(spells: Spells, as_of: date, impossible: int) -> "Used":
        vocabulary, observations = (
            spells.reports.vocabulary,
            spells.evidence.distinct[spells.evidence.observed],
        )
        is_event = vocabulary.forms[observations["channel"]] == Form.EVENT
        incident_events = observations["value"][vocabulary.is_incident[observations["channel"]]]
        return Used(
            as_of,
            len(set(spells.reports.cases)),
            len(spells),
            int((spells.ended - spells.opened).sum()),
            int((~is_event | (observations["value"] > 0)).sum()),
            int((spells.reports.rows["kind"] == Kind.INCIDENT).sum() + incident_events.sum()),
            impossible,
            spells.left_out,
        )

    def __add__(self, other: "Used") -> "Used":
        counts = {name: own + getattr(other, name) for name, own in vars(self).items() if name != "as_of"}
        return Used(self.as_of, **counts)


def drop_impossible(as_of: date, spells: Spells) -> tuple[Spells, tuple[Used, list[ImpossibleRow]]]:
    allowed, impossible = possible(spells)
    spells = spells.only(allowed)
    return spells, (Used.of(spells, as_of, int((~allowed).sum())), impossible)


def require_histories(used: Used, impossible: Sequence[ImpossibleRow]) -> None:
    if used.histories:
        return
    if not used.impossible_histories:
        treated = " before an intervention began" if used.left_out.interventions else ""
        raise InputError(f"There are no histories to use: by {used.as_of}, no case had been open{treated}.")
    faults = [
        Fault(f"row {row.row}", f"{row.signal} = {row.value} has no chance after the earlier rows", row.row)
        for row in impossible
    ]
    summary = "No history is left to use: every one is impossible under a model."
    raise InputError(summary, faults, used.impossible_histories)


def possible(spells: Spells) -> tuple[Bools, list[ImpossibleRow]]:
    """Which histories the model allows, and the rows that rule out the first hundred of the others."""
    engine, reports = Engine.of(spells.reports.model), spells.reports
    allowed = np.isfinite(log_likelihoods_of(engine, spells.evidence))
    rows = []
    for history in np.flatnonzero(~allowed)[:IMPOSSIBLE_LISTED]:
        evidence = Histories(reports, spells.views[history : history + 1]).evidence()
        position = int(evidence.rows["position"][first_impossible_row(engine, evidence, 0)])
        rows.append(
            ImpossibleRow(*reports.frame.select("line", "case", "date", "signal", "value").row(position))
        )
    return allowed, rows


def objective_over(
    training: TrainingData, groups: Sequence[ParameterGroup], with_prior: bool
) -> tuple[Objective, list[ParameterGroup]]:
    """The objective over the groups that any data bear on, and the other groups."""
    model = training.model
    space = ParameterSpace(model, groups)
    seen = space.totals(space.gather(training.step(Engine.of(model)).seen))
    informed = (~(seen[space.offsets[:-1]] <= _NOTHING_SEEN)).tolist()  # NaN must not pass for no data.
    if not all(informed):
        space = ParameterSpace(model, [group for group, used in zip(groups, informed, strict=True) if used])
    rest = [group for group, used in zip(groups, informed, strict=True) if not used]
    return Objective(space, training, with_prior), rest
