"""Key dates, and the planned circumstances that they stand for. The two move as one."""

from datetime import date
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.model import Model
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services import storage
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.validation import CIRCUMSTANCE_PREFIX, restraint_signals
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.casework.people.parties import held_already, require_room
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import save_checked, writing

_TENSE_KINDS = (KeyDate.Kind.HEARING, KeyDate.Kind.EVENT, KeyDate.Kind.ANNIVERSARY)


def rows_for(kind: str, model: Model) -> list[tuple[str, str]]:
    """The signal and value of each row that a key date of this kind stands for.

    A release stops every restraint. A hearing, event or anniversary starts the circumstance that has its
    name, or else ``key_date``.
    """
    if kind == KeyDate.Kind.RELEASE:
        return [(signal, "stop") for signal in restraint_signals(model)]
    names = [name for name in (kind, "key_date") if kind in _TENSE_KINDS and name in model.circumstances]
    return [
        (CIRCUMSTANCE_PREFIX + name, "start") for name in names[:1] if not model.circumstances[name].restrains
    ]


def add_key_date(
    user: User, case: Case, kind: str, date: date, text: str, party: Party | None = None
) -> KeyDate:
    with writing():
        key_date = enter(user, case, kind, date, text, party)
    refresh_after_write(case)
    return key_date


def move_key_date(user: User, key_date: KeyDate, date: date, text: str | None = None) -> KeyDate:
    """Cancel a date and enter the new one, so that the timeline keeps both."""
    text = key_date.text if text is None else text.strip()
    with writing():
        case = workable_case(user, key_date.case_id)
        if not case.key_dates.filter(pk=key_date.pk, ended_on=None).exists():
            raise EditConflictError("That date has already been moved or cancelled. Look at the case again.")
        moved = enter(user, case, key_date.kind, date, text, key_date.party)
        if moved != key_date:
            cancel(user, key_date, "The key date was moved.")
    refresh_after_write(case)
    return moved


def cancel_key_date(user: User, key_date: KeyDate) -> None:
    """Mark a key date as cancelled. It stays on the case's timeline."""
    with writing():
        cancel(user, key_date)
    key_date.refresh_from_db()
    refresh_after_write(key_date.case)


def enter(user: User, case: Case, kind: str, date: date, text: str, party: Party | None = None) -> KeyDate:
    """Store a key date and its rows, inside ``writing()``."""
    if party and party.case_id != case.pk:
        raise InputError("Nothing was saved:", [Fault("party", "that person or place is not on this case")])
    key_date = KeyDate(
        case=case,
        author=user,
        created_at=timezone.now(),
        kind=kind,
        date=date,
        text=text.strip(),
        party=party,
    )
    require_room(user, case, case.key_dates.filter(ended_on=None), "key dates")
    if held := held_already(key_date, "kind", "date", "text", "party"):
        return held
    save_checked(key_date)
    record(user, "key_date.add", case, key_date=key_date)
    _add_rows(key_date, live_version(case.model_id).definition, user)
    return key_date


def cancel(user: User, key_date: KeyDate, reason: str = "The key date was cancelled.") -> None:
    """End a key date, inside ``writing()``, and withdraw the rows that no other date of its day needs."""
    case, today = workable_case(user, key_date.case_id), timezone.localdate()
    case.require_unmerged()
    if not case.key_dates.filter(pk=key_date.pk, ended_on=None).update(ended_on=today):
        return
    record(user, "key_date.end", case, entry=key_date)
    model = live_version(case.model_id).definition
    needed = {row for other in _standing_on(case.pk, key_date.date) for row in rows_for(other.kind, model)}
    for signal, value in set(rows_for(key_date.kind, model)) - needed:
        for report in _rows(key_date, signal, value):
            Report.objects.filter(pk=report.pk).update(
                withdrawn=today, withdrawn_by=user, withdrawal_reason=reason
            )
            record(user, "report.withdraw", case, report=report)
    storage.note_change(Case.objects.filter(pk=case.pk))


def follow_report(user: User, report: Report, correction: Report | None, **_: Any) -> None:
    """Move or cancel the key dates that stood for a row which has been corrected or withdrawn."""
    if not report.signal.startswith(CIRCUMSTANCE_PREFIX):
        return
    model, row = live_version(report.case.model_id).definition, (report.signal, report.value)
    for key_date in _standing_on(report.case_id, report.date):
        if row in rows_for(key_date.kind, model) and not _rows(key_date, *row).exists():
            if correction and (correction.signal, correction.value) == row:
                enter(user, report.case, key_date.kind, correction.date, key_date.text, key_date.party)
            cancel(user, key_date)
    starts = report.case.reports.filter(signal__in=restraint_signals(model), value="start", withdrawn=None)
    if report.signal in restraint_signals(model) and not starts.exists():
        for check in report.case.key_dates.filter(kind=KeyDate.Kind.CHECK, ended_on=None):
            cancel(user, check)


def plan_dates_to_come(version: ModelVersion, **_: Any) -> None:
    """Give a model that has just gone live the dates that were entered before it had a place for them."""
    to_come = KeyDate.objects.filter(
        case__model=version.model_id, case__merged_into=None, ended_on=None, date__gte=timezone.localdate()
    )
    for key_date in to_come if version.definition.circumstances else ():
        _add_rows(key_date, version.definition, None)


def _add_rows(key_date: KeyDate, model: Model, user: User | None) -> None:
    for signal, value in rows_for(key_date.kind, model):
        if not _rows(key_date, signal, value).exists():
            report = Report.objects.create(
                case_id=key_date.case_id,
                author_id=key_date.author_id,
                date=key_date.date,
                signal=signal,
                value=value,
            )
            record(user, "report.add", key_date.case_id, report=report)
    storage.note_change(Case.objects.filter(pk=key_date.case_id))


def _rows(key_date: KeyDate, signal: str, value: str) -> QuerySet[Report]:
    return Report.objects.filter(
        case=key_date.case_id, date=key_date.date, signal=signal, value=value, withdrawn=None
    )


def _standing_on(case_id: int, day: date) -> QuerySet[KeyDate]:
    return KeyDate.objects.filter(case=case_id, date=day, ended_on=None)
