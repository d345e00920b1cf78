from django.test import Client
from django.urls import reverse

from casebayes.web.api import tokens
from tests.web.panel.helpers import open_team, url


def test_the_api_gives_what_the_pages_show(unit, client_for):
    case = open_team(unit)["Ash"]
    pages = client_for(unit.supervisor)
    api = Client(headers={"Authorization": f"Bearer {tokens.issue(unit.supervisor, 'Test')}"})

    advice = api.get(reverse("api:read-advice", args=[case.pk])).json()
    assert advice["summary"] == pages.get(url("advice", case)).context["shown"].advice.summary()
    proposal = api.get(reverse("api:read-proposal")).json()
    choices = pages.get(url("proposal", unit.team)).context["plan"].choices
    assert {each["case"]: each["option"] for each in proposal["cases"]} == choices
    assert api.get(reverse("api:read-proposal"), {"team": unit.other_team.name}).status_code == 422
    assert api.get(reverse("api:read-landscape")).json()["summary"] in pages.get(url("landscape")).text
