"""What decisions need to know of a case: plain values that can be stored, so nothing is filtered again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from casebayes.decision.policy import Policy
from casebayes.errors import InputError, quote
from casebayes.evidence.adjustments import Adjustments
from casebayes.inference import Engine
from casebayes.kernels import Floats
from casebayes.model import Model

NO_RESULT = "no_result"
PANEL_FLAGS = ("thin_evidence", "stale_evidence", "contradicted_override")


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


class Cohort(NamedTuple):
    """Cases with a result that share a model and a pace."""

    engine: Engine
    places: list[int]
    beliefs: Floats
    """``[cases, regimes × cells]``"""


def cohorts_of(cases: Sequence[CaseBelief]) -> list[Cohort]:
    groups = defaultdict(list)
    for place, case in enumerate(cases):
        if case.belief is not None:
            groups[id(case.model), case.pace].append(place)
    return [_cohort(cases, places) for places in groups.values()]


def _cohort(cases: Sequence[CaseBelief], places: list[int]) -> Cohort:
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
    return Cohort(engine, places, beliefs)


def panel_reasons(flags: Iterable[str], has_result: bool) -> tuple[str, ...]:
    """Why people must look at a case, whatever the figures say."""
    return tuple(str(flag) for flag in flags if flag in PANEL_FLAGS) if has_result else (NO_RESULT,)


def refuse_repeats(references: Sequence[str]) -> None:
    if len(set(references)) < len(references):
        case, times = Counter(references).most_common(1)[0]
        raise InputError(f"Case {quote(case)} is given {times} times; each case needs its own reference.")
