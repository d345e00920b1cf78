"""Cases and referrals that may be about a person. What the user may not see leaves no trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from django.db.models import QuerySet

from casebayes.web.cases.models import Alias, Case, Subject
from casebayes.web.core.access import visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, read_frame
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.names import PEOPLE, NameIndex, NameMatch

MOST_OFFERED = 10


@dataclass(frozen=True)
class Matches:
    cases: list[tuple[Case, NameMatch]]
    referrals: list[tuple[Referral, NameMatch]]

    def __bool__(self) -> bool:
        return bool(self.cases or self.referrals)


def find_matches(
    user: User, names: Sequence[str], born: date | None, besides: Referral | None = None
) -> Matches:
    """The likeliest cases, open or closed, and referrals that are on none of those. The search is logged."""
    cases = similar_cases(visible_cases(user).exclude(merged_into__gt=0), names, born)
    others = visible_referrals(user).exclude(pk=besides.pk if besides else 0)
    others = others.exclude(case__in=[case.pk for case, _ in cases])
    # Asking who may see each of the few that are alike is quicker than asking it of all.
    alike = names_of_referrals(Referral.objects.all()).like(names, born)
    keys, visible = [each.key for each in alike], others.values_list("pk", flat=True)
    seen = {pk for some in chunks(keys) for pk in visible.filter(pk__in=some)}
    likenesses = [each for each in alike if each.key in seen][:MOST_OFFERED]
    referrals = others.in_bulk([each.key for each in likenesses])
    record(user, "case.match", [case.pk for case, _ in cases], referrals=list(referrals))
    return Matches(cases, [(referrals[each.key], each) for each in likenesses if each.key in referrals])


def similar_cases(
    cases: QuerySet[Case], names: Sequence[str], born: date | None, most: int = MOST_OFFERED
) -> list[tuple[Case, NameMatch]]:
    # Names are read afresh each time, so there is no index for erasure to miss.
    subjects = read_frame(Subject.objects.values_list("pk", "name", "date_of_birth"), PEOPLE)
    aliases = read_frame(Alias.objects.values_list("subject", "name"), {"key": pl.Int64, "name": pl.String})
    merged_in = (read_frame(rows, PEOPLE) for rows in _names_merged_in())
    everyone = NameIndex(pl.concat([subjects, aliases.join(subjects.drop("name"), on="key"), *merged_in]))
    likenesses = {each.key: each for each in everyone.like(names, born)}
    ranks, found = {key: rank for rank, key in enumerate(likenesses)}, list[int]()
    for some in chunks(list(likenesses), 500):
        pairs = cases.filter(subject__in=some).values_list("subject", "pk")
        found += [pk for _, pk in sorted(pairs, key=lambda pair: (ranks[pair[0]], -pair[1]))]
        if len(found) >= most:
            break
    held = Case.objects.select_related("subject", "owner").prefetch_related("subject__aliases")
    by_id = held.in_bulk(found[:most])
    return [(by_id[pk], likenesses[by_id[pk].subject_id]) for pk in found if pk in by_id]


def _names_merged_in() -> list[QuerySet[Any, Any]]:
    """A merged case's names lead to the case that carries on for it."""
    merged = Case.objects.filter(merged_into__gt=0)  # Unlike "is not null", this uses the index.
    return [
        merged.values_list("merged_into__subject", names, "subject__date_of_birth")
        for names in ("subject__name", "subject__aliases__name")
    ]


def names_of_referrals(referrals: QuerySet[Referral]) -> NameIndex:
    rows = referrals.exclude(name="").values_list("pk", "name", "date_of_birth", "aliases")
    people = read_frame(rows, PEOPLE | {"aliases": pl.String})
    aliases = people.filter(pl.col("aliases") != "").with_columns(name=pl.col("aliases").str.split("\n"))
    return NameIndex(pl.concat([people, aliases.explode("name")]).drop("aliases"))
