"""Reading reasons: in words for a page of cases, and as a filter and an order for any number."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from typing import Any

from django.db import models
from django.db.models import F, Func, Q, QuerySet, Value, When
from django.db.models.functions import Cast, Coalesce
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
    ids: list[Any] = [
        (
            rows.alias(who=Coalesce("held_by", owner, output_field=_ID)).filter(who=holder.pk)
            if holder
            else rows
        ).values("on_case")
        for rows, owner in _waiting(user, kinds)
    ]
    return cases.filter(pk__in=ids[0].union(*ids[1:], all=True)) if ids else cases.none()


class WaitingList:
    """Which kinds of reason wait on which cases, read once, to filter and sort any number of cases by."""

    def __init__(self, user: User, kinds: Kinds = None) -> None:
        self.user = user
        found = [rows.values_list("on_case", "reason_kind", "held_by") for rows, _ in _waiting(user, kinds)]
        self._rows: list[tuple[int, str, int | None]] = (
            list(found[0].union(*found[1:], all=True)) if found else []
        )

    def among(self, cases: QuerySet[Case]) -> QuerySet[Case]:
        return cases.filter(_is_one_of(case for case, *_ in self._rows))

    def concerning_user(self, cases: QuerySet[Case]) -> QuerySet[Case]:
        """The cases with a reason that is the user's business: the case is theirs, or the step is."""
        asked = (case for case, kind, holder in self._rows if holder == self.user.pk or kind in _FOR_ANYONE)
        return self.among(cases).filter(Q(owner=self.user) | _is_one_of(asked))

    def in_order(self, cases: QuerySet[Case]) -> QuerySet[Case]:
        """In the order of every list: by first reason, then by concern, then by the figure when at large."""
        by_kind = defaultdict(list)
        for case, kind, _ in self._rows:
            by_kind[kind].append(case)
        ranks = [When(_is_one_of(by_kind[kind]), then=kind.rank) for kind in ReasonKind if kind in by_kind]
        order = [models.Case(*ranks, default=len(ReasonKind)).asc()] if ranks else []
        order.append(F("concern").desc(nulls_last=True))
        if not figures_hidden(self.user):
            order.append(Coalesce("risk_at_large", "risk").desc(nulls_first=True))
        return cases.order_by(*order, "pk")

    def kinds_on(self, case_ids: Iterable[int]) -> set[ReasonKind]:
        """Passing these to ``reasons_for`` spares it the search for the others."""
        wanted = set(case_ids)
        return {ReasonKind(kind) for case, kind, _ in self._rows if case in wanted}

    def count_by_holder(self, cases: QuerySet[Case]) -> dict[str, Counter[int]]:
        """For each kind, on how many of the cases it falls to each user, by their id."""
        owners = dict(self.among(cases).values_list("pk", "owner"))
        counts: dict[str, Counter[int]] = defaultdict(Counter)
        for _, kind, holder in {
            (case, kind, who or owners[case]) for case, kind, who in self._rows if case in owners
        }:
            counts[kind][holder] += 1
        return counts


def by_urgency(user: User, cases: QuerySet[Case]) -> QuerySet[Case]:
    return WaitingList(user).in_order(cases)


def count_by_holder(user: User, cases: QuerySet[Case], kinds: Kinds) -> dict[str, Counter[int]]:
    return WaitingList(user, kinds).count_by_holder(cases)


def _is_one_of(case_ids: Iterable[int]) -> Q:
    """Like ``pk__in``, for more ids than a statement may have parameters."""
    written = ",".join(f"{pk:d}" for pk in {0, *case_ids})
    return Q(Func(F("pk"), template=f"%(expressions)s IN ({written})", output_field=models.BooleanField()))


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


def _waiting(user: User, kinds: Kinds) -> list[tuple[QuerySet[Any], F]]:
    """Queries of all that waits, each with its way to the case's owner.

    They add ``on_case``, ``reason_kind`` and ``held_by``, which is null where it falls to the owner.
    """
    wanted = kinds_shown_to(user, kinds)
    found: list[tuple[QuerySet[Any], F | Value, str, str]] = [
        (each.waiting(user), Value(each.kind.value), each.case, each.holder)
        for each in all_sources()
        if each.kind in wanted
    ]
    if recorded := [kind for kind in _RECORDED_STEPS if kind in wanted]:
        found.append((waiting_records(user).filter(kind__in=recorded), F("kind"), "case", "addressee"))
    return [
        (
            records.order_by().annotate(
                on_case=_home_of(case) if case else F("pk"),
                reason_kind=kind,
                held_by=Cast(F(holder) if holder else Value(None), _ID),
            ),
            F(f"{case}__owner" if case else "owner"),
        )
        for records, kind, case, holder in found
    ]


def _home_of(case: str) -> Func:
    """A record's case or, after a merge, the case that carries on. Only a merged case's row is read."""
    merged = "%(expressions)s IN (SELECT id FROM cases_case WHERE merged_into_id > 0)"
    kept = "SELECT kept.merged_into_id FROM cases_case kept WHERE kept.id = %(expressions)s"
    return Func(
        F(case), template=f"CASE WHEN {merged} THEN ({kept}) ELSE %(expressions)s END", output_field=_ID
    )
