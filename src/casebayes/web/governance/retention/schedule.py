"""When retention falls due. Nothing is erased by the clock: a supervisor keeps the case or erases it."""

from datetime import date

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, Review
from casebayes.web.core.access import SUPERVISORS, workable_case, workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, writing


def raise_due_reviews() -> None:
    """Raise a review for each case that has reached the set age since it was opened or last kept."""
    years, reviews = settings.RETENTION_YEARS, Review.objects.filter(cause=Review.Cause.RETENTION)
    today = timezone.localdate()
    limit = _years_before(today, years)
    open_or_recent = reviews.filter(done_at=None) | reviews.filter(done_at__date__gt=limit)
    # A merged case's age counts for the case that carries its reports on.
    old = Q(opened_on__lte=limit)
    absorbed_old = Q(pk__in=Case.objects.filter(old).values("merged_into"))
    due = Case.objects.filter(old | absorbed_old, merged_into=None).exclude(
        pk__in=open_or_recent.values("case")
    )
    with writing():
        if ids := list(due.values_list("pk", flat=True)):
            Review.objects.bulk_create(
                Review(case_id=pk, cause=Review.Cause.RETENTION, due_on=today) for pk in ids
            )
            record(None, "retention.fall_due", ids)


def owed_reviews(user: User) -> QuerySet[Review]:
    return Review.objects.filter(cause=Review.Cause.RETENTION, done_at=None, case__in=workable_cases(user))


def keep(user: User, case: Case, reason: str) -> None:
    """Record why a case is still needed, which starts its period afresh."""
    SUPERVISORS.require(user)
    reason = require_reason(reason)
    with writing():
        due = owed_reviews(user).filter(case=workable_case(user, case.pk))
        if not due.update(done_at=timezone.now(), done_by=user, outcome=reason):
            raise InputError("Retention is not due on this case. Someone may have just decided it.")
        record(user, "retention.keep", case)


def _years_before(day: date, years: int) -> date:
    return day.replace(year=day.year - years, day=28 if (day.month, day.day) == (2, 29) else day.day)
