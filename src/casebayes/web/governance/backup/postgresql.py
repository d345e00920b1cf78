"""Copying PostgreSQL with its own client programs."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from django.db import OperationalError, connection
from psycopg.conninfo import make_conninfo

from casebayes.errors import InputError
from casebayes.web.core import environment, postgresql
from casebayes.web.core.database import execute
from casebayes.web.core.write_lock import WRITE_LOCK

SIGNATURE = b"PGDMP"
# A session that waits in a pooler has run nothing, or has just been reset.
_OTHER_SESSIONS = """
    SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user
        AND backend_type = 'client backend' AND pid <> pg_backend_pid()
        AND NOT (state = 'idle' AND query IN ('', 'DISCARD ALL'))"""
_SEQUENCES = (
    "SELECT sequencename, coalesce(last_value, 0) FROM pg_sequences WHERE schemaname = current_schema()"
)
_SETTING = re.compile(rb"^SET (\w+) = .*\n", re.MULTILINE)
_PREAMBLE_BYTES = 2000


def dump(target: Path) -> None:
    left_out = [f"--exclude-table={name}" for name in postgresql.tables(of_extensions=True)]
    ((schema,),) = execute("SELECT quote_ident(current_schema())")
    options = ("--format=custom", "--no-privileges", f"--schema={schema}", *left_out)
    # A statement that waited for the lock would hold a snapshot, for which the rewrite waits in turn.
    while not execute("SELECT pg_try_advisory_lock_shared(%s)", postgresql.REWRITE_LOCK)[0][0]:
        time.sleep(0.5)
    try:
        _run("pg_dump", *options, f"--file={target}", _address())
    finally:
        execute("SELECT pg_advisory_unlock_shared(%s)", postgresql.REWRITE_LOCK)


def complete(source: Path, scratch: Path) -> Path:
    """The backup as one file, which a PostgreSQL dump already is."""
    return source


def check(source: Path) -> None:
    """Read a dump to its end, so that a damaged one is refused before anything is replaced."""
    _read(source, f"--file={os.devnull}")


def rows(source: Path, table: str) -> list[dict[str, Any]]:
    """One small table of a backup, as text."""
    script = _read(source, "--data-only", f"--table={table}", "--file=-")
    if not (copy := re.search(r"^COPY \S+ \((.*?)\) FROM stdin;\n(.*?)^\\\.$", script, re.M | re.S)):
        return []
    return [dict(zip(copy[1].split(", "), line.split("\t"), strict=True)) for line in copy[2].splitlines()]


def shut_others_out() -> bool:
    """Make writers wait until this connection closes. Returns False if a server is connected already."""
    if execute(_OTHER_SESSIONS):
        time.sleep(1)  # A session outlives its client by a moment.
    ((locked,),) = execute("SELECT pg_try_advisory_lock(%s)", WRITE_LOCK)
    return locked and not execute(_OTHER_SESSIONS)


def load(source: Path) -> None:
    # Through a pipe, psql would take a script cut short for a whole one, and commit it.
    with TemporaryFile(buffering=0, dir=environment.home()) as script, TemporaryDirectory() as folder:
        flags = ("--no-owner", "--no-privileges", "--clean", "--if-exists", "--file=-")
        _restore(source, *flags, output=script)
        script.write(b"ANALYZE;\n")  # A backup has none of the planner's statistics.
        # pg_restore --clean would leave the tables of a later release.
        drop = f"DROP TABLE {', '.join(postgresql.tables())} CASCADE;\n".encode()
        (opening := Path(folder, "opening.sql")).write_bytes(drop + _take_preamble(script))
        options = ("-Xq", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={opening}", "--file=-")
        _run("psql", *options, _address(), script=script)


def last_ids() -> dict[str, int]:
    """The highest id that each sequence has given out."""
    return dict(execute(_SEQUENCES))


def skip_ids(last: Mapping[str, int]) -> None:
    """Never give out these ids, or lower ones."""
    for sequence, number in last_ids().items():
        if last.get(sequence, 0) > number:
            execute("SELECT setval(quote_ident(%s), %s)", sequence, last[sequence])


def _take_preamble(script: IO[bytes]) -> bytes:
    """Read past a script's opening settings, and give them without those that the server is too old for."""
    known = {name.encode() for (name,) in execute("SELECT name FROM pg_settings")}
    script.seek(0)
    start = script.read(_PREAMBLE_BYTES)
    end = script.seek(max((line.end() for line in _SETTING.finditer(start)), default=0))
    return _SETTING.sub(lambda line: line[0] if line[1] in known else b"", start[:end])


def _read(source: Path, *options: str) -> str:
    try:
        return _restore(source, *options)
    except OperationalError as error:
        raise InputError(f"it is damaged, or needs a newer pg_restore: {error}") from error


def _restore(source: Path, *options: str, output: IO[bytes] | None = None) -> str:
    """Naming the schema leaves out extensions, which are not casebayes's to drop or create."""
    ((schema,),) = execute("SELECT current_schema()")
    return _run("pg_restore", f"--schema={schema}", *options, str(source.resolve()), output=output)


def _address() -> str:
    """The connection's parameters but for the password, which any user could read in a list of processes."""
    settings = connection.settings_dict
    own = {"dbname": "NAME", "user": "USER", "host": "HOST", "port": "PORT"}
    given = {name: settings[key] for name, key in own.items() if settings[key]}
    options = {name: value for name, value in settings["OPTIONS"].items() if name != "isolation_level"}
    return f"--dbname={make_conninfo(**given | options)}"


def _run(
    program: str, *arguments: str, script: IO[bytes] | None = None, output: IO[bytes] | None = None
) -> str:
    if not (path := shutil.which(program)):
        raise InputError(f"{program} is not on the PATH. Install PostgreSQL's client programs.")
    password = connection.settings_dict["PASSWORD"]
    finished = subprocess.run(
        [path, "--no-password", *arguments],
        stdin=script or subprocess.DEVNULL,
        stdout=output or subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | ({"PGPASSWORD": password} if password else {}),
        text=True,
    )
    if finished.returncode:
        # Later lines can quote a row.
        raise OperationalError(finished.stderr.partition("\n")[0] or f"{program} was stopped")
    return finished.stdout or ""
