"""What people meet before there is anything to show."""

from django.urls import reverse

from casebayes.web.core.accounts.models import Role
from tests.web.factories import days_ago, make_user


def test_an_administrator_is_led_to_the_first_team(db, client_for):
    client = client_for(make_user(Role.ADMINISTRATOR))
    assert "Nobody can open a case yet" in client.get("/").text
    client.post(reverse("administration:teams"), {"name": "Campus"})
    assert "Nobody can open a case yet" not in client.get("/").text


def test_a_case_opened_today_has_no_empty_charts_of_its_past(unit, client_for):
    client = client_for(unit.analyst)
    for age, has_a_past in [(0, False), (30, True)]:
        case = unit.open_case(opened_on=days_ago(age))
        page = client.get(reverse("casework:figure", args=[case.pk])).text
        assert "Forecast" in page
        assert ("Reports and stages over time" in page) == has_a_past
