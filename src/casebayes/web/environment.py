"""What the environment says about this installation. Reading it changes nothing on disk."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from platformdirs import user_data_path

from casebayes.errors import InputError, quote

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SHORTEST_KEY = 50


def home() -> Path:
    """The folder that holds the data."""
    chosen = os.environ.get("CASEBAYES_HOME")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("casebayes", appauthor=False)


def key_file() -> Path:
    return home() / "secret-key"


def sqlite_file() -> Path:
    return home() / "casebayes.sqlite3"


def secret_key() -> str | None:
    """The key that signs sessions, or ``None`` before the first run."""
    if key := os.environ.get("CASEBAYES_SECRET_KEY"):
        if len(key) < _SHORTEST_KEY:
            raise InputError(
                f"CASEBAYES_SECRET_KEY has {len(key)} characters; expected {_SHORTEST_KEY} or more"
            )
        return key
    return key_file().read_text().strip() if key_file().exists() else None


def public_url() -> SplitResult | None:
    """The address at which a TLS proxy offers the app, if one does."""
    if not (text := os.environ.get("CASEBAYES_URL")):
        return None
    url = urlsplit(text)
    if url.scheme != "https" or not url.hostname or url.path.strip("/"):
        raise InputError(f"CASEBAYES_URL is {quote(text)}; expected https://HOST, with no path")
    return url


def idle_minutes() -> int:
    text = os.environ.get("CASEBAYES_IDLE_MINUTES") or "30"
    if not text.isdecimal() or not 2 <= int(text) <= 1440:
        raise InputError(f"CASEBAYES_IDLE_MINUTES is {quote(text)}; expected a whole number from 2 to 1440")
    return int(text)


def database() -> dict[str, Any]:
    """Django's description of the database."""
    if url := os.environ.get("CASEBAYES_DATABASE_URL"):
        # The address may hold a password, so no message repeats it.
        refusal = InputError("CASEBAYES_DATABASE_URL: expected postgresql://USER:PASSWORD@HOST/DATABASE")
        if not url.startswith(("postgres://", "postgresql://")):
            raise refusal
        try:
            return dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
        except ValueError:
            raise refusal from None
    pragmas = (
        "journal_mode=WAL",
        "synchronous=FULL",  # An acknowledged report survives a power cut.
        "secure_delete=ON",  # Erased text is overwritten, not just unlinked.
        "temp_store=MEMORY",
        "cache_size=-32000",
        "journal_size_limit=0",
    )
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": sqlite_file(),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": ";".join(f"PRAGMA {pragma}" for pragma in pragmas),
        },
    }
