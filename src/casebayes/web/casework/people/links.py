"""Links between cases. A link is for people to weigh: no model sees it."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from casebayes.errors import Fault, InputError, quote
from casebayes.web.cases.models import Case, reference_key
from casebayes.web.casework.people.models import Link
from casebayes.web.core.access import visible_cases, workable_case, workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, save_checked, writing

MOST_LINKS = 200
MOST_DRAWN = 13


def other_case(user: User, case: Case, reference: str) -> Case:
    """The case that a user typed as ``other``. A hidden one is refused just as a missing one is."""
    other = workable_cases(user).filter(reference_key=reference_key(reference)).first()
    if other is None or other == case:
        problem = "that is this case; name another" if other else f"you have no case {quote(reference)}"
        raise InputError("Nothing was changed:", [Fault("other", problem)])
    return other


def add_link(user: User, case: Case, other: Case, kind: str, reason: str) -> Link:
    reason = require_reason(reason)
    with writing():
        older, newer = (workable_case(user, pk) for pk in sorted((case.pk, other.pk)))
        if older == newer:
            raise InputError("A case cannot be linked to itself.")
        if Link.objects.filter(case=older, other=newer, kind=kind).exists():
            raise InputError("Nothing was changed:", [Fault("kind", "these cases have that link already")])
        if links_of(user, case).count() >= MOST_LINKS:
            raise InputError(f"This case has {MOST_LINKS} links, which is the most.")
        save_checked(link := Link(case=older, other=newer, kind=kind, reason=reason, author=user))
        record(user, "link.add", [older.pk, newer.pk], link=link)
    return link


def remove_link(user: User, link: Link) -> None:
    with writing():
        ends = [workable_case(user, pk).pk for pk in (link.case_id, link.other_id)]
        Link.objects.filter(pk=link.pk).delete()
        record(user, "link.remove", ends, link=link, kind=Link.Kind(link.kind))


def links_of(user: User, case: Case) -> QuerySet[Link]:
    """The links of a case, and of those merged into it, whose two ends the user may see."""
    return _touching(user, [case.pk, *case.absorbed.values_list("pk", flat=True)])


def far_end(link: Link, case: Case) -> Case:
    return link.other if case.pk in (link.case_id, link.case.merged_into_id) else link.case


@dataclass(frozen=True)
class Network:
    """``cases`` starts with the one in the middle. ``ties`` gives the kinds of link, by pair of positions."""

    cases: list[Case]
    ties: dict[tuple[int, int], list[str]]
    is_cut_short: bool


def network_of(user: User, case: Case) -> Network:
    """The cases within two links, nearest first. No path runs through a hidden case."""
    found = {case.pk: case}
    for link in links_of(user, case):
        found.setdefault(far_end(link, case).pk, far_end(link, case))
    further = _touching(user, list(found)[1:MOST_DRAWN])
    for link in further:
        found |= {end.pk: end for end in (link.case, link.other) if end.pk not in found}
    cases = [each for each in found.values() if each.merged_into_id != case.pk]
    places = {each.pk: place for place, each in enumerate(cases[:MOST_DRAWN])}
    places |= dict.fromkeys(case.absorbed.values_list("pk", flat=True), 0)
    ties: dict[tuple[int, int], list[str]] = {}
    for link in _touching(user, list(places)).filter(case__in=places, other__in=places):
        near, far = sorted((places[link.case_id], places[link.other_id]))
        if near != far and link.get_kind_display() not in ties.setdefault((near, far), []):
            ties[near, far].append(link.get_kind_display())
    return Network(cases[:MOST_DRAWN], ties, len(cases) > MOST_DRAWN)


def _touching(user: User, ids: list[int]) -> QuerySet[Link]:
    touching = Link.objects.filter(Q(case__in=ids) | Q(other__in=ids))
    ends = visible_cases(user).filter(Q(pk__in=touching.values("case")) | Q(pk__in=touching.values("other")))
    return (
        touching.filter(case__in=ends, other__in=ends)
        .select_related("case__subject", "other__subject", "author")
        .order_by("pk")
    )
