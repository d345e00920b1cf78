import resource
import secrets
import signal
import stat
import subprocess
from copy import deepcopy

import pytest
from django.db import OperationalError, connection

from casebayes.web import startup
from casebayes.web.api import tokens
from casebayes.web.cases.models import Case, Note
from casebayes.web.core.auditlog.chain import record, verify
from casebayes.web.governance.administration.services import change_user
from casebayes.web.governance.backup import services
from casebayes.web.governance.retention.erasure import Ground, erase
from tests.web.factories import at_once
from tests.web.operations.servers import command, variables

IMPATIENT = {"sqlite": {"timeout": 0.05}, "postgresql": {"options": "-c lock_timeout=50"}}


@pytest.fixture
def backup(transactional_db, case, run, tmp_path):
    def make(name="backup"):
        finished = run("backup", tmp_path / name)
        assert finished.status == 0, finished.err
        return tmp_path / name

    return make


def references():
    return set(Case.objects.values_list("reference", flat=True))


def test_a_running_server_is_backed_up_but_not_restored_over(backup, unit, case, run, serve):
    server, token = serve(), tokens.issue(unit.analyst, "Feed")
    assert server.ask(token, "/api/cases")[1]["count"] == 1
    file = backup()
    later = unit.open_case()
    refused = run("restore", file, "--yes")
    assert (refused.status, "Stop every casebayes server" in refused.err) == (2, True)
    assert server.ask(token, "/api/cases")[1]["count"] == 2
    server.kill()
    finished = run("restore", file, "--yes")
    assert finished.status == 0, finished.err
    assert references() == {case.reference}
    assert verify().fault is None
    (replaced,) = file.parent.glob("backup.replaced-*")
    assert {stat.S_IMODE(each.stat().st_mode) for each in (file, replaced)} == {0o600}
    run("restore", replaced, "--yes")
    assert references() == {case.reference, later.reference}


def test_nothing_is_written_while_a_restore_runs(backup, case, run, monkeypatch):
    file, engine, outcomes = backup(), services._engine(), []

    def write():
        connection.settings_dict = deepcopy(connection.settings_dict)
        connection.settings_dict["OPTIONS"] |= IMPATIENT[connection.vendor]
        try:
            record(None, "backup.make")
        except OperationalError:
            return "shut out"
        return "written"

    def load(source, load=engine.load):
        outcomes.extend(at_once(write))
        load(source)
        outcomes.extend(at_once(write))

    monkeypatch.setattr(engine, "load", load)
    assert run("restore", file, "--yes").status == 0
    assert outcomes + at_once(write) == ["shut out", "shut out", "written"]


def test_a_restore_brings_back_no_erased_case_and_no_lost_access(backup, unit, case, run, client_for):
    secret, client, kept = tokens.issue(unit.auditor, "Feed"), client_for(unit.auditor), unit.open_case()
    file = backup()
    erase(unit.supervisor, [case], Ground.REQUEST)
    tokens.revoke(unit.auditor, unit.auditor.tokens.all())
    change_user(unit.administrator, unit.analyst, is_active=False, teams=[])
    assert "erased again: 1" in run("restore", file, "--yes").out
    unit.analyst.refresh_from_db()
    assert references() == {kept.reference}
    assert (tokens.holder_of(secret), unit.analyst.is_active, unit.analyst.teams.count()) == (None, False, 0)
    assert client.get("/api/cases").status_code == 401


def test_what_is_not_a_whole_backup_changes_nothing(backup, unit, run, tmp_path):
    file = backup()
    assert "exists already" in run("backup", file).err
    assert run("backup", tmp_path / "missing" / "backup").status == 2
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO django_migrations VALUES (9999, 'cases', '9999_future', '2030-01-01')")
        future = backup("future")
        cursor.execute("DELETE FROM django_migrations WHERE id = 9999")
    (tmp_path / "cut").write_bytes(file.read_bytes()[:-5000])
    (tmp_path / "text").write_text("case,date")
    unit.open_case()
    causes = {future.name: "later release", "cut": "damaged", "text": "not a backup", "none": "No such file"}
    for name, cause in causes.items():
        finished = run("restore", tmp_path / name, "--yes")
        assert (finished.status, cause in finished.err) == (2, True), finished.err
    assert len(references()) == 2


def test_a_full_disk_leaves_no_part_of_a_backup(transactional_db, case, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    Note.objects.bulk_create(
        Note(case=case, author=case.owner, text=secrets.token_hex(9000)) for _ in range(99)
    )
    fill_disk = f"""
import resource; from casebayes.web.governance.backup import services
write = services._write
def cramped(target):
    resource.setrlimit({resource.RLIMIT_FSIZE}, (500_000, 500_000))
    write(target)
services._write = cramped"""
    arguments = command("backup", folder / "b", first=fill_disk)
    finished = subprocess.run(arguments, env=variables(tmp_path), capture_output=True, text=True)
    assert (finished.returncode, "No backup was written" in finished.stderr) == (2, True), finished.stderr
    assert list(folder.iterdir()) == []


KILL_MIDWAY = {
    "sqlite": """
import os, sqlite3; from casebayes.web.governance.backup import sqlite
class Dying(sqlite3.Connection):
    def backup(self, target):
        target.execute("PRAGMA cache_size=1")
        super().backup(target, pages=10, progress=lambda _, left, __: left < 20 and os.kill(os.getpid(), 9))
sqlite._read_only = lambda file: sqlite3.connect(file, factory=Dying)""",
    "postgresql": """
import os; from casebayes.web.governance.backup import postgresql
run = postgresql._run
def dying(program, *arguments, script=None, **more):
    if not script:
        return run(program, *arguments, **more)
    script.seek(0, 2)
    script.write(b"SELECT pg_terminate_backend(pg_backend_pid());")
    script.seek(0)
    try:
        run(program, *arguments, script=script)
    finally:
        os.kill(os.getpid(), 9)
postgresql._run = dying""",
}
KILL_AFTER_LOADING = """
import os; from casebayes.web.governance.backup import services
engine, load = services._engine(), services._engine().load
engine.load = lambda source: (load(source), os.kill(os.getpid(), 9))"""


def test_a_killed_restore_is_undone_or_finished_by_the_next_start(backup, unit, case, tmp_path, monkeypatch):
    erased = unit.open_case()
    file = backup()
    later = unit.open_case()
    erase(unit.supervisor, [erased], Ground.REQUEST)
    installation = variables(tmp_path / "home")
    monkeypatch.setenv("CASEBAYES_HOME", installation["CASEBAYES_HOME"])
    for kill, left in ((KILL_MIDWAY[connection.vendor], [case, later]), (KILL_AFTER_LOADING, [case])):
        connection.close()
        killed = subprocess.run(command("restore", file, "--yes", first=kill), env=installation)
        assert killed.returncode == -signal.SIGKILL
        startup.prepare()
        assert references() == {each.reference for each in left}
        assert verify().fault is None
