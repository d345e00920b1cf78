"""One ``casebayes serve`` as several processes, any of which may die."""

import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psutil
import pytest
from django.db import connection
from django.utils import timezone

from casebayes.web.api.tokens import issue
from casebayes.web.cases.models import Report
from casebayes.web.core.auditlog.chain import verify
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.database import execute, writing
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import enqueue
from casebayes.web.governance.retention.erasure import Ground, erase
from tests.web.factories import days_ago
from tests.web.operations import tasks
from tests.web.operations.servers import wait_until

pytestmark = pytest.mark.slow
WITH_TASKS = f"import {tasks.__name__}"
SLOW_TO_START = """
import time; from casebayes.web.core.jobs.worker import Worker
start = Worker.start; Worker.start = lambda self: (start(self), time.sleep(3))"""
HEALTH_SAYS_WHERE = """
import os; from casebayes.web.core.site import views
views.health = lambda request: views.JsonResponse(os.getpid(), safe=False)"""


def family(server):
    first = psutil.Process(server.process.pid)
    return [first, *first.children(recursive=True)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def process_of(job):
    wait_until(Job.objects.filter(pk=job.pk).exclude(step="").exists)
    return int(Job.objects.get(pk=job.pk).step)


def test_jobs_run_apart_and_their_process_is_replaced_but_never_outlives_the_server(serve, unit):
    server = serve(WITH_TASKS)
    assert server.port
    job = enqueue(unit.analyst, tasks.say_where, "Hangs", hang=True)
    worker = process_of(job)
    assert worker in [each.pid for each in family(server)[1:]]
    os.kill(worker, signal.SIGKILL)
    assert server.ask("", "/healthz")[0] == 200
    Job.objects.update(heard_at=timezone.now() - timedelta(minutes=1))
    wait_until(Job.objects.filter(state="done").exists)
    assert Job.objects.get().result["process"] not in (worker, server.process.pid)
    everyone = family(server)
    server.process.kill()
    wait_until(lambda: all(map(has_ended, everyone)))


@pytest.mark.parametrize("stop", ["terminate", "interrupt the group", "terminate the group"])
def test_a_stopped_server_hands_its_job_back(serve, unit, stop):
    interruptible = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    server = serve(f"{interruptible}\n{WITH_TASKS}\n{SLOW_TO_START}")
    assert server.port
    process_of(enqueue(unit.analyst, tasks.say_where, "Hangs", hang=True))
    everyone, send = family(server), os.killpg if stop.endswith("group") else os.kill
    send(server.process.pid, signal.SIGTERM if stop.startswith("terminate") else signal.SIGINT)
    assert server.process.wait(60) == 0
    wait_until(lambda: all(map(has_ended, everyone)))
    assert Job.objects.get().state == "waiting"


def test_page_processes_share_one_port_one_write_lock_and_one_log(serve, unit, case):
    server, token = serve(HEALTH_SAYS_WHERE, ("--processes", 2, "--no-jobs")), issue(unit.analyst, "Feed")
    seen, doomed = set(), unit.open_case()
    wait_until(lambda: seen.add(server.ask("", "/healthz")[1]) or len(seen) == 2)

    def work(number):
        row = {"case": case.reference, "date": days_ago(1), "signal": "venue_visit", "value": "no"}
        posted = server.ask(token, "/api/reports", {"items": [row | {"key": str(number // 2)}]})
        return posted[1]["added"], server.ask(token, f"/api/cases/{case.pk}")[0]

    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(work, range(40))
        assert erase(unit.supervisor, [doomed], Ground.REQUEST)
        assert Counter(answers) == {(0, 200): 20, (1, 200): 20}
    assert Report.objects.exclude(key="").count() == 20
    wait_until(lambda: Entry.objects.filter(action="case.read").count() == 40)
    assert verify().fault is None
    if connection.vendor == "sqlite":
        assert execute("PRAGMA integrity_check") == [("ok",)]

    (second,) = seen - {server.process.pid}
    os.kill(second, signal.SIGKILL)
    wait_until(lambda: not psutil.pid_exists(second))
    wait_until(lambda: server.ask("", "/healthz")[1] not in seen)


def test_a_read_behind_a_long_write_is_answered_and_logged_though_the_server_is_killed(serve, unit, case):
    options, token = ("--processes", 1, "--no-jobs"), issue(unit.analyst, "Feed")
    server = serve(options=options)
    assert server.ask(token, "/api/cases")[0] == 200
    with writing():
        assert server.ask(token, f"/api/cases/{case.pk}")[0] == 200
        server.kill()
    reads = Entry.objects.filter(action="case.read", case_id=case.pk, user=unit.analyst)
    assert reads.count() == 0
    assert serve(options=options).port
    assert (reads.count(), verify().fault) == (1, None)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
def test_two_servers_share_one_queue_and_take_over_each_other_s_jobs(serve, unit):
    first = serve(WITH_TASKS)
    assert first.port
    hanging = [enqueue(unit.analyst, tasks.say_where, "Hangs", hang=True) for _ in range(2)]
    (busy,) = set(map(process_of, hanging))
    second = serve(WITH_TASKS)
    assert second.port
    quick = [enqueue(unit.analyst, tasks.say_where, "Quick") for _ in range(6)]
    wait_until(lambda: Job.objects.filter(state="done").count() == len(quick))
    first.kill()
    Job.objects.update(heard_at=timezone.now() - timedelta(minutes=1))
    wait_until(lambda: not Job.objects.exclude(state="done").exists())
    (worker,) = {job.result["process"] for job in Job.objects.all()}
    assert worker != busy
    assert worker in [each.pid for each in family(second)]
    assert list(Job.objects.order_by("pk").values_list("attempts", flat=True)) == [2] * 2 + [1] * 6
