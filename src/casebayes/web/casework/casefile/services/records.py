"""Notes, decisions, dissent, plans, actions and reviews. None of them moves a figure."""

from collections.abc import Collection
from datetime import date
from typing import TypeVar

from django.db.models import Q
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Action, Case, Decision, Dissent, Note, Plan, Review, Summary
from casebayes.web.cases.models.case import CaseRecord
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.core.access import CASEWORKERS, visible_cases, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import save_checked, writing

R = TypeVar("R", bound=CaseRecord)


def add_note(user: User, case: Case, date: date, text: str, handling: str, nature: str = "") -> Note:
    if date > timezone.localdate():
        raise _refusal("date", "the date is in the future")
    return _write(user, case, Note, "note.add", date=date, text=text, handling=handling, nature=nature)


def record_decision(user: User, case: Case, summary: str, reason: str) -> Decision:
    """The decision is kept beside the estimate that stood when it was made."""
    estimate = current_estimate(workable_case(user, case.pk))
    return _write(user, case, Decision, "decision.add", summary=summary, reason=reason, estimate=estimate)


def record_dissent(user: User, case: Case, text: str, decision: Decision | None = None) -> Dissent:
    if decision and decision.case_id != case.pk:
        raise _refusal("decision", "that decision is not on this case")
    return _write(user, case, Dissent, "dissent.add", text=text, decision=decision)


def set_plan(user: User, case: Case, text: str, review_on: date, replaces: int | None) -> Plan:
    """Put a plan in force, unless the plan that it ``replaces`` has itself been replaced meanwhile."""
    with writing():
        latest = workable_case(user, case.pk).plans.order_by("pk").last()
        if latest and latest.pk != replaces:
            raise EditConflictError(
                f"{latest.author} changed the plan while you were writing. Theirs is shown here. "
                "Bring over what should stay, and save again."
            )
        _set_review_date(user, case, review_on)
        plan = Plan(case=case, author=user, created_at=timezone.now(), text=text, review_on=review_on)
        return _save(user, plan, "plan.set")


def set_summary(user: User, case: Case, text: str, replaces: int | None) -> Summary:
    """Replace the summary, unless the one that it ``replaces`` has itself been replaced meanwhile."""
    with writing():
        latest = workable_case(user, case.pk).summaries.order_by("pk").last()
        if latest and latest.pk != replaces:
            raise EditConflictError(
                f"{latest.author} changed the summary while you were writing. Theirs is shown here. "
                "Bring over what should stay, and save again."
            )
        return _write(user, case, Summary, "summary.set", text=text.strip())


def assignable_users(case: Case) -> list[User]:
    """The users who may work on the case, and so be given an action on it."""
    near = User.objects.filter(Q(teams=case.team_id) | Q(named_cases=case)).distinct()
    return [
        user for user in near if CASEWORKERS.admits(user) and visible_cases(user).filter(pk=case.pk).exists()
    ]


def add_action(user: User, case: Case, text: str, assignee: User, due_on: date, partner: str = "") -> Action:
    """With a ``partner`` outside the unit to do it, the assignee is whoever sees that it is done."""
    case = workable_case(user, case.pk)
    _require_assignable(assignee, case)
    given = {"assignee": assignee, "partner": partner.strip(), "due_on": due_on}
    return _write(user, case, Action, "action.add", text=text, plan=case.plans.order_by("pk").last(), **given)


def reassign_action(user: User, action: Action, assignee: User, partner: str = "") -> None:
    """Its date stays, so that an action cannot be made less overdue by passing it on."""
    with writing():
        case = _require_not_done(user, action)
        case.require_unmerged()
        _require_assignable(assignee, case)
        giver, action.assignee, action.partner = action.assignee, assignee, partner.strip()
        save_checked(action)
        record(user, "action.reassign", case, action_id=action, giver=giver, taker=assignee)


def complete_action(user: User, action: Action, outcome: str) -> None:
    with writing():
        _require_not_done(user, action)
        action.done_at, action.done_by, action.outcome = timezone.now(), user, outcome
        _save(user, action, "action.complete")


def _require_assignable(assignee: User, case: Case) -> None:
    if assignee not in assignable_users(case):
        raise _refusal("assignee", "that person may not work on this case")


def _require_not_done(user: User, action: Action) -> Case:
    action.refresh_from_db()
    case = workable_case(user, action.case_id)
    if action.done_at:
        raise EditConflictError(
            f"{action.done_by} has already marked this as done. To keep your words, add them to case "
            f"{case} as a note."
        )
    return case


def complete_review(
    user: User, case: Case, outcome: str, review_on: date | None, owed: Collection[int] = ()
) -> None:
    """Record a review, which settles the ``owed`` ones that the user saw, and set the date of the next."""
    now = timezone.now()
    with writing():
        case = workable_case(user, case.pk)
        settled = list(case.reviews.filter(pk__in=owed, done_at=None).exclude(cause=Review.Cause.RETENTION))
        routine = Review(
            case=case,
            cause=Review.Cause.ROUTINE,
            raised_at=now,
            due_on=case.review_on or timezone.localdate(),
        )
        for review in settled or [routine]:
            review.done_at, review.done_by, review.outcome = now, user, outcome
            save_checked(review)
            record(user, "review.complete", case, review=review)
        _set_review_date(user, case, review_on)


def _set_review_date(user: User, case: Case, review_on: date | None) -> None:
    if review_on and review_on < timezone.localdate():
        raise _refusal("review_on", "that date has passed")
    case = workable_case(user, case.pk)
    if case.review_on != review_on:
        edit_case(user, case, case.edits, review_on=review_on)


def _write(user: User, case: Case, model: type[R], act: str, **fields: object) -> R:
    with writing():
        entry = model(case=workable_case(user, case.pk), author=user, created_at=timezone.now(), **fields)
        return _save(user, entry, act)


def _save(user: User, entry: R, act: str) -> R:
    entry.case.require_unmerged()
    save_checked(entry)
    Case.objects.filter(pk=entry.case_id).update(changed_at=timezone.now())
    record(user, act, entry.case_id, **{f"{act.partition('.')[0]}_id": entry})
    return entry


def _refusal(field: str, problem: str) -> InputError:
    return InputError("Nothing was saved:", [Fault(field, problem)])
