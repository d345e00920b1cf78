"""What is due and what is flagged. Each list is cut short, with a count of the whole."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Generic, TypeVar

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from casebayes.assessment.report.labels import flag_label, flag_text
from casebayes.assessment.report.wording import WEAKNESSES
from casebayes.web.cases.models import Action, Case, Report, Review, Status
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.casework.caseload.listing import CaseRow, only_open, rows_for
from casebayes.web.casework.today.changes import row_label
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import among, visible_cases
from casebayes.web.core.accounts.models import User

T = TypeVar("T")

SHOWN = 8
NOTICE = timedelta(days=7)
_ONLY_WEAK = [*WEAKNESSES, " ".join(sorted(WEAKNESSES))]
FLAGGED = ~Q(flag_kinds__in=["", *_ONLY_WEAK]) | Q(risk=None, estimate__isnull=False)
"""A case with no result, or with a flag other than weak evidence."""


@dataclass(frozen=True)
class Some(Generic[T]):
    items: list[T]
    total: int

    @property
    def more(self) -> int:
        return self.total - len(self.items)


@dataclass(frozen=True)
class Due:
    case: Case
    on: date
    what: str

    @property
    def overdue(self) -> bool:
        return self.on < timezone.localdate()


def due(user: User, cases: QuerySet[Case], shown: int = SHOWN) -> Some[Due]:
    """Reviews of these cases, and actions on them or given to the user, up to a week ahead."""
    soon = timezone.localdate() + NOTICE
    routine = cases.filter(status=Status.OPEN, review_on__lte=soon)
    reviews = _first(routine.order_by("review_on").values_list("pk", flat=True), shown)
    raised = _first(_owed(cases).filter(due_on__lte=soon).exclude(cause=Review.Cause.REPORT_ON_CLOSED), shown)
    # Two queries, because PostgreSQL would answer their union by listing every case twice.
    outstanding = Action.objects.filter(done_at=None, due_on__lte=soon).values_list("due_on", "pk")
    owed = sorted(
        {*outstanding.filter(among(cases)), *outstanding.filter(among(visible_cases(user)), assignee=user)}
    )
    actions = Action.objects.filter(pk__in=[pk for _, pk in owed[:shown]])
    items = [
        *(
            Due(case, case.review_on or soon, "Review")
            for case in Case.objects.filter(pk__in=reviews.items).select_related("subject")
        ),
        *(Due(each.case, each.due_on, each.get_cause_display()) for each in raised.items),
        *(
            Due(each.case, each.due_on, f"{each.text} ({'you' if each.assignee == user else each.assignee})")
            for each in actions.select_related("case__subject", "assignee")
        ),
    ]
    return Some(sorted(items, key=lambda each: each.on)[:shown], reviews.total + raised.total + len(owed))


def returned(cases: QuerySet[Case], shown: int = SHOWN) -> Some[Due]:
    """Closed cases on which a report has raised a review."""
    reviews = _owed(cases).filter(cause=Review.Cause.REPORT_ON_CLOSED, case__status=Status.CLOSED)
    if not (first := list(reviews[:shown])):
        return Some([], 0)
    since = Q(
        *(Q(case=each.case_id, recorded__gte=timezone.localdate(each.raised_at)) for each in first),
        _connector=Q.OR,
    )
    reports = Report.objects.filter(since, withdrawn=None).exclude(signal__in=SPELL_SIGNALS)
    latest = {row[0]: row[1:] for row in reports.order_by("pk").values_list("case", "signal", "value")}
    models = {pk: live_version(pk).definition for pk in {each.case.model_id for each in first}}
    items = [
        Due(
            each.case,
            each.due_on,
            row_label(*latest[each.case_id], models[each.case.model_id]) if each.case_id in latest else "",
        )
        for each in first
    ]
    return Some(items, reviews.count())


def _first(found: QuerySet[Any, T], most: int) -> Some[T]:
    items = list(found[:most])
    return Some(items, found.count() if len(items) == most else len(items))


def _owed(cases: QuerySet[Case]) -> QuerySet[Review]:
    return (
        Review.objects.filter(among(cases), done_at=None).select_related("case__subject").order_by("due_on")
    )


def flagged(cases: QuerySet[Case]) -> list[tuple[CaseRow, list[tuple[str, str]]]]:
    """The riskiest open cases that are ``FLAGGED``, each with its flags in words."""
    riskiest = only_open(cases).filter(FLAGGED).order_by(F("risk").desc(nulls_first=True))
    rows = rows_for(list(riskiest.values_list("pk", flat=True)[:SHOWN]))
    models = {pk: live_version(pk).definition for pk in {row.case.model_id for row in rows}}
    return [
        (
            row,
            [
                (flag_label(flag.kind), flag_text(flag, models[row.case.model_id]))
                for flag in (row.result.flags if row.result else ())
                if flag.kind not in WEAKNESSES
            ],
        )
        for row in rows
    ]
