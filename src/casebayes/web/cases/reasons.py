"""Reasons for attention that lie in a case's own records: reviews, actions, concern and standing flags."""

from datetime import date, timedelta
from functools import partial

from django.db.models import Q, QuerySet
from django.utils import timezone

from casebayes.assessment.findings import FlagKind
from casebayes.assessment.report.labels import flag_text
from casebayes.web.cases.attention.reason import Description, Source, Step, register
from casebayes.web.cases.models import Action, Case, Concern, ReasonKind, Report, Review, Status
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.cases.services.wording import report_words
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import SUPERVISORS, may_work_on_case
from casebayes.web.core.accounts.models import User

_WEEK = timedelta(days=7)
_REVIEW = Step("Record a review", "casework:review")


def _due(field: str, overdue: bool) -> Q:
    today = timezone.localdate()
    return Q(**{f"{field}__lt": today} if overdue else {f"{field}__range": (today, today + _WEEK)})


def _routine_reviews(user: User, overdue: bool) -> QuerySet[Case]:
    return Case.objects.filter(_due("review_on", overdue), status=Status.OPEN)


def _describe_routine_review(case: Case, user: User) -> Description:
    return Description("routine", "", case.review_on, _REVIEW)


def _other_reviews(user: User, overdue: bool) -> QuerySet[Review]:
    owed = Review.objects.filter(_due("due_on", overdue), done_at=None)
    return owed.exclude(cause__in=(Review.Cause.REPORT_ON_CLOSED, Review.Cause.RETENTION))


def _describe_review(review: Review, user: User) -> Description:
    return Description(review.pk, review.get_cause_display(), review.due_on, _REVIEW)


def _actions(user: User, overdue: bool) -> QuerySet[Action]:
    return Action.objects.filter(_due("due_on", overdue), done_at=None).select_related("assignee")


def _describe_action(action: Action, user: User) -> Description:
    who = "you" if action.assignee == user else action.assignee
    who = f"{action.partner}, chased by {who}" if action.partner else who
    step = Step("Mark the action as done", "casework:complete-action", (action.pk,))
    return Description(action.pk, f"{action.text} ({who})", action.due_on, step)


def _stranded_actions(user: User) -> QuerySet[Action]:
    """Those of someone who has left, or has been shut out of the case. They fall to the case's owner."""
    return Action.objects.filter(~may_work_on_case("assignee"), done_at=None).select_related("assignee")


def _describe_stranded(action: Action, user: User) -> Description:
    words = f"{action.text} ({action.assignee} can no longer work on this case)"
    step = Step("Give it to someone else", "casework:reassign-action", (action.pk,))
    return Description(action.pk, words, action.due_on, step)


def _reports_on_closed(user: User) -> QuerySet[Review]:
    """The reviews owed for reports that came after a case closed. Reopening it leaves them owed."""
    return Review.objects.filter(cause=Review.Cause.REPORT_ON_CLOSED, done_at=None).select_related("case")


def _describe_report_on_closed(review: Review, user: User) -> Description:
    raised_on: date = timezone.localdate(review.raised_at)
    since = Report.objects.filter(case=review.case_id, recorded__gte=raised_on, withdrawn=None)
    latest = since.exclude(signal__in=SPELL_SIGNALS).order_by("pk").last()
    words = "A referral, or a report since withdrawn"
    if latest:
        words = report_words(latest.signal, latest.value, live_version(review.case.model_id).definition)
    return Description(review.pk, words, raised_on, _REVIEW)


def _retention_reviews(user: User) -> QuerySet[Review]:
    owed = Review.objects.filter(cause=Review.Cause.RETENTION, done_at=None)
    return owed if SUPERVISORS.admits(user) else owed.none()


def _describe_retention(review: Review, user: User) -> Description:
    return Description(review.pk, "", review.due_on, Step("Keep or erase", "retention:keep"))


def _imminent(user: User) -> QuerySet[Case]:
    return Case.objects.filter(status=Status.OPEN, concern=Concern.IMMINENT)


def _describe_imminent(case: Case, user: User) -> Description:
    return Description("", "", case.concern_on, Step("Check the plan", "casework:plan"))


def _without_result(user: User) -> QuerySet[Case]:
    return Case.objects.filter(status=Status.OPEN, risk=None, estimate__isnull=False)


def _describe_no_result(case: Case, user: User) -> Description:
    words = "The model cannot use one of this case’s reports"
    return Description("", words, None, Step("Check the reports", "casework:timeline"))


def _lapsed_watches(user: User) -> QuerySet[Case]:
    # Most cases have no flag, and are spared the search.
    flagged = Case.objects.filter(flag_kinds__gt="", flag_kinds__contains=FlagKind.LAPSED_WATCH)
    return flagged.filter(closed_on=None).select_related("estimate__version")


def _describe_lapsed_watches(case: Case, user: User) -> Description:
    assert case.estimate
    lapsed = [flag for flag in case.estimate.raised_flags if flag.kind == FlagKind.LAPSED_WATCH]
    words = " ".join(flag_text(flag, case.estimate.version.definition) for flag in lapsed)
    since = min((flag.date for flag in lapsed if flag.date), default=None)
    return Description("", words, since, Step("Renew or stop the watch", "casework:watch"))


for is_overdue, reviews, actions in (
    (True, ReasonKind.REVIEW_OVERDUE, ReasonKind.ACTION_OVERDUE),
    (False, ReasonKind.REVIEW_DUE, ReasonKind.ACTION_DUE),
):
    register(
        Source(reviews, partial(_routine_reviews, overdue=is_overdue), _describe_routine_review, case=""),
        Source(reviews, partial(_other_reviews, overdue=is_overdue), _describe_review),
        Source(actions, partial(_actions, overdue=is_overdue), _describe_action, holder="assignee"),
    )
register(
    Source(ReasonKind.ACTION_STRANDED, _stranded_actions, _describe_stranded),
    Source(ReasonKind.REPORT_ON_CLOSED, _reports_on_closed, _describe_report_on_closed),
    Source(ReasonKind.RETENTION, _retention_reviews, _describe_retention),
    Source(ReasonKind.IMMINENT, _imminent, _describe_imminent, case=""),
    Source(ReasonKind.NO_RESULT, _without_result, _describe_no_result, case=""),
    Source(ReasonKind.LAPSED_WATCH, _lapsed_watches, _describe_lapsed_watches, case=""),
)
