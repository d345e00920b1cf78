"""The three things that can be done with a waiting item: open a case, attach it to one, or decline it."""

from collections import defaultdict

import polars as pl
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import REPORT_FIELDS, Case, Note
from casebayes.web.cases.services import history, storage
from casebayes.web.cases.services.duplicates import check_duplicates
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.opening import NewCase, open_cases
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.core.access import workable_case, workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import LONGEST_TEXT, require_reason, writing
from casebayes.web.intake.referrals.access import visible_referral
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.services import frame_of


def open_from(user: User, referral: Referral, new: NewCase) -> tuple[Case, int]:
    """Open a case for an item. Also returns how many of its reports could not be added."""
    with writing():
        referral = _waiting(user, referral)
        (case,) = open_cases(user, [new])
        if referral.reports.exists() and not workable_cases(user).filter(pk=case.pk).exists():
            problem = "you could not add the reports to a case hidden from you; own it, then hand it over"
            raise InputError("No case was opened:", [Fault("owner", problem)])
        unread = _move_to(user, referral, case, Referral.Status.OPENED)
    refresh_after_write(case)
    return case, unread


def attach(user: User, referral: Referral, case: Case) -> int:
    """Put an item on a case. Returns how many of its reports could not be added."""
    with writing():
        case = workable_case(user, case.pk)
        case.require_unmerged()
        unread = _move_to(user, _waiting(user, referral), case, Referral.Status.ATTACHED)
    refresh_after_write(case)
    return unread


def decline(user: User, referral: Referral, reason: str) -> None:
    reason = require_reason(reason)
    with writing():
        referral = _waiting(user, referral)
        referral.reason = reason
        _decide(user, referral, Referral.Status.DECLINED)


def _waiting(user: User, referral: Referral) -> Referral:
    referral = visible_referral(user, referral.pk)
    if referral.status != Referral.Status.WAITING:
        raise InputError(f"{referral.decided_by} has already dealt with this item, so nothing was changed.")
    return referral


def _decide(user: User, referral: Referral, status: Referral.Status) -> None:
    referral.status, referral.decided_by, referral.decided_at = status, user, timezone.now()
    referral.save()
    record(user, f"referral.{status.value}", referral.case_id, referral=referral)


def _move_to(user: User, referral: Referral, case: Case, status: Referral.Status) -> int:
    """A summary becomes a note and held reports become reports. Those that do not fit become notes too."""
    added, unread = _add_reports(user, referral, case)
    if referral.summary:
        source = ", ".join(filter(None, [referral.referrer, referral.route]))
        _note(user, referral, case, f"Referral{source and f' ({source})'}: {referral.summary}")
    if unread:
        _note(user, referral, case, "\n".join(["Reports from intake that could not be added:", *unread]))
    if added is None or referral.summary or unread:
        storage.note_arrivals([case.pk])
    if added is not None:
        history.note_imported(added)
    referral.case = case
    _decide(user, referral, status)
    return len(unread)


def _note(user: User, referral: Referral, case: Case, text: str) -> None:
    for start in range(0, len(text), LONGEST_TEXT):
        part = text[start : start + LONGEST_TEXT]
        Note.objects.create(case=case, author=user, date=referral.received_on, text=part)


def _add_reports(user: User, referral: Referral, case: Case) -> tuple[pl.DataFrame | None, list[str]]:
    """The rows that were stored, if any, and a line of text for each that could not be."""
    held = list(referral.reports.order_by("pk").values_list("cells", flat=True))
    rows = frame_of(held).with_row_index("line", 1).with_columns(case=pl.lit(case.reference))
    dated = rows.with_columns(pl.col("date", "recorded").str.to_date(), case_id=pl.lit(case.pk, pl.Int64))
    rows, added = history.with_dates_known(dated).drop("case_id"), None
    supplied = {name for cells in held for name in cells}
    problems: dict[int, list[str]] = defaultdict(list)
    while len(rows := rows.filter(~pl.col("line").is_in(list(problems)))):
        try:
            new = check_duplicates(check_rows(user, rows, keep_recorded=True), supplied).new
        except InputError as error:
            if not any(fault.row for fault in error.faults):
                raise
            for fault in error.faults:
                problems[fault.row or 0].append(fault.problem)
        else:
            storage.insert(user, new.frame)
            added = new.frame if len(new.frame) else None
            break
    return added, [
        "; ".join(f"{name}: {held[line - 1][name]}" for name in REPORT_FIELDS if name in held[line - 1])
        + f" ({'; '.join(found)})"
        for line, found in sorted(problems.items())
    ]
