"""The real server behind nginx, which is given the manual's own configuration."""

import os
import re
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path

import pytest
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.hashers import Argon2PasswordHasher
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from casebayes.web.intake.referrals.links import make_link
from casebayes.web.intake.referrals.models import ReferralFile
from tests.web.certificates import write_certificate
from tests.web.factories import PASSWORD
from tests.web.operations.servers import exchange
from tests.web.postgresql import MANUAL

HOST, VISITOR = "cases.example", "127.0.0.2"
SITE = f"https://{HOST}"
# The server prints its public address, which does not give its port.
SAY_PORT = """
from casebayes.web.server import pages; listen = pages.listen
def saying(*given):
    sockets = listen(*given)
    print("Listening\\nat http://%s:%d" % sockets[0].getsockname(), flush=True)
    return sockets
pages.listen = saying"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def write_configuration(folder, port, server_port):
    site = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8000": f"127.0.0.1:{server_port}",
        "/etc/ssl/private/": f"{folder}/",
        "/etc/ssl/": f"{folder}/",
    }.items():
        assert theirs in site
        site = site.replace(theirs, ours)
    buffers = [f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    user = "user root;" if os.getuid() == 0 else ""  # Nobody else may enter the test's folder.
    (folder / "nginx.conf").write_text(
        f"daemon off; {user} pid nginx.pid; error_log error.log info; events {{}}\n"
        f"http {{ access_log access.log; {' '.join(buffers)}\n{site} }}"
    )


class Browser:
    def __init__(self, folder, port):
        self.folder, self.port, self.jar = folder, port, SimpleCookie()
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.tls.load_verify_locations(folder / "cases.pem")

    def open(self, path, form=None, **headers):
        link = HTTPConnection(HOST)
        plain = socket.create_connection(("127.0.0.1", self.port), 120, (VISITOR, 0))
        with self.tls.wrap_socket(plain, server_hostname=HOST) as link.sock:
            cookies = {name: cookie.value for name, cookie in self.jar.items()}
            answer = exchange(link, path, cookies, form, **{"Origin": SITE} | headers)
            answer.text = answer.read().decode()
        for cookie in answer.headers.get_all("Set-Cookie", []):
            self.jar.load(cookie)
        return answer


@pytest.fixture
def browser(serve, tmp_path):
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    if not (Path(nginx).exists() or os.environ.get("CI")):
        pytest.skip("needs nginx")
    server = serve(
        SAY_PORT, ("--processes", 1, "--no-jobs"), CASEBAYES_URL=SITE, CASEBAYES_SECOND_FACTOR="optional"
    )
    (folder := tmp_path / "nginx").mkdir()
    write_certificate(folder, HOST)
    # nginx inherits the socket, so nothing else can take its port, and a visitor need not wait for it.
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setblocking(False)
        port, descriptor = listening.getsockname()[1], listening.fileno()
        write_configuration(folder, port, server.port)
        proxy = subprocess.Popen(
            [nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"],
            env={"NGINX": f"{descriptor};"},
            pass_fds=[descriptor],
        )
    with proxy:
        yield Browser(folder, port)
        proxy.terminate()


def test_a_day_s_work_through_the_manual_s_proxy(browser, unit, case):
    user, sign_in = unit.supervisor, reverse("accounts:sign-in")
    user.password = Argon2PasswordHasher().encode(PASSWORD, "sixteen letters.")
    user.save()
    first = browser.open("/")
    assert (first.status, first.headers["Location"]) == (302, f"{sign_in}?next=/")
    assert "max-age=31536000" in first.headers["Strict-Transport-Security"]
    assert {browser.open(path).status for path in (sign_in, "/healthz", "/static/site/site.css")} == {200}
    assert browser.open("/", Host="another.example").status == 400

    # A wrong password counts against the visitor's own address, whatever they claim it to be.
    wrong = {"username": user.username, "password": "wrong"}
    assert browser.open(sign_in, wrong, **{"X-Forwarded-For": "192.0.2.1"}).status == 200
    assert AccessAttempt.objects.get().ip_address == VISITOR
    right = wrong | {"password": PASSWORD}
    assert browser.open(sign_in, right, Origin=f"http://{HOST}").status == 403
    assert browser.open(sign_in, right).status == 302
    secure = {name for name, cookie in browser.jar.items() if cookie["secure"]}
    assert secure == {settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME}
    assert case.reference in browser.open("/cases/?q=Exampleton").text

    form = make_link(user, unit.team, "Ward staff", "Ring 999.").get_absolute_url()
    assert SITE + form in browser.open(reverse("intake:links")).text
    photo = secrets.token_bytes(3 * 2**20)  # More than nginx takes unless it is told to.
    answers = {"summary": "A threat.", "urgency": "no", "uploads": SimpleUploadedFile("a.jpg", photo)}
    assert browser.open(form, answers).status == 200
    assert bytes(ReferralFile.objects.get().data) == photo
    assert [file for file in browser.folder.glob("*.log") if "Exampleton" in file.read_text()] == []
