"""Cases, policies and rulings as the arrays that the search takes."""

from collections.abc import Mapping, Sequence

import numpy as np

from casebayes.decision.cases import CaseLosses, refuse_repeats
from casebayes.decision.plan import Move, Pin
from casebayes.decision.policy import Policy
from casebayes.decision.search import Solution, solve
from casebayes.errors import InputError, quote
from casebayes.kernels import Floats, Ints

NO_OPTION = -1
MAX_BUNDLES = 60
_BITS_OF_NOISE = 14


class AllocationProblem:
    """Cases are held in order of reference, so that the order in which they came changes nothing."""

    def __init__(
        self, cases: Sequence[CaseLosses], resources: Sequence[str], previous: Mapping[str, str | None]
    ) -> None:
        refuse_repeats([case.case for case in cases])
        self.cases = sorted(cases, key=lambda case: (case.case.casefold(), case.case))
        self.places = {case.case: place for place, case in enumerate(self.cases)}
        self.policies = distinct_policies(cases)
        given = {id(case.policy): case.policy for case in cases}
        groups = {key: self.policies.index(policy) for key, policy in given.items()}
        self.group = np.array([groups[id(case.policy)] for case in self.cases], np.int64)
        self.names = [list(policy.options) for policy in self.policies]
        self.has_result = np.array([case.harm is not None for case in self.cases], bool)

        width = max(map(len, self.names), default=1)
        # Each is [cases, options], and zero where a case has no result.
        self.harm, self.intrusion, self.cost = np.zeros((3, len(cases), width))
        self.uses = np.zeros((len(self.policies), width, len(resources)))
        for group, policy in enumerate(self.policies):
            self._fill(group, policy, resources)
        self.loss = self.harm + self.intrusion + self.cost
        self.previous = np.full(len(cases), NO_OPTION)
        for case, option in previous.items():
            if (place := self.places.get(case)) is not None and option in self.options_of(place):
                self.previous[place] = self.options_of(place).index(option)

        # Options that use the same resources are one choice to the search, whichever policy they are in.
        flat = self.uses.reshape(len(self.policies) * width, len(resources))
        self._bundles, numbers = np.unique(flat, axis=0, return_inverse=True)
        self._bundle_of = numbers.reshape(-1, width)[self.group]
        if len(self._bundles) > MAX_BUNDLES:
            raise InputError(
                f"The options use resources in more than {MAX_BUNDLES} ways, which is the limit."
            )

    def _fill(self, group: int, policy: Policy, resources: Sequence[str]) -> None:
        options, own = policy.options.values(), np.flatnonzero((self.group == group) & self.has_result)
        self.uses[group, : len(options)] = [[o.uses.get(name, 0) for name in resources] for o in options]
        self.cost[own, : len(options)] = [option.cost for option in options]
        self.cost[self.group == group, len(options) :] = np.inf
        members, unusable = [self.cases[place] for place in own.tolist()], [np.nan] * len(options)
        for table, rows in (
            (self.harm, [case.harm for case in members]),
            (self.intrusion, [case.intrusion for case in members]),
        ):
            sized = [row if row is not None and len(row) == len(options) else unusable for row in rows]
            table[own, : len(options)] = np.array(sized, float).reshape(-1, len(options))
            for bad in np.flatnonzero(~((table >= 0) & (table < np.inf)).all(axis=1)):
                raise InputError(
                    f"Case {quote(self.cases[bad].case)} needs {len(options)} finite figures, none negative, "
                    "for each of harm and intrusion: one for each option of its policy."
                )

    def options_of(self, place: int) -> list[str]:
        return self.names[self.group[place]]

    def name(self, place: int, choice: Ints) -> str | None:
        return None if choice[place] == NO_OPTION else self.options_of(place)[choice[place]]

    def used(self, choice: Ints) -> Floats:
        """How much of each resource a choice of options uses."""
        placed = choice != NO_OPTION
        return np.asarray(self.uses[self.group[placed], choice[placed]].sum(axis=0))

    def moves(self, before: Ints, after: Ints) -> tuple[Move, ...]:
        return tuple(
            Move(self.cases[place].case, self.name(place, before), self.name(place, after))
            for place in np.flatnonzero(before != after).tolist()
        )

    def under(self, pins: Sequence[Pin]) -> tuple[Floats, Ints]:
        """The losses, infinite where the rulings bar an option, and the cases that must get one."""
        loss, placed = self.loss.copy(), self.has_result.copy()
        for pin in pins:
            place = self.places[pin.case]
            named = np.arange(loss.shape[1]) == self.options_of(place).index(pin.option)
            loss[place, named == pin.forbid] = np.inf
            placed[place] |= not pin.forbid
        return loss, np.flatnonzero(placed)

    def solve(self, pins: Sequence[Pin], budgets: Floats, deadline: float) -> Solution:
        """The solution's ``choice`` is each case's option, by position in its policy, or ``NO_OPTION``."""
        loss, placed = self.under(pins)
        choice, every = np.full(len(loss), NO_OPTION), np.arange(len(placed))
        if not len(placed):
            return Solution(choice, 0.0, 0.0, np.zeros(len(budgets)), False)
        best, option = self._by_bundle(loss[placed], self._bundle_of[placed])
        found = solve(best, self._bundles.T, budgets, deadline)
        if found.choice is None:
            return found
        held = self.previous[placed]
        held_loss = np.where(held == NO_OPTION, np.inf, _coarse(self.loss[placed, held]))
        choice[placed] = option[_break_ties(found.choice, best, held_loss), every]
        return found._replace(choice=choice, bound=max(found.bound, 0))

    def _by_bundle(self, loss: Floats, bundle_of: Ints) -> tuple[Floats, Ints]:
        """``[bundles, cases]``: the least loss, and the option that gives it."""
        every = np.arange(len(loss))
        best = np.full((len(self._bundles), len(loss)), np.inf)
        option = np.zeros(best.shape, np.int64)
        for place in range(loss.shape[1]):
            better = np.flatnonzero(loss[:, place] < best[bundle_of[:, place], every])
            best[bundle_of[better, place], better] = loss[better, place]
            option[bundle_of[better, place], better] = place
        # Nobody is given more than does them any good. The bundles are sorted, so lighter ones come first.
        for heavy in range(1, len(best)):
            lighter = (self._bundles[:heavy] <= self._bundles[heavy]).all(axis=1)
            best[heavy, best[:heavy][lighter].min(axis=0, initial=np.inf) <= best[heavy]] = np.inf
        return best, option


def distinct_policies(cases: Sequence[CaseLosses]) -> list[Policy]:
    policies: list[Policy] = []
    for policy in {id(case.policy): case.policy for case in cases}.values():
        if policy not in policies:
            policies.append(policy)
    return policies


def _coarse(losses: Floats) -> Ints:
    """Whole numbers in the order of the losses, and equal where those differ only by rounding error."""
    return (np.ascontiguousarray(losses).view(np.int64) + (1 << _BITS_OF_NOISE - 1)) >> _BITS_OF_NOISE


def _break_ties(choice: Ints, loss: Floats, held_loss: Floats) -> Ints:
    """Among equal cases, the better options go to those that held them before, and then by reference."""
    coarse = _coarse(loss)
    own = coarse[choice, np.arange(len(choice))]
    # Only cases that share their least loss can be equal, and most share it with none.
    _, kind, alike = np.unique(coarse.min(axis=0), return_inverse=True, return_counts=True)
    twins, ordered = np.flatnonzero(alike[kind] > 1), choice.copy()
    claims = twins[np.lexsort([held_loss[twins], *coarse[:, twins]])]
    offers = twins[np.lexsort([choice[twins], own[twins], *coarse[:, twins]])]
    ordered[claims] = choice[offers]
    return ordered
