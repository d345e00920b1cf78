from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.signin import first_run
from tests.web.factories import PASSWORD, make_user

pytestmark = pytest.mark.django_db


def sign_in(username, password=PASSWORD, **request):
    return Client().post("/account/sign-in/", {"username": username, "password": password}, **request)


def test_first_run_needs_the_code_and_works_once(client):
    assert client.get("/", follow=True).redirect_chain[-1][0] == "/account/set-up/"
    form = {"name": "Ada", "username": "Ada", "password1": PASSWORD, "password2": PASSWORD}
    assert "not the code" in client.post("/account/set-up/", form | {"code": "guess"}).text
    assert not User.objects.exists()
    assert client.post("/account/set-up/", form | {"code": first_run.code()}).url == "/"
    assert User.objects.values_list("username", "roles").get() == ("ada", ["administrator"])
    assert client.post("/account/set-up/", form | {"code": first_run.code()}).status_code == 404


def test_signing_in_ignores_the_name_s_letter_case_and_is_logged():
    user = make_user("analyst", username="ada")
    assert sign_in("ada", "wrong").status_code == 200
    assert sign_in(" ADA ").url == "/"
    assert list(Entry.objects.order_by("pk").values_list("action", "user", "details")) == [
        ("account.sign_in_refused", None, {"account": user.pk}),
        ("account.sign_in", user.pk, {}),
    ]


def test_throttling_is_for_one_name_at_one_address_for_a_while():
    make_user("analyst", username="ada")
    colleague = make_user("analyst")
    for spelling in ("ada", "Ada", "ADA", "aDa", "adA"):
        sign_in(spelling, "wrong")
    assert sign_in("ada").status_code == 429
    assert sign_in(colleague.username).status_code == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in("ada").status_code == 302


@pytest.mark.parametrize("username", ["", "a\0b", "x" * 5000], ids=["blank", "null", "long"])
def test_odd_usernames_are_simply_refused(username):
    make_user("analyst")
    assert sign_in(username).status_code == 200


def test_an_idle_session_ends_and_an_active_one_does_not(client_for, travel):
    client = client_for(make_user("analyst"))
    for minutes in (20, 40):
        travel(minutes / 1440)
        assert client.get("/account/password/").status_code == 200
    travel(71 / 1440)
    assert client.get("/account/password/").url.startswith("/account/sign-in/")
    assert client.get("/", headers={"HX-Request": "true"})["HX-Redirect"] == "/account/sign-in/"


def test_a_temporary_password_must_be_changed_which_ends_other_sessions(client_for):
    user = make_user("analyst", must_change_password=True)
    here, elsewhere = client_for(user), client_for(user)
    assert here.get("/").url == "/account/password/"

    def change(new):
        return here.post(
            "/account/password/", {"old_password": PASSWORD, "new_password1": new, "new_password2": new}
        )

    assert "too short" in change("short").text
    assert change("several other words").url == "/"
    assert here.get("/account/password/").status_code == 200
    assert elsewhere.get("/").url.startswith("/account/sign-in/")


def test_a_form_without_its_token_is_refused():
    response = Client(enforce_csrf_checks=True).post("/account/sign-in/", {"username": "ada"})
    assert response.status_code == 403
    assert "This form has expired" in response.text


def test_the_content_policy_is_strict(client):
    policy = client.get("/account/set-up/")["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
