"""Closing a case takes two people, of whom one is a supervisor."""

from datetime import date

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, ReasonKind, Report, Status
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.lifecycle import close_case, require_spell_date
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.supervision.answers import tell_of_answer
from casebayes.web.casework.supervision.models import Closure
from casebayes.web.core.access import SUPERVISORS, among, visible_cases, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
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
            _require_nothing_after(case, earlier)
        closure = Closure.objects.create(case=case, author=user, reason=reason, closed_on=earlier)
        record(user, "closure.propose", case, closure=closure)
    return closure


def waiting_closure(case: Case) -> Closure | None:
    return Closure.objects.filter(case=case, answered_at=None).select_related("author").first()


def signable_closures(user: User) -> QuerySet[Closure]:
    """The proposals, on any case, for which this user's role and name would do as the second person's."""
    waiting = Closure.objects.filter(answered_at=None).exclude(case__status=Status.CLOSED)
    others = waiting.exclude(author=user).select_related("author")
    return others if SUPERVISORS.admits(user) else others.filter(SUPERVISORS.held_by("author"))


def closures_to_sign(user: User) -> QuerySet[Closure]:
    return signable_closures(user).filter(among(visible_cases(user))).select_related("case").order_by("pk")


def reports_since(closure: Closure) -> QuerySet[Report]:
    """The standing rows that were entered after the proposal."""
    return Report.objects.filter(case=closure.case_id, created_at__gt=closure.created_at, withdrawn=None)


def sign_off(user: User, closure: Closure, answer: str = "", revision_seen: int | None = None) -> Case:
    """Agree to a proposal, which closes the case.

    ``revision_seen`` is the ``Case.revision`` that the user looked at. Without it, they are taken to have
    seen the case only as it stood when closure was proposed.
    """
    with writing():
        case = workable_case(user, closure.case_id)
        _answer(user, closure, answer, agreed=True)
        if reports_since(closure).exists() if revision_seen is None else revision_seen != case.revision:
            raise EditConflictError(
                f"The case has changed, and is now at revision {case.revision}. "
                "Look at its reports, then sign off that revision."
            )
        if closure.closed_on:
            _require_nothing_after(case, closure.closed_on)
        if case.escalations.filter(answered_at=None).exists():
            raise InputError("This case has an urgent escalation. A supervisor must acknowledge that first.")
        case = close_case(user, case, closure.reason, closure.closed_on, proposed_by=closure.author)
        record(user, "closure.sign_off", case, closure=closure, proposer=closure.author)
    refresh_after_write(case)
    return case


def keep_open(user: User, closure: Closure, reason: str) -> None:
    """Turn down a proposal, or take back one's own. One person is enough to keep a case open."""
    reason = require_reason(reason)
    with writing():
        case = workable_case(user, closure.case_id)
        tell_of_answer(_answer(user, closure, reason, agreed=False), ReasonKind.CLOSURE_REFUSED)
        record(user, "closure.refuse", case, closure=closure)


def _require_nothing_after(case: Case, closed_on: date) -> None:
    """A closed case keeps the figure of its last day, which would leave later reports out unnoticed."""
    later = case.reports.filter(date__gt=closed_on, withdrawn=None)
    if last := later.exclude(signal__in=(*SPELL_SIGNALS, "option")).order_by("date").last():
        problem = (
            f"the case has a report dated {day(last.date)}, which closing from {day(closed_on)} would "
            "pass over; propose that day or a later one"
        )
        raise InputError("The case stays open:", [Fault("on", problem)])


def _answer(user: User, closure: Closure, answer: str, *, agreed: bool) -> Closure:
    waiting = Closure.objects.filter(pk=closure.pk, answered_at=None).first()
    if waiting is None:
        raise InputError("Someone has already answered this proposal. Look at the case again.")
    waiting.answered_at, waiting.answered_by = timezone.now(), user
    waiting.answer, waiting.agreed = answer.strip(), agreed
    save_checked(waiting)
    return waiting
