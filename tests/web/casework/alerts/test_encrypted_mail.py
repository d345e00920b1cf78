"""Alerts, against a real mail server on loopback that insists on encryption and a password."""

import ssl

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from casebayes.web.casework.alerts.models import Alert, Failure
from tests.web.casework.alerts.test_alerts import MailServer, free_port, urgent, with_address
from tests.web.certificates import write_certificate

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


@pytest.fixture
def serve(settings, unit, tmp_path, monkeypatch):
    controllers = []

    def start(security, certified="127.0.0.1"):
        server, tls = MailServer(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.passwords = []
        tls.load_cert_chain(*(pair := write_certificate(tmp_path, certified)))
        monkeypatch.setenv("SSL_CERT_FILE", str(pair[0]))

        def check(_server, _session, _envelope, _mechanism, given):
            server.passwords.append(given.password)
            return AuthResult(success=tuple(given) == (b"alerts", b"right"), handled=False)

        options = {
            "starttls": {"tls_context": tls, "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": tls, "auth_require_tls": False},
            "stripped": {"auth_require_tls": False},
        }[security]
        controller = Controller(
            server,
            "127.0.0.1",
            free_port(),
            server_hostname="localhost",
            ready_timeout=60,
            authenticator=check,
            **options,
        )
        controller.start()
        controllers.append(controller)
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.DEFAULT_FROM_EMAIL = "alerts@unit.example"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", controller.port
        settings.EMAIL_USE_TLS, settings.EMAIL_USE_SSL = security != "tls", security == "tls"
        settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "alerts", "right"
        with_address(unit.supervisor)
        urgent(unit)
        return server

    yield start
    for controller in controllers:
        controller.stop()


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_a_wrong_password_is_shown_and_the_alert_goes_once_it_is_right(
    unit, serve, settings, travel, security
):
    server = serve(security)
    settings.EMAIL_HOST_PASSWORD = "wrong"
    assert server.round() == {}
    assert Alert.objects.values_list("failure", "smtp_code").get() == (Failure.SIGN_IN, 535)
    settings.EMAIL_HOST_PASSWORD = "right"
    travel(5 / (24 * 60))
    assert set(server.round()) == {unit.supervisor}


@pytest.mark.parametrize("fault", ["untrusted", "another host's", "stripped"])
def test_the_password_goes_only_to_a_server_that_proves_itself(serve, monkeypatch, fault):
    server = serve(
        "stripped" if fault == "stripped" else "starttls", "mail.example" if "host" in fault else "127.0.0.1"
    )
    if fault == "untrusted":
        monkeypatch.delenv("SSL_CERT_FILE")
    assert (server.round(), server.passwords) == ({}, [])
    assert Alert.objects.get().failure == Failure.INSECURE
