from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Action, Case
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.estimates import mark_looked
from casebayes.web.cases.services.lifecycle import close_case
from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.casework.people.parties import add_key_date
from casebayes.web.casework.supervision.closure import propose_closure
from casebayes.web.casework.supervision.escalation import escalate
from casebayes.web.core.auditlog.models import Entry
from tests.web.factories import days_ago


@pytest.fixture
def today(unit, client_for):
    return lambda user=unit.analyst, **query: client_for(user).get("/", query).context


def test_a_report_after_a_look_on_the_same_day_is_put_down_to_evidence(unit, case, today):
    unit.add_report(case, "calls", 3)
    mark_looked(unit.analyst, case)
    seen = case.risk
    assert today()["moves"].total == 0
    unit.add_report(case)
    (move,) = today()["moves"].items
    assert (move.change.risk_then, move.by_time, move.by_evidence) == (seen, "", "Rose")
    assert move.change.evidence == pytest.approx(case.risk - seen)
    assert move.arrivals == ["Venue visit: yes"]


def test_time_and_evidence_are_split_as_the_library_splits_them(unit, case, today, travel):
    unit.add_report(case)
    mark_looked(unit.analyst, case)
    looked = days_ago(0)
    travel(120)
    (move,) = today()["moves"].items
    assert (move.by_time, move.by_evidence, move.arrivals) == ("Fell", "", [])
    unit.add_report(case)
    (move,) = today()["moves"].items
    expected = assess_case(case).assessment.changes(looked)[case.reference]
    assert (move.change.time, move.change.evidence) == pytest.approx((expected.time, expected.evidence))


def test_one_view_is_one_log_entry_that_names_every_case_shown(unit, case, today):
    escalated, closing, dated = (unit.open_case() for _ in range(3))
    escalate(unit.analyst, escalated, "At the gate.")
    propose_closure(unit.analyst, closing, "Settled.")
    add_key_date(unit.analyst, dated, "event", days_ago(-1), "Fair")
    Case.objects.exclude(pk=case.pk).update(changed_at=timezone.now() - timedelta(days=30), flag_kinds="")
    today(unit.supervisor)
    assert Entry.objects.get(action="case.today").case_ids == [case.pk, escalated.pk, closing.pk, dated.pk]


def test_a_withdrawal_shows(unit, case, today):
    report = unit.add_report(case)
    mark_looked(unit.analyst, case)
    withdraw_report(unit.analyst, report, "Wrong person.")
    (move,) = today()["moves"].items
    assert (move.by_evidence, move.withdrawals) == ("Fell", 1)


def test_marking_as_seen_spares_what_came_in_meanwhile(unit, case, today, client_for):
    other, shown_at = unit.open_case(), timezone.now()
    unit.add_report(other)
    form = {"cases": f"{case.pk} {other.pk}", "shown_at": shown_at.isoformat()}
    client_for(unit.analyst).post(reverse("mark-seen"), form)
    assert [move.row.case for move in today()["moves"].items] == [other]


def test_what_is_due_flagged_and_returned(unit, today):
    late, closed = unit.open_case(review_on=days_ago(2)), unit.open_case(review_on=days_ago(5))
    unit.open_case(review_on=days_ago(-8))
    colleagues = unit.open_case(owner=unit.supervisor)
    hidden = unit.open_case(owner=unit.supervisor, restricted=True, review_on=days_ago(9))
    for case in (colleagues, hidden):
        Action.objects.create(
            case=case, author=case.owner, assignee=unit.analyst, text="Call", due_on=days_ago(0)
        )
    close_case(unit.supervisor, closed, "Settled.", proposed_by=unit.analyst)
    unit.add_report(closed)
    for case in (late, hidden):
        unit.add_report(case, "incident", "failed_attack")
    page = today()
    assert [(each.case, each.overdue) for each in page["due"].items] == [(late, True), (colleagues, False)]
    assert [(each.case, each.what) for each in page["returned"].items] == [(closed, "Venue visit: yes")]
    assert [(row.case, flags[0][0]) for row, flags in page["flagged"].items] == [(late, "Recent incident")]
    assert (page["open_count"], today(whose="all")["open_count"]) == (2, 3)
    assert today(unit.supervisor)["open_count"] == Case.objects.filter(status="open").count()


@pytest.mark.parametrize(
    ("role", "shown"), [("modeller", "worked"), ("auditor", "Log entries"), ("administrator", "may sign in")]
)
def test_other_roles_land_on_a_page_that_names_no_one(unit, case, client_for, role, shown):
    text = client_for(getattr(unit, role)).get("/").text
    assert shown in text
    assert "Exampleton" not in text
    assert case.reference not in text
