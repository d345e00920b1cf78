"""One option for each case within shared budgets, and what a panel would ask about that plan."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from casebayes.decision import plan_totals
from casebayes.decision.cases import CaseLosses
from casebayes.decision.plan import (
    CurvePoint,
    Move,
    Pin,
    PinEffect,
    Plan,
    Resource,
)
from casebayes.decision.policy import Policy, option_spellings
from casebayes.decision.problem import Outcome, Problem, distinct_policies
from casebayes.decision.rulings import check_pins, no_fit
from casebayes.decision.search import EXACT
from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.kernels import Floats, Ints
from casebayes.model.names import fold
from casebayes.model.schema import LARGEST

_CURVE = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3)
"""As multiples of the budget."""
_MARGIN = 0.02
_WHAT_IF_SHARE = 0.05
"""Of the time limit, for each search after the first."""


def make_plan(
    cases: Sequence[CaseLosses],
    *,
    budgets: Mapping[str, float] | None = None,
    pins: Sequence[Pin] = (),
    previous: Mapping[str, str | None] | None = None,
    time_limit: float = 10.0,
    what_ifs: bool | Collection[Pin] = True,
    as_of: date | None = None,
    policies: Sequence[Policy] = (),
) -> Plan:
    """See ``casebayes.allocate``. ``policies`` adds any that no case is under, for their budgets."""
    if not 0 < time_limit < np.inf:
        raise InputError(f"The time limit is {time_limit}; expected a number of seconds above 0.")
    began = time.perf_counter()
    in_use = distinct_policies(cases)
    every_policy = [*in_use, *(policy for policy in policies if policy not in in_use)]
    horizon, shared = _shared_horizon(every_policy), shared_budgets(every_policy, budgets or {})
    previous = previous and _respelt(previous, every_policy)
    problem = Problem(cases, list(shared), previous or {})
    check_pins(problem, pins)
    planner = _Planner(problem, pins, shared, began, time_limit)
    choice, loss, bound = planner.choice, planner.best.loss, planner.best.bound

    pins_cost, displaced = planner.cost_against([]) if pins else (0.0, ())
    effects = [PinEffect(pin, *((pins_cost, displaced) if len(pins) == 1 else (None, ()))) for pin in pins]
    resources = [
        Resource(name, budget, used, price)
        for (name, budget), used, price in zip(
            shared.items(), problem.used(choice).tolist(), planner.best.prices.tolist(), strict=True
        )
    ]
    if what_ifs is True:
        resources = [planner.with_one_more(at, resource) for at, resource in enumerate(resources)]
    for at, pin in enumerate(pins):
        if len(pins) > 1 and (what_ifs if isinstance(what_ifs, bool) else pin in what_ifs):
            effects[at] = PinEffect(pin, *planner.cost_against([other for other in pins if other != pin]))
    if what_ifs is True:
        resources = [planner.with_curve(at, resource) for at, resource in enumerate(resources)]
    placements = plan_totals.placements_of(problem, choice, cases)
    return Plan(
        as_of=as_of,
        horizon_days=horizon,
        illustrative=any(policy.illustrative for policy in every_policy),
        expected_loss=loss,
        bound=bound,
        gap=1 - bound / loss if loss else 0.0,
        exact=bound >= loss * (1 - EXACT),
        timed_out=planner.timed_out,
        options=plan_totals.totals_of(problem, choice),
        resources=tuple(resources),
        panel=tuple(placement.case for placement in placements if placement.panel),
        pins=tuple(effects),
        pins_cost=pins_cost,
        displaced=displaced,
        near_misses=plan_totals.near_misses(problem, pins, choice, planner.best.prices),
        changes=None if previous is None else plan_totals.changes_from(placements, previous),
        cases=placements,
        models=(),
        policies=tuple(policy.to_dict() for policy in every_policy),
        adoption=None,
    )


def _respelt(previous: Mapping[str, str | None], policies: Sequence[Policy]) -> dict[str, str | None]:
    """A plan that was typed may give an option by its label, or in other capitals."""
    names = option_spellings(*policies)
    spelt = {text: text and names.get(fold(text), text) for text in set(previous.values())}
    return {case: spelt[text] for case, text in previous.items()}


def _shared_horizon(policies: Sequence[Policy]) -> int:
    horizons = sorted({policy.horizon_days for policy in policies})
    if not horizons:
        raise InputError("There is nothing to allocate: no case and no policy was given.")
    if len(horizons) > 1:
        raise InputError(
            f"The policies look {horizons[0]} and {horizons[1]} days ahead, so their losses cannot be "
            "compared. Give them the same horizon_days."
        )
    return horizons[0]


def shared_budgets(policies: Sequence[Policy], given: Mapping[str, float]) -> dict[str, float]:
    """The policies' budgets, which are shared and never added, with those ``given`` laid over them."""
    stated = defaultdict(set)
    for policy in policies:
        for name, budget in policy.resources.items():
            stated[name].add(budget)
    faults = [
        Fault(name, f"is {min(amounts):,g} in one policy and {max(amounts):,g} in another; say which holds")
        for name, amounts in stated.items()
        if len(amounts) > 1 and name not in given
    ]
    for name, budget in given.items():
        if name not in stated:
            faults.append(Fault(quote(name), f"is not a resource of the policy; {suggest(name, stated)}"))
        elif not 0 <= budget <= LARGEST:
            faults.append(Fault(name, f"is {budget}; expected a number from 0 to {LARGEST:g}"))
    if faults:
        raise InputError("These budgets cannot be used.", faults)
    return {name: float(given.get(name, min(amounts))) for name, amounts in stated.items()}


class _Planner:
    """Finds the plan, then answers questions about it for as long as the one time limit lasts."""

    def __init__(
        self, problem: Problem, pins: Sequence[Pin], budgets: dict[str, float], began: float, limit: float
    ) -> None:
        self.problem, self.pins, self.budgets = problem, pins, np.array(list(budgets.values()))
        self.deadline, self.allowance = began + limit, limit * _WHAT_IF_SHARE
        # Rounding a search's answer and writing out the plan take a few times as long as preparing did.
        self.reserve = 4 * (time.perf_counter() - began) + limit * _MARGIN
        deadline = began + max(min(limit * 0.7, limit - self.reserve), limit / 2)
        self.best = problem.solve(pins, self.budgets, deadline)
        self.timed_out = self.best.timed_out
        if self.best.bound == np.inf:
            raise no_fit(problem, pins, budgets)
        if self.best.choice is None:
            raise InputError(f"No plan that fits was found in {limit:g} seconds. Allow more time or budget.")
        self.choice = self.best.choice

    def _solve(self, pins: Sequence[Pin], budgets: Floats, allowance: float | None = None) -> Outcome | None:
        now, last_moment = time.perf_counter(), self.deadline - self.reserve
        if now >= last_moment:
            self.timed_out = True
            return None
        deadline = min(now + (allowance or self.allowance), last_moment)
        outcome = self.problem.solve(pins, budgets, deadline)
        self.timed_out |= outcome.timed_out
        return outcome

    def _loosened(self, outcome: Outcome | None) -> tuple[float | None, Ints]:
        """The saving and the plan when a constraint is eased. The plan in hand still fits, so is a floor."""
        if outcome is None or outcome.choice is None:
            return None, self.choice
        if outcome.loss > self.best.loss * (1 - EXACT):
            return 0.0, self.choice
        return self.best.loss - outcome.loss, outcome.choice

    def cost_against(self, fewer: Sequence[Pin]) -> tuple[float | None, tuple[Move, ...]]:
        """What the rulings that are not among ``fewer`` cost, and which other cases they move."""
        cost, without = self._loosened(self._solve(fewer, self.budgets, None if fewer else np.inf))
        ruled = {pin.case for pin in set(self.pins).difference(fewer)}
        return cost, tuple(
            move for move in self.problem.moves(without, self.choice) if move.case not in ruled
        )

    def _at(self, resource: int, budget: float) -> Outcome | None:
        return self._solve(
            self.pins, np.where(np.arange(len(self.budgets)) == resource, budget, self.budgets)
        )

    def with_one_more(self, at: int, resource: Resource) -> Resource:
        saves, choice = self._loosened(self._at(at, resource.budget + 1))
        return replace(resource, one_more_saves=saves, one_more_moves=self.problem.moves(self.choice, choice))

    def with_curve(self, at: int, resource: Resource) -> Resource:
        heaviest = float(self.problem.uses[..., at].max(initial=0))
        scale = max(resource.budget, 2 * heaviest)
        # A fraction of an investigator buys nothing.
        whole = (self.problem.uses[..., at] % 1 == 0).all()
        budgets = {float(round(scale * share)) if whole else scale * share for share in _CURVE}
        points = []
        for budget in sorted({*budgets, resource.budget}):
            outcome = self.best if budget == resource.budget else self._at(at, budget)
            if outcome is not None and outcome.choice is not None:
                points.append(CurvePoint(budget, outcome.loss, outcome.bound))
        return replace(resource, curve=tuple(points))
