"""The expected loss of each option: its cost, its intrusion, and the harm that still happens under it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from casebayes.decision.cases import CaseBelief, CaseLosses, cohorts_of
from casebayes.decision.policy import Option, Policy
from casebayes.inference import Engine
from casebayes.inference.generator import generator, transition
from casebayes.kernels import Floats
from casebayes.model import Model

TIE = 1e-12
"""Losses within this share of each other are taken as equal."""


class LossMatrix(NamedTuple):
    """``[regimes × cells, options]``: what each option would bring if the hidden truth were known."""

    harm: Floats
    intrusion: Floats
    cost: Floats
    """``[options]``"""

    @property
    def total(self) -> Floats:
        return self.harm + self.intrusion + self.cost


def stakes_of(engine: Engine, policy: Policy) -> LossMatrix:
    model, options = engine.model, policy.options.values()
    harms = np.array([model.states[name].harm for name in model.incident_states])
    entries = [expected_entries(engine, policy.horizon_days, _factors(model, option)) for option in options]
    return LossMatrix(
        (np.array(entries) @ harms).reshape(len(options), -1).T,
        by_cell(engine, np.array([option.intrusion_by_state(model) for option in options]).T),
        np.array([option.cost for option in options]),
    )


def by_cell(engine: Engine, by_state: Floats) -> Floats:
    """``[states, ...]`` to ``[regimes × cells, ...]``."""
    return by_state[np.tile(engine.cells.state, len(engine.prior))]


def generators(engine: Engine, factors: Floats | None = None) -> tuple[Floats, Floats]:
    """The generator ``[regimes, cells, cells]``, and the rates into each kind of incident from each cell."""
    cells, rates, pace = engine.cells, engine.parameters.rates, engine.parameters.pace
    into_incidents = generator(cells, rates, pace, cells.incident, factors)[:, : len(cells), len(cells) :]
    return generator(cells, rates, pace, factors=factors), into_incidents


def accumulate(moves: Floats, rewards: Floats, days: float) -> Floats:
    """``∫ exp(moves × t) @ rewards dt`` over the days, as a corner of one larger exponential (Van Loan)."""
    regimes, cells, kinds = rewards.shape
    joined = np.zeros((regimes, cells + kinds, cells + kinds))
    joined[:, :cells, :cells], joined[:, :cells, cells:] = moves, rewards
    return transition(joined, days)[:, :cells, cells:]


def expected_entries(engine: Engine, days: float, factors: Floats | None = None) -> Floats:
    """``[regimes, cells, incident states]``: incidents within the days, counting repeats."""
    return accumulate(*generators(engine, factors), days)


def _factors(model: Model, option: Option) -> Floats:
    return np.array(
        [
            [option.rates.get(source, {}).get(target, 1.0) for target in model.states]
            for source in model.states
        ]
    )


def losses_of(cases: Sequence[CaseBelief], policies: Mapping[str, Policy]) -> list[CaseLosses]:
    """Each case's losses under the policy that goes by its model's name."""
    weighed: dict[int, CaseLosses] = {}
    for engine, places, beliefs in cohorts_of(cases):
        policy = policies[engine.model.name]
        stakes = stakes_of(engine, policy)
        risks = np.minimum(beliefs @ engine.risk_by_cell(policy.horizon_days).ravel(), 1)
        figures = (beliefs @ stakes.harm).tolist(), (beliefs @ stakes.intrusion).tolist(), risks.tolist()
        for place, harm, intrusion, risk in zip(places, *figures, strict=True):
            weighed[place] = CaseLosses(cases[place].case, policy, harm, intrusion, risk, cases[place].flags)
    return [
        weighed.get(place) or CaseLosses(case.case, policies[case.model.name], None, None, error=case.error)
        for place, case in enumerate(cases)
    ]
