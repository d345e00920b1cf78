"""Imports of any size. Rows are staged unseen, in short transactions, and one more publishes them all."""

import time
from collections.abc import Callable
from typing import NamedTuple

import polars as pl
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import Batch, Case, Report
from casebayes.web.cases.services import held_reports, history, storage
from casebayes.web.cases.services.duplicates import without_repeated_keys
from casebayes.web.cases.services.reports import Added
from casebayes.web.cases.services.validation import CheckedRows, StaleCheckError
from casebayes.web.core.access import workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, writing

_ROWS_AT_ONCE = 10_000


class Watermark(NamedTuple):
    """A position in the order in which reports were stored, for finding those published after it."""

    last_report: int
    last_batch: int
    unpublished: list[int]

    @classmethod
    def now(cls) -> "Watermark":
        with writing():
            return cls(
                Report.with_staged.aggregate(last=Max("pk"))["last"] or 0,
                Batch.objects.aggregate(last=Max("pk"))["last"] or 0,
                list(Batch.objects.filter(published_at=None).values_list("pk", flat=True)),
            )

    def later_reports(self) -> QuerySet[Report]:
        later = Batch.objects.filter(Q(pk__gt=self.last_batch) | Q(pk__in=self.unpublished))
        published = list(later.exclude(published_at=None).values_list("pk", flat=True))
        return Report.with_staged.filter(Q(pk__gt=self.last_report, batch=None) | Q(batch__in=published))


def import_rows(
    user: User,
    checked: CheckedRows,
    progress: Callable[[float], None] = lambda _: None,
    alongside: Callable[[Batch, int], None] = lambda *_: None,
) -> Added:
    """Store all the rows or none.

    ``alongside`` gets the batch and the number of rows stored, inside the transaction that publishes them.
    Estimates are left out of date: the chore refreshes them, or call ``estimates.refresh``.
    """
    offered = len(checked.frame)
    with writing():
        batch, started = Batch.objects.create(author=user), Watermark.now()
    try:
        # A case's rows lie together on disk, and keep their order.
        rows = without_repeated_keys(checked.frame).sort("case_id", maintain_order=True)
        for done, some in enumerate(rows.iter_slices(_ROWS_AT_ONCE)):
            progress(done * _ROWS_AT_ONCE / len(rows))
            with writing():
                _touch(batch)
                _require_cases(some["case_id"].unique().to_list())
                storage.insert(user, some, batch)
            time.sleep(0.005)  # Lets waiting pages write first.
        with writing():
            _touch(batch)
            checked.require_current(user)
            rows = _without_keys_taken(batch, rows, started.later_reports())
            case_ids = rows["case_id"].unique().sort().to_list()
            Batch.objects.filter(pk=batch.pk).update(published_at=timezone.now(), rows=len(rows))
            history.note_imported(rows)
            record(user, "report.import", case_ids, batch=batch, rows=len(rows))
            alongside(batch, len(rows))
        return Added(len(rows), offered - len(rows))
    finally:
        discard(batch)


def discard(batch: Batch) -> None:
    """Delete a batch and its rows, unless it has been published."""
    staged = Batch.objects.filter(pk=batch.pk, published_at=None)
    while staged.exists():
        with writing():
            ids = list(Report.with_staged.filter(batch__in=staged).values_list("pk", flat=True)[:2000])
            (Report.with_staged.filter(pk__in=ids).only("pk") if ids else staged).delete()
            staged.update(abandoned=True)


def _require_cases(ids: list[int]) -> None:
    if Case.objects.filter(pk__in=ids).count() < len(ids):
        raise StaleCheckError


def _touch(batch: Batch) -> None:
    if not Batch.objects.filter(pk=batch.pk, abandoned=False).update(touched_at=timezone.now()):
        raise InputError("The import stood still for too long, so nothing was saved. Try again.")


def _without_keys_taken(batch: Batch, rows: pl.DataFrame, rivals: QuerySet[Report]) -> pl.DataFrame:
    """Drop the staged rows whose keys were taken by rows that arrived during the staging."""
    if rows["key"].is_null().all():
        return rows
    taken = held_reports.keys_of(rivals)
    if taken.is_empty():
        return rows
    repeats = rows.join(taken, on=["case_id", "key"], how="semi")
    without_repeated_keys(repeats)  # Refuses any that differ from the reports that took their keys.
    for (case_id,), lost in repeats.group_by("case_id"):
        for keys in chunks(lost["key"].to_list()):
            Report.with_staged.filter(batch=batch, case=case_id, key__in=keys).delete()
    return rows.join(taken, on=["case_id", "key"], how="anti")


def standing_reports(batch_id: int | None) -> QuerySet[Report]:
    """A batch's reports that still count, and the copies of them that merges have made.

    A report that someone has corrected since is theirs, and stays.
    """
    own = found = Q(batch=batch_id or 0)
    copied = Report.objects.values_list("pk", flat=True)
    while copies := list(copied.filter(carried_from__original__in=Report.objects.filter(found))):
        found = Q(pk__in=copies)
        own |= found
    return Report.objects.filter(own, withdrawn=None)


def withdraw_batch(user: User, batch_id: int | None, reason: str) -> tuple[list[int], int]:
    """Withdraw a batch's reports, inside ``writing()``, so that the same rows can be added again.

    Returns the ids of their cases, and how many there were.
    """
    reports = standing_reports(batch_id)
    case_ids = sorted(set(reports.values_list("case", flat=True)))
    if reports.exclude(case__in=workable_cases(user)).exists():
        raise InputError("Some of its cases are no longer open to you, so nothing was withdrawn.")
    undoing = Batch.objects.create(author=user, undoes_id=batch_id, published_at=timezone.now())
    count = reports.update(
        batch=undoing, withdrawn=timezone.localdate(), withdrawn_by=user, withdrawal_reason=reason
    )
    for some in chunks(case_ids):
        storage.note_change(Case.objects.filter(pk__in=some))
    history.reassess_at_closure(case_ids)
    return case_ids, count
