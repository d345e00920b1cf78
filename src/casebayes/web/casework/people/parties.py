"""People and places at risk, victims, witnesses and associates. No estimate depends on any of them."""

from typing import TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import Case
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.core.access import workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import field_faults, save_checked, writing

E = TypeVar("E", Party, KeyDate)
MOST_OF_A_KIND = 500


def add_party(user: User, case: Case, kind: str, name: str, details: str = "") -> Party:
    party = Party(
        case=case,
        author=user,
        created_at=timezone.now(),
        kind=kind,
        name=name.strip(),
        details=details.strip(),
    )
    with writing():
        require_room(user, case, case.parties.all(), "people and places")
        if held := held_already(party, "kind", "name", "details"):
            return held
        save_checked(party)
        record(user, "party.add", case, party=party)
    return party


def end_party(user: User, party: Party) -> None:
    """Mark a person or place as no longer concerned. The entry stays on the timeline."""
    with writing():
        case = workable_case(user, party.case_id)
        if Party.objects.filter(pk=party.pk, ended_on=None).update(ended_on=timezone.localdate()):
            record(user, "party.end", case, entry=party)
    party.refresh_from_db()


def held_already(entry: E, *fields: str) -> E | None:
    """The case's entry with the same content, if it has one."""
    if field_faults(entry):
        return None
    alike = {name: getattr(entry, name) for name in ("case", *fields)}
    return type(entry).objects.filter(ended_on=None, **alike).first()


def require_room(user: User, case: Case, held: QuerySet[Party] | QuerySet[KeyDate], what: str) -> None:
    workable_case(user, case.pk).require_unmerged()
    if held.count() >= MOST_OF_A_KIND:
        raise InputError(f"This case has {MOST_OF_A_KIND} {what}, which is the most.")
