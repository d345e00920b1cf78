"""Django is loaded here, so a run without the web tests never pays for it."""

import atexit
import os
import shutil
import tempfile

import django
import pytest
from django.conf import settings

HOME = tempfile.mkdtemp(prefix="casebayes-tests-")
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
os.environ.update(CASEBAYES_HOME=HOME, DJANGO_SETTINGS_MODULE="casebayes.web.settings")
os.environ.pop("CASEBAYES_URL", None)
settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
settings.WHITENOISE_AUTOREFRESH = True  # Spares each test client a scan of the static files.
if "sqlite" in settings.DATABASES["default"]["ENGINE"]:
    # A file, since a database in memory has neither WAL nor real locking.
    settings.DATABASES["default"].setdefault("TEST", {})["NAME"] = f"{HOME}/test.sqlite3"
django.setup()

from tests.web.browser import browser, visit  # noqa: E402, F401
from tests.web.factories import Unit  # noqa: E402
from tests.web.postgresql import own_postgresql  # noqa: E402, F401


@pytest.fixture
def unit(db):
    return Unit()


@pytest.fixture
def case(unit):
    return unit.open_case()


@pytest.fixture
def client_for(db):
    """``client_for(user)`` is a test client that is signed in."""
    from django.test import Client

    def signed_in(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def run_jobs(db):
    """``run_jobs()`` carries out the waiting jobs, in the test's own thread."""
    from casebayes.web.core.jobs.worker import Worker

    return Worker().run_waiting


@pytest.fixture
def travel(monkeypatch):
    """``travel(days)`` sets the app's clock that many days from the real time."""
    from datetime import timedelta

    from django.utils import timezone

    real_now = timezone.now
    return lambda days: monkeypatch.setattr(timezone, "now", lambda: real_now() + timedelta(days=days))
