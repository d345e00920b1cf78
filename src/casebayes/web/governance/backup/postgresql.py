"""Copying PostgreSQL with its own client programs."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from django.db import OperationalError, connection
from psycopg.conninfo import make_conninfo

from casebayes.errors import InputError
from casebayes.web.core.database import WRITE_LOCK, execute

SIGNATURE = b"PGDMP"
_OTHER_SESSIONS = """
    SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user
        AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""


def dump(target: Path) -> None:
    _run("pg_dump", "--format=custom", "--no-privileges", f"--file={target}", _address())


def inspect(source: Path) -> set[tuple[str, str]]:
    """Read a backup through, and give the migrations that it has had."""
    try:
        _run("pg_restore", f"--file={os.devnull}", str(source.resolve()))
        script = _run("pg_restore", "-a", "--table=django_migrations", "--file=-", str(source.resolve()))
    except OperationalError as error:
        raise InputError(f"{source} is damaged, or is not a backup of casebayes: {error}") from error
    rows = [line.split("\t") for line in script.splitlines() if line.count("\t") == 3]
    return {(app, name) for _, app, name, _ in rows}


def shut_others_out() -> bool:
    """Make writers wait until this connection closes. Returns False if a server is connected already."""
    if execute(_OTHER_SESSIONS):
        time.sleep(1)  # A session outlives its client by a moment.
    ((locked,),) = execute("SELECT pg_try_advisory_lock(%s)", WRITE_LOCK)
    return locked and not execute(_OTHER_SESSIONS)


def load(source: Path) -> None:
    # pg_restore --clean would leave the tables of a later release, so the schema's are dropped here.
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    # Through a pipe, psql would take a script cut short for a whole one, and commit it.
    with TemporaryFile(buffering=0) as script:
        script.write(f"DROP TABLE {tables} CASCADE;\n".encode())
        flags = ("--no-owner", "--no-privileges", "--clean", "--if-exists", "--file=-")
        _run("pg_restore", *flags, str(source.resolve()), output=script)
        script.write(b"ANALYZE;\n")  # A backup has none of the planner's statistics.
        script.seek(0)
        _run("psql", "-Xq", "--single-transaction", "--set=ON_ERROR_STOP=1", "-f-", _address(), script=script)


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
