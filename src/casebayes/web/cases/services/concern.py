"""The team's level of concern: setting it, the reviews that it calls for, and where the figure differs."""

from datetime import date, timedelta

from django.db.models import F, Max
from django.dispatch import Signal
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, Concern, ConcernRating, Review
from casebayes.web.cases.services.estimates import current_estimate
from casebayes.web.core.access import workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import require_reason, save_checked, writing

LONGEST_GAP_DAYS = {Concern.LOW: 90, Concern.MODERATE: 30, Concern.HIGH: 14, Concern.IMMINENT: 3}

_FAR_ABOVE = {Concern.LOW: 3, Concern.MODERATE: 10}
"""How many times a new case's figure is at odds with a level."""

concern_changed = Signal()
"""Sent inside the transaction, with the new ``rating`` and the ``former`` level, if the level differs."""

UNCHECKED = -1


def set_concern(
    user: User, case: Case, level: int, reason: str, replaces: int | None = UNCHECKED
) -> ConcernRating:
    """Set the level, and bring the next review forward if the level calls for it.

    ``replaces`` is the id of the rating that the user saw in force. It is a conflict if another is by now.
    """
    reason = require_reason(reason)
    estimate = current_estimate(workable_case(user, case.pk))
    with writing():
        case = workable_case(user, case.pk)
        case.require_unmerged()
        if case.is_closed:
            raise InputError("This case is closed. Reopen it to set a level of concern.")
        latest = case.ratings.order_by("pk").last()
        if latest and replaces not in (UNCHECKED, latest.pk):
            raise EditConflictError(
                f"{latest.author} set the level to {latest.get_level_display().lower()} while you were "
                "writing. Read their reason, and save again if yours should stand."
            )
        now, today = timezone.now(), timezone.localdate()
        rating = ConcernRating(
            case=case, author=user, created_at=now, level=level, reason=reason, estimate=estimate
        )
        save_checked(rating)
        review_by = today + timedelta(days=LONGEST_GAP_DAYS[Concern(level)])
        Case.objects.filter(pk=case.pk).update(
            concern=level,
            concern_on=today,
            review_on=min(case.review_on or review_by, review_by),
            changed_at=now,
            edits=F("edits") + 1,
        )
        record(user, "concern.set", case, rating=rating)
        if level != case.concern:
            concern_changed.send(ConcernRating, rating=rating, former=case.concern)
    return rating


def latest_review_date(case: Case) -> date | None:
    """The last day for the next review: the level's gap after the last review or rating. None if unrated."""
    if not case.concern or not case.concern_on or case.is_closed:
        return None
    done = case.reviews.exclude(cause=Review.Cause.RETENTION).aggregate(last=Max("done_at"))["last"]
    looked = max(case.concern_on, timezone.localdate(done) if done else date.min)
    return max(looked + timedelta(days=LONGEST_GAP_DAYS[Concern(case.concern)]), timezone.localdate())


def review_date_faults(case: Case) -> list[Fault]:
    """What is wrong with ``case.review_on``, given the level of concern."""
    latest = latest_review_date(case)
    if latest is None or (case.review_on or date.max) <= latest:
        return []
    level = Concern(case.concern or 0)
    problem = (
        f"with {level.label.lower()} concern, reviews are at most {LONGEST_GAP_DAYS[level]} days apart; "
        f"choose {day(latest)} or sooner"
    )
    return [Fault("review_on", problem)]


def disagreement(case: Case, blank_risk: float) -> str:
    """A calm note where the level and the figure point opposite ways; otherwise nothing.

    ``blank_risk`` is the model's figure for a new case about which nothing is known.
    """
    if not case.concern or case.risk is None or case.is_closed:
        return ""
    risk, level = max(case.risk, case.risk_at_large or 0), Concern(case.concern)
    if level >= Concern.HIGH and risk <= blank_risk:
        return (
            f"The team’s concern is {level.label.lower()}, but the figure is no higher than for a new case. "
            "The team may know something that is not yet among the reports. Your judgement stands."
        )
    if level in _FAR_ABOVE and risk >= _FAR_ABOVE[level] * blank_risk:
        return (
            f"The team’s concern is {level.label.lower()}, but the figure is at least {_FAR_ABOVE[level]} "
            "times that of a new case. It may be worth a look at what raises it. Your judgement stands."
        )
    return ""
