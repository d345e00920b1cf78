"""Plans, actions, reviews, decisions and details, with two people at work."""

from casebayes.web.cases.models import Case
from casebayes.web.casework.casefile.services import records
from tests.web.casework.casefile.pages import address, filled_in, text_of
from tests.web.factories import days_ago, make_user


def test_a_decision_keeps_its_figure_and_its_dissent(unit, case, analyst, supervisor):
    decided = {"summary": "Keep open", "reason": "Too soon to say.", "csrfmiddlewaretoken": "one page"}
    figure = case.risk
    for _ in range(2):
        analyst.post(address("decide", case), decided)
    decision = case.decisions.get()
    unit.add_report(case, "vehicle_hired")
    supervisor.post(address("dissent", case), {"decision": decision.pk, "text": "Refer it."})
    assert decision.estimate.risk == figure != case.risk
    assert "Dissent from “Keep open” Refer it." in text_of(analyst.get(address("plan", case)))


def test_a_plan_written_over_a_colleagues_is_held_back_once(case, analyst, supervisor):
    url = address("set-plan", case)
    mine = filled_in(analyst.get(url), text="Visit weekly.", review_on=days_ago(-10))
    supervisor.post(url, {"text": "Refer to health.", "review_on": days_ago(-20)})
    page = analyst.post(url, mine)
    assert "Visit weekly." in text_of(page)
    assert "Refer to health." in text_of(page)
    assert case.plans.count() == 1
    analyst.post(url, filled_in(page))
    assert [plan.text for plan in case.plans.order_by("pk")] == ["Refer to health.", "Visit weekly."]
    assert Case.objects.get(pk=case.pk).review_on == days_ago(-10)


def test_actions_go_to_those_who_may_see_the_case_and_are_done_once(unit, analyst, supervisor):
    case, colleague = unit.open_case(restricted=True), make_user("analyst", unit.team)
    for user in (colleague, unit.modeller, unit.outsider, unit.supervisor):
        analyst.post(
            address("add-action", case), {"text": "Call", "assignee": user.pk, "due_on": days_ago(1)}
        )
    action = case.actions.get()
    assert action.assignee == unit.supervisor
    assert "Overdue" in text_of(analyst.get(address("case", case)))
    url = address("complete-action", case, action.pk)
    called = {"outcome": "Called.", "csrfmiddlewaretoken": "one page"}
    assert [supervisor.post(url, called).status_code for _ in range(2)] == [302, 302]
    late = text_of(analyst.post(url, {"outcome": "I rang too."}))
    assert "already marked" in late
    assert "I rang too." in late
    assert case.actions.get().outcome == "Called."


def test_a_review_settles_what_was_owed_and_sets_the_next(unit, case, analyst):
    url = address("review", case)
    assert "has passed" in text_of(analyst.post(url, {"outcome": "Quiet.", "review_on": days_ago(1)}))
    assert not case.reviews.exists()
    analyst.post(url, {"outcome": "Quiet.", "review_on": days_ago(-30)})
    assert Case.objects.get(pk=case.pk).review_on == days_ago(-30)
    unit.close_case(case)
    unit.add_report(case)
    analyst.post(url, filled_in(analyst.get(url), outcome="Innocent."))
    assert list(case.reviews.order_by("pk").values_list("cause", "outcome")) == [
        ("routine", "Quiet."),
        ("report_on_closed", "Innocent."),
    ]


def test_two_peoples_edits_are_merged_and_a_clash_shows_both(case, analyst, supervisor):
    url = address("edit", case)
    mine = filled_in(analyst.get(url), area="Docks", aliases="Zo\r\nZed")
    supervisor.post(url, filled_in(supervisor.get(url), area="Hills", route="School", restricted=True))
    page = analyst.post(url, mine)
    assert "Someone else changed this to “Hills”" in text_of(page)
    assert Case.objects.get(pk=case.pk).area == "Hills"

    assert analyst.post(url, filled_in(page)).status_code == 302
    case.refresh_from_db()
    assert (case.area, case.route, case.restricted) == ("Docks", "School", True)
    said = text_of(analyst.get(address("details", case)))
    assert "Zo; Zed" in said
    assert "Area was “Hills”" in said


def test_only_the_owner_or_a_supervisor_changes_who_may_see_a_case(unit, case, client_for):
    colleague, url = client_for(make_user("analyst", unit.team)), address("edit", case)
    colleague.post(url, filled_in(colleague.get(url), area="Docks", team=unit.team.pk, restricted=True))
    case.refresh_from_db()
    assert (case.area, case.restricted) == ("Docks", False)


def test_an_owner_who_hands_on_a_restricted_case_is_sent_home(unit, analyst):
    url = address("edit", unit.open_case(restricted=True))
    assert analyst.post(url, filled_in(analyst.get(url), owner=unit.supervisor.pk)).url == "/"


def test_the_timeline_merges_by_date_filters_and_pages(unit, case, analyst):
    for days in range(55):
        records.add_note(unit.analyst, case, days_ago(days), f"Note {days}", "C")
    visit = unit.add_report(case, date=days_ago(3))
    url = address("timeline", case)
    events = [event for page in (1, 2) for event in analyst.get(url, {"page": page}).context["events"]]
    assert [event.date for event in events] == [days_ago(days) for days in sorted([*range(55), 3, 60])]
    assert analyst.get(url, {"show": "Reports"}).context["events"][0].record == visit
