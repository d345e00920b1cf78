"""Copying SQLite with its own online backup, which works in one transaction at either end."""

import shutil
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db import OperationalError, connection

from casebayes.errors import InputError
from casebayes.web.core.database import execute

SIGNATURE = b"SQLite format 3\0"
_SMALLEST_PAGE = 512


def dump(target: Path) -> None:
    # Unlike a copy of the pages, this carries over no bytes of deleted rows.
    execute("VACUUM INTO %s", str(target))


def complete(source: Path, scratch: Path) -> Path:
    """A file with no checksum, made whole. A copy of a live database has its newest rows in a second file."""
    if source.stat().st_size % _SMALLEST_PAGE:
        raise InputError("it is damaged: it has been cut short, or its end has been altered")
    beside = [source.with_name(source.name + suffix) for suffix in ("-wal", "-journal")]
    if not (logs := [file for file in beside if file.exists() and file.stat().st_size]):
        return source
    for file in (source, *logs):
        shutil.copyfile(file, scratch / f"whole{file.name.removeprefix(source.name)}")
    try:
        with closing(sqlite3.connect(scratch / "whole")) as whole:
            whole.execute("PRAGMA journal_mode=DELETE")
    except sqlite3.DatabaseError as error:
        raise InputError(f"it is damaged: {error}") from error
    return scratch / "whole"


def check(source: Path) -> None:
    """Refuse a backup that fails SQLite's integrity check."""
    if _query(source, "PRAGMA integrity_check(1)") != [("ok",)]:
        raise InputError("it is damaged: it fails SQLite's integrity check")


def rows(source: Path, table: str) -> list[dict[str, Any]]:
    """One small table of a backup."""
    columns = [name for (name,) in _query(source, f"SELECT name FROM pragma_table_info('{table}')")]
    found = _query(source, f"SELECT * FROM {table}") if columns else []
    return [dict(zip(columns, row, strict=True)) for row in found]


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


def last_ids() -> dict[str, int]:
    """The highest id that each table has given out."""
    return dict(execute("SELECT name, seq FROM sqlite_sequence"))


def skip_ids(last: Mapping[str, int]) -> None:
    """Never give out these ids, or lower ones."""
    present = last_ids()
    for table, number in last.items():
        if number > present.get(table, 0):
            execute("DELETE FROM sqlite_sequence WHERE name = %s", table)
            execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", table, number)


def _query(source: Path, sql: str) -> list[Any]:
    try:
        with closing(_read_only(source)) as backup:
            return backup.execute(sql).fetchall()
    except sqlite3.DatabaseError as error:
        raise InputError(f"it is damaged: {error}") from error


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?immutable=1", uri=True)
