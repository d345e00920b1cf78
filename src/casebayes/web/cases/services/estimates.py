"""Stored estimates. Each is right for one day and one revision of its case, and is then worked out again.

Writers refresh the cases they touch, readers those they show, and a chore the rest.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from casebayes.present.findings import CaseResult
from casebayes.web.accounts.models import User
from casebayes.web.cases.models import Case, Estimate, LastLook, Status
from casebayes.web.cases.services.assessing import assess_rows
from casebayes.web.cases.services.frames import frame_for
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.database import chunks, update_rows, writing
from casebayes.workflows.decision.inputs import open_cases

WHILE_WAITING = 300
"""The most cases that are refreshed while a user waits."""
_CASES_AT_ONCE = 1000


class _Due(NamedTuple):
    pk: int
    revision: int
    model_id: int
    closed_on: date | None


def out_of_date(cases: QuerySet[Case]) -> QuerySet[Case]:
    """Those whose stored estimate may be wrong. A closed case keeps its figure at closure."""
    time_passed = Q(status=Status.OPEN, estimated_on__lt=timezone.localdate())
    return cases.filter(Q(status__in=Status.values, estimated_on=None) | time_passed)


def current_estimate(case: Case) -> Estimate:
    """The case's estimate for today, or at closure."""
    this_case = Case.objects.filter(pk=case.pk)
    refresh(this_case)
    case.refresh_from_db(fields=["estimate", "estimated_on", "risk", "flag_kinds"])
    # A first estimate is dropped if a report arrives while it is being worked out.
    return case.estimate or current_estimate(case)


def refresh_some(cases: QuerySet[Case]) -> int:
    """Refresh as many as a page can wait for, riskiest first. Returns how many are left to the chore."""
    waiting = out_of_date(cases).count()
    if waiting:
        _refresh(_due(out_of_date(cases).order_by(F("risk").desc(nulls_first=True))[:WHILE_WAITING]))
    return max(waiting - WHILE_WAITING, 0)


def refresh(cases: QuerySet[Case], progress: Callable[[float], None] = lambda _: None) -> None:
    """Bring all these cases' estimates up to date."""
    due = _due(out_of_date(cases).order_by("model", "pk"))
    for done, some in enumerate(chunks(due, _CASES_AT_ONCE)):
        progress(done * _CASES_AT_ONCE / len(due))
        _refresh(some)


def invalidate(cases: QuerySet[Case]) -> None:
    """Note, in the transaction that does it, that these cases' rows or model have changed."""
    cases.filter(status=Status.OPEN).update(revision=F("revision") + 1, estimated_on=None)


def mark_looked(user: User, case: Case) -> LastLook | None:
    """Note that a user has seen a case as it stands. Returns their look before this one."""
    with writing():
        previous = LastLook.objects.filter(user=user, case=case).first()
        LastLook(pk=previous.pk if previous else None, user=user, case=case, risk=case.risk).save()
    return previous


def _due(cases: QuerySet[Case]) -> list[_Due]:
    return [_Due(*values) for values in cases.values_list(*_Due._fields)]


def _refresh(due: Sequence[_Due]) -> None:
    today = timezone.localdate()
    groups: dict[tuple[int, date], dict[int, int]] = defaultdict(dict)
    for case in due:
        groups[case.model_id, case.closed_on or today][case.pk] = case.revision
    for (model_id, as_of), revisions in groups.items():
        version = live_version(model_id)
        assessment = assess_rows(frame_for({pk: str(pk) for pk in revisions}), version, as_of)
        results = {int(result.case): result for result in assessment}
        beliefs = {int(case.case): Estimate.belief_of(case) for case in open_cases(assessment)}
        # The engine runs outside the transaction, so a case may have moved on by now.
        with writing():
            unchanged = [
                (pk, estimate_id)
                for pk, revision, estimate_id in Case.objects.filter(pk__in=revisions).values_list(
                    "pk", "revision", "estimate"
                )
                if revision == revisions[pk]
            ]
            _store(dict(unchanged), results, beliefs, version, as_of, assessment.horizon)
            Case.objects.filter(pk__in=dict(unchanged)).update(estimated_on=today)


def _store(
    standing: dict[int, int | None],
    results: dict[int, CaseResult],
    beliefs: dict[int, dict[str, object]],
    version: ModelVersion,
    as_of: date,
    horizon: int,
) -> None:
    """Add an estimate for each case whose figures differ from those of its ``standing`` one."""
    same_basis = Estimate.objects.filter(
        pk__in=[pk for pk in standing.values() if pk], version=version, horizon=horizon
    )
    held: dict[int, dict[str, Any]] = {row["case_id"]: dict(row) for row in same_basis.values()}
    fresh = []
    for pk in standing:
        result = results.get(pk) or CaseResult(str(pk), error="it has no rows up to this date")
        figures = Estimate.figures_of(result) | beliefs.get(pk, {})
        if pk not in held or any(held[pk][name] != value for name, value in figures.items()):
            fresh.append(Estimate(case_id=pk, version=version, as_of=as_of, horizon=horizon, **figures))
    Estimate.objects.bulk_create(fresh)
    update_rows(
        Case,
        ["estimate_id", "risk", "flag_kinds"],
        [
            (each.pk, each.risk, " ".join(sorted({flag[0] for flag in each.flags})), each.case_id)
            for each in fresh
        ],
    )
