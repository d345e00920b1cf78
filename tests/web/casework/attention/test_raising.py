"""The reasons that a case's own rows raise."""

import polars as pl
import pytest

from casebayes.web.cases.attention import deal_with, dealt_with, reasons_of
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import current_estimate, invalidate
from casebayes.web.cases.services.reports import add_rows, correct_report, withdraw_report
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from tests.web.factories import bearer, days_ago, template_model


@pytest.fixture
def stalker(unit):
    return unit.open_case(model=template_model("stalking"), opened_on=days_ago(400), recorded=days_ago(400))


def waiting(unit, case, kind):
    current_estimate(case)
    return [each for each in reasons_of(unit.analyst, case) if each.kind == kind]


def test_each_red_flag_waits_for_a_person_however_weak_or_late(unit, stalker, travel):
    unit.add_report(stalker, "threat_made", "no")
    assert waiting(unit, stalker, "red_flag") == []
    unit.add_report(stalker, "threat_made", "yes", days_ago(200), credibility=0.05)
    travel(300)
    (first,) = waiting(unit, stalker, "red_flag")
    assert "red_flag" not in stalker.flag_kinds
    deal_with(unit.analyst, stalker, [first.key], "Police told.")
    for _ in range(2):
        second = unit.add_report(stalker, "threat_made", "yes")
        (reason,) = waiting(unit, stalker, "red_flag")
        withdraw_report(unit.analyst, second, "Someone else.")
    assert (reason.key != first.key, waiting(unit, stalker, "red_flag")) == (True, [])


def test_imported_history_raises_nothing(unit, stalker):
    days = [days_ago(ago) for ago in (300, 200, 100)]
    rows = pl.DataFrame(
        {"case": stalker.reference, "date": days, "recorded": days, "signal": "threat_made", "value": "yes"}
    )
    assert add_rows(unit.supervisor, rows, keep_recorded=True).rows == 3
    assert reasons_of(unit.analyst, stalker) == []


def test_an_old_red_flag_follows_a_merge_and_its_undoing(unit, stalker, travel):
    kept = unit.open_case(model=stalker.model)
    unit.add_report(stalker, "target_approached", "yes")
    deal_with(unit.analyst, stalker, [waiting(unit, stalker, "red_flag")[0].key], "Police told.")
    unit.add_report(stalker, "threat_made", "yes")
    travel(100)
    merge = merge_cases(unit.supervisor, kept, stalker, "One person.")
    assert (len(waiting(unit, kept, "red_flag")), waiting(unit, stalker, "red_flag")) == (1, [])
    undo_merge(unit.supervisor, merge, "Two people.")
    assert (waiting(unit, kept, "red_flag"), len(waiting(unit, stalker, "red_flag"))) == ([], 1)


def plan_release(case, days):
    release = case.reports.create(
        author=case.owner, signal="circumstance:custody", value="stop", date=days_ago(-days)
    )
    invalidate(Case.objects.filter(pk=case.pk))
    return release


def test_a_held_person_keeps_their_place_and_their_release_is_a_reason(unit, stalker, client_for, travel):
    free = unit.open_case(model=stalker.model)
    for ago in (30, 20, 12):
        unit.add_report(stalker, "threat_made", "yes", days_ago(ago))
        unit.add_report(stalker, "target_approached", "yes", days_ago(ago))
    unit.add_report(stalker, "circumstance:custody", "start", days_ago(10))
    assert stalker.risk < current_estimate(free).risk < stalker.risk_at_large
    client = client_for(unit.analyst)
    assert [row.case for row, _ in client.get("/cases/?sort=-risk").context["rows"]] == [stalker, free]
    assert [row.case for row, _ in client.get("/cases/?show=held").context["rows"]] == [stalker]

    release = plan_release(stalker, 16)
    assert all(words in client.get("/cases/").text for words in ("at&nbsp;large", "with release on"))
    assert bearer(unit.analyst).get(f"/api/cases/{stalker.pk}").json()["estimate"]["release_date"] == str(
        release.date
    )
    assert waiting(unit, stalker, "key_date") == []
    travel(2)
    assert [each.since for each in waiting(unit, stalker, "key_date")] == [release.date]
    withdraw_report(unit.analyst, release, "Put back.")
    plan_release(stalker, 60)
    assert waiting(unit, stalker, "key_date") == []


def test_an_adverse_report_puts_an_override_in_doubt_until_it_is_made_afresh(unit, case, travel):
    override = unit.add_report(case, "override", "motivated=1", days_ago(0), note="Interviewed.")
    travel(8)
    unit.add_report(case, "venue_visit", "no", days_ago(0))
    assert waiting(unit, case, "override") == []
    unit.add_report(case, "calls", 9, days_ago(0))
    assert any("Calls" in each.words for each in waiting(unit, case, "override"))
    correct_report(unit.analyst, override, "A slip.", note="Interviewed twice.")
    assert waiting(unit, case, "override")
    unit.add_report(case, "override", "motivated=1", days_ago(0), note="Seen the calls.")
    assert waiting(unit, case, "override") == []
    assert {each.dealt_by for each in dealt_with(unit.analyst, case)} == {unit.analyst}


def test_a_sharp_rise_is_raised_once_and_outlasts_the_fall(unit, case, travel):
    before = current_estimate(case).risk
    unit.add_report(case, "calls", 0)
    assert waiting(unit, case, "sharp_rise") == []
    unit.add_report(case, "venue_visit", "yes")
    unit.add_report(case, "calls", 9, days_ago(9))
    assert case.risk > 2 * before
    rises = waiting(unit, case, "sharp_rise")
    travel(1)
    assert waiting(unit, case, "sharp_rise") == rises != []
    travel(300)
    assert waiting(unit, case, "sharp_rise") == rises


def test_what_a_case_was_opened_with_is_no_rise(unit):
    case = unit.open_case(opened_on=days_ago(0), recorded=days_ago(0))
    before = current_estimate(case).risk
    unit.add_report(case, "venue_visit", "yes", days_ago(0))
    unit.add_report(case, "calls", 9, days_ago(0))
    assert (case.risk > 2 * before, waiting(unit, case, "sharp_rise")) == (True, [])


def test_a_run_of_red_flags_crowds_no_other_reason_off_today(unit, stalker, client_for):
    for ago in range(1, 6):
        unit.add_report(stalker, "threat_made", "yes", days_ago(ago))
    stalker.actions.create(
        author=unit.analyst, assignee=unit.analyst, text="Ring the school", due_on=days_ago(1)
    )
    assert "Ring the school" in client_for(unit.analyst).get("/").text


def test_a_threat_on_a_closed_case_is_a_red_flag(unit, stalker):
    unit.close_case(stalker, on=days_ago(50))
    unit.add_report(stalker, "threat_made", "yes")
    assert [each.kind for each in reasons_of(unit.analyst, stalker)] == ["red_flag", "report_on_closed"]
