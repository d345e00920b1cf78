"""Alerts, against a real mail server on loopback."""

import asyncio
import socket
import threading
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.db import OperationalError
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.attention import ReasonKind, raise_reason
from casebayes.web.cases.models import Case
from casebayes.web.casework.alerts import outbox, sending
from casebayes.web.casework.alerts.models import Alert, AlertKind, Failure
from casebayes.web.casework.alerts.tasks import send_alerts
from casebayes.web.casework.people.models import KeyDate
from casebayes.web.casework.supervision.escalation import acknowledge, escalate
from casebayes.web.casework.supervision.handover import hand_over_caseload
from casebayes.web.core import environment
from casebayes.web.core.accounts.models import User
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.services import receive
from tests.web.factories import at_once, bearer, days_ago, make_user

MINUTE = 1 / (24 * 60)
SECRET = "qzxvsecret"


class MailServer:
    def __init__(self):
        self.messages, self.refused, self.answer = [], set(), "250 OK"
        self.hangs, self.is_hanging, self.connections = False, threading.Event(), 0

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        self.connections += 1
        while self.hangs:
            self.is_hanging.set()
            await asyncio.sleep(0.01)
        if address in self.refused:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.answer == "250 OK":
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.answer

    def round(self):
        """Run the chore. Returns the text that each user got."""
        self.messages.clear()
        send_alerts()
        assert not any(SECRET in each.as_string().lower() for each in self.messages)
        got = {User.objects.get(email=each["To"]): each.get_content() for each in self.messages}
        assert len(got) == len(self.messages)
        return got


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def with_address(user):
    user.email = f"{user.username}@unit.example"
    user.save()
    return user


@pytest.fixture
def mail(settings, unit):
    server = MailServer()
    controller = Controller(server, "127.0.0.1", free_port(), server_hostname="localhost", ready_timeout=60)
    controller.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.DEFAULT_FROM_EMAIL = "alerts@unit.example"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", controller.port, False
    for role in ("analyst", "supervisor", "modeller", "auditor", "administrator", "outsider"):
        with_address(getattr(unit, role))
    yield server
    server.hangs = False
    controller.stop()


@pytest.fixture
def case(unit):
    return unit.open_case(name=f"Ann {SECRET}", reference=f"{SECRET}-1")


def urgent(unit):
    return receive(unit.analyst, name=SECRET, summary=SECRET, urgent=True)


def test_with_no_server_set_nothing_is_queued_or_sent(unit, mailoutbox):
    with_address(unit.supervisor)
    urgent(unit)
    send_alerts()
    assert (mailoutbox, Alert.objects.count()) == ([], 0)


def test_an_urgent_referral_goes_round_the_supervisors_until_it_is_decided(unit, mail, travel):
    second, _third = (with_address(make_user("supervisor", unit.team)) for _ in range(2))
    receive(unit.analyst, name=SECRET, summary="Not urgent.")
    item = urgent(unit)
    first = mail.round()
    assert set(first) == {unit.analyst, unit.supervisor}
    assert item.get_absolute_url() in first[unit.analyst]
    travel(29 * MINUTE)
    assert mail.round() == {}
    travel(31 * MINUTE)
    assert set(mail.round()) == {second}
    triage.decline(second, item, "Police attended.")
    travel(62 * MINUTE)
    assert (mail.round(), Alert.objects.count()) == ({}, 0)


def test_an_escalation_goes_to_another_supervisor_and_its_answer_comes_back(unit, mail, case):
    second = with_address(make_user("supervisor", unit.team))
    escalation = escalate(unit.supervisor, case, SECRET)
    assert set(mail.round()) == {second}
    acknowledge(second, escalation, SECRET)
    got = mail.round()
    assert set(got) == {unit.analyst, unit.supervisor}
    assert AlertKind.ESCALATION_ANSWERED.label in got[unit.analyst]


def test_a_red_flag_and_a_release_go_to_the_owner_and_only_the_flag_goes_on(unit, mail, case, travel):
    with_address(make_user("analyst", unit.team))
    raise_reason(case, ReasonKind.RED_FLAG, 1, SECRET)
    KeyDate.objects.create(case=case, author=unit.analyst, kind="release", date=days_ago(-5), text=SECRET)
    ((reader, text),) = mail.round().items()
    assert reader == unit.analyst
    assert [kind for kind in AlertKind if kind.label in text] == [AlertKind.RED_FLAG, AlertKind.KEY_DATE]
    travel(31 * MINUTE)
    ((reader, text),) = mail.round().items()
    assert reader == unit.supervisor
    assert [kind for kind in AlertKind if kind.label in text] == [AlertKind.RED_FLAG]


def test_a_caseload_handed_over_is_one_message(unit, mail, case):
    taker, other = with_address(make_user("analyst", unit.team)), unit.open_case()
    hand_over_caseload(unit.supervisor, unit.analyst, taker, SECRET)
    ((reader, text),) = mail.round().items()
    assert reader == taker
    assert all(f"/cases/{each.pk}/" in text for each in (case, other))


def test_the_digest_comes_once_a_day_to_those_who_ask(unit, mail, case, client_for, monkeypatch):
    morning = timezone.localtime().replace(hour=6, minute=59) + timedelta(days=1)
    receive(unit.analyst, name=SECRET, summary=SECRET)
    client_for(unit.analyst).post("/account/alerts/", {"daily_digest": "on"})
    rounds = []
    for minutes in 0, 2, 600, 1442:
        monkeypatch.setattr(timezone, "now", lambda minutes=minutes: morning + timedelta(minutes=minutes))
        rounds.append(mail.round())
    assert [set(each) for each in rounds] == [set(), {unit.analyst}, set(), {unit.analyst}]
    assert "Waiting in intake: 1" in rounds[1][unit.analyst]


def test_a_refused_address_is_shown_and_the_next_supervisor_is_told_at_once(unit, mail, case, client_for):
    second = with_address(make_user("supervisor", unit.team))
    mail.refused.add(unit.supervisor.email)
    escalate(unit.analyst, case, SECRET)
    assert [set(mail.round()) for _ in range(2)] == [set(), {second}]
    (failure,) = bearer(unit.administrator).get("/api/alert-failures").json()
    assert (failure["failure"], failure["smtp_code"], failure["waiting"]) == ("address", 550, 1)
    page = client_for(unit.administrator).get("/administration/alerts/").text
    assert Failure.ADDRESS.label in page
    assert "/cases/" not in page


@pytest.mark.parametrize("failure", [Failure.MESSAGE, Failure.NO_ANSWER, Failure.INSECURE])
def test_a_failure_is_tried_again_after_a_pause(unit, mail, settings, travel, failure):
    port = settings.EMAIL_PORT
    mail.answer = "451 Try later"
    settings.EMAIL_PORT = free_port() if failure == Failure.NO_ANSWER else port
    settings.EMAIL_USE_TLS = failure == Failure.INSECURE
    urgent(unit)
    assert mail.round() == {}
    assert set(Alert.objects.values_list("failure", "failures")) == {(failure, 1)}
    mail.answer, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "250 OK", port, False
    assert mail.round() == {}
    travel(2 * MINUTE)
    assert set(mail.round()) == {unit.analyst, unit.supervisor}


def test_a_retry_is_dropped_for_someone_who_may_no_longer_see_the_case(unit, mail, case, travel):
    mail.answer = "451 Try later"
    escalate(unit.analyst, case, SECRET)
    mail.round()
    Case.objects.update(team=unit.other_team)
    mail.answer = "250 OK"
    travel(2 * MINUTE)
    assert set(mail.round()) == {unit.outsider}
    assert [(each["waiting"], each["sent"]) for each in outbox.recent_failures(unit.administrator)] == [
        (0, 0)
    ]


def test_a_server_that_hangs_is_waited_for_once(unit, mail, settings):
    mail.hangs, settings.EMAIL_TIMEOUT = True, 0.5
    urgent(unit)
    assert mail.round() == {}
    assert mail.connections <= 1
    assert list(Alert.objects.values_list("failure", flat=True)) == [Failure.NO_ANSWER] * 2


@pytest.mark.slow
def test_a_hanging_server_holds_up_no_save_and_two_senders_send_once(transactional_db, unit, mail):
    def save_meanwhile():
        assert mail.is_hanging.wait(60)
        receive(unit.analyst, name="Ada Fictive", summary="A threat.")
        mail.hangs = False

    mail.hangs = True
    urgent(unit)
    at_once(send_alerts, send_alerts, save_meanwhile)
    assert sorted(each["To"] for each in mail.messages) == [unit.analyst.email, unit.supervisor.email]


def test_an_administrator_can_send_themselves_a_test(unit, mail, client_for):
    for _ in range(2):
        client_for(unit.administrator).post("/administration/alerts/")
        assert [set(mail.round()) for _ in range(2)] == [{unit.administrator}, set()]


def test_mail_is_encrypted_unless_it_stays_on_this_machine(monkeypatch):
    for host, is_encrypted in ("127.0.0.1", False), ("mail.example", True):
        monkeypatch.setenv("CASEBAYES_EMAIL_HOST", host)
        with pytest.raises(InputError, match="CASEBAYES_EMAIL_FROM"):
            environment.mail()
        with monkeypatch.context() as inner:
            inner.setenv("CASEBAYES_EMAIL_FROM", "alerts@unit.example")
            assert (environment.mail().security == "starttls") is is_encrypted


@pytest.mark.parametrize("step", ["_send", "_settle"])
def test_an_alert_is_not_lost_if_its_server_stops_or_cannot_write(unit, mail, travel, monkeypatch, step):
    def stop(*_):
        raise OperationalError("database or disk is full")

    urgent(unit)
    with monkeypatch.context() as patch:
        patch.setattr(sending, step, stop)
        with pytest.raises(OperationalError):
            mail.round()
    assert len(mail.messages) == (step == "_settle")
    sooner = set(mail.round())
    travel(6 * MINUTE)
    later = set(mail.round())
    assert (len(later), sooner ^ later) == (1, {unit.analyst, unit.supervisor})
    assert mail.round() == {}
