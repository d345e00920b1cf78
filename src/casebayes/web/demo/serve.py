"""Serving the fictional unit from a folder of its own, which is deleted afterwards."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from django.conf import settings

from casebayes.errors import InputError, trying_to
from casebayes.reporting.serialisation import to_json
from casebayes.web import server, startup
from casebayes.web.demo.tables import create_tables


class Login(NamedTuple):
    role: str
    username: str
    password: str


def serve_demo(port: int, tokens: Path | None, on_ready: Callable[[str, Sequence[Login]], None]) -> None:
    """Serve until interrupted. ``tokens`` is a file that gets an API token for each role."""
    if settings.configured:
        raise RuntimeError("the demo needs a process of its own, since this one already has a database")
    if tokens and (tokens.is_dir() or not tokens.parent.is_dir()):
        raise InputError(f"Cannot write tokens to {tokens}; expected a file in a folder that exists.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with TemporaryDirectory(prefix="casebayes-demo-", ignore_cleanup_errors=True) as home:
        _start_apart(home)
        from casebayes.web.demo.populate import build

        unit = build()
        if tokens:
            _write_tokens(tokens, unit.issue_tokens())
        server.serve("127.0.0.1", port, on_ready=lambda url: on_ready(url, unit.logins), processes=1)


def _start_apart(home: str) -> None:
    for name in [name for name in os.environ if name.startswith("CASEBAYES_")]:
        del os.environ[name]
    os.environ["CASEBAYES_HOME"] = home
    startup.connect()
    create_tables()
    startup.prepare()
    settings.FICTIONAL = True
    # Browsers share cookies between ports, so the usual names would sign the user out of a real unit.
    settings.SESSION_COOKIE_NAME += "_demo"
    settings.CSRF_COOKIE_NAME += "_demo"


def _write_tokens(file: Path, tokens: dict[str, str]) -> None:
    with trying_to(f"write tokens to {file}"):
        file.write_text(to_json(tokens, indent=2) + "\n")
        file.chmod(0o600)
