"""The installation's settings, each read from an environment variable. Reading changes nothing on disk."""

import os
import socket
from collections.abc import Callable
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import SplitResult, urlsplit
from zoneinfo import available_timezones

import dj_database_url
from platformdirs import user_data_path
from tzlocal import get_localzone_name

from casebayes.errors import InputError, quote

T = TypeVar("T")
Network = IPv4Network | IPv6Network

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SHORTEST_KEY = 50
_MAIL_PORTS = {"starttls": 587, "tls": 465, "none": 25}
# psycopg's number for it. At a server's stricter default, a writer would not see the one that it waited for.
_READ_COMMITTED = 2


def _setting(name: str, parse: Callable[[str], T], expected: str = "", *, secret: bool = False) -> T | None:
    """A variable's value, or ``None`` if it is unset or empty. ``parse`` refuses with ``ValueError``."""
    if not (text := os.environ.get(name)):
        return None
    try:
        return parse(text)
    except (ValueError, OSError):
        given = "cannot be used" if secret else f"is {quote(text)}"
        raise InputError(f"{name} {given}; expected {expected}") from None


def _whole_number(name: str, least: int, most: int) -> int | None:
    def parse(text: str) -> int:
        if not least <= int(text) <= most:
            raise ValueError
        return int(text)

    return _setting(name, parse, f"a whole number from {least} to {most}")


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def home() -> Path:
    """The folder that holds the data."""
    chosen = _setting("CASEBAYES_HOME", Path)
    return chosen.expanduser().resolve() if chosen else user_data_path("casebayes", appauthor=False)


def key_file() -> Path:
    return home() / "secret-key"


def sqlite_file() -> Path:
    return home() / "casebayes.sqlite3"


def restore_file() -> Path:
    """The file that holds what a restore must carry forward, until the restore is finished."""
    return home() / "unfinished-restore.json"


def scratch_folder() -> Path:
    """Where a backup is unencrypted while it is being made or restored."""
    return home() / "scratch"


def log_spool() -> Path:
    """Where entries of the audit log wait while another writer holds the database."""
    return home() / "unchained-entries"


def failed_write_file() -> Path:
    """It exists from when the database refuses a write until the health check finds that it takes one."""
    return home() / "write-failed"


def secret_key() -> str | None:
    """The key that signs sessions, or ``None`` before the first run."""

    def parse(key: str) -> str:
        if len(key) < _SHORTEST_KEY:
            raise ValueError
        return key

    given = _setting("CASEBAYES_SECRET_KEY", parse, f"{_SHORTEST_KEY} characters or more", secret=True)
    return given or (key_file().read_text().strip() if key_file().exists() else None)


def public_url() -> SplitResult | None:
    """The address at which a TLS proxy offers the app, if one does."""

    def parse(text: str) -> SplitResult:
        url = urlsplit(text)
        if url.scheme != "https" or not url.hostname or url.port == 0 or url.path.strip("/"):
            raise ValueError
        return url

    return _setting("CASEBAYES_URL", parse, "https://HOST, with no path")


def proxies() -> list[Network]:
    """Where the TLS proxy connects from. A host name is looked up at each call."""

    def networks(word: str) -> list[Network]:
        # The resolver would take "10.0.1" for 10.0.0.1.
        if "/" in word or ":" in word or word.replace(".", "").isdecimal():
            return [ip_network(word, strict=False)]
        return [ip_network(found[4][0]) for found in socket.getaddrinfo(word, None)]

    def parse(text: str) -> list[Network]:
        words = ["0.0.0.0/0", "::/0"] if text == "*" else _words(text)
        return [network for word in words for network in networks(word)]

    expected = "addresses, ranges such as 10.0.0.0/24, or names that this machine can look up"
    return _setting("CASEBAYES_PROXY", parse, expected) or parse("127.0.0.1, ::1")


def time_zone() -> str:
    """The zone that decides when a day ends."""

    def parse(text: str) -> str:
        if Path(name := text.removeprefix(":")).is_absolute() and Path(name).is_file():
            name = get_localzone_name()
        if name not in available_timezones():
            raise ValueError
        return name

    return _setting("TZ", parse, "a time zone such as Europe/London") or get_localzone_name() or "UTC"


def second_factor_required() -> bool:
    """Whether a password alone is refused. By default it is, once the app is offered beyond loopback."""

    def parse(text: str) -> bool:
        return bool(["optional", "required"].index(text.strip().lower()))

    chosen = _setting("CASEBAYES_SECOND_FACTOR", parse, "required or optional")
    return public_url() is not None if chosen is None else chosen


def idle_minutes() -> int:
    return _whole_number("CASEBAYES_IDLE_MINUTES", 2, 1440) or 30


def retention_years() -> int:
    return _whole_number("CASEBAYES_RETENTION_YEARS", 1, 100) or 5


def backup_recipients() -> list[str]:
    """The public keys to which backups are encrypted."""
    return _setting("CASEBAYES_BACKUP_RECIPIENTS", _words) or []


class Mail(NamedTuple):
    host: str
    port: int
    security: str
    sender: str
    user: str
    password: str


def mail() -> Mail:
    """The SMTP server that takes alerts. With no ``host``, none is sent."""

    def parse_security(text: str) -> str:
        if text.lower() not in _MAIL_PORTS:
            raise ValueError
        return text.lower()

    def parse_sender(text: str) -> str:
        if "@" not in text or not text.isprintable():
            raise ValueError
        return text

    host = _setting("CASEBAYES_EMAIL_HOST", str.strip) or ""
    sender = _setting("CASEBAYES_EMAIL_FROM", parse_sender, "an email address") or ""
    if host and not sender:
        raise InputError("Email alerts also need CASEBAYES_EMAIL_FROM, the address that they come from")
    chosen = _setting("CASEBAYES_EMAIL_SECURITY", parse_security, "starttls, tls or none")
    security = chosen or ("none" if host in LOOPBACK else "starttls")
    port = _whole_number("CASEBAYES_EMAIL_PORT", 1, 65535) or _MAIL_PORTS[security]
    user, password = (_setting(f"CASEBAYES_EMAIL_{name}", str) or "" for name in ("USER", "PASSWORD"))
    return Mail(host, port, security, sender, user, password)


def sign_on() -> dict[str, Any] | None:
    """allauth's description of the OpenID Connect provider, if there is one."""

    def parse_issuer(text: str) -> str:
        url = urlsplit(text)
        if url.scheme != "https" and not (url.scheme == "http" and url.hostname in LOOPBACK):
            raise ValueError
        return text.rstrip("/")

    names = [f"CASEBAYES_OIDC_{name}" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    issuer = _setting(names[0], parse_issuer, "an https:// address")
    _, client_id, secret = values = [issuer, *(_setting(name, str) for name in names[1:])]
    if not any(values):
        return None
    if not all(values):
        raise InputError(f"Single sign-on also needs {names[values.index(None)]}")
    if not find_spec("allauth"):
        raise InputError("Single sign-on needs allauth. Install casebayes with its [oidc] extra.")
    options = {"server_url": issuer, "oauth_pkce_enabled": True, "fetch_userinfo": False}
    return {"provider_id": "oidc", "client_id": client_id, "secret": secret, "settings": options}


def database() -> dict[str, Any]:
    """Django's description of the database."""
    expected = "postgresql://USER:PASSWORD@HOST/DATABASE"
    return _setting("CASEBAYES_DATABASE_URL", _postgresql, expected, secret=True) or _sqlite()


def _postgresql(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://")):
        raise ValueError
    given = dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True)
    return {**given, "OPTIONS": {**given.get("OPTIONS", {}), "isolation_level": _READ_COMMITTED}}


def _sqlite() -> dict[str, Any]:
    pragmas = (
        "journal_mode=WAL",
        "synchronous=FULL",  # An acknowledged report survives a power cut.
        "fullfsync=ON",  # On macOS it takes this as well.
        "secure_delete=ON",  # Erased text is overwritten, not just unlinked.
        "temp_store=MEMORY",
        "cache_size=-32000",
        "journal_size_limit=0",
        "wal_autocheckpoint=0",  # See write_lock.sqlite_writers_stopped.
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
