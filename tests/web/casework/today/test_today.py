from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Action, Case
from casebayes.web.cases.services.assessment import assess_case
from casebayes.web.cases.services.estimates import mark_looked
from casebayes.web.cases.services.lifecycle import close_case, reopen_case
from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.casework.casefile.services.records import add_note
from casebayes.web.casework.people.key_dates import add_key_date
from casebayes.web.casework.supervision.closure import keep_open, propose_closure
from casebayes.web.casework.supervision.escalation import acknowledge, escalate
from casebayes.web.core.auditlog.models import Entry
from tests.web.factories import days_ago


@pytest.fixture
def today(unit, client_for):
    return lambda user=unit.analyst, **query: client_for(user).get("/", query).context


def news(page):
    return {row.case: new for row, new in page["urgent"] + page["changed"] if new}


def reasons(page):
    return [(row.case, [each.kind for each in row.reasons]) for row, _ in page["urgent"]]


def test_a_report_after_a_look_on_the_same_day_is_put_down_to_evidence(unit, case, today):
    unit.add_report(case, "calls", 3)
    mark_looked(unit.analyst, case)
    seen = case.risk
    assert news(today()) == {}
    unit.add_report(case)
    (move,) = news(today()).values()
    assert (move.change.risk_then, move.by_time, move.by_evidence) == (seen, "", "Rose")
    assert move.change.evidence == pytest.approx(case.risk - seen)
    assert move.arrivals == ["Venue visit"]


def test_a_case_never_seen_is_news_for_a_week_after_a_row_is_recorded(unit, case, today, travel):
    assert news(today(unit.supervisor)) == {}
    unit.add_report(case, "calls", 1)
    assert list(news(today(unit.supervisor))) == [case]
    travel(9)
    Case.objects.update(changed_at=timezone.now())  # As an import of its history does.
    assert news(today(unit.supervisor)) == {}


def test_time_and_evidence_are_split_as_the_library_splits_them(unit, case, today, travel):
    unit.add_report(case)
    mark_looked(unit.analyst, case)
    looked = days_ago(0)
    travel(120)
    (move,) = news(today()).values()
    assert (move.by_time, move.by_evidence, move.arrivals) == ("Fell", "", [])
    unit.add_report(case)
    (move,) = news(today()).values()
    expected = assess_case(case).assessment.changes(looked)[case.reference]
    assert (move.change.time, move.change.evidence) == pytest.approx((expected.time, expected.evidence))


def test_one_view_is_one_log_entry_that_names_every_case_shown(unit, case, today):
    unit.add_report(case, "calls", 0)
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
    (move,) = news(today()).values()
    assert (move.by_evidence, move.withdrawals) == ("Fell", 1)


def test_a_note_is_not_announced_as_a_withdrawal(unit, case, today):
    withdraw_report(unit.analyst, unit.add_report(case), "Wrong person.")
    case.refresh_from_db()
    mark_looked(unit.analyst, case)
    add_note(unit.supervisor, case, days_ago(0), "Rang the school.", "P")
    new = news(today())[case]
    assert (new.withdrawals, new.sentences) == (0, ["A note was added."])


def test_a_reopening_on_the_day_of_closing_is_no_withdrawal(unit, case, today):
    mark_looked(unit.analyst, case)
    unit.close_case(case)
    reopen_case(unit.supervisor, case, "Closed in error.")
    new = news(today())[case]
    assert (new.withdrawals, new.sentences) == (0, ["The case was reopened."])


def test_a_refusal_and_an_acknowledgement_reach_the_analyst_and_wait_to_be_read(
    unit, case, today, client_for
):
    keep_open(unit.supervisor, propose_closure(unit.analyst, case, "Settled."), "Too soon.")
    acknowledge(unit.supervisor, escalate(unit.analyst, case, "At the gate."), "A car is on its way.")
    client_for(unit.analyst).get(f"/cases/{case.pk}/")
    ((row, _),) = today()["urgent"]
    assert [(each.kind, each.words) for each in row.reasons] == [
        ("escalation_answered", f"{unit.supervisor}: A car is on its way."),
        ("closure_refused", f"{unit.supervisor}: Too soon."),
    ]
    assert reasons(today(unit.supervisor)) == []
    client_for(unit.analyst).post(row.reasons[0].url, {"reasons": [each.key for each in row.reasons]})
    assert reasons(today()) == []


def test_a_colleagues_escalation_heads_my_list_and_each_case_shows_once(unit, case, today):
    theirs = unit.open_case(owner=unit.supervisor)
    escalate(unit.supervisor, theirs, "At the gate.")
    add_key_date(unit.analyst, case, "event", days_ago(-1), "Fair")
    unit.add_report(case, "calls", 0)
    page = today()
    assert (reasons(page), page["changed"]) == ([(theirs, ["escalation"]), (case, ["key_date"])], [])
    assert news(page)[case].arrivals


def test_marking_as_seen_spares_what_came_in_meanwhile(unit, case, today, client_for):
    unit.add_report(case, "calls", 0)
    other, shown_at = unit.open_case(), timezone.now()
    unit.add_report(other, "calls", 0)
    form = {"cases": f"{case.pk} {other.pk}", "shown_at": shown_at.isoformat()}
    client_for(unit.analyst).post(reverse("mark-seen"), form)
    assert list(news(today())) == [other]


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
    assert [(case, kinds[0]) for case, kinds in reasons(page)] == [
        (late, "red_flag"),
        (closed, "report_on_closed"),
        (colleagues, "action_due"),
    ]
    assert "review_overdue" in reasons(page)[0][1]
    assert page["urgent"][1][0].reasons[0].words == "Venue visit"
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
