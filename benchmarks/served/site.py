"""A real ``casebayes serve`` on loopback, over a throw-away copy of a unit that is built once."""

import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psutil

from served.visitor import Visitor

ANALYSTS, REPORTS_A_CASE, PANEL_SHARE, CASES_A_PLACE = 20, 50, 0.075, 60
CASEBAYES = Path(sys.executable).with_name("casebayes")
POSTGRES = os.environ.get("CASEBAYES_DATABASE_URL")


@dataclass
class Site:
    url: str
    size: int
    process: psutil.Process
    started_in: float
    ids: dict
    settings: dict

    def sign_in(self, username):
        return Visitor(self.url, username)

    def cpu(self):
        return sum(sum(each.cpu_times()[:2]) for each in (self.process, *self.process.children()))

    def settle(self):
        """Wait for the server to fall idle, so that no figure includes its start or earlier chores."""
        before, deadline = -1, time.monotonic() + 120
        while (now := self.cpu()) - before > 0.1 and time.monotonic() < deadline:
            before = now
            time.sleep(1)


@contextmanager
def serving(home, size):
    with copy_of(home, size) as settings:
        ids = apart(settings, "served.scene", "arrange")
        command = [CASEBAYES, "serve", "--port", "0"]
        started = time.perf_counter()
        with subprocess.Popen(
            command, env=os.environ | settings, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                url = next(
                    found[0] for line in server.stdout if (found := re.search(r"http://[\d.:]+", line))
                )
                yield Site(
                    url, size, psutil.Process(server.pid), time.perf_counter() - started, ids, settings
                )
            finally:
                server.terminate()


@contextmanager
def copy_of(home, size):
    """The environment that leads to a throw-away copy of the unit."""
    file = _built(home, size)
    with TemporaryDirectory(dir=home) as folder:
        if POSTGRES:
            with _database(f"casebayes_bench_{os.getpid()}", _loaded(file, size)) as settings:
                yield {"CASEBAYES_HOME": folder} | settings
        else:
            with Path(shutil.copy(file, folder)).open("rb+") as copy:
                os.fsync(copy)  # Or the server's first commit would wait for all of it.
            yield {"CASEBAYES_HOME": folder}


@cache
def _built(home, size):
    """The unit's SQLite file, upgraded, and with today's estimates."""
    folder, on_sqlite = home / str(size), {"CASEBAYES_DATABASE_URL": ""}
    if not (file := folder / "casebayes.sqlite3").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=home) as scratch:
            apart({"CASEBAYES_HOME": scratch} | on_sqlite, "served.unit", "build", size)
            shutil.move(Path(scratch, file.name), file)
    apart({"CASEBAYES_HOME": str(folder)} | on_sqlite, "served.unit", "bring_up_to_date")
    return file


def _loaded(file, size):
    """The name of a PostgreSQL database that holds the unit."""
    name = f"casebayes_bench_unit_{size}"
    if not _sql("SELECT 1 FROM pg_database WHERE datname = %s", name).rowcount:
        with _database(f"{name}_unfinished") as settings:
            apart({"CASEBAYES_HOME": str(file.parent)} | settings, "served.transfer", "load", file)
            _sql(f"ALTER DATABASE {name}_unfinished RENAME TO {name}")
    return name


@contextmanager
def _database(name, template="template1"):
    _sql(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
    try:
        yield {"CASEBAYES_DATABASE_URL": urlsplit(POSTGRES)._replace(path=f"/{name}").geturl()}
    finally:
        _sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


def _sql(statement, *parameters):
    import psycopg

    with psycopg.connect(POSTGRES, autocommit=True) as connection:
        return connection.execute(statement, parameters or None)


def apart(*call):
    """Django takes one database a process, so each piece of work on one gets a process of its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_django, *call).result()


def _with_django(settings, module, function, *arguments):
    os.environ.update(settings)
    from django.db import connection

    from casebayes.web import startup

    startup.prepare()
    try:
        return getattr(import_module(module), function)(*arguments)
    finally:
        connection.close()
