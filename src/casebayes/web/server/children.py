"""The server's further processes: started afresh, replaced if they die, and never outliving the first."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.process import BaseProcess

from django.db import Error, connection

from casebayes.web import startup

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKS, _SECONDS_TO_STOP = 1, 10


@dataclass
class _Child:
    name: str
    work: Callable[..., None]
    arguments: tuple[object, ...]
    process: BaseProcess | None = None

    def start(self) -> None:
        # A fork would copy locks that the libraries' threads hold.
        self.process = multiprocessing.get_context("spawn").Process(
            target=_live, args=(gc.get_threshold(), self.work, *self.arguments), name=self.name
        )
        self.process.start()


class Supervisor:
    """A context inside which the children are kept running."""

    def __init__(self) -> None:
        self._children: list[_Child] = []
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._starting = threading.Lock()

    def add(self, name: str, work: Callable[..., None], *arguments: object) -> None:
        """Run a module's function in a process of its own, with Django loaded."""
        self._children.append(_Child(name, work, arguments))
        self._start_missing()

    def __enter__(self) -> None:
        self._watcher.start()

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._stopping.set()
        running = [child.process for child in self._children if child.process]
        for process in running:
            process.terminate()
        for process in running:
            process.join(_SECONDS_TO_STOP)
            process.kill()

    def _watch(self) -> None:
        while True:
            _stay_connected()
            if self._stopping.wait(_SECONDS_BETWEEN_CHECKS):
                connection.close()
                return
            self._start_missing()

    def _start_missing(self) -> None:
        with self._starting:
            for child in self._children:
                if self._stopping.is_set() or (child.process and child.process.is_alive()):
                    continue
                if child.process:
                    logger.error(f"a process for {child.name} ended with {child.process.exitcode}")
                try:
                    child.start()
                except OSError:
                    child.process = None
                    logger.exception("a process could not be started, and will be tried again")


def _stay_connected() -> None:
    """An open connection is how a restore knows that a server is running, however idle."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM auditlog_head").fetchall()
    except Error:
        connection.close()


def _live(gc_threshold: tuple[int, int, int], work: Callable[..., None], *arguments: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches them all, and the first process leads.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    threading.Thread(target=_die_with_parent, daemon=True).start()
    gc.set_threshold(*gc_threshold)
    startup.connect()
    connection.close()
    work(*arguments)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
