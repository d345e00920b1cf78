"""Finding a person in each of the places where one can be named."""

from dataclasses import dataclass
from datetime import date

from django.db.models import F, Model, Q, TextField, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Replace
from django.db.models.lookups import Contains

from casebayes.web.cases.models import Alias, Case, Edit, Subject, fold_name, reference_key
from casebayes.web.cases.names import NameFinder, former_names
from casebayes.web.cases.words import APOSTROPHES
from casebayes.web.casework.people.models import Party
from casebayes.web.governance.retention.mentions import Mention, find_mentions
from casebayes.web.intake.referrals.models import Referral

MOST_FOUND = 50
KINDS: dict[str, type[Model]] = {"subject": Subject, "referral": Referral, "party": Party}


@dataclass(frozen=True)
class PersonFound:
    kind: str
    pk: int
    name: str
    born: date | None
    capacity: str
    cases: list[Case]


def find(text: str) -> list[PersonFound]:
    """Subjects by any name they have had, referrals on no case, and people at risk, victims and witnesses."""
    words = _comparable(text).split()
    closed_up: Combinable = F("folded_name")
    for mark in APOSTROPHES:
        closed_up = Replace(closed_up, Value(mark), output_field=TextField())
    named = Q(*(Contains(closed_up, word) for word in words))

    def is_named(name: str) -> bool:
        return all(word in _comparable(name) for word in words)

    def matching(model: type[Model], *fields: str, **conditions: object) -> list[int]:
        rows = model._base_manager.filter(**conditions).values_list("pk", *fields)
        return [pk for pk, *texts in rows if is_named(" ".join(texts))][: MOST_FOUND + 1]

    edits = Edit.objects.filter(before__has_any_keys=["name", "aliases"])
    renamed = [edit.case_id for edit in edits if any(map(is_named, former_names(edit.before)))]
    referred = Referral.objects.filter(pk__in=matching(Referral, "name", "aliases", case__isnull=False))
    cases = Case.objects.filter(
        Q(reference_key=reference_key(text))
        | Q(pk__in=renamed[: MOST_FOUND + 1])
        | Q(pk__in=referred.values("case"))
    )
    subjects = Subject.objects.filter(
        named | Q(pk__in=Alias.objects.filter(named).values("subject")) | Q(pk__in=cases.values("subject"))
    )
    found = [
        PersonFound("subject", each.pk, each.name, each.date_of_birth, "Subject", list(each.cases.all()))
        for each in subjects.order_by("folded_name").prefetch_related("cases")[: MOST_FOUND + 1]
    ]
    referrals = Referral.objects.filter(pk__in=matching(Referral, "name", "aliases", "reference", case=None))
    found += [
        PersonFound("referral", each.pk, str(each), each.date_of_birth, f"Referral, {each.status}", [])
        for each in referrals
    ]
    return found + [
        PersonFound("party", each.pk, each.name, None, each.get_kind_display(), [each.case])
        for each in Party.objects.filter(pk__in=matching(Party, "name")).select_related("case")
    ]


def mentioned(name: str) -> list[Mention]:
    """Where free text gives a name, for someone who has no record of their own."""
    found = find_mentions(NameFinder([name]), {})
    return [each for each in found if each.match.is_full or len(name.split()) == 1][: MOST_FOUND + 1]


def _comparable(name: str) -> str:
    """O'Connor and OConnor are one name."""
    return fold_name(name.translate(dict.fromkeys(map(ord, APOSTROPHES))))
