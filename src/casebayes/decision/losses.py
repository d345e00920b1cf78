"""The expected loss of each option: its cost, its intrusion, and the harm that still happens under it."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from casebayes.decision.cases import CaseBelief, CaseLosses, Cohort, cohorts_of, days_to_release
from casebayes.decision.policy import Option, Policy
from casebayes.evidence.circumstances import Schedule
from casebayes.inference import Engine, risks_at_large
from casebayes.inference.dynamics import Dynamics, Multipliers
from casebayes.inference.parameters import rate_multipliers
from casebayes.kernels import Floats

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


def loss_matrix(engine: Engine, policy: Policy, schedule: Schedule = ()) -> LossMatrix:
    """Each option's harm, intrusion and cost from each hidden state, under a schedule of circumstances."""
    options = policy.options.values()
    return LossMatrix(
        expected_harms(engine.dynamics, policy, [schedule]).reshape(-1, len(options)),
        _intrusions(engine, policy),
        np.array([option.cost for option in options]),
    )


def expected_harms(dynamics: Dynamics, policy: Policy, schedules: Sequence[Schedule]) -> Floats:
    """``[schedules, ..., regimes, cells, options]``: the harm of every incident within the horizon."""
    incidents = (_incidents(dynamics, policy, schedules, option) for option in policy.options.values())
    return np.stack([by_kind @ dynamics.harms for by_kind in incidents], axis=-1)


def incidents_under(
    engine: Engine, belief: Floats, policy: Policy, schedule: Schedule, option: Option
) -> float:
    """How many incidents of any kind one case is expected to bring within the policy's horizon."""
    return float(belief @ _incidents(engine.dynamics, policy, [schedule], option).sum(axis=-1).ravel())


def _incidents(dynamics: Dynamics, policy: Policy, schedules: Sequence[Schedule], option: Option) -> Floats:
    effect = Multipliers(rate_multipliers(dynamics.model, option.rates), incidents=option.incidents)
    return dynamics.expected_incidents(policy.horizon_days, schedules, effect)


def _harm_and_intrusion(cohort: Cohort, policy: Policy) -> tuple[Floats, Floats]:
    harm = cohort.expected(partial(expected_harms, cohort.engine.dynamics, policy))
    return harm, cohort.beliefs @ _intrusions(cohort.engine, policy)


def _intrusions(engine: Engine, policy: Policy) -> Floats:
    by_state = [option.intrusion_by_state(engine.model) for option in policy.options.values()]
    return by_cell(engine, np.array(by_state).T)


def option_totals(cohort: Cohort, policy: Policy) -> Floats:
    """``[cases, options]``: the whole expected loss."""
    harm, intrusion = _harm_and_intrusion(cohort, policy)
    return np.asarray(harm + intrusion + [option.cost for option in policy.options.values()])


def best_of(losses: Floats) -> int:
    """The position of the least loss; on a tie, the first."""
    return int((losses <= losses.min() * (1 + TIE)).argmax())


def by_cell(engine: Engine, by_state: Floats) -> Floats:
    """``[regimes × cells, ...]``: each state's figures, repeated for its phases and regimes."""
    return by_state[np.tile(engine.cells.state, len(engine.prior))]


def losses_of(cases: Sequence[CaseBelief], policies: Mapping[str, Policy]) -> list[CaseLosses]:
    """Each case's losses under the policy that goes by its model's name."""
    weighed: dict[int, CaseLosses] = {}
    for cohort in cohorts_of(cases, lambda model: policies[model.name].horizon_days):
        engine, policy = cohort.engine, policies[cohort.engine.model.name]
        beliefs = cohort.beliefs.reshape(-1, *engine.prior.shape)
        figures = (
            *(part.tolist() for part in _harm_and_intrusion(cohort, policy)),
            cohort.risks(policy.horizon_days).tolist(),
            risks_at_large(engine, beliefs, cohort.outlooks, policy.horizon_days).tolist(),
        )
        for place, harm, intrusion, risk, at_large in zip(cohort.places, *figures, strict=True):
            case = cases[place]
            held = (None, at_large, days_to_release(engine, case.outlook)) if case.outlook.restrained else ()
            weighed[place] = CaseLosses(case.case, policy, harm, intrusion, risk, case.flags, *held)
    return [
        weighed.get(place)
        or CaseLosses(case.case, policies[case.model.name], None, None, None, case.flags, case.error)
        for place, case in enumerate(cases)
    ]
