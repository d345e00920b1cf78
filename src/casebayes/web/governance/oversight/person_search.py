"""Finding a person in each of the places where one can be named."""

from dataclasses import dataclass
from datetime import date

from django.db.models import Model, Q

from casebayes.web.cases.models import Alias, Case, Subject, fold_name, reference_key
from casebayes.web.casework.people.models import Party
from casebayes.web.intake.referrals.models import Referral

MOST_FOUND = 50
KINDS: dict[str, type[Model]] = {"subject": Subject, "referral": Referral, "party": Party}


@dataclass(frozen=True)
class Found:
    kind: str
    pk: int
    name: str
    born: date | None
    capacity: str
    cases: list[Case]


def find(text: str) -> list[Found]:
    """Subjects, referrals that are on no case, and people at risk, victims and witnesses."""
    words = fold_name(text).split()
    named = Q(*(Q(folded_name__contains=word) for word in words))
    subjects = Subject.objects.filter(
        named
        | Q(pk__in=Alias.objects.filter(named).values("subject"))
        | Q(pk__in=Case.objects.filter(reference_key=reference_key(text)).values("subject"))
    )
    found = [
        Found("subject", each.pk, each.name, each.date_of_birth, "Subject", list(each.cases.all()))
        for each in subjects.order_by("folded_name").prefetch_related("cases")[: MOST_FOUND + 1]
    ]

    def matching(model: type[Model], *fields: str, **conditions: object) -> list[int]:
        rows = model._base_manager.filter(**conditions).values_list("pk", *fields)
        folded = ((pk, fold_name(" ".join(texts))) for pk, *texts in rows)
        return [pk for pk, name in folded if all(word in name for word in words)][: MOST_FOUND + 1]

    referrals = Referral.objects.filter(pk__in=matching(Referral, "name", "aliases", "reference", case=None))
    found += [
        Found("referral", each.pk, str(each), each.date_of_birth, f"Referral, {each.status}", [])
        for each in referrals
    ]
    return found + [
        Found("party", each.pk, each.name, None, each.get_kind_display(), [each.case])
        for each in Party.objects.filter(pk__in=matching(Party, "name")).select_related("case")
    ]
