"""What the environment says about this installation. Reading it changes nothing on disk."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from platformdirs import user_data_path

from casebayes.errors import InputError, quote

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SHORTEST_KEY = 50
# psycopg's number for it. At a server's stricter default, a writer would not see the one that it waited for.
_READ_COMMITTED = 2


def home() -> Path:
    """The folder that holds the data."""
    chosen = os.environ.get("CASEBAYES_HOME")
    return Path(chosen).expanduser().resolve() if chosen else user_data_path("casebayes", appauthor=False)


def key_file() -> Path:
    return home() / "secret-key"


def sqlite_file() -> Path:
    return home() / "casebayes.sqlite3"


def restore_file() -> Path:
    """It exists only while a restore is unfinished."""
    return home() / "unfinished-restore.json"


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
    return _whole_number("CASEBAYES_IDLE_MINUTES", 30, range(2, 1441))


def retention_years() -> int:
    return _whole_number("CASEBAYES_RETENTION_YEARS", 5, range(1, 101))


def _whole_number(name: str, default: int, allowed: range) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) not in allowed:
        raise InputError(
            f"{name} is {quote(text)}; expected a whole number from {allowed[0]} to {allowed[-1]}"
        )
    return int(text)


def sign_on() -> dict[str, Any] | None:
    """allauth's description of the OpenID Connect provider, if there is one."""
    names = [f"CASEBAYES_OIDC_{name}" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    issuer, client_id, secret = values = [os.environ.get(name, "") for name in names]
    if not any(values):
        return None
    if not all(values):
        raise InputError(f"Single sign-on also needs {names[values.index('')]}")
    url = urlsplit(issuer)
    if url.scheme != "https" and not (url.scheme == "http" and url.hostname in LOOPBACK):
        raise InputError(f"{names[0]} is {quote(issuer)}; expected an https:// address")
    if not find_spec("allauth"):
        raise InputError("Single sign-on needs allauth. Install casebayes with its [oidc] extra.")
    options = {"server_url": issuer.rstrip("/"), "oauth_pkce_enabled": True, "fetch_userinfo": False}
    return {"provider_id": "oidc", "client_id": client_id, "secret": secret, "settings": options}


def database() -> dict[str, Any]:
    """Django's description of the database."""
    if url := os.environ.get("CASEBAYES_DATABASE_URL"):
        # The address may hold a password, so no message repeats it.
        refusal = InputError("CASEBAYES_DATABASE_URL: expected postgresql://USER:PASSWORD@HOST/DATABASE")
        if not url.startswith(("postgres://", "postgresql://")):
            raise refusal
        try:
            given = dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True)
        except ValueError:
            raise refusal from None
        return {**given, "OPTIONS": {**given.get("OPTIONS", {}), "isolation_level": _READ_COMMITTED}}
    pragmas = (
        "journal_mode=WAL",
        "synchronous=FULL",  # An acknowledged report survives a power cut.
        "fullfsync=ON",  # On macOS it takes this as well.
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
