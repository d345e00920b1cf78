"""Stored estimates. Each is right for one day and one revision of its case, and is then worked out again.

Writers refresh the cases they touch, readers those they show, and a chore the rest.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import date
from typing import Any, NamedTuple

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from casebayes.assessment.findings import CaseResult
from casebayes.decision.inputs import open_cases
from casebayes.errors import InputError
from casebayes.web.cases.attention.from_rows import AssessedRows, find_reasons, raise_on_closed, store_reasons
from casebayes.web.cases.models import Case, Estimate, LastLook, ReasonRecord, Report, Status
from casebayes.web.cases.services.assessment import assess_rows
from casebayes.web.cases.services.frames import frame_for
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core import environment
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks, insert_objects, write_soon, writing
from casebayes.web.core.locks import ProcessLock, process_lock

logger = logging.getLogger(__name__)

WHILE_WAITING = 300
"""The most cases that are refreshed while a user waits."""
_CASES_AT_ONCE = 1000


class _OutdatedCase(NamedTuple):
    pk: int
    revision: int
    model_id: int
    closed_on: date | None
    estimate_id: int | None


class _Assessed(NamedTuple):
    results: dict[int, CaseResult]
    beliefs: dict[int, dict[str, object]]
    reasons: list[ReasonRecord]


def out_of_date(cases: QuerySet[Case]) -> QuerySet[Case]:
    """The cases whose stored estimate may be wrong. A closed case keeps its figure at closure."""
    time_passed = Q(status=Status.OPEN, estimated_on__lt=timezone.localdate())
    return cases.filter(Q(status__in=Status.values, estimated_on=None) | time_passed)


def current_estimate(case: Case) -> Estimate:
    """The case's estimate for today, or at closure."""
    this_case = Case.objects.filter(pk=case.pk)
    refresh(this_case)
    case.refresh_from_db(fields=["estimate", "estimated_on", "risk", "risk_at_large", "flag_kinds"])
    # A first estimate is dropped if a report arrives while it is being worked out.
    return case.estimate or current_estimate(case)


def refresh_some(cases: QuerySet[Case], most: int | None = None) -> int:
    """Refresh up to ``most`` or ``WHILE_WAITING`` estimates, riskiest first. Returns how many are left."""
    waiting, most = out_of_date(cases).count(), most or WHILE_WAITING
    if waiting > most and _sweeping().is_held():
        return waiting
    if waiting:
        for some in chunks(_riskiest(cases, most), _CASES_AT_ONCE):
            _refresh(some)
    return max(waiting - most, 0)


def refresh_after_write(cases: Case | QuerySet[Case]) -> None:
    """Refresh cases whose change has been committed. A failure here must not be taken for the change's."""
    try:
        if isinstance(cases, Case):
            current_estimate(cases)
        else:
            refresh_some(cases)
            raise_on_closed(cases)
    except Case.DoesNotExist:
        pass  # It has been erased already.
    except DatabaseError:
        logger.exception("estimates were left out of date")


def refresh(cases: QuerySet[Case], progress: Callable[[float], None] = lambda _: None) -> None:
    """Bring all these cases' estimates up to date."""
    due = _due(out_of_date(cases).order_by("model", "pk"))
    if len(due) <= _CASES_AT_ONCE:
        _refresh(due)
        return
    parts = [_riskiest(cases, WHILE_WAITING), *chunks(due, _CASES_AT_ONCE)]
    for done, some in enumerate(parts):
        progress(done / len(parts))
        still_due = out_of_date(Case.objects.filter(pk__in=[case.pk for case in some]))
        # Whoever holds the write lock must not wait for a thread that wants it.
        with nullcontext() if connection.in_atomic_block else _sweeping().held():
            _refresh(_due(still_due))


def invalidate(cases: QuerySet[Case], **also: object) -> None:
    """Note, in the transaction that does it, that these cases' rows or model have changed.

    Only the open ones are touched, and they ``also`` get the values given.
    """
    cases.filter(status=Status.OPEN).update(revision=F("revision") + 1, estimated_on=None, **also)


def mark_looked(user: User, case: Case) -> LastLook | None:
    """Note that a user has seen a case as it stands. Returns their look before this one."""
    looks = LastLook.objects.filter(user=user, case=case)
    previous, look = looks.first(), LastLook(user=user, case=case, risk=case.risk)

    def store() -> None:
        if Case.objects.filter(pk=case.pk).exists():
            look.pk = looks.values_list("pk", flat=True).first()
            look.save()

    write_soon(store)
    return previous


def _sweeping() -> ProcessLock:
    """Held over each part of a long refresh, so that a job and the chore share the work."""
    return process_lock(environment.home() / "refresh")


def _due(cases: QuerySet[Case]) -> list[_OutdatedCase]:
    return [_OutdatedCase(*values) for values in cases.values_list(*_OutdatedCase._fields)]


def _riskiest(cases: QuerySet[Case], most: int) -> list[_OutdatedCase]:
    return _due(out_of_date(cases).order_by(Coalesce("risk_at_large", "risk").desc(nulls_first=True))[:most])


def _refresh(due: Sequence[_OutdatedCase]) -> None:
    today = timezone.localdate()
    groups: dict[tuple[int, date], list[_OutdatedCase]] = defaultdict(list)
    for case in due:
        groups[case.model_id, case.closed_on or today].append(case)
    for (model_id, as_of), cases in groups.items():
        version = live_version(model_id)
        assessed = _assessed(cases, version, as_of)
        fresh = _fresh_estimates(cases, assessed, version, as_of)
        # The engine runs outside the transaction, so a case may have moved on by now.
        with writing():
            now = set(_due(Case.objects.filter(pk__in=[case.pk for case in cases])))
            unchanged = [case.pk for case in cases if case in now]
            _store([fresh[pk] for pk in unchanged if pk in fresh])
            store_reasons(
                assessed.reasons, [case.pk for case in cases if case in now and not case.closed_on], today
            )
            Case.objects.filter(pk__in=unchanged).update(estimated_on=today, last_recorded=_last_recorded())


def _last_recorded() -> Subquery:
    rows = Report.objects.filter(case=OuterRef("pk")).exclude(signal__in=SPELL_SIGNALS)
    return Subquery(rows.order_by("-recorded").values("recorded")[:1])


def _fresh_estimates(
    cases: list[_OutdatedCase], assessed: _Assessed, version: ModelVersion, as_of: date
) -> dict[int, Estimate]:
    """A new estimate for each case whose figures differ from those that stand."""
    results, beliefs, _ = assessed
    basis = {"version_id": version.pk, "horizon": settings.HORIZON_DAYS}
    standing = Estimate.objects.filter(
        pk__in=[case.estimate_id for case in cases if case.estimate_id], **basis
    )
    held: dict[int, dict[str, Any]] = {row["case_id"]: dict(row) for row in standing.values()}
    fresh = {}
    for pk, *_ in cases:
        result = results.get(pk) or CaseResult(str(pk), error="it has no rows up to this date")
        figures = Estimate.figures_of(result) | beliefs.get(pk, {})
        if pk not in held or any(held[pk][name] != value for name, value in figures.items()):
            fresh[pk] = Estimate(case_id=pk, as_of=as_of, **basis, **figures)
    return fresh


def _assessed(cases: Sequence[_OutdatedCase], version: ModelVersion, as_of: date) -> _Assessed:
    """A case whose rows are refused gets an error, and spoils no other."""
    frame = frame_for({case.pk: str(case.pk) for case in cases})
    try:
        assessment = assess_rows(frame, version, as_of)
    except InputError as error:
        if len(cases) == 1:
            pk, problem = cases[0].pk, error.faults[0].problem if error.faults else error.summary
            return _Assessed({pk: CaseResult(str(pk), error=f"its rows cannot be read: {problem}")}, {}, [])
        one, other = (_assessed(half, version, as_of) for half in chunks(cases, (len(cases) + 1) // 2))
        return _Assessed(
            one.results | other.results, one.beliefs | other.beliefs, one.reasons + other.reasons
        )
    results = {int(result.case): result for result in assessment}
    beliefs = {int(case.case): Estimate.belief_of(case) for case in open_cases(assessment)}
    any_open = any(not case.closed_on for case in cases)
    return _Assessed(
        results, beliefs, find_reasons(AssessedRows(frame, version, assessment, results)) if any_open else []
    )


def _store(fresh: list[Estimate]) -> None:
    insert_objects(fresh)
    by_kinds = defaultdict(list)
    for each in fresh:
        by_kinds[" ".join(sorted({flag[0] for flag in each.flags}))].append(each.case_id)
    latest = Estimate.objects.filter(case=OuterRef("pk")).order_by("-pk")[:1]
    for kinds, ids in by_kinds.items():
        Case.objects.filter(pk__in=ids).update(
            estimate=Subquery(latest.values("pk")),
            risk=Subquery(latest.values("risk")),
            risk_at_large=Subquery(latest.values("risk_at_large")),
            flag_kinds=kinds,
        )
