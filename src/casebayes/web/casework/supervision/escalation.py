"""Urgent escalations. Each stays at the top of the page until a supervisor acknowledges it."""

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, ReasonKind
from casebayes.web.casework.supervision.answers import tell_of_answer
from casebayes.web.casework.supervision.models import Escalation
from casebayes.web.core.access import SUPERVISORS, visible_cases, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, writing


def escalate(user: User, case: Case, reason: str) -> Escalation:
    reason = require_reason(reason)
    with writing():
        case = workable_case(user, case.pk)
        case.require_unmerged()
        escalation, is_new = Escalation.objects.get_or_create(
            case=case, author=user, reason=reason, answered_at=None
        )
        if is_new:
            record(user, "escalation.raise", case, escalation=escalation)
    return escalation


def acknowledge(user: User, escalation: Escalation, reason: str) -> None:
    """Record a supervisor's answer to an escalation. ``reason`` says what will be done."""
    SUPERVISORS.require(user)
    reason = require_reason(reason)
    with writing():
        case = workable_case(user, escalation.case_id)
        if (waiting := case.escalations.filter(pk=escalation.pk, answered_at=None).first()) is None:
            raise InputError("Another supervisor has just acknowledged this. See the timeline.")
        waiting.answered_at, waiting.answered_by, waiting.answer = timezone.now(), user, reason
        waiting.save()
        tell_of_answer(waiting, ReasonKind.ESCALATION_ANSWERED)
        record(user, "escalation.acknowledge", case, escalation=escalation)


def waiting_escalations(user: User) -> QuerySet[Escalation]:
    """The unanswered escalations that the user may see, oldest first."""
    waiting = Escalation.objects.filter(answered_at=None)
    seen = visible_cases(user).filter(pk__in=waiting.values("case"))
    return waiting.filter(case__in=seen).select_related("case__subject", "author").order_by("pk")


def supervisors_of(case: Case) -> list[User]:
    """The supervisors who could acknowledge an escalation on the case."""
    supervisors = SUPERVISORS.users()
    return list((supervisors.filter(teams=case.team_id) | supervisors.filter(named_cases=case)).distinct())
