"""The real server, killed, starved of disk, cut off from its database, and run twice over."""

import resource
import secrets
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.client import HTTPException
from itertools import count

import pytest
from django.db import connection
from django.utils import timezone

from casebayes.web import startup
from casebayes.web.api.tokens import issue
from casebayes.web.cases.models import Report
from casebayes.web.core.auditlog.chain import verify
from casebayes.web.core.database import execute, writing
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import enqueue
from tests.web.factories import days_ago
from tests.web.operations import tasks
from tests.web.operations.servers import command, variables, wait_until

BATCH = 5
on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")


@pytest.fixture
def post(transactional_db, unit, case):
    token = issue(unit.analyst, "Feed")

    def post_batch(server, name, note=""):
        cells = {"case": case.reference, "date": days_ago(1), "signal": "venue_visit", "value": "no"}
        items = [cells | {"key": f"{name}/{at}", "note": note} for at in range(BATCH)]
        return server.ask(token, "/api/reports", {"items": items})

    return post_batch


def stored_batches():
    return Counter(
        key.partition("/")[0] for key in Report.objects.exclude(key="").values_list("key", flat=True)
    )


def test_a_kill_loses_no_acknowledged_report_and_leaves_no_half_import(serve, post, unit):
    imported = unit.open_case()
    job = enqueue(unit.analyst, tasks.import_visits, "Import", reference=imported.reference)
    server, acknowledged, names = serve(f"import {tasks.__name__}"), [], map(str, count())
    assert server.port
    wait_until(Report.with_staged.exclude(batch=None).exists)
    connection.close()  # So that whoever opens the database next must recover it.

    def stream():
        try:
            while post(server, name := next(names))[0] == 200:
                acknowledged.append(name)
        except (OSError, HTTPException, ValueError):
            return name
        pytest.fail("the server refused a batch")

    with ThreadPoolExecutor(4) as pool:
        streams = [pool.submit(stream) for _ in range(4)]
        try:
            wait_until(lambda: len(acknowledged) >= 12)
        finally:
            server.kill()
    unanswered = [each.result() for each in streams]
    assert set(acknowledged) <= set(stored_batches())
    assert set(stored_batches().values()) == {BATCH}
    assert imported.reports.count() == 1

    Job.objects.update(heard_at=timezone.now() - timedelta(minutes=1))
    server = serve(f"import {tasks.__name__}")
    assert {post(server, name)[0] for name in unanswered} == {200}
    assert stored_batches() == dict.fromkeys(acknowledged + unanswered, BATCH)
    wait_until(Job.objects.filter(pk=job.pk, state="done").exists)
    assert imported.reports.count() == 1 + tasks.ROWS
    assert verify().fault is None


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_refuses_whole_batches_and_recovers(own_postgresql, serve, post):
    def limit_files(size):
        if own_postgresql:
            own_postgresql.limit_files(size)
        else:
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    server, note = serve(), secrets.token_hex(9500)
    assert post(server, "before")[0] == 200
    limit_files(2**20)
    statuses = [post(server, number, note)[0] for number in range(15)]
    assert set(statuses) - {200} == {503}
    accepted = [str(number) for number, status in enumerate(statuses) if status == 200]
    assert stored_batches() == dict.fromkeys(["before", *accepted], BATCH)
    assert server.ask("", "/healthz")[0] == 503
    limit_files(resource.RLIM_INFINITY)
    assert server.ask("", "/healthz")[0] == 200
    assert post(server, statuses.index(503), note)[1]["added"] == BATCH
    assert verify().fault is None


@on_postgresql
def test_two_servers_share_one_database_and_outlive_their_connections(serve, post):
    servers = serve(), serve()
    assert all(server.port for server in servers)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda number: post(servers[number % 2], number // 2), range(24)))
    assert sum(receipt["added"] for _, receipt in answers) == 12 * BATCH

    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with ThreadPoolExecutor(1) as pool, connection.cursor() as cursor:
        # The lock holds the batch inside its transaction while its connection is cut.
        cursor.execute("BEGIN; LOCK cases_report IN SHARE MODE")
        cut_off = pool.submit(post, servers[0], "cut")
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'cases_report'::regclass"
        wait_until(lambda: cursor.execute(waiting).fetchone())
        cursor.execute(f"SELECT pg_terminate_backend(pid, 10000) {others}; COMMIT")
    assert cut_off.result()[0] == 503
    assert [post(server, "cut")[1]["added"] for server in servers] == [BATCH, 0]
    assert set(stored_batches().values()) == {BATCH}
    assert verify().fault is None


@on_postgresql
def test_a_writer_sees_the_one_before_whatever_the_default_isolation(transactional_db):
    execute("SET default_transaction_isolation = 'repeatable read'")
    with writing():
        level = execute("SHOW transaction_isolation")
    execute("RESET default_transaction_isolation")
    assert level == [("read committed",)]


def test_a_kill_during_an_upgrade_leaves_the_database_as_it_was(transactional_db, case, tmp_path):
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE api_token")
        cursor.execute("DELETE FROM django_migrations WHERE app = 'api'")
    # The worst moment: the tables are made, and nothing says so yet.
    die = (
        "import os; from django.db.migrations.executor import MigrationExecutor\n"
        "MigrationExecutor.record_migration = lambda *_: os.kill(os.getpid(), 9)"
    )
    try:
        killed = subprocess.run(
            command("serve", "--port", 0, first=die), env=variables(tmp_path), timeout=120
        )
        assert killed.returncode == -signal.SIGKILL
        assert "api_token" not in connection.introspection.table_names()
    finally:
        startup.upgrade()
    assert issue(case.owner, "Feed")
    assert case.reports.count() == 1
