"""Recording a circumstance or its end, with the dates that go with it."""

from datetime import date, timedelta
from typing import Any

from django.utils import timezone

from casebayes.assessment.report.labels import signal_label
from casebayes.errors import Fault, InputError
from casebayes.model import Model
from casebayes.reporting.quantities import day
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.reports import check_report, store_rows
from casebayes.web.cases.services.validation import CIRCUMSTANCE_PREFIX, restraint_signals, retry_if_stale
from casebayes.web.casework.people import key_dates
from casebayes.web.casework.people.models import KeyDate
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import writing

LONGEST_UNCHECKED_DAYS = 90
_RELEASE, _CHECK = KeyDate.Kind.RELEASE, KeyDate.Kind.CHECK


@retry_if_stale
def record_circumstance(
    user: User, case: Case, *, check_on: date | None = None, release_on: date | None = None, **cells: Any
) -> Report:
    """Add a circumstance's row, named as for ``check_report``. A release or a planned key date is one too.

    The start of a restraint needs ``check_on``, unless ``release_on`` has come. Either date replaces the
    one that was waiting.
    """
    checked = check_report(user, case, **cells)
    row, model = checked.frame.row(0, named=True), live_version(case.model_id).definition
    signal, value, when = row["signal"], row["value"], row["date"]
    if not signal.startswith(CIRCUMSTANCE_PREFIX):
        raise InputError("Nothing was saved:", [Fault("signal", "expected one of the model’s circumstances")])
    is_held = signal in restraint_signals(model) and value == "start"
    if is_held and (faults := restraint_faults(when, check_on, release_on)):
        raise InputError("Nothing was saved:", faults)
    with writing():
        case.refresh_from_db()
        case.require_unmerged()
        store_rows(user, checked)
        report = case.reports.latest("pk")
        enter_key_dates(user, report, model, check_on, release_on)
    refresh_after_write(case)
    return report


def enter_key_dates(
    user: User, report: Report, model: Model, check_on: date | None, release_on: date | None, what: str = ""
) -> None:
    """Store the dates that go with a circumstance's new row, inside ``writing()``. ``what`` words a plan."""
    if report.signal in restraint_signals(model):
        _follow_restraint(
            user, report, model, check_on, report.date if report.value == "stop" else release_on
        )
    elif report.date >= timezone.localdate():
        _enter_as_key_date(user, report, model, what)


def key_date_kinds(signal: str, value: str, model: Model) -> list[KeyDate.Kind]:
    """The kinds of key date that a planned row can stand for, releases aside."""
    kinds = (KeyDate.Kind.EVENT, KeyDate.Kind.HEARING, KeyDate.Kind.ANNIVERSARY)
    return [kind for kind in kinds if (signal, value) in key_dates.rows_for(kind, model)]


def restraint_faults(start: date, check_on: date | None, release_on: date | None) -> list[Fault]:
    """What is wrong with the dates given at the start of a restraint."""
    today, faults = timezone.localdate(), []
    latest = today + timedelta(days=LONGEST_UNCHECKED_DAYS)
    if release_on and release_on < start:
        faults.append(Fault("release_on", "the release cannot come before they were held"))
    if not (release_on and release_on <= today) and not (check_on and today < check_on <= latest):
        faults.append(
            Fault("check_on", f"give a day to check that they are held, from tomorrow to {day(latest)}")
        )
    return faults


def _follow_restraint(
    user: User, report: Report, model: Model, check_on: date | None, release_on: date | None
) -> None:
    case, today = report.case, timezone.localdate()
    standing = case.key_dates.filter(ended_on=None)
    starts = case.reports.filter(signal__in=restraint_signals(model), value="start", withdrawn=None)
    # An earlier spell, entered late, leaves the dates of the present one alone.
    is_present = not starts.filter(date__gt=release_on or today).exists()
    is_out = bool(release_on and release_on <= today)
    kept = []
    if release_on:
        held = standing.filter(kind=_RELEASE, date=release_on).first()
        kept.append(held or key_dates.enter(user, case, _RELEASE, release_on, "No longer held"))
    if check_on and report.value == "start" and not is_out:
        kept.append(key_dates.enter(user, case, _CHECK, check_on, signal_label(report.signal, model)))
    replaced = [
        *(standing.filter(kind=_RELEASE, date__gt=today) if release_on else ()),
        *(standing.filter(kind=_CHECK) if is_out or report.value == "start" else ()),
    ]
    for key_date in replaced if is_present else ():
        if key_date not in kept:
            key_dates.cancel(user, key_date, "The key date was moved.")


def _enter_as_key_date(user: User, report: Report, model: Model, what: str) -> None:
    fitting = key_date_kinds(report.signal, report.value, model)
    if (
        fitting
        and not report.case.key_dates.filter(kind__in=fitting, date=report.date, ended_on=None).exists()
    ):
        key_dates.enter(user, report.case, fitting[0], report.date, what or "No details given")
