"""Reading reasons: in words for a page of cases, and as a filter or a count for any number."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from functools import cache, partial

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from casebayes.web.cases.attention.reason import (
    DEAL_ROUTE,
    FROM_FIGURES,
    Description,
    Reason,
    Source,
    Step,
    all_sources,
)
from casebayes.web.cases.attention.statements import all_that_waits
from casebayes.web.cases.models import Case, ReasonKind, ReasonRecord, Report
from casebayes.web.core.access import figures_hidden, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import one_of

Kinds = Collection[ReasonKind] | None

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
_MOST_NAMED = 10_000
"""For more cases than this, it is quicker to read what waits on every case."""


def reasons_for(user: User, case_ids: Iterable[int], kinds: Kinds = None) -> dict[int, list[Reason]]:
    """Each case's waiting reasons, most urgent first. The caller has found the cases to be visible."""
    found: dict[int, list[Reason]] = {pk: [] for pk in case_ids}
    sources, cases_by_record = sources_shown_to(user, kinds), defaultdict[int, dict[int, int]](dict)
    for place, record, case, _ in all_that_waits(user, sources, found).rows() if found else ():
        if case in found:
            cases_by_record[place][record] = case
    listed = set()
    for place, cases in sorted(cases_by_record.items()):
        source = sources[place]
        facts = source.given(set(cases.values()))
        for each in source.waiting(user, *facts).filter(pk__in=one_of(cases)):
            reason = Reason(cases[each.pk], source.kind, *_parts(source.describe(each, user)))
            # A release can be both a key date and a planned end of custody.
            if not isinstance(each, ReasonRecord) or (reason.case_id, reason.key) not in listed:
                listed.add((reason.case_id, reason.key))
                found[reason.case_id].append(reason)
    for reasons in found.values():
        reasons.sort(key=_urgency)
    return found


def _urgency(reason: Reason) -> tuple[int, int, str]:
    """The earliest of a kind leads, but the latest red flag: one document can bring years of them."""
    day = (reason.since or date.max).toordinal()
    return reason.kind.rank, -day if reason.kind == ReasonKind.RED_FLAG else day, reason.identity


def reasons_of(user: User, case: Case) -> list[Reason]:
    return reasons_for(user, [case.pk])[case.pk]


def kinds_for(user: User, case_ids: Collection[int], kinds: Kinds = None) -> dict[int, list[ReasonKind]]:
    """The kinds of ``reasons_for``, for those cases that have any. With no words to write, it is quicker."""
    sources, wanted = sources_shown_to(user, kinds), set(case_ids)
    waiting = all_that_waits(user, sources, wanted if len(wanted) <= _MOST_NAMED else None)
    found: dict[int, list[ReasonKind]] = {}
    for place, case in sorted(waiting.inside("SELECT source, on_case FROM {}").rows()) if wanted else ():
        if case in wanted and (kind := sources[place].kind) not in (own := found.setdefault(case, [])):
            own.append(kind)
    return found


def needing_attention(
    user: User, cases: QuerySet[Case], kinds: Kinds = None, *, holder: User | None = None
) -> QuerySet[Case]:
    """The cases that have a reason: of one of the ``kinds``, and that falls to ``holder``, if given."""
    waiting = all_that_waits(user, sources_shown_to(user, kinds))
    if not holder:
        return cases.filter(pk__in=waiting.inside("SELECT on_case FROM {}").subquery())
    owner = "(SELECT owner_id FROM cases_case WHERE id = on_case)"
    theirs = waiting.inside(f"SELECT on_case FROM {{}} WHERE COALESCE(held_by, {owner}) = %s", holder.pk)
    return cases.filter(pk__in=theirs.subquery())


def cases_concerning(user: User) -> QuerySet[Case]:
    """The visible cases whose reasons are the user's business: the case is theirs, or a step on it is."""
    sources = sources_shown_to(user)
    held = all_that_waits(user, [each for each in sources if each.holder])
    for_anyone = all_that_waits(user, [each for each in sources if each.kind in _FOR_ANYONE])
    asked = held.inside("SELECT on_case FROM {} WHERE held_by = %s", user.pk).rows()
    asked += for_anyone.inside("SELECT on_case FROM {}").rows()
    owned = Case.objects.filter(owner=user).values_list("pk")
    return visible_cases(user).filter(pk__in=one_of(pk for (pk,) in (*asked, *owned)))


def count_by_holder(user: User, cases: QuerySet[Case], kinds: Kinds) -> dict[str, Counter[int]]:
    """For each kind, on how many of the cases it falls to each user, by their id."""
    sources = sources_shown_to(user, kinds)
    rows = all_that_waits(user, sources).rows()
    owners = dict(cases.filter(pk__in=one_of(case for _, _, case, _ in rows)).values_list("pk", "owner"))
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for _, kind, holder in {
        (case, sources[place].kind, who or owners[case]) for place, _, case, who in rows if case in owners
    }:
        counts[kind][holder] += 1
    return counts


def reason_from(record: ReasonRecord, case_id: int) -> Reason:
    """One that has been dealt with."""
    dealt_on = timezone.localdate(record.dealt_at) if record.dealt_at else None
    parts = _parts(_describe_record(record))
    return Reason(case_id, ReasonKind(record.kind), *parts, record.dealt_by, dealt_on, record.outcome)


def kinds_shown_to(user: User, kinds: Kinds = None) -> list[ReasonKind]:
    """The kinds, or those of them that were asked for, that shadow mode does not hide."""
    hidden = FROM_FIGURES if figures_hidden(user) else frozenset()
    return [kind for kind in ReasonKind if kind not in hidden and (kinds is None or kind in kinds)]


def sources_shown_to(user: User, kinds: Kinds = None) -> list[Source]:
    """Most urgent first."""
    wanted = set(kinds_shown_to(user, kinds))
    return [source for source in _sources() if source.kind in wanted]


@cache
def _sources() -> list[Source]:
    """Those that apps register and, after them within each kind, the reasons that events have raised."""
    raised = [
        Source(kind, partial(_records, kind=kind), _describe_record, holder="addressee")
        for kind in _RECORDED_STEPS
    ]
    return sorted([*all_sources(), *raised], key=lambda source: source.kind.rank)


def _records(user: User, kind: ReasonKind) -> QuerySet[ReasonRecord]:
    for_them = Q(addressee=None) | Q(addressee=user)
    # Given a range, SQLite asks the small index of withdrawn reports, and not their table.
    its_report = Report.with_staged.filter(pk__gte=OuterRef("report"), pk__lte=OuterRef("report"))
    withdrawn = Exists(its_report.filter(withdrawn__isnull=False))
    return ReasonRecord.objects.filter(for_them, ~withdrawn, kind=kind, dealt_at=None)


def _describe_record(record: ReasonRecord, user: User | None = None) -> Description:
    step = Step(_RECORDED_STEPS[ReasonKind(record.kind)], DEAL_ROUTE)
    report = (record.case_id, record.report_id) if record.report_id else None
    return Description(record.identity, record.words, record.since, step, report)


def _parts(described: Description) -> tuple[str, str, date | None, Step, tuple[int, int] | None]:
    return str(described.identity), *described[1:]
