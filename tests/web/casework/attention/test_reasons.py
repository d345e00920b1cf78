"""The one list of reasons: its order, and that each stays until a named person deals with it."""

import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.attention import (
    ReasonKind,
    by_urgency,
    deal_with,
    dealt_with,
    needing_attention,
    raise_reason,
    reasons_of,
)
from casebayes.web.cases.models import Case, Concern
from casebayes.web.cases.services.concern import set_concern
from casebayes.web.cases.services.lifecycle import reopen_case
from casebayes.web.casework.casefile.services.records import add_action, complete_review
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.casework.supervision.escalation import escalate
from casebayes.web.core.conflicts import EditConflictError
from tests.web.factories import days_ago


def kinds(user, case):
    return [each.kind for each in reasons_of(user, case)]


def test_a_case_lists_its_reasons_and_cases_sort_in_the_same_order(unit):
    user, everything = unit.analyst, unit.open_case()
    causes = {
        "imminent": lambda case: set_concern(user, case, Concern.IMMINENT, "Named a day."),
        "action_overdue": lambda case: add_action(user, case, "Ring the school", user, days_ago(2)),
        "key_date": lambda case: add_key_date(user, case, "hearing", days_ago(-3), "Family court"),
        "red_flag": lambda case: raise_reason(case, ReasonKind.RED_FLAG, 1, "Made a threat"),
        "escalation": lambda case: escalate(user, case, "At the gate."),
    }
    quiet, cases = unit.open_case(), {kind: unit.open_case() for kind in causes}
    for kind, cause in causes.items():
        cause(cases[kind])
        cause(everything)
    assert kinds(user, everything) == [*reversed(causes), "review_due"]
    others = Case.objects.exclude(pk=everything.pk)
    assert by_urgency(user, others) == [case.pk for case in (*reversed(cases.values()), quiet)]
    assert set(needing_attention(user, others)) == set(cases.values())
    assert list(needing_attention(user, others, [ReasonKind.RED_FLAG])) == [cases["red_flag"]]


def test_a_key_date_waits_from_a_fortnight_before_until_someone_answers(unit, case, travel):
    add_key_date(unit.analyst, case, "release", days_ago(-15), "From prison")
    add_key_date(unit.analyst, case, "hearing", days_ago(5), "Entered afterwards")
    assert kinds(unit.analyst, case) == []
    travel(1)
    assert kinds(unit.analyst, case) == ["key_date"]
    travel(40)
    (reason,) = reasons_of(unit.analyst, case)
    with pytest.raises(InputError, match="Say what you did"):
        deal_with(unit.supervisor, case, [reason.key], " ")
    deal_with(unit.supervisor, case, [reason.key], "She was warned.")
    assert kinds(unit.analyst, case) == []
    (dealt,) = dealt_with(unit.analyst, case)
    assert (dealt.words, dealt.dealt_by, dealt.outcome) == (reason.words, unit.supervisor, "She was warned.")
    with pytest.raises(EditConflictError):
        deal_with(unit.analyst, case, [reason.key], "Me too.")


def test_an_escalation_cannot_be_waved_away(unit, case):
    escalate(unit.analyst, case, "At the gate.")
    with pytest.raises(InputError):
        deal_with(unit.analyst, case, [reasons_of(unit.analyst, case)[0].key], "Seen.")
    assert kinds(unit.analyst, case) == ["escalation"]


def test_a_review_owed_outlasts_reopening(unit, case):
    unit.close_case(case, on=days_ago(10))
    unit.add_report(case)
    reopen_case(unit.analyst, case, "A new report.")
    assert "report_on_closed" in kinds(unit.analyst, case)
    complete_review(unit.analyst, case, "Read it.", days_ago(-30), case.reviews.values_list("pk", flat=True))
    assert "report_on_closed" not in kinds(unit.analyst, case)


def test_the_page_deals_only_with_what_was_ticked(unit, case, client_for):
    for number in (1, 2):
        raise_reason(case, ReasonKind.RED_FLAG, number, f"<b>Threat {number}")
    client, url = client_for(unit.analyst), reverse("attention:deal", args=[case.pk])
    assert "&lt;b&gt;Threat 2" in client.get(url).text
    answer = {"reasons": ["red_flag:1"], "outcome": "Police told."}
    assert client_for(unit.auditor).post(url, answer).status_code == 403
    assert client.post(url, answer).status_code == 302
    assert [each.key for each in reasons_of(unit.analyst, case)] == ["red_flag:2"]
