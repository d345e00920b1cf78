"""Withdrawing a report offers to withdraw its retellings."""

import pytest

from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.cases.services.retellings import retellings_of
from tests.web.casework.casefile.pages import address, text_of
from tests.web.factories import bearer, days_ago


@pytest.fixture
def story(unit, case):
    """A report, its retelling, and the same from its origin on another day."""
    tellings = [("Café log", 3), ("CAFÉ LOG", 3), ("Café log", 9)]
    return [unit.add_report(case, origin=origin, date=days_ago(days)) for origin, days in tellings]


def standing(case):
    return list(case.reports.filter(signal="venue_visit", withdrawn=None).order_by("pk"))


def test_a_retelling_has_the_same_signal_value_and_origin(unit, case, story):
    unit.add_report(case, origin="Patrol", date=days_ago(3))
    unit.add_report(case, value="no", origin="Café log", date=days_ago(3))
    assert retellings_of(story[0]) == story[1:]
    nameless = [unit.add_report(case, origin="unknown") for _ in range(2)]
    assert retellings_of(nameless[0]) == []


def test_only_the_ticked_ones_go_and_the_preview_follows_the_ticks(unit, case, story, client_for):
    client, url = client_for(unit.analyst), address("withdraw", case, story[0].pk)
    page = client.get(url)
    assert "Withdraw its retellings too" in text_of(page)
    assert page.context["supposed"].is_unchanged
    ticks = {"retellings": [story[1].pk]}
    previewed = client.post(url, ticks | {"preview": "", "reason": "Made up."}).context["supposed"].then.risk
    assert (previewed < case.risk, standing(case)) == (True, story)
    client.post(url, ticks | {"reason": "Made up."})
    case.refresh_from_db()
    assert (standing(case), case.risk) == ([story[2]], pytest.approx(previewed))


def test_a_report_with_none_is_not_asked(unit, case, client_for):
    url = address("withdraw", case, unit.add_report(case, origin="Patrol").pk)
    assert "retelling" not in text_of(client_for(unit.analyst).get(url))


def test_nothing_goes_if_a_ticked_one_has_changed(unit, case, story, client_for):
    withdraw_report(unit.supervisor, story[1], "A double.")
    answers = {"retellings": [each.pk for each in story[1:]], "reason": "Made up."}
    refused = client_for(unit.analyst).post(address("withdraw", case, story[0].pk), answers)
    assert "withdrawn meanwhile" in text_of(refused)
    assert standing(case) == [story[0], story[2]]


def test_the_api_lists_and_withdraws_them(unit, case, story):
    api, url = bearer(unit.analyst), f"/api/cases/{case.pk}/reports/{story[0].pk}"
    ids = [each["id"] for each in api.get(f"{url}/retellings").json()["items"]]
    other = unit.add_report(case)
    assert api.post(f"{url}/withdrawal", {"reason": "Made up.", "retellings": [other.pk]}).status_code == 422
    assert api.post(f"{url}/withdrawal", {"reason": "Made up.", "retellings": ids}).status_code == 200
    assert standing(case) == [other]
