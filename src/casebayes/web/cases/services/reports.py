"""Adding, correcting and withdrawing a case's rows."""

import copy
import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from casebayes.assessment.report.labels import shares_in
from casebayes.errors import InputError
from casebayes.web.cases.models import CONTENT_FIELDS, Case, Report
from casebayes.web.cases.services import storage
from casebayes.web.cases.services.duplicates import without_repeated_keys
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.validation import (
    ROW_COLUMNS,
    SPELL_SIGNALS,
    CheckedRows,
    check_rows,
    retry_if_stale,
)
from casebayes.web.core.access import workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, writing

MOST_ROWS_AT_ONCE = 10_000

report_withdrawn = Signal()
"""Sent inside the transaction, with the ``user``, the ``report``, and its ``correction`` or ``None``."""


@dataclass(frozen=True)
class Added:
    """How many rows were stored, and how many were left out because they were held already."""

    rows: int
    repeats: int


def check_report(user: User, case: Case, **cells: object) -> CheckedRows:
    """Check one row without storing it, as for a preview. ``cells`` are named as in ``ROW_COLUMNS``."""
    if unknown := cells.keys() - {column.name for column in ROW_COLUMNS}:
        raise TypeError(f"a report has no {', '.join(unknown)}")
    row = {"value": None, **cells, "case": workable_case(user, case.pk).reference}
    return check_rows(user, pl.DataFrame({name: [cell] for name, cell in row.items()}))


@retry_if_stale
def add_report(
    user: User, case: Case, date: datetime.date, signal: str, value: object = None, **columns: object
) -> Report:
    """Add one row: a signal, or an incident, watch, judgement, override or option.

    If the case already has this report under its ``key``, that one is returned and nothing is added.
    """
    checked = check_report(user, case, date=date, signal=signal, value=value, **columns)
    with writing():
        checked.require_current(user)
        case_id, key = checked.frame["case_id"][0], checked.frame["key"][0]  # Another case, after a merge.
        if without_repeated_keys(checked.frame).is_empty():
            held = Report.objects.filter(Q(case=case_id) | Q(case__merged_into=case_id), key=key)
            return held.latest("pk")
        report = _create(user, checked)
        record(user, "report.add", case_id, report=report)
    refresh_after_write(checked.cases)
    return report


@retry_if_stale
def add_rows(user: User, rows: pl.DataFrame, *, keep_recorded: bool = False) -> Added:
    """Add rows to any of the user's cases in one transaction: all, or none. See ``check_rows``."""
    if len(rows) > MOST_ROWS_AT_ONCE:
        raise InputError(f"{len(rows):,} reports arrived together; the most is {MOST_ROWS_AT_ONCE:,}.")
    checked = check_rows(user, rows, keep_recorded=keep_recorded)
    added = store_rows(user, checked)
    refresh_after_write(checked.cases)
    return added


def store_rows(user: User, checked: CheckedRows) -> Added:
    """Store checked rows, leaving out repeated keys. The caller refreshes estimates after its commit."""
    with writing():
        checked.require_current(user)
        new = without_repeated_keys(checked.frame)
        case_ids = new["case_id"].unique().sort().to_list()
        if case_ids:
            storage.insert(user, new)
            storage.note_arrivals(case_ids)
            record(user, "report.add_many", case_ids, rows=len(new))
    return Added(len(new), len(checked.frame) - len(new))


@retry_if_stale
def correct_report(user: User, report: Report, reason: str, **changes: object) -> Report:
    """Withdraw a row, and add one like it with ``changes``."""
    cells = {name: getattr(report, name) for name in CONTENT_FIELDS} | changes
    checked = check_report(user, report.case, **cells)
    with writing():
        checked.require_current(user)
        if only_rewords_override(report, checked.frame.row(0, named=True)):
            return _reword(user, report, checked, reason)
        _withdraw(user, report, reason)
        correction = _create(user, checked, corrects=report)
        correction.documents.set(report.documents.all())
        report_withdrawn.send(Report, user=user, report=report, correction=correction)
        record(user, "report.correct", report.case_id, report=report, correction=correction)
    refresh_after_write(Case.objects.filter(pk=report.case_id))
    return correction


def withdraw_report(user: User, report: Report, reason: str) -> None:
    """End a row's effect from today. It stays on file, and counts as known on earlier dates."""
    with writing():
        store_withdrawal(user, report, reason)
    refresh_after_write(Case.objects.filter(pk=report.case_id))


def store_withdrawal(user: User, report: Report, reason: str) -> None:
    """Withdraw a row inside ``writing()``. The caller refreshes the estimate after its commit."""
    _withdraw(user, report, reason)
    report_withdrawn.send(Report, user=user, report=report, correction=None)
    storage.note_change(Case.objects.filter(pk=report.case_id))
    record(user, "report.withdraw", report.case_id, report=report)


def only_rewords_override(report: Report, cells: Mapping[str, Any]) -> bool:
    """Whether a correction leaves an override's date, shares and credibility as they are."""
    if not report.signal == cells["signal"] == "override":
        return False
    old, new = (
        {state: round(share, 9) for state, share in shares_in(value).items() if share}
        for value in (report.value, cells["value"])
    )
    weight = (cells["date"], cells["credibility"], cells["grade"] or "")
    return old == new and weight == (report.date, report.credibility, report.grade)


def _reword(user: User, override: Report, checked: CheckedRows, reason: str) -> Report:
    """Change an override's words in place, and keep the former ones as a row that never counted.

    A new row would be an override entered today, and so would vouch for every report recorded since.
    """
    override.refresh_from_db()
    _require_withdrawable(user, override)
    today, now = timezone.localdate(), timezone.now()
    former, standing = copy.copy(override), Report.objects.filter(pk=override.pk)
    standing.update(corrects=None)
    former.pk, former._state.adding, former.key, former.batch = None, True, "", None
    former.recorded, former.created_at, former.withdrawn = today, now, today
    former.withdrawn_by, former.withdrawal_reason = user, require_reason(reason)
    former.save()
    # Partners who were given the former words are to be told.
    former.disclosures.set(override.disclosures.all())
    values = storage.stored_values(checked.frame).row(0, named=True)
    standing.update(
        corrects=former, **{name: values[name] for name in ("note", "handling", "nature", "origin")}
    )
    Case.objects.filter(pk=override.case_id).update(changed_at=now)
    record(user, "report.correct", override.case_id, report=former, correction=override)
    return standing.get()


def _create(user: User, checked: CheckedRows, corrects: Report | None = None) -> Report:
    values = storage.stored_values(checked.frame).row(0, named=True)
    report = Report.objects.create(author=user, corrects=corrects, **values)
    storage.note_arrivals([report.case_id])
    return report


def _require_withdrawable(user: User, report: Report) -> None:
    workable_case(user, report.case_id).require_unmerged()
    if report.signal in SPELL_SIGNALS:
        raise InputError("An opening or closing cannot be withdrawn. Close or reopen the case instead.")
    if not Report.objects.filter(pk=report.pk, withdrawn=None).exists():
        raise InputError("That report has already been corrected or withdrawn. Look at the case again.")


def _withdraw(user: User, report: Report, reason: str) -> None:
    _require_withdrawable(user, report)
    Report.objects.filter(pk=report.pk).update(
        withdrawn=timezone.localdate(), withdrawn_by=user, withdrawal_reason=require_reason(reason)
    )
