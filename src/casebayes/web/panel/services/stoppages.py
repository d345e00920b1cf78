"""Finding the teams that a change of policy would leave with no plan to propose."""

from collections.abc import Mapping

from casebayes.decision.allocate import allocate
from casebayes.decision.cases import CaseLosses
from casebayes.decision.plan import Pin
from casebayes.decision.policy import Policy
from casebayes.errors import InputError
from casebayes.web.cases.models import Status
from casebayes.web.core.accounts.models import Team
from casebayes.web.panel.models import Ruling, own_budgets

_SECONDS = 1.0


def stoppages(model_id: int, policy: Policy, live: Mapping[int, Policy]) -> dict[Team, str]:
    """Each team that has a plan under the ``live`` policies and would have none, and why."""
    teams = Team.objects.filter(cases__model=model_id, cases__status=Status.OPEN).distinct()
    return {
        team: obstacle
        for team in teams
        if (obstacle := _obstacle(team, {**live, model_id: policy})) and not _obstacle(team, live)
    }


def _obstacle(team: Team, policies: Mapping[int, Policy]) -> str:
    """Whether any plan fits does not depend on the risks, so the cases are given none."""
    cases = team.cases.filter(status=Status.OPEN, model__in=policies)
    zeros = {pk: [0.0] * len(policy.options) for pk, policy in policies.items()}
    rows = list(cases.values_list("reference", "model"))
    if not rows:
        return ""
    in_use = [policies[pk] for pk in {pk for _, pk in rows}]
    own = own_budgets(team)
    rulings = Ruling.objects.filter(case__in=cases, lifted_at=None)
    try:
        allocate(
            [CaseLosses(reference, policies[pk], zeros[pk], zeros[pk], 0.0) for reference, pk in rows],
            budgets={name: own[name] for each in in_use for name in each.resources if name in own},
            pins=[
                Pin(*each) for each in rulings.values_list("case__reference", "option", "reason", "forbid")
            ],
            time_limit=_SECONDS,
            what_ifs=False,
        )
    except InputError as error:
        if len({each.horizon_days for each in in_use}) > 1:
            return "its policies would look different numbers of days ahead"
        if any(fault.code == "budget" for fault in error.faults):
            return "its policies would give different budgets, or a budget would fall short"
        return "its rulings or budgets could no longer be met"
    return ""
