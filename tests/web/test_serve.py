import os
import stat
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from casebayes.errors import InputError
from casebayes.web.core import environment
from casebayes.web.server.proxy import BehindProxy


def own_installation(home, **variables):
    return (
        {k: v for k, v in os.environ.items() if not k.startswith("CASEBAYES_")}
        | {"CASEBAYES_HOME": str(home)}
        | variables
    )


def test_a_first_run_serves_the_set_up_page_from_private_files(tmp_path):
    home, get = tmp_path / "home", build_opener(ProxyHandler({})).open
    command = [sys.executable, "-c", "from casebayes.cli import main; main()", "serve", "--port", "0"]
    with subprocess.Popen(command, env=own_installation(home), stdout=subprocess.PIPE, text=True) as server:
        try:
            server.stdout.readline()
            link = server.stdout.readline().split()[-1]
            address = link.partition("/account")[0]
            assert link.partition("code=")[2] in get(link).read().decode()
            assert get(f"{address}/healthz").status == get(f"{address}/static/site/site.css").status == 200
            assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (home, *home.iterdir())} == {0}
        finally:
            server.terminate()
    assert server.returncode == 0


def test_behind_tls_the_deployment_checks_are_clean(tmp_path):
    command = [sys.executable, "-m", "casebayes.web", "check", "--deploy", "--fail-level", "WARNING"]
    variables = own_installation(tmp_path, CASEBAYES_URL="https://cases.example")
    finished = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("CASEBAYES_URL", "http://cases.example", environment.public_url),
        ("CASEBAYES_IDLE_MINUTES", "never", environment.idle_minutes),
        ("CASEBAYES_SECRET_KEY", "hunter2", environment.secret_key),
        ("CASEBAYES_DATABASE_URL", "mysql://ada:hunter2@db/cases", environment.database),
        ("CASEBAYES_DATABASE_URL", "postgresql://ada:hunter2@db:port/cases", environment.database),
        ("CASEBAYES_URL", "https://cases.example:port", environment.public_url),
        ("CASEBAYES_URL", "https://[cases", environment.public_url),
        ("CASEBAYES_PROXY", "10.0.0.0/33", environment.proxies),
        ("CASEBAYES_PROXY", "10.0.1", environment.proxies),
        ("CASEBAYES_PROXY", "127.0.0.1:443", environment.proxies),
        ("TZ", "Europe/Londn", environment.time_zone),
    ],
)
def test_a_bad_variable_is_named_without_its_secret(monkeypatch, name, text, read):
    monkeypatch.setenv(name, text)
    with pytest.raises(InputError, match=name) as refusal:
        read()
    assert "hunter2" not in str(refusal.value)


def test_serving_beyond_loopback_needs_tls(run, monkeypatch):
    monkeypatch.setattr("casebayes.web.startup.prepare", lambda: pytest.fail("the server went on"))
    finished = run("serve", "--host", "cases.example")
    assert finished.status == 2
    assert "CASEBAYES_URL" in finished.err


@pytest.mark.parametrize("text", ["Asia/Tokyo", ":Asia/Tokyo", "UTC"])
def test_the_time_zone_is_the_one_named(monkeypatch, text):
    monkeypatch.setenv("TZ", text)
    assert environment.time_zone() == text.lstrip(":")


@pytest.mark.parametrize(
    ("proxy", "peer", "forwarded", "visitor"),
    [
        ("", "::1", "192.0.2.7", "192.0.2.7"),
        ("localhost", "127.0.0.1", "192.0.2.7", "192.0.2.7"),
        ("10.1.0.0/16, 10.2.0.9", "10.1.4.4", "198.51.100.1, 192.0.2.7:5011", "192.0.2.7"),
        ("10.1.0.0/16, 10.2.0.9", "10.2.0.9", "[2001:db8::7]:5011", "2001:db8::7"),
        ("10.1.0.0/16, 10.2.0.9", "10.2.0.8", "192.0.2.7", "10.2.0.8"),
        ("*", "10.2.0.8", "2001:db8::7", "2001:db8::7"),
        ("", "127.0.0.1", "unknown", "127.0.0.1"),
    ],
)
def test_only_the_proxy_may_say_who_is_visiting(monkeypatch, proxy, peer, forwarded, visitor):
    monkeypatch.setenv("CASEBAYES_PROXY", proxy)
    application = BehindProxy(lambda environ, _: environ)
    seen = application({"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": forwarded}, None)
    assert seen == {"REMOTE_ADDR": visitor}
