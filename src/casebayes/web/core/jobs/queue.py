"""Declaring and queueing background work. Each app keeps its own in a module named ``tasks``."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db.models import QuerySet

from casebayes.errors import InputError
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import insert_objects, writing
from casebayes.web.core.jobs.models import Job, JobFile

Task = Callable[..., Mapping[str, Any] | None]
Chore = Callable[[], object]
T = TypeVar("T", bound=Task)

TASKS: dict[str, Task] = {}
_NAMES: dict[Task, str] = {}
CHORES: dict[Chore, float] = {}
_SECONDS_BETWEEN_UPDATES = 0.5
LARGEST_FILE_BYTES = 500 * 2**20  # PostgreSQL cannot send or back up a value of 512 MiB.


class SupersededError(Exception):
    """The job was deleted, or another worker has taken it over."""


@dataclass
class Run:
    """One attempt at a job, as its task sees it."""

    job: Job
    _reported: float = 0.0
    _thread: int = field(default_factory=threading.get_ident)

    @property
    def user(self) -> User:
        return self.job.user

    @property
    def claim(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt owns it."""
        return Job.objects.filter(pk=self.job.pk, attempts=self.job.attempts, state=Job.State.RUNNING)

    def progress(self, fraction: float | None, step: str = "") -> None:
        """Move the bar. Call it as often as is handy: few calls reach the database."""
        if threading.get_ident() != self._thread:
            return  # Each other thread would open a connection that nothing closes.
        if step == self.job.step and time.monotonic() - self._reported < _SECONDS_BETWEEN_UPDATES:
            return
        self.job.step, self._reported = step, time.monotonic()
        with writing():
            if not self.claim.update(fraction=fraction, step=step):
                raise SupersededError

    def read(self, name: str) -> bytes:
        return bytes(self.job.files.get(name=name, is_input=True).data)

    def write(self, name: str, data: bytes) -> None:
        """Keep a file for the job's owner to download."""
        with writing():
            if not self.claim.exists():
                raise SupersededError
            self.job.files.filter(name=name, is_input=False).only("pk").delete()
            _store_file(JobFile(job=self.job, name=name, data=data))


def task(name: str) -> Callable[[T], T]:
    """Declare ``function(run, **arguments)`` as a task. After a crash it is run again from the start.

    Jobs store ``name`` as their ``kind``, so changing it, or the arguments, takes a migration.

    The function may return JSON. The job's page shows ``message`` from it, or goes on to ``url``. Its
    results are given out only while the user may still see all the ``cases`` that it lists.
    """

    def register(function: T) -> T:
        if TASKS.setdefault(name, function).__qualname__ != function.__qualname__:
            raise ValueError(f"two tasks are named {name!r}")
        TASKS[name], _NAMES[function] = function, name
        return function

    return register


def kind_of(function: Task) -> str:
    """The name under which a task was declared."""
    return _NAMES[function]


def chore(every_seconds: float) -> Callable[[Chore], Chore]:
    """Declare upkeep that every server does when it starts and then at intervals."""

    def register(function: Chore) -> Chore:
        CHORES[function] = every_seconds
        return function

    return register


def enqueue(
    user: User, function: Task, title: str, *, files: Mapping[str, bytes] | None = None, **arguments: object
) -> Job:
    """Queue a task, with JSON arguments. Redirect to the job to show its progress."""
    with writing():
        job = Job.objects.create(kind=kind_of(function), title=title, user=user, arguments=arguments)
        for name, data in (files or {}).items():
            _store_file(JobFile(job=job, name=name, data=data, is_input=True))
    return job


def _store_file(file: JobFile) -> None:
    if (size := len(file.data)) > LARGEST_FILE_BYTES:
        raise InputError(
            f"The file would take {size / 2**20:,.0f} MiB; the most is {LARGEST_FILE_BYTES // 2**20} MiB. "
            "Ask for fewer cases at a time."
        )
    insert_objects([file])  # As part of a statement, PostgreSQL takes no more than 256 MiB.
