"""The threads that run jobs and chores. Any number of servers may share one queue."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import close_old_connections, connection
from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from casebayes.errors import InputError
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.models import Job
from casebayes.web.core.jobs.queue import CHORES, TASKS, Run, SupersededError
from casebayes.web.core.site.reading import for_a_page

logger = logging.getLogger(__name__)

PRESUMED_DEAD = timedelta(seconds=30)
MOST_ATTEMPTS = 3
_POLL_SECONDS = 0.25
_RUNNERS = 2  # So that one long fit does not hold up every import.


class Worker:
    def __init__(self) -> None:
        autodiscover_modules("tasks")
        self._stopping = threading.Event()
        self._runs: dict[int, Run] = {}

    def start(self) -> None:
        loops = [*[(self.run_waiting, _POLL_SECONDS)] * _RUNNERS, (self._show_life, 5.0), *CHORES.items()]
        for loop in loops:
            threading.Thread(target=self._repeat, args=loop, daemon=True).start()

    def stop(self) -> None:
        """Hand unfinished jobs back, so that the next start takes them up at once."""
        self._stopping.set()
        for run in list(self._runs.values()):
            with writing():
                run.claim.update(state=Job.State.WAITING)

    def run_waiting(self) -> None:
        """Run jobs in this thread until none is waiting."""
        while not self._stopping.is_set() and (run := _claim_next()):
            self._runs[run.job.pk] = run
            try:
                _carry_out(run)
            finally:
                self._runs.pop(run.job.pk, None)

    def _show_life(self) -> None:
        for run in list(self._runs.values()):
            with writing():
                run.claim.update(heard_at=timezone.now())

    def _repeat(self, work: Callable[[], object], seconds: float) -> None:
        while not self._stopping.is_set():
            pause = seconds
            try:
                work()
            except Exception:
                logger.exception("background work failed, and will be tried again")
                pause += 5
            # A dozen sleeping threads would otherwise use up a pooler's connections.
            if pause > _POLL_SECONDS:
                connection.close()
            close_old_connections()
            self._stopping.wait(pause)
        connection.close()


def _claim_next() -> Run | None:
    abandoned = Q(state=Job.State.RUNNING, heard_at__lt=timezone.now() - PRESUMED_DEAD)
    available = Job.objects.filter(Q(state=Job.State.WAITING) | abandoned).order_by("pk")
    if not available.exists():
        return None
    with writing():
        if (job := available.first()) is None:
            return None
        job.state, job.attempts, job.heard_at = Job.State.RUNNING, job.attempts + 1, timezone.now()
        job.save(update_fields=["state", "attempts", "heard_at"])
    return Run(job)


def _carry_out(run: Run) -> None:
    if run.job.attempts > MOST_ATTEMPTS:
        _end(run, Job.State.FAILED, error=f"The server stopped during this job {MOST_ATTEMPTS} times.")
        return
    try:
        result = TASKS[run.job.kind](run, **run.job.arguments)
        _end(run, Job.State.DONE, result=dict(result or {}))
    except SupersededError:
        return
    except InputError as error:
        _end(run, Job.State.FAILED, error=str(for_a_page(error)))
    except Exception:
        logger.exception("a job failed")
        _end(run, Job.State.FAILED, error="Something went wrong. The server’s log says where.")


def _end(run: Run, state: Job.State, **outcome: Any) -> None:
    with writing():
        if run.claim.update(state=state, ended_at=timezone.now(), arguments={}, **outcome):
            run.job.files.filter(is_input=True).delete()
