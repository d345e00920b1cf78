"""Checking supervisors' pins and forbids, and saying why they cannot all be met."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from casebayes.decision.plan import Pin
from casebayes.decision.policy import Policy
from casebayes.decision.problem import AllocationProblem
from casebayes.errors import Fault, InputError, quote, suggest

_MOST_CASES_TO_SUGGEST_FROM = 5_000
_MOST_NAMED = 10
MAX_REASON = 4_000


def check_pins(problem: AllocationProblem, pins: Sequence[Pin]) -> None:
    by_case = defaultdict(list)
    for pin in pins:
        by_case[pin.case].append(pin)
    faults = [
        Fault(f"case {quote(case)}", fault)
        for case, own in by_case.items()
        for fault in _faults(problem, case, own)
    ]
    if faults:
        raise InputError("These pins cannot be used.", faults)


def _faults(problem: AllocationProblem, case: str, pins: list[Pin]) -> Iterator[str]:
    if case not in problem.places:
        known = problem.places
        hint = f"; {suggest(case, known)}" if 0 < len(known) <= _MOST_CASES_TO_SUGGEST_FROM else ""
        yield f"is not among the open cases{hint}"
        return
    yield from ruling_faults(problem.options_of(problem.places[case]), pins)


def ruling_faults(options: Sequence[str], pins: Sequence[Pin]) -> Iterator[str]:
    """What is wrong with the rulings on one case that has these options."""
    for pin in pins:
        if pin.option not in options:
            yield f"{quote(pin.option)} is not an option of its policy; {suggest(pin.option, options)}"
        if not pin.reason.strip() or len(pin.reason) > MAX_REASON:
            yield f"the ruling on {quote(pin.option)} needs a reason, of up to {MAX_REASON:,} characters"
    pinned = list(dict.fromkeys(pin.option for pin in pins if not pin.forbid))
    forbidden = {pin.option for pin in pins if pin.forbid}
    if len(pinned) > 1:
        yield f"is pinned to both {quote(pinned[0])} and {quote(pinned[1])}; a case gets one option"
    elif pinned and pinned[0] in forbidden:
        yield f"{quote(pinned[0])} is both pinned and forbidden"
    elif forbidden.issuperset(options):
        yield "every option is forbidden; leave at least one"


def within_rulings(policy: Policy, pins: Sequence[Pin]) -> Policy:
    """The policy with just the options that the rulings on one case leave open."""
    if not pins:
        return policy
    if problems := list(ruling_faults(list(policy.options), pins)):
        faults = [Fault(f"case {quote(pins[0].case)}", problem) for problem in problems]
        raise InputError("These pins cannot be used.", faults)
    allowed = {
        name: option
        for name, option in policy.options.items()
        if all((pin.option == name) != pin.forbid for pin in pins)
    }
    return policy.model_copy(update={"options": allowed})


def no_fit(problem: AllocationProblem, pins: Sequence[Pin], budgets: Mapping[str, float]) -> InputError:
    """For a problem that is proven to have no plan: which budgets fall short, and who needs them."""
    loss, placed = problem.under(pins)
    least = np.where((loss < np.inf)[..., None], problem.uses[problem.group], np.inf).min(axis=1)
    ruled = sorted({problem.places[pin.case] for pin in pins} & set(placed.tolist()))
    faults = []
    for at, (resource, budget) in enumerate(budgets.items()):
        if (needed := least[placed, at].sum()) <= budget * (1 + 1e-9):
            continue
        users = [place for place in ruled if least[place, at] > 0]
        parts = [f"{quote(problem.cases[place].case)} {least[place, at]:,g}" for place in users[:_MOST_NAMED]]
        if (others := needed - least[users[:_MOST_NAMED], at].sum()) > 1e-9 * needed:
            parts.append(f"{'the other' if users else 'all'} cases at least {others:,g}")
        problem_text = f"{needed:,g} needed, but the budget is {budget:,g} ({', '.join(parts)})"
        faults.append(Fault(resource, problem_text, code="budget"))
    if not faults:
        ruled_on = ", ".join(quote(problem.cases[place].case) for place in ruled[:_MOST_NAMED])
        problem_text = "each can be met alone, but sparing one overruns another"
        faults.append(
            Fault("budgets", problem_text + (f", given the rulings on {ruled_on}" if ruled else ""))
        )
    remedy = "Remove a ruling or raise a budget." if pins else "Raise a budget, or add a lighter option."
    return InputError(f"No plan fits the budgets. {remedy}", faults, shown=len(faults))
