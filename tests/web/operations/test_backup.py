import errno
import os
import random
import resource
import secrets
import signal
import stat
import subprocess
from copy import deepcopy
from pathlib import Path

import pyrage
import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django_otp.oath import TOTP

from casebayes.errors import InputError
from casebayes.web import startup
from casebayes.web.api import tokens
from casebayes.web.cases.models import Case, Note
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.core import environment
from casebayes.web.core.accounts.factor_secrets import digest, unseal
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.auditlog.chain import record, verify
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.database import writing
from casebayes.web.core.signin import second_factor
from casebayes.web.governance.administration.services import change_user
from casebayes.web.governance.backup import archive, services
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.governance.retention.redaction import survey
from casebayes.web.intake.referrals.links import make_link, revoke_link
from tests.web.factories import at_once
from tests.web.operations.servers import command, variables

pytestmark = pytest.mark.slow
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
    assert tokens.holder_of(token) == unit.analyst
    (replaced,) = file.parent.glob("backup.replaced-*")
    assert {stat.S_IMODE(each.stat().st_mode) for each in (file, replaced)} == {0o600}
    run("restore", replaced, "--yes")
    assert references() == {case.reference, later.reference}


def test_nothing_is_written_while_a_restore_runs(backup, case, run, monkeypatch):
    file, engine, outcomes = backup(), services.engine(), []

    def write():
        connection.settings_dict = deepcopy(connection.settings_dict)
        connection.settings_dict["OPTIONS"] |= IMPATIENT[connection.vendor]
        try:
            with writing():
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


def test_a_restore_brings_back_no_revoked_referral_link(backup, unit, run, client):
    kept, revoked = (make_link(unit.supervisor, unit.team, route, "Ring 999.") for route in "AB")
    file = backup()
    revoke_link(unit.supervisor, revoked.pk)
    assert run("restore", file, "--yes").status == 0
    assert [client.get(link.get_absolute_url()).status_code for link in (kept, revoked)] == [200, 404]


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


def test_a_restore_brings_back_no_lost_authenticator_or_used_recovery_code(backup, unit):
    def enrol(user, key):
        return second_factor.enrol(user, key.hex(), f"{TOTP(key).token():06}")

    enrol(unit.analyst, b"old phone")
    enrol(unit.auditor, b"stolen phone")
    file = backup()
    used, *left = enrol(unit.analyst, b"new phone")
    second_factor.verify(unit.analyst, used)
    second_factor.remove(unit.administrator, unit.auditor)
    services.restore(file)
    kept = second_factor.stored(unit.analyst.pk)
    assert (unseal(kept.key), set(kept.recovery_codes)) == (b"new phone", set(map(digest, left)))
    assert second_factor.stored(unit.auditor.pk) is None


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
def cramped(*arguments):
    resource.setrlimit({resource.RLIMIT_FSIZE}, (500_000, 500_000))
    write(*arguments)
services._write = cramped"""
    arguments = command("backup", folder / "b", first=fill_disk)
    finished = subprocess.run(arguments, env=variables(tmp_path), capture_output=True, text=True)
    assert (finished.returncode, "No backup was written" in finished.stderr) == (2, True), finished.stderr
    assert list(folder.iterdir()) == []
    assert not Entry.objects.filter(action="backup.make").exists()


def test_a_backup_needs_no_room_in_the_database(backup, run, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(services, "record", full)
    finished = run("backup", tmp_path / "b")
    assert (finished.status, "audit log" in finished.err) == (0, True)
    assert run("restore", tmp_path / "b", "--yes").status == 0


@pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
def test_a_stopped_server_s_database_is_backed_up_from_a_full_disk(transactional_db, case, tmp_path):
    connection.close()
    no_room_but_for_the_backup = """
from resource import *; from casebayes.web.governance.backup import services
write = services._write
setrlimit(RLIMIT_FSIZE, (1000, RLIM_INFINITY))
services._write = lambda *given: (setrlimit(RLIMIT_FSIZE, (RLIM_INFINITY,) * 2), write(*given))"""
    arguments = command("backup", tmp_path / "b", first=no_room_but_for_the_backup)
    finished = subprocess.run(arguments, env=variables(tmp_path), capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert services.restore(tmp_path / "b").had_checksum


def test_a_restore_keeps_later_limits_on_cases(backup, unit, case, run):
    read, moved = unit.open_case(), unit.open_case()
    read.readers.add(unit.outsider)
    file = backup()
    team = Team.objects.create(name="Made since")
    newcomer = User.objects.create(username="newcomer", name="New Comer")
    edit_case(unit.supervisor, case, case.edits, restricted=True)
    read.readers.clear()
    Case.objects.filter(pk=moved.pk).update(team=team, owner=newcomer)
    access = Case.objects.order_by("pk").values_list("pk", "team", "owner", "restricted", "readers")
    before = list(access)
    assert services.restore(file).carried.cases_with_changed_access == 3
    assert list(access.all()) == before


def test_the_log_runs_on_through_a_restore_and_its_ids_are_not_reused(backup, unit):
    file = backup()
    lost = unit.open_case()
    newcomer = User.objects.create(username="newcomer", name="New Comer")
    noted = record(newcomer, "case.read", lost)
    before = list(Entry.objects.order_by("pk").values())
    services.restore(file)
    assert list(Entry.objects.order_by("pk").values())[: len(before)] == before
    assert verify(noted.digest).fault is None
    assert unit.open_case().pk > lost.pk


def test_names_that_changed_hands_stay_as_they_are(backup, unit):
    file, first, second = backup(), unit.analyst, unit.auditor
    for pk, name in ((first.pk, "spare"), (second.pk, first.username), (first.pk, second.username)):
        User.objects.filter(pk=pk).update(username=name)
    services.restore(file)
    assert User.objects.get(username=first.username) == second


def test_a_restore_repeats_redactions(backup, unit, case):
    ann = unit.open_case(name="Ann Maple")
    note = Note.objects.create(case=case, author=case.owner, text="Ann Maple is his sister.")
    file, found = backup(), survey(unit.supervisor, ann)
    erase(unit.supervisor, [ann], Ground.REQUEST, found, found.visible)
    services.restore(file)
    note.refresh_from_db()
    assert ("Maple" in note.text, "sister" in note.text) == (False, True)


def test_an_empty_installation_revokes_every_token_and_warns(backup, unit, case, run):
    secret = tokens.issue(unit.analyst, "Feed")
    file = backup()
    call_command("flush", interactive=False)
    finished = run("restore", file, "--yes")
    assert (finished.status, "WARNING" in finished.out) == (0, True), finished.err
    assert (references(), tokens.holder_of(secret), verify().fault) == ({case.reference}, None, None)


def test_any_altered_byte_is_found(backup, tmp_path):
    whole, chance = backup().read_bytes(), random.Random(1)
    for place in chance.sample(range(20, len(whole) - 100), 20):
        (tmp_path / "altered").write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(InputError, match="checksum"):
            services.restore(tmp_path / "altered")


def test_a_backup_from_before_checksums_restores(backup, unit, case, tmp_path):
    services.engine().dump(tmp_path / "plain")
    unit.open_case()
    assert not services.restore(tmp_path / "plain").had_checksum
    assert references() == {case.reference}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
def test_a_copy_of_a_live_database_restores_with_its_newest_cases(backup, unit, case, tmp_path):
    newest = unit.open_case()
    for suffix in ("", "-wal"):
        subprocess.run(["cp", f"{connection.settings_dict['NAME']}{suffix}", tmp_path / f"copy{suffix}"])
    assert (tmp_path / "copy-wal").stat().st_size
    unit.open_case()
    services.restore(tmp_path / "copy")
    assert references() == {case.reference, newest.reference}


@pytest.mark.parametrize("failure", ["refused", "killed"])
def test_a_failed_restore_reactivates_nobody(backup, unit, monkeypatch, failure):
    file, marker = backup(), []

    def load(source):
        marker.append(environment.restore_file().read_bytes())
        raise OperationalError("disk I/O error")

    monkeypatch.setattr(services.engine(), "load", load)
    with pytest.raises(InputError):
        services.restore(file)
    assert not environment.restore_file().exists()
    if failure == "killed":
        environment.restore_file().write_bytes(marker[0])
    change_user(unit.administrator, unit.analyst, is_active=False)
    startup.prepare()
    assert not User.objects.get(pk=unit.analyst.pk).is_active
    assert not environment.restore_file().exists()


def test_a_backup_on_a_read_only_volume_restores(backup, tmp_path, monkeypatch):
    file, make_folder = backup(), os.mkdir

    def refuse(path, *more):
        if Path(path).is_relative_to(file.parent):
            raise OSError(errno.EROFS, "Read-only file system")
        make_folder(path, *more)

    monkeypatch.setattr(os, "mkdir", refuse)
    replaced = services.restore(file).replaced
    assert replaced.parent == environment.home()
    replaced.unlink()


def test_only_the_private_key_opens_an_encrypted_backup(
    transactional_db, unit, case, run, tmp_path, monkeypatch
):
    keys = {name: pyrage.x25519.Identity.generate() for name in ("first", "second", "stranger")}
    for name, key in keys.items():
        (tmp_path / name).write_text(f"# public key: {key.to_public()}\r\n{key}\r\n")
    refused = run("backup", file := tmp_path / "b", "--recipient", keys["first"])
    assert (refused.status, "AGE-SECRET" in refused.err, file.exists()) == (2, False, False)
    with monkeypatch.context() as patch:
        patch.setenv(
            "CASEBAYES_BACKUP_RECIPIENTS", f"{keys['first'].to_public()}, {keys['second'].to_public()}"
        )
        assert run("backup", file).status == 0
    assert pyrage.decrypt(file.read_bytes(), [keys["first"]]).startswith(services.engine().SIGNATURE)
    (tmp_path / "cut").write_bytes(file.read_bytes()[:-100])
    later = unit.open_case()
    assert "--identity" in run("restore", file, "--yes").err
    for name, key in (("b", "stranger"), ("b", "b"), ("cut", "first")):
        assert run("restore", tmp_path / name, "--yes", "--identity", tmp_path / key).status == 2
    assert references() == {case.reference, later.reference}
    restored = services.restore(file, tmp_path / "second")
    assert references() == {case.reference}
    assert archive.is_encrypted(restored.replaced)
    assert list(environment.scratch_folder().iterdir()) == []


def test_what_a_killed_backup_left_unencrypted_is_deleted_but_not_one_under_way(transactional_db):
    with services._scratch() as folder:
        at_once(services.clear_scratch)
        assert folder.exists()
    (left := environment.scratch_folder() / "dump").touch()
    services.clear_scratch()
    assert not left.exists()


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
engine, load = services.engine(), services.engine().load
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
