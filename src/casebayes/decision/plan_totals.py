"""What is read off a choice of options: who gets what, the totals, the near misses and the changes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from casebayes.decision.cases import CaseLosses, panel_reasons
from casebayes.decision.plan import Allocation, Move, NearMiss, OptionTotal, Pin, Placement
from casebayes.decision.problem import NO_OPTION, AllocationProblem
from casebayes.kernels import Floats, Ints

NEAR_MISSES = 10


def placements_of(
    problem: AllocationProblem, choice: Ints, cases: Sequence[CaseLosses]
) -> tuple[Placement, ...]:
    losses, width = problem.loss.ravel().tolist(), problem.loss.shape[1]
    groups, choices = problem.group.tolist(), choice.tolist()

    def place(case: CaseLosses) -> Placement:
        at = problem.places[case.case]
        names, has_result = problem.names[groups[at]], case.harm is not None
        return Placement(
            case.case,
            None if choices[at] == NO_OPTION else names[choices[at]],
            dict(zip(names, losses[at * width : (at + 1) * width], strict=False)) if has_result else None,
            case.risk,
            panel_reasons(case.flags, has_result, held=case.risk_at_large is not None),
            case.error,
            case.risk_at_large,
            case.release_days,
        )

    return tuple(map(place, cases))


def totals_of(problem: AllocationProblem, choice: Ints) -> tuple[OptionTotal, ...]:
    risk = np.array([case.risk for case in problem.cases], float)
    labels: dict[str, str] = {}
    under: dict[str, list[Ints]] = defaultdict(list)
    for group, policy in enumerate(problem.policies):
        for at, (name, option) in enumerate(policy.options.items()):
            labels.setdefault(name, option.label)
            under[name].append(np.flatnonzero((problem.group == group) & (choice == at)))
    totals = []
    for name, label in labels.items():
        own = np.concatenate(under[name])
        harmless = float((1 - risk[own[problem.has_result[own]]]).sum())
        parts = (
            float(part[own, choice[own]].sum()) for part in (problem.harm, problem.intrusion, problem.cost)
        )
        totals.append(OptionTotal(name, label, len(own), None if np.isnan(harmless) else harmless, *parts))
    return tuple(totals)


def near_misses(
    problem: AllocationProblem, pins: Sequence[Pin], choice: Ints, prices: Floats
) -> tuple[NearMiss, ...]:
    """The cases whose wanted option comes nearest to paying for its resources at the plan's prices."""
    loss, placed = problem.under(pins)
    loss, given, every = loss[placed], choice[placed], np.arange(len(placed))
    priced = loss + (problem.uses @ prices)[problem.group[placed]]
    benefit = loss[every, given][:, None] - loss
    shortfall = np.where(benefit > 0, priced - priced[every, given][:, None], np.inf)
    wanted, least = shortfall.argmin(axis=1), shortfall.min(axis=1)
    scale = np.abs(least[least < np.inf]).max(initial=0) or 1
    misses = []
    for at in np.lexsort([-benefit[every, wanted], np.round(least / scale, 9)])[:NEAR_MISSES].tolist():
        if least[at] < np.inf:
            place = placed[at]
            names, winners = problem.options_of(place), loss[given == wanted[at]]
            tied = bool(np.isclose(winners, loss[at], rtol=1e-11, atol=0).all(axis=1).any())
            gain = float(benefit[at, wanted[at]])
            misses.append(
                NearMiss(problem.cases[place].case, names[given[at]], names[wanted[at]], gain, tied)
            )
    return tuple(misses)


def changes_from(placements: Sequence[Placement], previous: Mapping[str, str | None]) -> tuple[Move, ...]:
    now = {placement.case: placement.option for placement in placements}
    moves = (Move(case, previous.get(case), now.get(case)) for case in {**now, **previous})
    return tuple(move for move in moves if move.before != move.after)


class LossShare(NamedTuple):
    """What one case adds to a plan's totals, under the option that it was given."""

    option: str
    uses: Mapping[str, float]
    harm: float
    intrusion: float
    cost: float


def subtotalled(plan: Allocation, shares: Sequence[LossShare]) -> Allocation:
    """A plan from which cases have been taken, with totals over the ``shares`` of those that are left.

    The what-ifs go too: any figure over all the cases would give away those that are missing.
    """
    totals = []
    for total in plan.options:
        own = [share for share in shares if share.option == total.option]
        risks = [case.risk for case in plan.cases if case.option == total.option and case.risk is not None]
        parts = (sum(getattr(share, part) for share in own) for part in ("harm", "intrusion", "cost"))
        totals.append(OptionTotal(total.option, total.label, len(own), len(risks) - sum(risks), *parts))
    resources = tuple(
        replace(
            each, used=sum(one.uses.get(each.resource, 0) for one in shares), one_more_saves=None, curve=()
        )
        for each in plan.resources
    )
    loss = sum(total.harm + total.intrusion + total.cost for total in totals)
    return replace(
        plan, options=tuple(totals), resources=resources, expected_loss=loss, bound=0, pins_cost=None
    )
