"""Sharing a team's budgets among its open cases."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date

from casebayes.assessment.assess import Assessment
from casebayes.decision import plan_totals
from casebayes.decision.cases import CaseBelief, CaseLosses, provenance_of
from casebayes.decision.inputs import gather, read_plan
from casebayes.decision.losses import losses_of
from casebayes.decision.plan import Allocation, Pin
from casebayes.decision.planner import Planner
from casebayes.decision.policy import Policy, PolicySource, load_policy, option_spellings
from casebayes.decision.problem import AllocationProblem, distinct_policies
from casebayes.decision.rulings import check_pins
from casebayes.decision.search import EXACT
from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.model import Model
from casebayes.model.names import fold
from casebayes.model.schema import LARGEST
from casebayes.tables import Source

Policies = PolicySource | Mapping[str, PolicySource]


def allocate(
    cases: Assessment | Iterable[Assessment | CaseBelief | CaseLosses],
    policy: Policies | None = None,
    *,
    budgets: Mapping[str, float] | None = None,
    pins: Iterable[Pin] = (),
    previous: "Allocation | Mapping[str, str | None] | Source | None" = None,
    time_limit: float = 10.0,
    what_ifs: bool | Collection[Pin] = True,
    as_of: date | str | None = None,
) -> Allocation:
    """Give each open case one option, within every budget and with the least total expected loss.

    Parameters
    ----------
    cases
        An assessment, or any mix of assessments, stored beliefs and stored losses, under any models.
    policy
        A policy, its file or a template's name; or one for each model, by the model's name.
    budgets
        Replaces the policy's budgets. All cases draw on the same ones.
    pins
        Options that cases must or must not get.
    previous
        The last plan, or a table of ``case`` and ``option``: the changes are listed, and it settles ties.
    time_limit
        Seconds for all the searching. The best plan found by then is returned, with its proven gap.
    what_ifs
        Also work out what one more unit would buy, the budget curves and each pin's own cost.
        Given some of the pins, work out just their costs.
    as_of
        The date to record, where no assessment gives one.

    Raises
    ------
    InputError
        If the policy or a pin cannot be used, or no plan fits; the message says which budget falls short.

    Examples
    --------
    >>> import casebayes
    >>> reports = casebayes.simulate("lone-actor", cases=20, days=90, seed=1, as_of="2026-06-30").reports
    >>> plan = casebayes.allocate(casebayes.assess(reports, "lone-actor", as_of="2026-06-30"), "lone-actor")
    >>> len(plan.choices), plan.exact
    (20, True)
    """
    if not 0 < time_limit < math.inf:
        raise InputError(f"The time limit is {time_limit}; expected a number of seconds above 0.")
    assessments, items, day = gather(cases, as_of)
    beliefs = [item for item in items if isinstance(item, CaseBelief)]
    every_model = [*(each.model for each in assessments), *(case.model for case in beliefs)]
    models = list({id(model): model for model in every_model}.values())
    policies = policies_for(models, policy)
    weighed = iter(losses_of(beliefs, policies))
    if isinstance(previous, Allocation):
        previous = previous.choices
    losses = [next(weighed) if isinstance(item, CaseBelief) else item for item in items]
    if not (previous is None or isinstance(previous, Mapping)):
        previous = read_plan(previous)
    pins = list(dict.fromkeys(pins))
    began = time.perf_counter()
    in_use = distinct_policies(losses)
    every_policy = [*in_use, *(each for each in policies.values() if each not in in_use)]
    horizon, shared = _shared_horizon(every_policy), shared_budgets(every_policy, budgets or {})
    previous = previous and _respelt(previous, every_policy)
    problem = AllocationProblem(losses, list(shared), previous or {})
    check_pins(problem, pins)
    planner = Planner(problem, pins, shared, began, time_limit)
    choice, loss, bound = planner.choice, planner.best.loss, planner.best.bound
    pins_cost, displaced = planner.cost_against([]) if pins else (0.0, ())
    resources, effects = planner.what_ifs(what_ifs, (pins_cost, displaced))
    placements = plan_totals.placements_of(problem, choice, losses)
    return Allocation(
        as_of=day,
        horizon_days=horizon,
        illustrative=any(each.illustrative for each in every_policy)
        or any(each.illustrative for each in models),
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
        models=tuple(policies),
        policies=tuple(each.to_dict() for each in every_policy),
        adoption=None,
        provenance=provenance_of(models),
        later_rows=sum(each.later_rows for each in assessments),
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
        Fault(
            name,
            f"is {min(amounts):,g} in one policy and {max(amounts):,g} in another; say which holds",
            code="budget",
        )
        for name, amounts in stated.items()
        if len(amounts) > 1 and name not in given
    ]
    for name, budget in given.items():
        if name not in stated:
            faults.append(Fault(quote(name), f"is not a resource of the policy; {suggest(name, stated)}"))
        elif not 0 <= budget <= LARGEST:
            faults.append(Fault(name, f"is {budget}; expected a number from 0 to {LARGEST:g}", code="budget"))
    if faults:
        raise InputError("These budgets cannot be used.", faults)
    return {name: float(given.get(name, min(amounts))) for name, amounts in stated.items()}


def policies_for(models: Iterable[Model], policy: Policies | None) -> dict[str, Policy]:
    """Each model's policy, by the model's name, checked against it."""
    policies = {}
    for model in models:
        own = policy.get(model.name) if isinstance(policy, Mapping) else policy
        if own is None:
            raise InputError(f"No policy was given for the model {quote(model.name)}.")
        policies[model.name] = load_policy(own, model)
    return policies
