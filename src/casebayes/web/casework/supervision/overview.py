"""What a supervisor checks: each list of matters outstanding, and each analyst's share of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from django.db.models import Count, F, QuerySet, Value
from django.utils import timezone

from casebayes.assessment.findings import FlagKind
from casebayes.assessment.report.labels import flag_label, signal_label
from casebayes.web.cases.models import Action, Case, Estimate, Report, Review, Status
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, among, visible_cases
from casebayes.web.core.accounts.models import User


class Matter(NamedTuple):
    case: Case
    holder: User
    what: str
    since: date | None


class _Row(NamedTuple):
    case_id: int
    holder_id: int
    since: date | None
    what: str


@dataclass(frozen=True)
class SupervisionCheck:
    """``finds`` gives queries whose rows are annotated with a ``_Row``'s fields, as ``row_…``."""

    key: str
    title: str
    dated: str
    route: str
    finds: Callable[[QuerySet[Case]], list[QuerySet[Any]]]
    describe: Callable[[Sequence[Case]], dict[int, tuple[str, date | None]]] | None = None


def _rows(records: QuerySet[Any], case: str, holder: str, since: str, what: F | Value) -> QuerySet[Any]:
    rows: QuerySet[Any] = records.annotate(
        row_case=F(case), row_holder=F(holder), row_since=F(since), row_what=what
    )
    return rows


def _reviews(cases: QuerySet[Case]) -> list[QuerySet[Any]]:
    today = timezone.localdate()
    raised = Review.objects.filter(among(cases), done_at=None, due_on__lt=today)
    return [
        _rows(
            cases.filter(status=Status.OPEN, review_on__lt=today),
            "pk",
            "owner",
            "review_on",
            Value("routine"),
        ),
        _rows(raised.exclude(cause=Review.Cause.RETENTION), "case", "case__owner", "due_on", F("cause")),
    ]


def _actions(cases: QuerySet[Case]) -> list[QuerySet[Any]]:
    overdue = Action.objects.filter(among(cases), done_at=None, due_on__lt=timezone.localdate())
    return [_rows(overdue, "case", "assignee", "due_on", F("text"))]


def _overrides(cases: QuerySet[Case]) -> list[QuerySet[Any]]:
    overridden = cases.filter(
        estimate__in=Estimate.objects.filter(risk_without_override__isnull=False), closed_on=None
    )
    return [_rows(overridden, "pk", "owner", "opened_on", Value(""))]


def _watches(cases: QuerySet[Case]) -> list[QuerySet[Any]]:
    lapsed = cases.filter(status=Status.OPEN, flag_kinds__contains=FlagKind.LAPSED_WATCH)
    return [_rows(lapsed, "pk", "owner", "opened_on", Value(""))]


def _retention(cases: QuerySet[Case]) -> list[QuerySet[Any]]:
    owed = Review.objects.filter(among(cases), done_at=None, cause=Review.Cause.RETENTION)
    return [_rows(owed, "case", "case__owner", "due_on", Value("Keep or erase"))]


def _describe_overrides(cases: Sequence[Case]) -> dict[int, tuple[str, date | None]]:
    doubts = (FlagKind.CONTRADICTED_OVERRIDE, FlagKind.OVERTAKEN_OVERRIDE)
    warnings = {
        case.pk: f"{flag_label(kind)}. " for case in cases for kind in doubts if kind in case.flag_kinds
    }
    standing = Report.objects.filter(case__in=cases, signal="override", withdrawn=None).order_by("date", "pk")
    return {row.case_id: (warnings.get(row.case_id, "") + row.note, row.date) for row in standing}


def _describe_watches(cases: Sequence[Case]) -> dict[int, tuple[str, date | None]]:
    models = {pk: live_version(pk).definition for pk in {case.model_id for case in cases}}
    described = {}
    for case in cases:
        flags = case.estimate.raised_flags if case.estimate else ()
        lapsed = [flag for flag in flags if flag.kind == FlagKind.LAPSED_WATCH]
        names = (
            signal_label((flag.signal or "").removeprefix("watch:"), models[case.model_id]) for flag in lapsed
        )
        described[case.pk] = (
            "; ".join(names),
            min((flag.date for flag in lapsed if flag.date), default=None),
        )
    return described


CHECKS = {
    check.key: check
    for check in (
        SupervisionCheck("reviews", "Overdue reviews", "Due", "casework:plan", _reviews),
        SupervisionCheck("actions", "Overdue actions", "Due", "casework:plan", _actions),
        SupervisionCheck(
            "overrides", "Open overrides", "Made", "casework:case", _overrides, _describe_overrides
        ),
        SupervisionCheck(
            "watches", "Lapsed watches", "Lapsed", "casework:watch", _watches, _describe_watches
        ),
        SupervisionCheck("retention", "Retention due", "Due", "retention:keep", _retention),
    )
}


@dataclass(frozen=True)
class Workload:
    user: User
    open_cases: int
    owns_cases: bool
    counts: dict[str, int]
    """By the key of each check."""


def workloads(user: User) -> list[Workload]:
    """In order of name: everyone in the supervisor's teams, and anyone else who still holds their work."""
    SUPERVISORS.require(user)
    cases = visible_cases(user)
    owned = {status: _by_holder(cases.filter(status=status), "owner") for status in Status}
    counts = {
        key: sum((_by_holder(rows, "row_holder") for rows in check.finds(cases)), Counter[int]())
        for key, check in CHECKS.items()
    }
    colleagues = CASEWORKERS.users().filter(teams__in=user.teams.all())
    holders = {pk for counted in (*owned.values(), *counts.values()) for pk in counted}
    return [
        Workload(
            each,
            owned[Status.OPEN][each.pk],
            any(each.pk in some for some in owned.values()),
            {key: counts[key][each.pk] for key in CHECKS},
        )
        for each in User.objects.filter(pk__in=holders | set(colleagues.values_list("pk", flat=True)))
    ]


def matters(user: User, check: SupervisionCheck, most: int, holder: User | None = None) -> list[Matter]:
    """The first matters of one sort, those of the longest standing first."""
    SUPERVISORS.require(user)
    rows = [
        _Row(*values)
        for found in check.finds(visible_cases(user))
        for values in (found.filter(row_holder=holder.pk) if holder else found)
        .order_by("row_since", "row_case")
        .values_list("row_case", "row_holder", "row_since", "row_what")[:most]
    ]
    rows = sorted(rows, key=lambda row: row.since or date.max)[:most]
    cases = Case.objects.select_related("subject", "estimate").in_bulk([row.case_id for row in rows])
    holders = User.objects.in_bulk({row.holder_id for row in rows})
    described = check.describe(list(cases.values())) if check.describe else {}
    causes = dict(Review.Cause.choices) if check.key == "reviews" else {}
    found = [
        Matter(
            cases[row.case_id],
            holders[row.holder_id],
            *described.get(row.case_id, (str(causes.get(row.what, row.what)), row.since)),
        )
        for row in rows
    ]
    return sorted(found, key=lambda matter: matter.since or date.max)


def _by_holder(rows: QuerySet[Any], holder: str) -> Counter[int]:
    return Counter(dict(rows.order_by().values_list(holder).annotate(count=Count("pk"))))
