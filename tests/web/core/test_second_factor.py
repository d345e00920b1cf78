import time
from base64 import b32decode
from importlib import import_module
from textwrap import wrap
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.test import Client
from django_otp.oath import TOTP

from casebayes.errors import InputError
from casebayes.web.core import environment
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.signin import second_factor
from casebayes.web.governance.administration import services
from tests.web.factories import PASSWORD, at_once, bearer

SET_UP, CODE, SIGN_IN = "/account/second-factor/", "/account/code/", "/account/sign-in/"
KEY = b"12345678901234567890"


def code_now(key=KEY, steps_ahead=0):
    return f"{TOTP(key, drift=steps_ahead).token():06}"


def key_shown(client):
    return b32decode(client.get(SET_UP).context["key"].replace(" ", ""))


def after_password(user, password=PASSWORD, **more):
    client = Client()
    client.post(SIGN_IN, {"username": user.username, "password": password, **more})
    return client


def is_in(client):
    page, api = client.get("/").status_code, client.get("/api/cases").status_code
    assert (page, api) in [(200, 200), (302, 401)]
    return page == 200


@pytest.fixture
def recovery_codes(unit):
    return second_factor.enrol(unit.analyst, KEY.hex(), code_now())


@pytest.fixture
def required(settings):
    settings.SECOND_FACTOR_REQUIRED = True


@pytest.mark.parametrize(
    ("url", "choice", "expected"),
    [
        ("", "", False),
        ("https://a.example", "", True),
        ("https://a.example", "optional", False),
        ("", "required", True),
    ],
)
def test_it_is_required_by_default_beyond_loopback(url, choice, expected, monkeypatch):
    monkeypatch.setenv("CASEBAYES_URL", url)
    monkeypatch.setenv("CASEBAYES_SECOND_FACTOR", choice)
    assert environment.second_factor_required() is expected


def test_nothing_opens_until_it_is_set_up_and_that_ends_other_sessions(unit, required):
    own, other = after_password(unit.analyst), after_password(unit.analyst)
    assert (is_in(own), own.get("/api/tokens/").url) == (False, SET_UP)
    key = key_shown(own)
    assert key == key_shown(own) != key_shown(other)
    assert list(own.post(SET_UP, {"code": code_now()}).context["form"].errors) == ["code"]
    assert len(set(own.post(SET_UP, {"code": code_now(key)}).context["codes"])) == 10
    assert (is_in(own), is_in(other)) == (True, False)
    assert own.post(f"{SET_UP}off/", {"password": PASSWORD}).url == SET_UP
    assert not is_in(after_password(unit.analyst))


def test_sign_on_users_feeds_and_the_demo_are_not_asked(unit, required, settings, client_for):
    assert bearer(unit.supervisor).get("/api/cases").status_code == 200
    services.change_user(unit.administrator, unit.analyst, sign_on_id="id-7")
    unit.analyst.refresh_from_db()
    assert is_in(client_for(unit.analyst))
    settings.SECOND_FACTOR_REQUIRED, settings.FICTIONAL = False, True
    assert client_for(unit.supervisor).get(SET_UP).status_code == 404


def test_a_published_code_signs_in(unit, monkeypatch):
    """RFC 6238, appendix B: 89005924 at 1234567890 s, and 69279037 at 2000000000 s."""
    monkeypatch.setattr("django_otp.oath.time", lambda: 1234567890)
    second_factor.enrol(unit.analyst, KEY.hex(), "005 924")
    monkeypatch.setattr(time, "time", lambda: 2000000000)
    client = after_password(unit.analyst, next="/search/")
    assert not is_in(client)
    assert (client.post(CODE, {"code": "279037"}).url, is_in(client)) == ("/search/", True)


@pytest.mark.parametrize("kind", ["authenticator", "recovery"])
def test_a_code_works_once_even_when_sent_twice_at_once(kind, transactional_db, unit, recovery_codes):
    printed = f"{recovery_codes[0][:4]}-{recovery_codes[0][4:]} ".upper()
    code = code_now(steps_ahead=1) if kind == "authenticator" else printed
    clients = [after_password(unit.analyst) for _ in range(2)]
    at_once(*(lambda client=client: client.post(CODE, {"code": code}) for client in clients))
    assert sorted(map(is_in, clients)) == [False, True]


def test_the_database_alone_signs_nobody_in(unit, recovery_codes, settings):
    settings.OTP_STATIC_THROTTLE_FACTOR = settings.OTP_TOTP_THROTTLE_FACTOR = 0
    held = second_factor.stored(unit.analyst.pk)
    assert [secret for secret in (KEY.hex(), *recovery_codes) if secret in repr(held)] == []
    with pytest.raises(InputError):
        second_factor.verify(unit.analyst, held.recovery_codes[0])


def test_under_another_secret_key_a_recovery_code_still_signs_in(unit, recovery_codes, settings):
    settings.SECRET_KEY = "another " * 10
    client = after_password(unit.analyst)
    assert "use a recovery code" in client.post(CODE, {"code": code_now(steps_ahead=1)}).text
    assert not is_in(client)
    client.post(CODE, {"code": "-".join(wrap(recovery_codes[0], 4))})
    assert is_in(client)


def test_secrets_that_were_stored_plain_are_sealed_and_still_work(unit):
    second_factor.store(unit.analyst.pk, second_factor.FactorSecrets(KEY.hex(), -1, ["abcdefgh"]))
    upgrade = import_module("casebayes.web.core.accounts.migrations.0005_seal_second_factors")
    upgrade.seal_secrets(apps, SimpleNamespace(connection=connection))
    assert KEY.hex() not in second_factor.stored(unit.analyst.pk).key
    for code in (code_now(steps_ahead=1), "abcdefgh"):
        second_factor.verify(unit.analyst, code)


def test_guessing_an_authenticator_s_code_is_slowed(unit, recovery_codes, settings):
    settings.OTP_TOTP_THROTTLE_FACTOR = 600
    wrong = min(
        {f"{number:06}" for number in range(9)} - {code_now(steps_ahead=step) for step in range(-2, 6)}
    )
    problems = []
    for code in (wrong, code_now(steps_ahead=1)):
        with pytest.raises(InputError) as raised:
            second_factor.verify(unit.analyst, code)
        problems.append("must wait" in raised.value.faults[0].problem)
    assert problems == [False, True]


def test_guessing_is_slowed_and_logged(unit, recovery_codes, settings, travel):
    settings.OTP_STATIC_THROTTLE_FACTOR = 600
    for code in ("aaaaaaaa", recovery_codes[0]):
        client = after_password(unit.analyst)
        assert list(client.post(CODE, {"code": code}).context["form"].errors) == ["code"]
    assert (
        Entry.objects.filter(action="account.sign_in_refused", details__account=unit.analyst.pk).count() == 2
    )
    travel(1)
    assert after_password(unit.analyst).post(CODE, {"code": recovery_codes[0]}).url == "/"


@pytest.mark.parametrize("meanwhile", ["no password", "time passes", "password reset"])
def test_a_code_needs_a_current_password(meanwhile, unit, recovery_codes, travel, settings):
    settings.SESSION_COOKIE_AGE = 10**6
    client = after_password(unit.analyst, "wrong" if meanwhile == "no password" else PASSWORD)
    if meanwhile == "time passes":
        travel(1)
    elif meanwhile == "password reset":
        services.reset_password(unit.administrator, unit.analyst)
    assert (client.post(CODE, {"code": recovery_codes[0]}).url, is_in(client)) == (SIGN_IN, False)


def test_replacing_it_or_turning_it_off_takes_the_password(unit, recovery_codes, client_for):
    client = client_for(unit.analyst)
    code = code_now(key_shown(client))
    for path in (SET_UP, f"{SET_UP}off/"):
        assert list(client.post(path, {"code": code, "password": "no"}).context["form"].errors) == [
            "password"
        ]
    client.post(SET_UP, {"code": code, "password": PASSWORD})
    with pytest.raises(InputError):
        second_factor.verify(unit.analyst, recovery_codes[0])
    client.post(f"{SET_UP}off/", {"password": PASSWORD})
    assert (is_in(client), is_in(after_password(unit.analyst))) == (True, True)


def test_an_administrator_s_reset_ends_sessions_and_tokens(unit, recovery_codes, client_for):
    clients = client_for(unit.analyst), bearer(unit.analyst)
    client_for(unit.administrator).post(f"/administration/users/{unit.analyst.pk}/second-factor/")
    assert [client.get("/api/cases").status_code for client in clients] == [401, 401]
    assert (second_factor.stored(unit.analyst.pk), is_in(after_password(unit.analyst))) == (None, True)


def test_a_password_reset_keeps_it_and_the_operator_s_recovery_removes_it(unit):
    head = unit.administrator
    second_factor.enrol(head, KEY.hex(), code_now())
    assert after_password(head, services.reset_password(head, head)).get(CODE).status_code == 200
    assert after_password(head, services.recover(head.username)).get("/").url == "/account/password/"
