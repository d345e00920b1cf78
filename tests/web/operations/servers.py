"""The real command line in processes of its own, over the test's database."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection
from django.test.client import BOUNDARY, MULTIPART_CONTENT, Client, encode_multipart

from casebayes.web.core import environment

ROOT = Path(__file__).parents[3]
CSRF_SECRET = "a" * 32


def variables(home, **more):
    """An installation in ``home`` whose database is the test's."""
    home.mkdir(exist_ok=True)
    name, own = connection.settings_dict["NAME"], {"CASEBAYES_HOME": str(home)}
    own["CASEBAYES_SECRET_KEY"] = settings.SECRET_KEY  # So that the test's sessions hold there too.
    own["PYTHONDONTWRITEBYTECODE"] = "1"  # Under a limit on files, Python 3.11 would cache half a module.
    if connection.vendor == "postgresql":
        own["CASEBAYES_DATABASE_URL"] = "postgresql://{USER}:{PASSWORD}@{HOST}:{PORT}/{NAME}".format_map(
            connection.settings_dict
        )
    elif not (link := home / "casebayes.sqlite3").exists():
        link.symlink_to(name)
    return os.environ | own | {"no_proxy": "127.0.0.1"} | more


def command(*arguments, first=""):
    """A command line. ``first`` is Python to run once Django is loaded, in each of its processes."""
    script = Path(tempfile.mkdtemp(dir=environment.home()), "command.py")
    script.write_text(
        f"import sys; sys.path.append({str(ROOT)!r})\n"
        f"from casebayes.web.startup import configure; configure()\n{first}\n"
        "if __name__ == '__main__':\n    from casebayes.cli import main; main()\n"
    )
    return [sys.executable, str(script), *map(str, arguments)]


class Server:
    def __init__(self, variables, first="", options=("--processes", 1)):
        self.process = subprocess.Popen(
            command("serve", "--port", 0, *options, first=first),
            env=variables,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._port = None

    @property
    def port(self):
        """Waits until the server is ready."""
        if not self._port:
            self.process.stdout.readline()
            self._port = urlsplit(self.process.stdout.readline().split()[-1]).port
        return self._port

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def ask(self, token, path, body=None):
        link = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            link.request("POST" if body else "GET", path, body and json.dumps(body, default=str), headers)
            answer = link.getresponse()
            return answer.status, json.load(answer)
        finally:
            link.close()

    def browse(self, user, path, form=None):
        """As a browser that is signed in, if there is a user. Returns the status and the page."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as link:
            cookies = {settings.CSRF_COOKIE_NAME: CSRF_SECRET}
            if user:
                (client := Client()).force_login(user, "django.contrib.auth.backends.ModelBackend")
                cookies[settings.SESSION_COOKIE_NAME] = client.session.session_key
            answer = exchange(link, path, cookies, form)
            return answer.status, answer.read().decode()

    def kill(self):
        with suppress(ProcessLookupError):
            if not self.process.stdout.closed:
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.close()


def exchange(link, path, cookies, form=None, **headers):
    """Ask for a page, or send a form with its files."""
    headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
    if form is not None:
        headers["Content-Type"] = MULTIPART_CONTENT
        headers["X-CSRFToken"] = cookies.get(settings.CSRF_COOKIE_NAME, "")
    body = None if form is None else encode_multipart(BOUNDARY, form)
    link.request("GET" if form is None else "POST", path, body, headers)
    return link.getresponse()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
