"""Reading reasons: in words for a page of cases, and as a filter and an order for any number."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date
from typing import Any

from django.db import models
from django.db.models import F, Func, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from casebayes.web.cases.attention.reason import DEAL_ROUTE, FROM_FIGURES, Reason, Step, all_sources
from casebayes.web.cases.models import Case, ReasonKind, ReasonRecord
from casebayes.web.core.access import figures_hidden
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import chunks

Kinds = Collection[ReasonKind] | None

_ID: "models.Field[int, int]" = models.BigIntegerField()
_RECORDED_STEPS = {
    ReasonKind.RED_FLAG: "Review the red flag",
    ReasonKind.KEY_DATE: "Say what is in place",
    ReasonKind.RESTRAINT_IN_DOUBT: "Check that it still holds",
    ReasonKind.OVERRIDE: "Look again at the override",
    ReasonKind.SAFETY_PLAN: "Review the safety plan",
    ReasonKind.SHARP_RISE: "Review the rise",
    ReasonKind.ESCALATION_ANSWERED: "Read the answer",
    ReasonKind.CLOSURE_REFUSED: "Read why",
}
"""The kinds that events raise as a ``ReasonRecord``, and the next step for each."""
_FOR_ANYONE = (ReasonKind.ESCALATION, ReasonKind.CLOSURE_PROPOSED)
"""The kinds that wait for whoever can answer, whosever case it is."""


def reasons_for(user: User, case_ids: Iterable[int], kinds: Kinds = None) -> dict[int, list[Reason]]:
    """Each case's waiting reasons, most urgent first. The caller has found the cases to be visible."""
    found: dict[int, list[Reason]] = {pk: [] for pk in case_ids}
    wanted = kinds_shown_to(user, kinds)
    for ids in chunks(list(found)):
        cases = Case.objects.filter(Q(pk__in=ids) | Q(merged_into__in=ids)).values_list("pk", "merged_into")
        home = {pk: kept or pk for pk, kept in cases if (kept or pk) in found}
        for source in all_sources():
            if source.kind in wanted:
                field = source.case or "pk"
                for each in source.waiting(user).annotate(own_case=F(field)).filter(own_case__in=home):
                    pk, (identity, words, since, step) = home[each.own_case], source.describe(each, user)
                    found[pk].append(Reason(pk, source.kind, str(identity), words, since, step))
        for each in waiting_records(user).filter(case__in=home, kind__in=wanted):
            reason = reason_from(each, home[each.case_id])
            # A release can be both a key date and a planned end of custody.
            if reason.key not in (other.key for other in found[reason.case_id]):
                found[reason.case_id].append(reason)
    for reasons in found.values():
        reasons.sort(key=lambda each: (each.kind.rank, each.since or date.max, each.identity))
    return found


def reasons_of(user: User, case: Case) -> list[Reason]:
    return reasons_for(user, [case.pk])[case.pk]


def needing_attention(
    user: User, cases: QuerySet[Case], kinds: Kinds = None, *, holder: User | None = None
) -> QuerySet[Case]:
    """The cases that have a reason: of one of the ``kinds``, and that falls to ``holder``, if given."""
    found = [rows for _, rows in _waiting(user, kinds, by_kind=False, with_people=bool(holder))]
    return _on_any(cases, [rows.filter(held_by=holder.pk) for rows in found] if holder else found)


def concerning(user: User, cases: QuerySet[Case]) -> QuerySet[Case]:
    """The cases with a reason that is this user's business: the case is theirs, or the step is."""
    theirs = Q(held_by=user.pk) | Q(owned_by=user.pk)
    found = _waiting(user, by_kind=False, with_people=True)
    return _on_any(cases, [rows if kind in _FOR_ANYONE else rows.filter(theirs) for kind, rows in found])


def _on_any(cases: QuerySet[Case], found: list[QuerySet[Any]]) -> QuerySet[Case]:
    ids = [rows.values("on_case") for rows in found]
    return cases.filter(pk__in=ids[0].union(*ids[1:], all=True)) if ids else cases.none()


def with_urgency(user: User, cases: QuerySet[Case]) -> QuerySet[Case]:
    """Makes ``urgency`` available to order by: the rank of the first reason. It is null without one."""
    ranks = [
        When(pk__in=rows.values("on_case"), then=Value(kind.rank))
        for kind, rows in sorted(_waiting(user), key=lambda pair: pair[0].rank)
    ]
    return cases.alias(urgency=models.Case(*ranks, output_field=models.IntegerField()))


def by_urgency(user: User, cases: QuerySet[Case]) -> QuerySet[Case]:
    """In the order of every list: by first reason, then by concern, then by the figure when at large."""
    order = [F("urgency").asc(nulls_last=True), F("concern").desc(nulls_last=True)]
    if not figures_hidden(user):
        order.append(Coalesce("risk_at_large", "risk").desc(nulls_first=True))
    return with_urgency(user, cases).order_by(*order, "pk")


def count_by_holder(user: User, cases: QuerySet[Case], kinds: Kinds = None) -> dict[ReasonKind, Counter[int]]:
    """For each kind, on how many of the cases it falls to each user, by their id."""
    pairs: dict[ReasonKind, set[tuple[int, int]]] = {}
    for kind, rows in _waiting(user, kinds, with_people=True):
        among = rows.filter(models.Exists(cases.filter(pk=models.OuterRef("on_case"))))
        pairs.setdefault(kind, set()).update(among.annotate(who=F("held_by")).values_list("who", "on_case"))
    return {kind: Counter(who for who, _ in found if who) for kind, found in pairs.items()}


def waiting_records(user: User) -> QuerySet[ReasonRecord]:
    for_them = Q(addressee=None) | Q(addressee=user)
    return ReasonRecord.objects.filter(for_them, dealt_at=None, report__withdrawn=None)


def reason_from(record: ReasonRecord, case_id: int) -> Reason:
    kind = ReasonKind(record.kind)
    return Reason(
        case_id,
        kind,
        record.identity,
        record.words,
        record.since,
        Step(_RECORDED_STEPS[kind], DEAL_ROUTE),
        record.dealt_by,
        timezone.localdate(record.dealt_at) if record.dealt_at else None,
        record.outcome,
        (record.case_id, record.report_id) if record.report_id else None,
    )


def kinds_shown_to(user: User, kinds: Kinds = None) -> list[ReasonKind]:
    """The kinds, or those of them that were asked for, that shadow mode does not hide."""
    hidden = FROM_FIGURES if figures_hidden(user) else frozenset()
    return [kind for kind in ReasonKind if kind not in hidden and (kinds is None or kind in kinds)]


def _waiting(
    user: User, kinds: Kinds = None, *, by_kind: bool = True, with_people: bool = False
) -> list[tuple[ReasonKind, QuerySet[Any]]]:
    """Queries of all that waits, with ``on_case``. Unless ``by_kind``, the recorded kinds share one.

    ``with_people`` lets filters use the case's owner as ``owned_by``, and whoever must act as ``held_by``.
    """

    def prepared(records: QuerySet[Any], case: str, holder: str) -> QuerySet[Any]:
        placed: QuerySet[Any] = records.annotate(on_case=_home_of(case) if case else F("pk")).order_by()
        if with_people:
            owner = F(f"{case}__owner" if case else "owner")
            held_by = Coalesce(holder, owner, output_field=_ID) if holder else owner
            placed = placed.alias(owned_by=owner, held_by=held_by)
        return placed

    wanted = kinds_shown_to(user, kinds)
    found = [
        (each.kind, prepared(each.waiting(user), each.case, each.holder))
        for each in all_sources()
        if each.kind in wanted
    ]
    records = prepared(waiting_records(user), "case", "addressee")
    if recorded := [kind for kind in _RECORDED_STEPS if kind in wanted]:
        groups = [[kind] for kind in recorded] if by_kind else [recorded]
        found += [(group[0], records.filter(kind__in=group)) for group in groups]
    return found


def _home_of(case: str) -> Func:
    """A record's case or, after a merge, the case that carries on. Only a merged case's row is read."""
    merged = "%(expressions)s IN (SELECT id FROM cases_case WHERE merged_into_id > 0)"
    kept = "SELECT kept.merged_into_id FROM cases_case kept WHERE kept.id = %(expressions)s"
    return Func(
        F(case), template=f"CASE WHEN {merged} THEN ({kept}) ELSE %(expressions)s END", output_field=_ID
    )
