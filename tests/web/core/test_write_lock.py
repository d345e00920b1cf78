"""Who waits for a writer and who does not, and SQLite's checkpoints."""

import os
import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import LastLook
from casebayes.web.core import write_lock
from casebayes.web.core.accounts.sessions import SessionStore
from casebayes.web.core.auditlog import spool
from casebayes.web.core.auditlog.chain import chain_spooled, record, verify
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.database import execute, writing
from casebayes.web.core.jobs import queue
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.site.models import Submission

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")


@contextmanager
def another_writer():
    holding, done = threading.Event(), threading.Event()

    def hold():
        with closing(connection), writing():
            holding.set()
            done.wait(60)

    (thread := threading.Thread(target=hold)).start()
    holding.wait(60)
    try:
        yield
        assert thread.is_alive()
    finally:
        done.set()
        thread.join()
        write_lock._background.submit(int).result()


def test_a_case_page_waits_for_no_writer_and_its_writes_follow(transactional_db, unit, case, client_for):
    client, soon = client_for(unit.analyst), timezone.now() + timedelta(minutes=5)
    Session.objects.update(expire_date=soon)
    reads = Entry.objects.filter(action="case.read", user=unit.analyst)
    with another_writer():
        assert client.get(f"/cases/{case.pk}/").status_code == 200
        assert (reads.count(), LastLook.objects.count(), len(spool.files()) > 0) == (0, 0, True)
        shown = timezone.now()
    assert reads.get().at < shown
    assert (LastLook.objects.get().case, spool.files(), verify().fault) == (case, [], None)
    assert Session.objects.get().expire_date > soon


def test_an_entry_is_chained_once_though_its_file_outlives_the_commit(transactional_db):
    with another_writer():
        record(None, "case.read", [1, 2], searched=True)
        kept = {file: file.read_bytes() for file in spool.files()}
    for file, data in kept.items():
        file.write_bytes(data)
    chain_spooled()
    assert [entry.details for entry in Entry.objects.all()] == [{"cases": [1, 2], "searched": True}]
    assert (len(kept), spool.files(), verify().fault) == (1, [], None)


def test_a_read_that_cannot_be_logged_fails(transactional_db, monkeypatch):
    def full(entry):
        raise OSError("No space left on device")

    monkeypatch.setattr(spool, "put", full)
    with another_writer(), pytest.raises(OperationalError):
        record(None, "case.read", 1)


def test_a_session_that_cannot_be_saved_is_not_taken_for_a_sign_out(db):
    def locked(execute, sql, *more):
        if sql.startswith("UPDATE"):
            raise OperationalError("database is locked")
        return execute(sql, *more)

    (session := SessionStore()).create()
    with connection.execute_wrapper(locked):
        session.save()
    Session.objects.all().delete()
    with pytest.raises(UpdateError):
        session.save()


@on_sqlite
def test_nobody_can_commit_during_a_checkpoint_and_the_log_stays_short(transactional_db):
    outcomes = []

    def try_to_write(execute, sql, *more):
        if "wal_checkpoint" in sql:
            with closing(sqlite3.connect(write_lock.sqlite_path(), timeout=0)) as other:
                with pytest.raises(sqlite3.OperationalError) as refusal:
                    other.execute("BEGIN IMMEDIATE")
                outcomes.append(refusal.value.sqlite_errorname)
        return execute(sql, *more)

    with connection.execute_wrapper(try_to_write):
        for _ in range(12):
            with writing():
                Submission(digest="large", sealed_response=os.urandom(2**20)).save()
    assert set(outcomes) == {"SQLITE_BUSY"}
    assert execute("PRAGMA wal_autocheckpoint") == [(0,)]
    assert Path(f"{write_lock.sqlite_path()}-wal").stat().st_size < 7 * 2**20


def test_a_nearly_full_disk_is_unhealthy(db, client, monkeypatch):
    assert client.get("/healthz").status_code == 200
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**20))
    assert client.get("/healthz").status_code == 503


@pytest.mark.slow
def test_a_job_s_file_may_be_larger_than_a_statement(unit, monkeypatch):
    run, data = queue.Run(Job.objects.create(user=unit.analyst, state="running")), b"\0\\" * (2**27 + 9)
    run.write("export.zip", b"first attempt")
    run.write("export.zip", data)
    is_same = bytes(run.job.files.get().data) == data
    assert is_same
    monkeypatch.setattr(queue, "LARGEST_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="1 MiB"):
        run.write("export.zip", data)
