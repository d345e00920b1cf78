"""Bringing the app up, for the server and for commands that use its database."""

import os
import secrets
import sqlite3
from contextlib import closing
from importlib.util import find_spec
from typing import Any

import django
from django.apps import apps
from django.db import DatabaseError, connection

from casebayes.errors import InputError, trying_to
from casebayes.web.core import environment


def configure() -> None:
    """Make the data folder and the secret key if they are missing, and load Django."""
    if apps.ready:
        return
    if "postgresql" in environment.database()["ENGINE"] and not find_spec("psycopg"):
        raise InputError("PostgreSQL needs its driver. Install casebayes with its [postgres] extra.")
    os.umask(0o077)
    with trying_to(f"keep data in {environment.home()}"):
        environment.home().mkdir(parents=True, exist_ok=True)
        if not environment.secret_key():
            environment.key_file().write_text(secrets.token_urlsafe(50))
        # Files copied here by hand may have been left open to others.
        for file in (environment.key_file(), *environment.home().glob(f"{environment.sqlite_file().name}*")):
            if file.exists():
                file.chmod(0o600)
    os.environ["DJANGO_SETTINGS_MODULE"] = "casebayes.web.settings"
    django.setup()


def open_existing(*, even_if_full: bool = False) -> None:
    """Load the app over a database that is already there."""
    expected = environment.database()["NAME"]
    if not apps.ready and expected == environment.sqlite_file() and not expected.exists():
        raise InputError(f"There is no database in {environment.home()}. Is CASEBAYES_HOME set rightly?")
    configure()
    if even_if_full and connection.vendor == "sqlite":
        _do_without_shared_memory()
    connect()
    if "auditlog_entry" not in connection.introspection.table_names():
        raise InputError("The database is empty: `casebayes serve` has not been run on it")


def _do_without_shared_memory() -> None:
    """SQLite's first connection makes a file of shared memory. With no room for it, lock the others out."""
    try:
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith("SQLITE_IOERR_SHM"):
            connection.settings_dict["OPTIONS"]["factory"] = _ExclusiveConnection


class _ExclusiveConnection(sqlite3.Connection):
    """The mode must be set before any read, and Django makes a query ahead of its ``init_command``."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute("PRAGMA locking_mode=EXCLUSIVE")


def prepare() -> None:
    """Load the app, creating or upgrading its database."""
    connect()
    try:
        upgrade()
    except DatabaseError as error:
        raise InputError(f"Cannot prepare the database: {error}") from error


def upgrade() -> None:
    from casebayes.web.governance.backup.upgrade import upgrade_database  # Its models need Django loaded.

    upgrade_database()


def connect() -> None:
    """Load the app and open its database, which may be empty."""
    configure()
    from casebayes.web.core import postgresql

    try:
        connection.ensure_connection()
        if connection.vendor == "postgresql":
            postgresql.require_whole_sessions()
    except DatabaseError as error:
        raise InputError(f"Cannot open the database: {error}") from error
