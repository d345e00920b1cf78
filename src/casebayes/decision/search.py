"""The least-loss choice of one option for each case within several budgets, with a proven bound.

Once the number of cases under each option is whole, the best split allocation splits no case. So the
search branches on those few numbers, never on cases, and equal cases do not multiply its work.
"""

import heapq
import itertools
import time
from typing import NamedTuple

import numpy as np

from casebayes.decision.relaxation import Relaxed, SimplexBasis, relax
from casebayes.kernels import Floats, Ints

EXACT = 1e-9
"""A plan within this share of the bound is the best there is."""
ALWAYS_EXACT_UP_TO = 1_000
CLOSE_ENOUGH = 1e-5
"""With more cases than that, the search may stop at this gap once it has tried ``_PATIENCE`` branches."""
_PATIENCE = 60
_MOST_TOP_UPS = 8
_WORTH_SHRINKING = 400
_MILLIONTHS = 1e6


class Solution(NamedTuple):
    choice: Ints | None
    """Each case's option; ``None`` if no plan was found."""
    loss: float
    bound: float
    """No plan has less loss. Infinite if none fits."""
    prices: Floats
    """By resource: the loss saved by a unit, were cases divisible."""
    timed_out: bool
    """The search stopped before the plan was proven good enough."""


def solve(loss: Floats, uses: Floats, budgets: Floats, deadline: float) -> Solution:
    """``loss[options, cases]`` is infinite where barred; ``uses[resources, options]`` is per case.

    ``deadline`` is on the ``time.perf_counter`` clock, which is read after every pass over the cases.
    """
    scale = np.where(uses.any(axis=1), uses.max(axis=1), 1)
    search = _Search(loss, uses / scale[:, None], _reachable(uses, budgets) / scale, deadline)
    bound, prices = search.run()
    bound = min(bound, search.least)
    return Solution(search.best, search.least, bound, prices / scale, not search.good_enough(bound))


def _reachable(uses: Floats, budgets: Floats) -> Floats:
    """Round each budget down to a multiple of what all its uses are multiples of."""
    whole = np.rint(uses * _MILLIONTHS)
    unit = np.gcd.reduce(whole.astype(np.int64), axis=1) / _MILLIONTHS
    known = (unit > 0) & np.isclose(whole, uses * _MILLIONTHS, rtol=1e-14, atol=0).all(axis=1)
    unit = np.where(known, unit, 1)
    return np.where(known, np.floor(budgets / unit * (1 + 1e-13) + 1e-9) * unit, budgets)


class _Search:
    def __init__(self, loss: Floats, uses: Floats, budgets: Floats, deadline: float) -> None:
        self.loss, self.uses, self.budgets, self.deadline = loss, uses, budgets, deadline
        options, cases = loss.shape
        self.rows = np.vstack([uses, np.eye(options), -np.eye(options)])
        # Exact ties could make the simplex method cycle. Losses only fall, so its bounds still hold.
        self.perturbed = loss * (1 - 1e-11 * np.random.default_rng(0).random(loss.shape))
        self.slack = 1e-9 + 1e-13 * budgets
        self.may_stop_short = cases > ALWAYS_EXACT_UP_TO
        self.branches = 0
        self.best: Ints | None = None
        self.least = np.inf

    def run(self) -> tuple[float, Floats]:
        """Find the best plan that time allows; return the bound and the prices."""
        start = SimplexBasis.unconstrained(self.perturbed, len(self.rows))
        root = relax(self.perturbed, self.rows, self._limits(self.budgets), start, np.inf, self.deadline)
        bound, prices = root.bound, root.prices[: len(self.uses)]
        if bound == np.inf:
            return bound, prices
        every = np.arange(self.loss.shape[1])
        self._try(root, self.perturbed, self.budgets, every, root.rounded)
        excess = self.perturbed + (root.prices @ self.rows)[:, None]
        excess -= excess.min(axis=0)
        finished = not root.solved
        while not finished and not self.good_enough(bound):
            closer, finished = self._branch(excess, root.bound)
            bound = max(bound, closer)
        return bound, prices

    def _limits(self, budgets: Floats) -> Floats:
        options, cases = self.loss.shape
        return np.concatenate([budgets, np.full(options, cases + 1), np.ones(options)])

    def good_enough(self, bound: float) -> bool:
        out_of_patience = self.may_stop_short and self.branches > _PATIENCE
        return bound >= self.least * (1 - (CLOSE_ENOUGH if out_of_patience else EXACT / 2))

    def _branch(self, excess: Floats, root_bound: float) -> tuple[float, bool]:
        """Search the cases still in doubt. Unfinished means that far fewer now are, so start again."""
        # An option whose excess over the case's best at the root's prices is more than the gap cannot help.
        possible = (excess <= self.least - root_bound) & (excess < np.inf)
        settled, in_doubt = excess.argmin(axis=0), possible.sum(axis=0) > 1
        core, rest = np.flatnonzero(in_doubt), np.flatnonzero(~in_doubt)
        loss = np.where(possible[:, core], self.perturbed[:, core], np.inf)
        base = float(self.perturbed[settled[rest], rest].sum())
        budgets = self.budgets - self._used(settled[rest])
        doubt = np.partition(excess[:, core], 1, axis=0)[1] if len(core) > _WORTH_SHRINKING else None
        shrink_at = -np.inf if doubt is None else root_bound + float(np.median(doubt))

        tickets, closed = itertools.count(0, -1), np.inf
        waiting = [(root_bound, 0, self._limits(budgets), SimplexBasis.unconstrained(loss, len(self.rows)))]
        while waiting and not self.good_enough(waiting[0][0]) and time.perf_counter() < self.deadline:
            if self.least < shrink_at:
                return min(closed, waiting[0][0]), False
            inherited, _, limits, start = heapq.heappop(waiting)
            self.branches += 1
            node = relax(loss, self.rows, limits, start, self.least - base, self.deadline)
            bound = max(inherited, base + node.bound)
            if node.solved:
                self._try(node, loss, budgets, core, settled)
            fractional = np.abs(node.counts - np.rint(node.counts)) > 1e-6
            if not node.solved or not fractional.any() or self.good_enough(bound):
                closed = min(closed, bound)
                continue
            option = int(np.where(fractional, node.prices[: len(budgets)] @ self.uses, -1).argmax())
            fewer, more = limits.copy(), limits.copy()
            fewer[len(budgets) + option] = np.floor(node.counts[option])
            more[len(budgets) + len(loss) + option] = -np.ceil(node.counts[option])
            for child in (fewer, more):
                heapq.heappush(waiting, (bound, next(tickets), child, node.basis))
        return min([closed, *(entry[0] for entry in waiting[:1])]), True

    def _used(self, choice: Ints) -> Floats:
        return self.uses @ np.bincount(choice, minlength=len(self.loss))

    def _try(self, node: Relaxed, loss: Floats, budgets: Floats, cases: Ints, others: Ints) -> None:
        """Turn a split allocation of some ``cases`` into a plan, and keep it if it is the best yet."""
        choice, budgets = node.rounded.copy(), budgets + self.slack
        if not self._cut_back(choice, loss + (node.prices @ self.rows)[:, None], budgets):
            return
        self._top_up(choice, loss, budgets)
        plan = others.copy()
        plan[cases] = choice
        total = float(self.loss[plan, np.arange(len(plan))].sum())
        if total < self.least:
            self.best, self.least = plan, total

    def _cut_back(self, choice: Ints, priced: Floats, budgets: Floats) -> bool:
        """Move the cases that lose least to lighter options until every budget is met."""
        every = np.arange(len(choice))
        while (over := self._used(choice) - budgets).max(initial=0) > 0:
            resource = over.argmax()
            saved = self.uses[:, None, :] - self.uses[:, :, None]
            relief = np.where((saved >= 0).all(axis=0), saved[resource], 0)[:, choice]
            regret = np.divide(
                priced - priced[choice, every], relief, out=np.full(priced.shape, np.inf), where=relief > 0
            )
            least = regret.min(axis=0)
            movers = least.argsort(kind="stable")[: np.count_nonzero(least < np.inf)]
            if not len(movers):
                return False
            to = regret[:, movers].argmin(axis=0)
            enough = np.searchsorted(relief[to, movers].cumsum(), over[resource]) + 1
            choice[movers[:enough]] = to[:enough]
        return True

    def _top_up(self, choice: Ints, loss: Floats, budgets: Floats) -> None:
        """Spend what is left on the single changes that save most."""
        every, extra = np.arange(len(choice)), self.uses[:, :, None] - self.uses[:, None, :]
        for _ in range(_MOST_TOP_UPS if len(choice) else 0):
            fits = np.asarray((extra <= (budgets - self._used(choice))[:, None, None]).all(axis=0))
            saving = np.where(fits[:, choice], loss[choice, every] - loss, 0)
            option, case = divmod(int(saving.argmax()), len(choice))
            if saving[option, case] <= 0 or time.perf_counter() > self.deadline:
                return
            choice[case] = option
