from importlib import import_module

from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import TASKS, enqueue, task
from casebayes.web.core.jobs.tasks import forget_ended_jobs
from casebayes.web.core.jobs.worker import MOST_ATTEMPTS, PRESUMED_DEAD, Worker
from tests.web.factories import at_once

started = []


@task("test.shout")
def shout(run, fail=""):
    started.append(run.job.pk)
    run.progress(0.5, "Shouting")
    if fail:
        raise {"input": InputError, "bug": KeyError}[fail]("Exampleton")
    run.write("loud.txt", run.read("quiet.txt").upper())
    return {"message": "Shouted."}


def queue(user, **arguments):
    return enqueue(user, shout, "Shout", files={"quiet.txt": b"hello"}, **arguments)


def test_a_job_gives_its_result_to_its_owner_alone(unit, client_for, run_jobs, travel):
    job, client = queue(unit.analyst), client_for(unit.analyst)
    assert "Waiting to start" in client.get(job.get_absolute_url()).text
    run_jobs()
    assert "Shouted." in client.get(job.get_absolute_url()).text
    download = f"{job.get_absolute_url()}files/{job.files.get().pk}/"
    assert client.get(download).getvalue() == b"HELLO"
    assert client_for(unit.supervisor).get(download).status_code == 404
    travel(2)
    forget_ended_jobs()
    assert not Job.objects.exists()


def test_every_task_of_an_earlier_release_is_still_declared():
    Worker()
    assert set(import_module("casebayes.web.core.jobs.migrations.0002_name_tasks").NAMES.values()) <= set(
        TASKS
    )


def test_bad_input_is_explained_and_a_bug_is_not_quoted(unit, run_jobs):
    queue(unit.analyst, fail="input"), queue(unit.analyst, fail="bug")
    run_jobs()
    assert [(job.state, "Exampleton" in job.error) for job in Job.objects.order_by("pk")] == [
        ("failed", True),
        ("failed", False),
    ]


def test_a_job_whose_server_died_is_run_again_but_not_for_ever(unit, run_jobs):
    long_ago = timezone.now() - 2 * PRESUMED_DEAD
    for attempts, heard_at in ((1, long_ago), (MOST_ATTEMPTS, long_ago), (1, timezone.now())):
        Job.objects.filter(pk=queue(unit.analyst).pk).update(
            state="running", attempts=attempts, heard_at=heard_at
        )
    run_jobs()
    assert [job.state for job in Job.objects.order_by("pk")] == ["done", "failed", "running"]


def test_several_workers_run_each_job_once(transactional_db, unit):
    started.clear()
    jobs = [queue(unit.analyst).pk for _ in range(8)]
    at_once(*(Worker().run_waiting for _ in range(3)))
    assert sorted(started) == jobs
