"""Closing a case takes two people, of whom one is a supervisor."""

from datetime import date

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, Status
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.lifecycle import close_case, require_spell_date
from casebayes.web.casework.supervision.models import Closure
from casebayes.web.core.access import SUPERVISORS, among, visible_cases, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, save_checked, writing


def propose_closure(user: User, case: Case, reason: str, on: date | None = None) -> Closure:
    """Ask for a case to be closed, from the sign-off or else from an earlier day. It stays open meanwhile."""
    reason = require_reason(reason)
    with writing():
        case = workable_case(user, case.pk)
        if case.is_closed:
            raise InputError("This case is already closed.")
        if waiting_closure(case):
            raise InputError("Closing this case has been proposed already, and awaits a sign-off.")
        if earlier := on if on != timezone.localdate() else None:
            require_spell_date(case, earlier)
        closure = Closure.objects.create(case=case, author=user, reason=reason, closed_on=earlier)
        record(user, "closure.propose", case, closure=closure)
    return closure


def waiting_closure(case: Case) -> Closure | None:
    return Closure.objects.filter(case=case, answered_at=None).select_related("author").first()


def closures_to_sign(user: User) -> QuerySet[Closure]:
    """The proposals for which this user can be the second person."""
    waiting = Closure.objects.filter(among(visible_cases(user)), answered_at=None, case__status=Status.OPEN)
    others = waiting.exclude(author=user).select_related("case__subject", "author").order_by("pk")
    return others if SUPERVISORS.admits(user) else others.filter(author__role__in=SUPERVISORS.roles)


def sign_off(user: User, closure: Closure, answer: str = "") -> Case:
    """Agree to a proposal, which closes the case."""
    with writing():
        case = workable_case(user, closure.case_id)
        _answer(user, closure, answer, agreed=True)
        if case.escalations.filter(answered_at=None).exists():
            raise InputError("This case has an urgent escalation. A supervisor must acknowledge that first.")
        case = close_case(user, case, closure.reason, closure.closed_on, proposed_by=closure.author)
        record(user, "closure.sign_off", case, closure=closure, proposer=closure.author)
    current_estimate(case)
    return case


def keep_open(user: User, closure: Closure, reason: str) -> None:
    """Turn down a proposal, or take back one's own. One person is enough to keep a case open."""
    reason = require_reason(reason)
    with writing():
        case = workable_case(user, closure.case_id)
        _answer(user, closure, reason, agreed=False)
        record(user, "closure.refuse", case, closure=closure)


def _answer(user: User, closure: Closure, answer: str, *, agreed: bool) -> None:
    waiting = Closure.objects.filter(pk=closure.pk, answered_at=None).first()
    if waiting is None:
        raise InputError("Someone has already answered this proposal. Look at the case again.")
    waiting.answered_at, waiting.answered_by = timezone.now(), user
    waiting.answer, waiting.agreed = answer.strip(), agreed
    save_checked(waiting)
