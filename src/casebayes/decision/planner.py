"""The search for a plan, and the what-ifs on it: one more unit, other budgets, fewer rulings."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from casebayes.decision.plan import BudgetPoint, Move, Pin, PinEffect, Resource
from casebayes.decision.problem import AllocationProblem
from casebayes.decision.rulings import no_fit
from casebayes.decision.search import EXACT, Solution
from casebayes.errors import InputError
from casebayes.kernels import Floats, Ints

_CURVE = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 3)
"""The budgets at which the loss curve is worked out, as multiples of the real one."""
_MARGIN = 0.02
_WHAT_IF_SHARE = 0.05
"""The share of the time limit that each search after the first may take."""


class Planner:
    """Finds the plan, then answers questions about it for as long as the one time limit lasts."""

    def __init__(
        self,
        problem: AllocationProblem,
        pins: Sequence[Pin],
        budgets: dict[str, float],
        began: float,
        limit: float,
    ) -> None:
        self.problem, self.pins, self.budgets = problem, pins, np.array(list(budgets.values()))
        self.resources = list(budgets)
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

    def what_ifs(
        self, wanted: bool | Collection[Pin], all_pins: tuple[float | None, tuple[Move, ...]]
    ) -> tuple[list[Resource], list[PinEffect]]:
        """Each budget's use and each pin's cost, the most useful figures first in case time runs out."""
        pins, figures = self.pins, (self.budgets, self.problem.used(self.choice), self.best.prices)
        resources = list(map(Resource, self.resources, *(each.tolist() for each in figures)))
        effects = [PinEffect(pin, *(all_pins if len(pins) == 1 else (None, ()))) for pin in pins]
        if wanted is True:
            resources = [self._with_one_more(at, resource) for at, resource in enumerate(resources)]
        for at, pin in enumerate(pins):
            if len(pins) > 1 and (wanted if isinstance(wanted, bool) else pin in wanted):
                effects[at] = PinEffect(pin, *self.cost_against([other for other in pins if other != pin]))
        if wanted is True:
            resources = [self._with_curve(at, resource) for at, resource in enumerate(resources)]
        return resources, effects

    def _solve(self, pins: Sequence[Pin], budgets: Floats, allowance: float | None = None) -> Solution | None:
        now, last_moment = time.perf_counter(), self.deadline - self.reserve
        if now >= last_moment:
            self.timed_out = True
            return None
        deadline = min(now + (allowance or self.allowance), last_moment)
        solution = self.problem.solve(pins, budgets, deadline)
        self.timed_out |= solution.timed_out
        return solution

    def _loosened(self, solution: Solution | None) -> tuple[float | None, Ints]:
        """The saving and the plan when a constraint is eased. The plan in hand still fits, so is a floor."""
        if solution is None or solution.choice is None:
            return None, self.choice
        if solution.loss > self.best.loss * (1 - EXACT):
            return 0.0, self.choice
        return self.best.loss - solution.loss, solution.choice

    def cost_against(self, fewer: Sequence[Pin]) -> tuple[float | None, tuple[Move, ...]]:
        """What the rulings that are not among ``fewer`` cost, and which other cases they move."""
        cost, without = self._loosened(self._solve(fewer, self.budgets, None if fewer else np.inf))
        ruled = {pin.case for pin in set(self.pins).difference(fewer)}
        return cost, tuple(
            move for move in self.problem.moves(without, self.choice) if move.case not in ruled
        )

    def _at(self, resource: int, budget: float) -> Solution | None:
        return self._solve(
            self.pins, np.where(np.arange(len(self.budgets)) == resource, budget, self.budgets)
        )

    def _with_one_more(self, at: int, resource: Resource) -> Resource:
        saves, choice = self._loosened(self._at(at, resource.budget + 1))
        return replace(resource, one_more_saves=saves, one_more_moves=self.problem.moves(self.choice, choice))

    def _with_curve(self, at: int, resource: Resource) -> Resource:
        heaviest = float(self.problem.uses[..., at].max(initial=0))
        scale = max(resource.budget, 2 * heaviest)
        # A fraction of an investigator buys nothing.
        whole = (self.problem.uses[..., at] % 1 == 0).all()
        budgets = {float(round(scale * share)) if whole else scale * share for share in _CURVE}
        points = []
        for budget in sorted({*budgets, resource.budget}):
            solution = self.best if budget == resource.budget else self._at(at, budget)
            if solution is not None and solution.choice is not None:
                points.append(BudgetPoint(budget, solution.loss, solution.bound))
        return replace(resource, curve=tuple(points))
