"""A referral with files, undoing an import and a panel's minutes are stored whole or not at all."""

import resource
import signal
import subprocess
from collections.abc import Callable
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pyrage
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.cases.models import Action, Decision, Report
from casebayes.web.casework.supervision.escalation import escalate
from casebayes.web.core.auditlog.chain import verify
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.governance.backup import archive
from casebayes.web.intake.imports.models import Import
from casebayes.web.intake.referrals.links import make_link
from casebayes.web.intake.referrals.models import Referral, ReferralFile
from casebayes.web.panel.models import Meeting, Minute
from casebayes.web.panel.services.meetings import open_meeting
from tests.strain.test_full_disk import no_room
from tests.web.factories import days_ago
from tests.web.intake.imports.importer import Importer
from tests.web.operations.servers import command, variables
from tests.web.strain.walking import own_forms, undone

PAGES_ONLY = ("--processes", 1, "--no-jobs")
WORRY = "Says he is coming to the ward tonight"
# The worst moment: everything is written, the log's entry too, and nothing is committed.
KILL_ONCE_LOGGED = """
import os; from casebayes.web.core.auditlog import chain; append = chain._append
def dying(entries):
    append(entries)
    if any(entry.action == {action!r} for entry in entries):
        os.kill(os.getpid(), 9)
chain._append = dying"""


class Write(NamedTuple):
    user: object
    path: str
    form: Callable
    parts: dict
    """Each set of rows that it adds to, and how many it adds."""


@pytest.fixture
def writes(unit, case, client_for, run_jobs):
    """By the name of each one's entry in the log."""
    boss = client_for(unit.supervisor)
    rows = [f"{case},{days_ago(ago)},venue_visit,yes" for ago in (1, 9)]
    Importer(boss, run_jobs).whole("\n".join(["case,date,signal,value", *rows]))
    escalate(unit.analyst, unit.open_case(), "Seen at the gate.")
    meeting = open_meeting(unit.supervisor, unit.team, [unit.analyst])
    item = reverse("panel:item", args=[case.pk])

    def minute():
        action = {"action": "Visit", "assignee": unit.analyst.pk, "due_on": days_ago(-7)}
        return own_forms(item, boss.get(item))[0].values | action | {"summary": "Visit", "reason": "Agreed."}

    def referral():
        files = [SimpleUploadedFile(name, b"A letter.") for name in ("a.txt", "b.txt")]
        return {"summary": WORRY, "urgency": "yes", "uploads": files}

    return {
        "referral.receive": Write(
            None,
            make_link(unit.supervisor, unit.team, "Ward staff", "Ring 999.").get_absolute_url(),
            referral,
            {Referral.objects: 1, ReferralFile.objects.all(): 2},
        ),
        "import.undo": Write(
            unit.supervisor,
            reverse("imports:undo", args=[Import.objects.get().pk]),
            lambda: {"reason": "The wrong file."},
            {Import.objects.filter(state="undone"): 1, Report.objects.exclude(withdrawn=None): 2},
        ),
        "panel.minute": Write(
            unit.supervisor,
            item,
            minute,
            {case.minutes.all(): 1, Decision.objects.all(): 1, Action.objects.all(): 1},
        ),
        "panel.close_meeting": Write(
            unit.supervisor,
            reverse("panel:close-meeting", args=[meeting.pk]),
            dict,
            {Meeting.objects.exclude(closed_at=None): 1, Minute.objects.exclude(case=case): 1},
        ),
    }


def is_stored(action, write):
    """Fails if only a part of it is."""
    parts = write.parts | {Entry.objects.filter(action=action): 1}
    found = [rows.all().count() for rows in parts]
    assert found in (list(parts.values()), [0] * len(parts)), action
    return any(found)


def disk_fills_at(number):
    """A context in which that change to a table fails, and each one after it."""
    changes = count()

    def fail(execute, sql, *arguments):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and next(changes) >= number:
            raise OperationalError("database or disk is full")
        return execute(sql, *arguments)

    return connection.execute_wrapper(fail)


def test_wherever_the_disk_fills_the_answer_says_what_was_stored(writes, client, client_for):
    for action, write in writes.items():
        sender = client_for(write.user) if write.user else client
        sender.raise_request_exception = False
        for number in count():
            with undone():
                form = write.form()
                with disk_fills_at(number):
                    status = sender.post(write.path, form).status_code
                if is_stored(action, write):
                    assert (number > 2, status < 400) == (True, True), action
                    break
                assert status >= 500, action


def test_a_referrer_is_told_of_a_full_disk_and_keeps_their_words(writes, client):
    write = writes["referral.receive"]
    with disk_fills_at(1):
        page = client.post(write.path, write.form())
    assert page.status_code == 503
    assert all(words in page.text for words in ("was not sent", "Ring 999.", WORRY, "files again"))


def test_a_kill_stores_no_part_and_the_next_server_takes_it(transactional_db, serve, writes):
    for action, write in writes.items():
        server = serve(KILL_ONCE_LOGGED.format(action=action), PAGES_ONLY)
        assert server.port
        with pytest.raises((OSError, HTTPException)):
            server.browse(write.user, write.path, write.form())
        assert (server.process.wait(60), is_stored(action, write)) == (-signal.SIGKILL, False)
    server = serve(options=PAGES_ONLY)
    for action, write in writes.items():
        assert server.browse(write.user, write.path, write.form())[0] < 400
        assert is_stored(action, write)
    assert verify().fault is None


@pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_really_full_disk_stores_no_part_and_shows_no_case_unlogged(transactional_db, serve, writes, case):
    def limit_files(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    server, page = serve(options=PAGES_ONLY), (case.owner, reverse("casework:case", args=[case.pk]))
    assert server.browse(*page)[0] == 200
    limit_files(50)
    status, text = server.browse(*page)
    assert (status >= 500, case.subject.name in text) == (True, False)
    for action, write in writes.items():
        assert server.browse(write.user, write.path, write.form())[0] >= 500
        assert not is_stored(action, write)
    limit_files(resource.RLIM_INFINITY)
    for action, write in writes.items():
        assert server.browse(write.user, write.path, write.form())[0] < 400
        assert is_stored(action, write)
    assert verify().fault is None


@pytest.mark.parametrize("size", [100, 2**16 + 100, 2**17 - 100])
def test_an_encrypted_backup_whose_last_bytes_find_no_room_is_refused(tmp_path, size):
    (dump := tmp_path / "dump").write_bytes(b"x" * size)
    key, backup = pyrage.x25519.Identity.generate(), tmp_path / "backup"
    with no_room(size), pytest.raises(InputError, match="Cannot write"):
        archive.encrypt(dump, backup, [key.to_public()])
    archive.encrypt(dump, backup, [key.to_public()])
    with no_room(size - 1), pytest.raises(InputError, match="Cannot write"):
        archive.decrypt(backup, tmp_path / "opened", [key])


def test_a_killed_encrypted_backup_leaves_nothing_readable_on_its_volume(transactional_db, case, tmp_path):
    (volume := tmp_path / "backups").mkdir()
    key = pyrage.x25519.Identity.generate().to_public()
    die = """
import os; from casebayes.web.governance.backup import archive; encrypt = archive.encrypt
archive.encrypt = lambda *given: (encrypt(*given), os.kill(os.getpid(), 9))"""
    arguments, own = ("backup", volume / "b", "--recipient", key), variables(tmp_path / "home")
    assert subprocess.run(command(*arguments, first=die), env=own, timeout=120).returncode == -signal.SIGKILL
    (left,) = filter(Path.is_file, volume.rglob("*"))
    assert (left.parent.suffix, archive.is_encrypted(left)) == (".part", True)
    assert not Entry.objects.filter(action="backup.make").exists()
