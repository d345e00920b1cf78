"""The quick ways of reading reasons agree with asking each source afresh, and are never stale."""

import random
from collections import Counter
from datetime import datetime, time

import pytest
from django.utils import timezone

from casebayes.web.cases import attention
from casebayes.web.cases.attention import ReasonKind, Source, order, queries, raise_reason, statements
from casebayes.web.cases.models import Case, Concern
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.casework.casefile.services.records import add_action
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.casework.people.parties import add_party
from casebayes.web.casework.supervision.closure import propose_closure
from casebayes.web.casework.supervision.escalation import escalate
from casebayes.web.core.access import visible_cases
from tests.web.factories import days_ago, make_user


def messy_unit(unit, seed):
    draw, staff = random.Random(seed), [unit.analyst, make_user("analyst", unit.team)]
    causes = [
        lambda case: set_concern(case.owner, case, draw.choice(list(Concern)), "Judged."),
        lambda case: add_action(case.owner, case, "Ring", draw.choice(staff), days_ago(draw.randint(-9, 3))),
        lambda case: add_key_date(case.owner, case, "hearing", days_ago(-draw.randint(1, 20)), "Court"),
        lambda case: add_party(case.owner, case, "person", "Pat Example"),
        lambda case: raise_reason(case, ReasonKind.RED_FLAG, 1, "Made a threat"),
        lambda case: raise_reason(case, ReasonKind.CLOSURE_REFUSED, 1, "No.", addressee=draw.choice(staff)),
        lambda case: escalate(case.owner, case, "At the gate."),
        lambda case: propose_closure(case.owner, case, "Quiet."),
    ]
    cases = [unit.open_case(owner=draw.choice(staff)) for _ in range(16)]
    for case in cases[2:]:
        for cause in draw.sample(causes, draw.randint(0, 2)):
            cause(case)
    raise_reason(cases[1], ReasonKind.RED_FLAG, 2, "Before the merge")
    merge_cases(unit.supervisor, cases[0], cases[1], "One person.")
    for case in cases[2:]:
        Case.objects.filter(pk=case.pk).update(risk=draw.choice([0.1, 0.2]), restricted=draw.random() < 0.2)
    return [*staff, unit.supervisor]


def asked_afresh(user):
    """A case, a kind and a holder for each record that waits."""
    home = {pk: kept or pk for pk, kept in Case.objects.values_list("pk", "merged_into")}
    return [
        (home[row[0]], source.kind, row[1] if source.holder else None)
        for source in queries.sources_shown_to(user)
        for row in source.waiting(user, *source.given(None)).values_list(
            source.case or "pk", source.holder or "pk"
        )
    ]


@pytest.mark.parametrize(("seed", "few"), [(1, 0), (2, 1000)])
def test_every_reading_agrees_with_the_sources(unit, monkeypatch, seed, few):
    monkeypatch.setattr(statements, "_LOOKED_UP_ONE_BY_ONE", few)
    monkeypatch.setattr(order, "_SORTED_WHOLE", few)
    monkeypatch.setattr(queries, "_MOST_NAMED", few)
    for user in messy_unit(unit, seed):
        visible = visible_cases(user)
        cases = visible.in_bulk()
        waiting = [each for each in asked_afresh(user) if each[0] in cases]
        kinds = {pk: [kind for case, kind, _ in waiting if case == pk] for pk, *_ in waiting}
        kinds = {pk: sorted(set(own), key=lambda kind: kind.rank) for pk, own in kinds.items()}
        assert 3 < len(kinds) < len(cases)
        assert attention.kinds_for(user, cases) == kinds
        worded = attention.reasons_for(user, cases)
        assert {pk: list(dict.fromkeys(r.kind for r in own)) for pk, own in worded.items() if own} == kinds

        place = {
            pk: (kinds[pk][0].rank if pk in kinds else 99, -(case.concern or 0), -(case.risk or 2), pk)
            for pk, case in cases.items()
        }
        expected = sorted(cases, key=place.get)
        assert attention.by_urgency(user, visible) == expected
        assert attention.by_urgency(user, visible, only_waiting=True) == expected[: len(kinds)]
        for listed in (expected, expected[2::2]):
            pages = attention.UrgencyPages(user, visible.filter(pk__in=listed))
            assert [pk for start in range(0, len(pages), 3) for pk in pages[start : start + 3]] == listed

        held = {(case, kind, who or cases[case].owner_id) for case, kind, who in waiting}
        theirs = attention.needing_attention(user, visible, holder=user)
        assert {case.pk for case in theirs} == {case for case, _, who in held if who == user.pk}
        counts = attention.count_by_holder(user, visible, None)
        assert {(kind, who): n for kind in counts for who, n in counts[kind].items()} == Counter(
            (kind, who) for _, kind, who in held
        )
        assert {case.pk for case in attention.cases_concerning(user)} == {
            *(case.pk for case in cases.values() if case.owner == user),
            *(pk for pk, kind, who in held if who == user.pk or kind in ("escalation", "closure_proposed")),
        }


def test_no_source_depends_on_the_time_of_day(unit, monkeypatch):
    def written_at(hour):
        now = timezone.make_aware(datetime.combine(today, time(hour)))
        monkeypatch.setattr(timezone, "now", lambda: now)
        statements._written.cache_clear()
        return statements.all_that_waits(unit.supervisor, queries.sources_shown_to(unit.supervisor))

    today = timezone.localdate()
    assert written_at(4) == written_at(23)


def test_a_source_reads_stored_facts_only_through_given(unit):
    def latest(case_ids=None):
        return (Case.objects.latest("pk").pk,)

    def waiting(user, *pk):
        return Case.objects.filter(pk__in=pk or latest())

    def cases_from(source):
        return [case for _, _, case, _ in statements.all_that_waits(unit.analyst, [source]).rows()]

    declared = Source(ReasonKind.IMMINENT, waiting, None, case="", given=latest)
    for _ in range(2):
        case = unit.open_case()
        assert cases_from(declared) == [case.pk]
    with pytest.raises(RuntimeError, match="would go stale"):
        cases_from(Source(ReasonKind.IMMINENT, waiting, None, case=""))


def test_a_quiet_case_costs_one_query_for_all_its_sources(unit, case, django_assert_max_num_queries):
    with django_assert_max_num_queries(4):  # With shadow mode, the live models and the merges.
        assert attention.reasons_of(unit.analyst, case) == []
