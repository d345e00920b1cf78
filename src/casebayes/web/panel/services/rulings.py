"""Pinning and forbidding options."""

from django.utils import timezone

from casebayes.decision.rulings import ruling_faults
from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Case
from casebayes.web.core.access import visible_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, save_checked, writing
from casebayes.web.panel.models import Ruling
from casebayes.web.panel.services.policies import live_policy
from casebayes.web.panel.services.proposals import pin_of, supervised_team


def add_ruling(user: User, case: Case, option: str, reason: str, *, forbid: bool = False) -> Ruling:
    """Refused if it contradicts a standing ruling. One that overruns a budget is kept, and explained."""
    with writing():
        case = _supervised_case(user, case)
        policy = live_policy(case.model_id)
        if case.is_closed or policy is None:
            raise InputError("This case is in no plan: it is closed, or its model has no policy.")
        ruling = Ruling(case=case, author=user, option=option, forbid=forbid, reason=require_reason(reason))
        standing = list(case.rulings.filter(lifted_at=None))
        if any((each.option, each.forbid) == (option, forbid) for each in standing):
            raise InputError("Nothing was changed:", [Fault("option", "that ruling has already been made")])
        pins = [pin_of(each) for each in (*standing, ruling)]
        remedy = ". Lift the earlier ruling first" if standing else ""
        if problems := list(ruling_faults(list(policy.definition.options), pins)):
            raise InputError("Nothing was changed:", [Fault("option", f"this case: {problems[0]}{remedy}")])
        save_checked(ruling)
        record(user, "panel.forbid" if forbid else "panel.pin", case, ruling=ruling)
    return ruling


def lift_ruling(user: User, case: Case, ruling_id: int) -> None:
    """The ruling stays on file. Lifting it twice changes nothing."""
    with writing():
        standing = _supervised_case(user, case).rulings.filter(pk=ruling_id, lifted_at=None)
        if standing.update(lifted_at=timezone.now(), lifted_by=user):
            record(user, "panel.lift", case, ruling=ruling_id)


def _supervised_case(user: User, case: Case) -> Case:
    case = visible_case(user, case.pk)
    supervised_team(user, case.team_id)
    return case
