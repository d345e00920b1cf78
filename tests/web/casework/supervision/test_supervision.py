from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.attention import needing_attention, reasons_of
from casebayes.web.cases.models import Case, ReasonKind, Review
from casebayes.web.cases.services.details import details_of
from casebayes.web.cases.services.reports import correct_report, withdraw_report
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from casebayes.web.casework.people.merge_plan import plan_merge
from casebayes.web.casework.people.models import CarriedReport
from casebayes.web.casework.supervision import closure as closing
from casebayes.web.casework.supervision import escalation as escalating
from casebayes.web.casework.supervision import handover, partners
from tests.web.factories import bearer, days_ago, make_user


@pytest.fixture
def colleague(unit):
    return make_user("analyst", unit.team)


def is_closed(case):
    return Case.objects.get(pk=case.pk).is_closed


def act(case, assignee, ago, text="Ring the school"):
    return case.actions.create(author=assignee, assignee=assignee, text=text, due_on=days_ago(ago))


def test_the_page_counts_and_lists_what_is_outstanding(unit, colleague, client_for):
    late = unit.open_case(review_on=days_ago(1), opened_on=days_ago(200))
    on_time = unit.open_case(review_on=days_ago(0), owner=colleague)
    unit.close_case(unit.open_case(review_on=days_ago(9)))
    hidden = unit.open_case(team=unit.other_team, owner=unit.outsider, review_on=days_ago(5))
    for case, assignee, ago in ((late, colleague, 2), (late, colleague, 0), (hidden, unit.outsider, 3)):
        act(case, assignee, ago)
    unit.add_report(late, "watch:calls", "start", days_ago(150))
    unit.add_report(on_time, "override", "preparing=1", note="The panel saw the letters.")
    withdraw_report(unit.analyst, unit.add_report(late, "override", "preparing=1", note="Gone"), "No.")
    late.reviews.create(cause=Review.Cause.RETENTION, due_on=days_ago(3))

    items = bearer(unit.supervisor).get("/api/workload").json()["items"]
    counted = {
        each["username"]: {key: count for key, count in each["counts"].items() if count} for each in items
    }
    assert counted == {
        unit.analyst.username: {"reviews": 1, "watches": 1, "retention": 1, "unrated": 1},
        colleague.username: {"actions": 1, "overrides": 1, "unrated": 1},
        unit.supervisor.username: {},
    }
    client = client_for(unit.supervisor)
    for each, cells in client.get("/supervision/").context["workloads"]:
        for column, count in cells:
            if each.user != unit.supervisor:
                assert (
                    len(client.get(f"/cases/?owner={each.user.pk}&{column.query}").context["rows"]) == count
                )


def test_closing_takes_two_people_and_one_is_a_supervisor(unit, case, colleague, client_for):
    client_for(unit.analyst).post(f"/cases/{case.pk}/close/", {"reason": "Settled.", "on": days_ago(0)})
    closure = case.closures.get()
    for user in (unit.analyst, colleague):
        page = client_for(user).post(f"/cases/{case.pk}/close/{closure.pk}/", {"agree": ""})
        api = bearer(user).post(f"/api/cases/{case.pk}/closures/{closure.pk}/answer", {"agree": True})
        assert (bool(page.context["form"].errors), api.status_code, is_closed(case)) == (True, 422, False)
    with pytest.raises(InputError, match="already"):
        closing.propose_closure(colleague, case, "Settled.")
    closing.keep_open(unit.supervisor, closure, "Too soon.")
    with pytest.raises(InputError, match="already answered"):
        closing.sign_off(unit.supervisor, closure)

    own = closing.propose_closure(unit.supervisor, case, "Settled now.")
    with pytest.raises(InputError, match="someone else"):
        closing.sign_off(unit.supervisor, own)
    assert [list(closing.closures_to_sign(user)) for user in (unit.supervisor, colleague)] == [[], [own]]
    assert closing.sign_off(colleague, own).is_closed


def test_a_case_closes_on_the_day_of_the_sign_off_and_late_reports_are_shown(unit, case, client_for, travel):
    closure = closing.propose_closure(unit.analyst, case, "Settled.", days_ago(0))
    travel(3)
    unit.add_report(case)
    assert (
        "1 report has come in"
        in client_for(unit.supervisor).get(f"/cases/{case.pk}/close/{closure.pk}/").text
    )
    assert closing.sign_off(unit.supervisor, closure, revision_seen=case.revision).closed_on == days_ago(0)


def test_an_escalation_stays_at_the_top_until_a_supervisor_acknowledges_it(unit, case, client_for, travel):
    for _ in range(2):
        escalation = escalating.escalate(unit.analyst, case, "At the gate now.")
    travel(40)
    client, paths = client_for(unit.supervisor), ("/", "/?whose=mine", f"/cases/{case.pk}/")
    for path in paths:
        text = client.get(path).text
        assert text.count("At the gate now.") == 1
    assert client.get("/").context["urgent"][0][0].reasons[0].kind == "escalation"
    assert "At the gate" not in client_for(unit.outsider).get("/").text
    with pytest.raises(InputError, match="escalation"):
        unit.close_case(case)
    with pytest.raises(PermissionDenied):
        escalating.acknowledge(unit.analyst, escalation, "Fine.")
    client.post(f"/cases/{case.pk}/escalate/{escalation.pk}/", {"reason": "A car is on its way."})
    assert not any("At the gate now." in client.get(path).text for path in paths)
    assert "A car is on its way." in client.get(f"/cases/{case.pk}/timeline/").text


def test_a_handover_moves_the_case_and_its_actions_and_keeps_the_past(unit, case, colleague, client_for):
    mine, theirs = act(case, unit.analyst, 0), act(case, unit.supervisor, 0)
    with pytest.raises(PermissionDenied):
        handover.hand_over(colleague, case, colleague, "Mine now.")
    for to, note, problem in (
        (unit.outsider, "n", "not in the team"),
        (unit.modeller, "n", "another"),
        (colleague, " ", "blank"),
    ):
        with pytest.raises(InputError, match=problem):
            handover.hand_over(unit.analyst, case, to, note)
    client_for(unit.analyst).post(
        f"/cases/{case.pk}/handover/", {"to": colleague.pk, "note": "Mind the gap."}
    )
    for each in (case, mine, theirs):
        each.refresh_from_db()
    assert (case.owner, mine.assignee, theirs.assignee) == (colleague, colleague, unit.supervisor)
    assert details_of(case, days_ago(1))["owner"] == str(unit.analyst)
    client = client_for(colleague)
    assert "Mind the gap." in client.get("/").text
    client.get(f"/cases/{case.pk}/")
    assert "Mind the gap." not in client.get("/").text


def test_a_handover_waits_until_it_is_read_however_long_that_takes(unit, case, colleague, monkeypatch):
    handover.hand_over(unit.analyst, case, colleague, "Mind the gap.")
    later = timezone.now() + timedelta(days=400)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert [each.case_id for each in handover.unread_handovers(colleague)] == [case.pk]


def test_a_leavers_caseload_is_handed_over_but_for_what_is_hidden(unit, case, colleague, client_for):
    unit.analyst.teams.add(unit.other_team)
    hidden, closed = unit.open_case(team=unit.other_team), unit.close_case(unit.open_case())
    unit.analyst.is_active = False
    unit.analyst.save()
    client = client_for(unit.supervisor)
    assert (path := f"/supervision/handover/{unit.analyst.pk}/") in client.get("/supervision/").text
    assert (
        "2 cases were handed over"
        in client.post(path, {"to": colleague.pk, "note": "Left."}, follow=True).text
    )
    assert dict(Case.objects.values_list("pk", "owner")) == {
        case.pk: colleague.pk,
        closed.pk: colleague.pk,
        hidden.pk: unit.analyst.pk,
    }


def brief(case, recipient, *reports):
    disclosure = case.disclosures.create(author=case.owner, recipient=recipient)
    disclosure.reports.set(reports)
    return disclosure


def owed():
    return {each.disclosure.recipient: each.reports for each in partners.to_tell(Case.objects.all())}


def test_partners_briefed_on_a_changed_report_are_listed_until_told(unit, case, client_for):
    one, two = unit.add_report(case), unit.add_report(case, "calls", "2")
    school, _ = brief(case, "The school", one, two), brief(case, "The clinic", two)
    client = client_for(unit.analyst)
    for step in ("withdraw", "correct"):
        warning = client.get(f"/cases/{case.pk}/reports/{one.pk}/{step}/").text
        assert ("The school" in warning, "The clinic" in warning) == (True, False)
    assert owed() == {}
    page = client.post(f"/cases/{case.pk}/reports/{one.pk}/withdraw/", {"reason": "Not him."}, follow=True)
    assert "The school" in page.text
    correct_report(unit.analyst, two, "Miscounted.", value="3")
    assert owed() == {"The school": [one, two], "The clinic": [two]}
    client.post(f"/cases/{case.pk}/told/{school.pk}/", {"report": one.pk})
    assert owed() == {"The school": [two], "The clinic": [two]}
    assert bearer(unit.auditor).get(f"/api/cases/{case.pk}/partners-to-tell").json()["count"] == 2


@pytest.mark.parametrize("theirs", [0.3, 0.9])
def test_partners_are_followed_through_a_merge(unit, case, theirs):
    twin = unit.open_case()
    ours, other = unit.add_report(case, credibility=0.5), unit.add_report(twin, credibility=theirs)
    brief(case, "The school", ours)
    brief(twin, "The clinic", other)

    def merge():
        same = [pair.ids for pair in plan_merge(case, twin).pairs]
        return merge_cases(unit.supervisor, case, twin, "One person.", same)

    def reasons():
        kind = ReasonKind.PARTNER_TO_TELL
        found = [each for one in (case, twin) for each in reasons_of(unit.analyst, one) if each.kind == kind]
        listed = needing_attention(unit.analyst, Case.objects.all(), [kind])
        assert {each.case_id for each in found} == {each.pk for each in listed}
        return len(found)

    undo_merge(unit.supervisor, merge(), "No.")
    assert (owed(), reasons()) == ({}, 0)
    merge()
    assert (owed(), reasons()) == ({}, 0)
    withdraw_report(unit.analyst, case.reports.get(signal="venue_visit", withdrawn=None), "Not him.")
    assert (owed(), reasons()) == ({"The school": [ours], "The clinic": [other]}, 2)


def test_reasons_read_only_the_merges_behind_their_own_briefs(unit, case):
    kept, twin = unit.open_case(), unit.open_case()
    report = unit.add_report(twin)
    merge_cases(unit.supervisor, kept, twin, "One person.", [])

    def reads_carried_reports(of):
        with CaptureQueriesContext(connection) as queries:
            reasons_of(unit.analyst, of)
        return any(CarriedReport._meta.db_table in each["sql"] for each in queries)

    assert not reads_carried_reports(kept)
    brief(twin, "The clinic", report)
    assert reads_carried_reports(kept)
    assert not reads_carried_reports(case)
