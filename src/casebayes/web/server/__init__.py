"""The production server. The first process answers pages, and starts others for more pages and for jobs."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue

from django.db import connection
from django.urls import reverse

from casebayes.errors import InputError, quote
from casebayes.web import startup
from casebayes.web.core import environment
from casebayes.web.server import children, pages

_MOST_PROCESSES = 8
# Enough that pages are still read while some wait to write, and few enough for PostgreSQL's connections.
_THREADS_IN_ALL, _FEWEST_THREADS = 16, 4


def serve(
    host: str,
    port: int,
    *,
    on_ready: Callable[[str], None],
    run_jobs: bool = True,
    processes: int | None = None,
) -> None:
    """Serve until interrupted. ``on_ready`` gets the address to visit, once the port is open."""
    public = environment.public_url()
    if host not in environment.LOOPBACK and not public:
        raise InputError(
            f"Serving on {quote(host)} would send passwords and cases over the network unencrypted. "
            "Put a TLS proxy in front, and set CASEBAYES_URL to its https:// address."
        )
    startup.prepare()
    from casebayes.web.core.signin import first_run

    _warn_of_logging()
    processes = processes or min(_cores(), _MOST_PROCESSES)
    threads = max(_THREADS_IN_ALL // processes, _FEWEST_THREADS)
    sockets = pages.listen(host, port)
    answer = pages.prepare(sockets, threads)
    local = f"http://{f'[{host}]' if ':' in host else host}:{sockets[0].getsockname()[1]}"
    path = f"{reverse('accounts:set-up')}?code={first_run.code()}" if first_run.is_pending() else "/"
    connection.close()

    supervisor = children.Supervisor()

    def add_page_processes() -> None:
        pages.warm_up()  # On a first run, this compiles the engine once for all of them.
        for _ in range(processes - 1):
            supervisor.add("pages", pages.run_page_process, sockets, threads)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with supervisor:
        if run_jobs:
            supervisor.add("jobs", _run_jobs)
        threading.Thread(target=add_page_processes, daemon=True).start()
        on_ready((f"https://{public.netloc}" if public else local) + path)
        answer()


def _run_jobs() -> None:
    from casebayes.web.core.jobs.worker import Worker

    # An exception from the handler could strike while the threads start, or while jobs are handed back.
    asked_to_stop = SimpleQueue[None]()
    signal.signal(signal.SIGTERM, lambda *_: asked_to_stop.put(None))
    (worker := Worker()).start()
    asked_to_stop.get()
    worker.stop()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _warn_of_logging() -> None:
    from casebayes.web.core import postgresql

    if connection.vendor == "postgresql" and (names := postgresql.settings_that_log_text()):
        print(
            f"PostgreSQL's log may record names and notes, which erasure cannot reach: {', '.join(names)}. "
            "Have a superuser run the ALTER ROLE lines in the manual's page on deployment.",
            file=sys.stderr,
        )
