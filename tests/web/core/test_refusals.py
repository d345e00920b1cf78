import pytest
from django.test import Client

from casebayes.web.api import tokens
from casebayes.web.core.auditlog.chain import verify
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.auditlog.refusals import REFUSALS_AN_HOUR
from tests.web.factories import PASSWORD, bearer


def last():
    return Entry.objects.latest("number")


def status_with(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}).get("/api/cases").status_code


@pytest.mark.parametrize("path", ["/cases/{}/", "/api/cases/{}"])
def test_a_refused_read_is_logged_against_the_case(path, unit, case, client_for):
    connect = bearer if "api" in path else client_for
    for user, action in [(unit.outsider, "access.hidden_or_missing"), (unit.modeller, "access.forbidden")]:
        connect(user).get(path.format(case.pk))
        assert (last().user, last().action, last().case_id) == (user, action, case.pk)
    connect(unit.outsider).get(path.format(10**30))
    assert (last().action, last().case_id) == ("access.hidden_or_missing", None)
    assert verify().fault is None


def test_a_flood_is_cut_short_and_hides_nobody_else(unit, travel):
    secret = tokens.issue(unit.analyst, "Feed", days=-1)
    logged = Entry.objects.filter(action="access.bad_token")
    assert {status_with(f"guess{number}") for number in range(REFUSALS_AN_HOUR + 5)} == {401}
    assert (logged.count(), last().details["hourly_limit_reached"]) == (REFUSALS_AN_HOUR, True)
    status_with(secret)
    assert (last().details["account"], last().details["reason"]) == (unit.analyst.pk, "expired")
    travel(1)
    status_with("guess")
    assert logged.count() == REFUSALS_AN_HOUR + 2


def test_a_token_expires_and_its_user_is_warned(unit, travel):
    secret = tokens.issue(unit.analyst, "Gate feed")
    travel(tokens.USUAL_DAYS)
    assert status_with(secret) == 200
    credentials = {"username": unit.analyst.username, "password": PASSWORD}
    assert "Gate feed" in Client().post("/account/sign-in/", credentials, follow=True).text
    travel(tokens.USUAL_DAYS + 1)
    assert status_with(secret) == 401


def test_a_token_ends_with_its_user_s_password(unit, client_for):
    secret, new = tokens.issue(unit.analyst, "Feed"), "five other unrelated words"
    change = {"old_password": PASSWORD, "new_password1": new, "new_password2": new}
    assert client_for(unit.analyst).post("/account/password/", change).status_code == 302
    assert (status_with(secret), last().details["reason"]) == (401, "revoked")
