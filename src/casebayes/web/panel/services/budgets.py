"""A team's own budgets, which stand in for those of the policies."""

from collections.abc import Mapping

from casebayes.decision.allocate import shared_budgets
from casebayes.decision.report.wording import plain_number
from casebayes.errors import Fault
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError, clashing
from casebayes.web.core.database import writing
from casebayes.web.panel.models import Budget, own_budgets
from casebayes.web.panel.services.policies import live_policies


def policy_budgets() -> dict[str, list[float]]:
    """Each resource, with the figures that the live policies give for it."""
    stated: dict[str, set[float]] = {}
    for policy in live_policies().values():
        for resource, amount in policy.definition.resources.items():
            stated.setdefault(resource, set()).add(amount)
    return {resource: sorted(amounts) for resource, amounts in stated.items()}


def set_budgets(
    user: User, team: Team, amounts: Mapping[str, float | None], seen: Mapping[str, float | None]
) -> None:
    """Set the amounts that differ from those ``seen``, unless a colleague has since changed the same one.

    ``None`` goes back to the policies' figure.
    """
    SUPERVISORS.require(user)
    changes = {name: amount for name, amount in amounts.items() if amount != seen.get(name)}
    with writing():
        team = user.teams.get(pk=team.pk)
        stated = {name: amounts[0] for name, amounts in policy_budgets().items()}
        given = {name: amount for name, amount in changes.items() if amount is not None}
        shared_budgets([policy.definition for policy in live_policies().values()], stated | given)
        now = own_budgets(team)
        if clashes := [
            Fault(name, f"a colleague has just {_changed_to(now.get(name))}; save again to replace that")
            for name in clashing(changes, seen.get, now.get)
        ]:
            raise EditConflictError("Nothing was changed:", clashes)
        if changes:
            rows = [
                Budget(team=team, resource=name, amount=new, author=user) for name, new in changes.items()
            ]
            record(user, "panel.set_budgets", team=team, budgets=Budget.objects.bulk_create(rows))


def _changed_to(amount: float | None) -> str:
    return "cleared this" if amount is None else f"made this {plain_number(amount)}"
