"""What decisions need to know of a case: plain values that can be stored, so nothing is filtered again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from casebayes.decision.policy import Policy
from casebayes.errors import InputError, quote
from casebayes.evidence.adjustments import Adjustments
from casebayes.evidence.circumstances import Outlook, Outlooks, Schedule, within
from casebayes.inference import Engine
from casebayes.inference.forecast import risk_tables
from casebayes.kernels import Floats, Ints
from casebayes.model import Model
from casebayes.reporting import cautions
from casebayes.reporting.document import Notice

NO_RESULT, HELD, RED_FLAG = "no_result", "held", "red_flag"
ACT_NOW = ("escalation", RED_FLAG, "imminent")
"""The reasons for attention that come before any figure."""
NO_CIRCUMSTANCES = Outlook()
PANEL_FLAGS = (
    RED_FLAG,
    "restraint_in_doubt",
    "overtaken_override",
    "thin_evidence",
    "stale_evidence",
    "contradicted_override",
)


@dataclass(frozen=True, slots=True)
class CaseBelief:
    """An open case as it was last assessed."""

    case: str
    model: Model
    belief: ArrayLike | None
    """Its row of ``Assessment.beliefs``, nested or flat; ``None`` if it has no result."""
    flags: Sequence[str] = ()
    """The kinds of its flags, such as ``thin_evidence``."""
    pace: float = 1.0
    """Its ``adjust:pace`` factor. No other adjustment bears on the future."""
    area: str = ""
    option: str = ""
    """The option in force."""
    error: str | None = None
    outlook: Outlook = NO_CIRCUMSTANCES
    """Its entry of ``Assessment.outlooks``: the circumstances ahead of it."""


@dataclass(frozen=True, slots=True)
class CaseLosses:
    """A case's expected harm and intrusion under each option of its policy, in the policy's order."""

    case: str
    policy: Policy
    harm: Sequence[float] | None
    """``None`` if the case has no result."""
    intrusion: Sequence[float] | None
    risk: float | None = None
    """The chance of an incident within the policy's horizon if nothing is done."""
    flags: Sequence[str] = ()
    error: str | None = None
    risk_at_large: float | None = None
    """For a person who is held: the risk if they were not."""
    release_days: int | None = None


class Cohort(NamedTuple):
    """Cases with a result that share a model and a pace."""

    engine: Engine
    places: list[int]
    beliefs: Floats
    """``[cases, regimes × cells]``"""
    outlooks: Outlooks
    schedules: list[Schedule]
    followed: Ints
    """By case: the place among ``schedules`` of the one that its risk goes by."""

    @staticmethod
    def of(engine: Engine, places: list[int], beliefs: Floats, outlooks: Outlooks, horizon: int) -> "Cohort":
        """Each case follows its plans, unless its risk at this horizon is higher with none of them."""
        distinct, own = outlooks
        schedules: dict[Schedule, int] = {}
        choices = np.array(
            [
                [schedules.setdefault(within(s, horizon), len(schedules)) for s in each[:2]]
                for each in distinct
            ]
        )
        tables = risk_tables(engine.dynamics, distinct, horizon).reshape(len(distinct), engine.prior.size, -1)
        followed = choices[own, np.einsum("vc,vck->vk", beliefs, tables[own]).argmax(axis=1)]
        return Cohort(engine, places, beliefs, outlooks, list(schedules), followed)

    def expected(self, tables_for: Callable[[Sequence[Schedule]], Floats]) -> Floats:
        """``[cases, n]``: the mean of a table ``[schedules, regimes, cells, n]`` under each case's belief."""
        tables = tables_for(self.schedules).reshape(len(self.schedules), self.engine.prior.size, -1)
        means, order = np.empty((len(self.beliefs), tables.shape[2])), self.followed.argsort(kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(self.followed[order])) + 1):
            means[own] = self.beliefs[own] @ tables[self.followed[own[0]]]
        return means

    def risks(self, horizon: int) -> Floats:
        return np.minimum(self.expected(partial(self.engine.dynamics.risks_by_cell, horizon))[:, 0], 1)


def cohorts_of(cases: Sequence[CaseBelief], horizon_of: Callable[[Model], int]) -> list[Cohort]:
    groups = defaultdict(list)
    for place, case in enumerate(cases):
        if case.belief is not None:
            groups[id(case.model), case.pace].append(place)
    return [_cohort(cases, places, horizon_of(cases[places[0]].model)) for places in groups.values()]


def _cohort(cases: Sequence[CaseBelief], places: list[int], horizon: int) -> Cohort:
    first = cases[places[0]]
    if not 0 < first.pace < np.inf:
        raise InputError(f"Case {quote(first.case)} has pace {first.pace}; expected a number above 0.")
    engine = Engine.of(first.model).adjusted(Adjustments(pace=first.pace))
    size = engine.prior.size
    rows = [np.asarray(cases[place].belief, float).ravel() for place in places]
    beliefs = np.array([row if len(row) == size else np.zeros(size) for row in rows])
    for bad in np.flatnonzero(~((np.abs(beliefs.sum(axis=1) - 1) < 1e-6) & (beliefs >= 0).all(axis=1))):
        raise InputError(
            f"The belief of case {quote(cases[places[bad]].case)} does not suit {quote(first.model.name)}: "
            f"expected {size} probabilities that sum to 1. Assess the case again."
        )
    distinct: dict[Outlook, int] = {}
    own = np.array([distinct.setdefault(cases[place].outlook, len(distinct)) for place in places])
    return Cohort.of(engine, places, beliefs, Outlooks(list(distinct), own), horizon)


def days_to_release(engine: Engine, outlook: Outlook) -> int | None:
    """For a person who is held: how many days ahead the first day is on which the forecast has them free."""
    changes = dict([(0, 0), *outlook.planned])
    return next((day + 1 for day, on in changes.items() if not on & engine.vocabulary.restraints), None)


def panel_reasons(flags: Iterable[str], has_result: bool, held: bool = False) -> tuple[str, ...]:
    """Why people must look at a case, whatever the figures say."""
    flagged = tuple(dict.fromkeys(str(flag) for flag in flags if flag in PANEL_FLAGS))
    return flagged + (NO_RESULT,) * (not has_result) + (HELD,) * held


def provenance_of(models: Iterable[Model]) -> tuple[Notice, ...]:
    """How each of them that was learned from records did in its check."""
    return tuple(
        replace(notice, title=f"{notice.title}: {model.name}")
        for model in models
        if model.learned
        for notice in cautions.provenance(model)
    )


def weak_flags(flags: Iterable[str]) -> list[str]:
    """The flags that say that the figure rests on too little."""
    return [flag for flag in flags if flag in ("thin_evidence", "stale_evidence")]


def refuse_repeats(references: Sequence[str]) -> None:
    if len(set(references)) < len(references):
        case, times = Counter(references).most_common(1)[0]
        raise InputError(f"Case {quote(case)} is given {times} times; each case needs its own reference.")
