"""People and places at risk, victims, witnesses and key dates. No estimate depends on any of them."""

from datetime import date, timedelta
from typing import TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Case
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.core.access import among, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import field_faults, save_checked, writing

E = TypeVar("E", Party, KeyDate)
DAYS_OF_NOTICE = 14
MOST_OF_A_KIND = 500


def add_party(user: User, case: Case, kind: str, name: str, details: str = "") -> Party:
    party = Party(case=case, author=user, kind=kind, name=name.strip(), details=details.strip())
    with writing():
        _require_room(user, case, case.parties.all(), "people and places")
        if held := _held_already(party, "kind", "name", "details"):
            return held
        save_checked(party)
        record(user, "party.add", case, party=party)
    return party


def add_key_date(
    user: User, case: Case, kind: str, date: date, text: str, party: Party | None = None
) -> KeyDate:
    if party and party.case_id != case.pk:
        raise InputError("Nothing was saved:", [Fault("party", "that person or place is not on this case")])
    key_date = KeyDate(case=case, author=user, kind=kind, date=date, text=text.strip(), party=party)
    with writing():
        _require_room(user, case, case.key_dates.all(), "key dates")
        if held := _held_already(key_date, "kind", "date", "text", "party"):
            return held
        save_checked(key_date)
        record(user, "key_date.add", case, key_date=key_date)
    return key_date


def end(user: User, entry: Party | KeyDate) -> None:
    """Mark a person or place as no longer concerned, or a date as cancelled. It stays on the timeline."""
    with writing():
        case = workable_case(user, entry.case_id)
        if type(entry).objects.filter(pk=entry.pk, ended_on=None).update(ended_on=timezone.localdate()):
            record(user, "party.end" if isinstance(entry, Party) else "key_date.end", case, entry=entry)
    entry.refresh_from_db()


def coming_up(cases: QuerySet[Case]) -> QuerySet[KeyDate]:
    """The key dates of the next fortnight. A closed case's count too, since a release can follow closure."""
    today = timezone.localdate()
    soon = KeyDate.objects.filter(date__range=(today, today + timedelta(days=DAYS_OF_NOTICE)), ended_on=None)
    return (
        soon.filter(among(cases.filter(merged_into=None)))
        .select_related("case__subject", "party")
        .order_by("date", "pk")
    )


def _held_already(entry: E, *fields: str) -> E | None:
    """The case's entry with the same content, if it has one."""
    if field_faults(entry):
        return None
    alike = {name: getattr(entry, name) for name in ("case", *fields)}
    return type(entry).objects.filter(ended_on=None, **alike).first()


def _require_room(user: User, case: Case, held: QuerySet[Party] | QuerySet[KeyDate], what: str) -> None:
    workable_case(user, case.pk).require_unmerged()
    if held.count() >= MOST_OF_A_KIND:
        raise InputError(f"This case has {MOST_OF_A_KIND} {what}, which is the most.")
