"""Single sign-on through the real server, against a mock provider on loopback."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.db import connection

from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.governance.administration.services import change_user

pytest.importorskip("allauth")
jwt, requests = pytest.importorskip("jwt"), pytest.importorskip("requests")


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer, url = self.server.issuer, urlsplit(self.path)
        if url.path == "/authorise":
            self.server.asked = asked = dict(parse_qsl(url.query))
            back = f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}"
            return self.answer({}, 302, back)
        addresses = {"authorization_endpoint": "/authorise", "token_endpoint": "/token", "jwks_uri": "/keys"}
        return self.answer({"issuer": issuer} | {name: issuer + path for name, path in addresses.items()})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        assert proof.decode().rstrip("=") == self.server.asked["code_challenge"]
        claims = {"iss": self.server.issuer, "aud": "app", "exp": time.time() + 300}
        # As at a real provider, an earlier session serves unless the client asks otherwise.
        fresh = (self.server.asked.get("prompt"), self.server.asked.get("max_age")) == ("login", "0")
        claims |= {"auth_time": time.time() - (0 if fresh else 3600)} | self.server.claims
        self.answer({"access_token": "a", "id_token": jwt.encode(claims, "k" * 32)})

    def answer(self, body, status=200, location=""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.issuer = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def app(serve, provider):
    before = set(connection.introspection.table_names())
    own = {"ISSUER": provider.issuer, "CLIENT_ID": "app", "CLIENT_SECRET": "secret"}
    yield (server := serve(**{f"CASEBAYES_OIDC_{name}": value for name, value in own.items()}))
    server.kill()
    # The server added allauth's tables to the database that later tests use.
    with connection.schema_editor() as editor:
        for table in set(connection.introspection.table_names()) - before:
            editor.execute(editor.sql_delete_table % {"table": table})
        editor.execute("DELETE FROM django_migrations WHERE app IN ('account', 'socialaccount')")


def test_only_an_account_that_an_administrator_linked_signs_on(app, provider, unit):
    def sign_on(path="", **claims):
        provider.claims = claims
        with requests.Session() as browser:
            browser.trust_env = False
            page = browser.get(f"{app.url}/account/sign-on/oidc/{path}")
            return page, browser.get(f"{app.url}/api/log").status_code

    assert app.port
    users, name = User.objects.count(), unit.auditor.username
    page, status = sign_on(
        sub="id-7", preferred_username=name, email=f"{name}@x.example", email_verified=True
    )
    assert (page.status_code, "id-7" in page.text, status, User.objects.count()) == (403, True, 401, users)
    assert [sign_on(sub=sub)[1] for sub in ("", name)] == [401, 401]

    change_user(unit.administrator, unit.auditor, sign_on_id="id-7")
    assert sign_on(sub="id-7")[1] == 200
    assert not User.objects.get(username=name).has_usable_password()
    assert sign_on("?auth_params=prompt%3Dnone", sub="id-7")[1] == 200
    assert provider.asked["prompt"] == "login"
    for reason, wrong in {
        "wrong_audience": {"aud": "another"},
        "token_out_of_date": {"exp": 1},
        "wrong_issuer": {"iss": "another"},
        "state_lost": {"path": "callback/?code=c&state=s"},
        "not_fresh": {"auth_time": time.time() - 600},
        "no_auth_time": {"auth_time": None},
    }.items():
        page, status = sign_on(sub="id-7", **wrong)
        assert ("did not finish" in page.text, status) == (True, 401), wrong
        assert Entry.objects.latest("number").details["sign_on"] == reason

    change_user(unit.administrator, unit.auditor, is_active=False)
    assert sign_on(sub="id-7")[0].status_code == 403
