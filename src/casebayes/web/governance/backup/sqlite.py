"""Copying SQLite with its own online backup, which works in one transaction at either end."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import OperationalError, connection

from casebayes.errors import InputError
from casebayes.web.core.database import execute

SIGNATURE = b"SQLite format 3\0"


def dump(target: Path) -> None:
    with connection.cursor() as cursor:
        # Unlike a copy of the pages, this carries over no bytes of deleted rows.
        cursor.execute("VACUUM INTO %s", [str(target)])


def inspect(source: Path) -> set[tuple[str, str]]:
    """Read a backup through, and give the migrations that it has had."""
    with closing(_read_only(source)) as backup:
        try:
            if backup.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it fails SQLite's integrity check")
            return set(backup.execute("SELECT app, name FROM django_migrations"))
        except sqlite3.DatabaseError as error:
            raise InputError(f"{source} is damaged, or is not a backup of casebayes: {error}") from error


def shut_others_out() -> bool:
    """Lock the file until this connection closes. Returns False if another is open, however idle."""
    execute("PRAGMA busy_timeout=1000")
    execute("PRAGMA locking_mode=EXCLUSIVE")
    try:
        execute("BEGIN IMMEDIATE")
    except OperationalError as error:
        if getattr(error.__cause__, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            return False
        raise
    execute("COMMIT")
    return True


def load(source: Path) -> None:
    connection.ensure_connection()
    with closing(_read_only(source)) as backup, connection.wrap_database_errors:
        backup.backup(connection.connection)


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)
