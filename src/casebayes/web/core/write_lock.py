"""One writer at a time, across threads, processes and servers, and SQLite's checkpoints between writers."""

import logging
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from django.db import Error, InternalError, OperationalError, connection, transaction

from casebayes.web.core import environment
from casebayes.web.core.locks import process_lock

logger = logging.getLogger(__name__)

WRITE_LOCK = 0xCA5E_0001  # PostgreSQL's advisory lock.
READERS_PATIENCE = 0.02
"""How many seconds a page that only reads may wait for the write lock."""
_CHECKPOINT_BYTES = 4 * 2**20

_postponed: deque[Callable[[], object]] = deque()
_background = ThreadPoolExecutor(1)


class BusyError(OperationalError):
    """Another writer outlasted the caller's patience. Nothing was written."""


@contextmanager
def writing(patience: float | None = None) -> Iterator[None]:
    """A transaction with no other writer beside it, on any server. Keep it short; it may be nested.

    What is read inside stays true until it ends, so checks need no row locks and cannot deadlock.
    After about ``patience`` seconds of waiting, it raises ``BusyError``.
    """
    if connection.in_atomic_block:
        with transaction.atomic():
            _lock_postgresql(None)
            yield
        return
    with turn(patience), _noting_failure():
        with transaction.atomic():
            _lock_postgresql(patience)
            yield
        if connection.vendor == "sqlite":
            with suppress(Error, OSError):  # The change is stored, whatever happens here.
                if Path(f"{sqlite_path()}-wal").stat().st_size > _CHECKPOINT_BYTES:
                    checkpoint()


def write_soon(change: Callable[[], object]) -> None:
    """Write now or, behind another writer, in the background. It is for bookkeeping that a kill may lose."""
    try:
        with writing(READERS_PATIENCE):
            change()
    except BusyError:
        _postponed.append(change)
        _background.submit(_write_postponed)
    except OperationalError:
        logger.exception("some bookkeeping was not stored")


def _write_postponed() -> None:
    while _postponed:
        change = _postponed.popleft()
        try:
            with writing():
                change()
        except Exception:
            logger.exception("some bookkeeping was not stored")
    connection.close()


@contextmanager
def turn(patience: float | None = None) -> Iterator[None]:
    """Queue with the other writers. SQLite's own waiters poll with growing sleeps, and can starve."""
    connection.ensure_connection()  # Behind a pooler, those who queue may hold every connection.
    lock = process_lock(sqlite_path() if connection.vendor == "sqlite" else None)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.held(patience))
        except TimeoutError:
            raise BusyError("another writer holds the database") from None
        yield


def _lock_postgresql(patience: float | None) -> None:
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        if patience is None:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [WRITE_LOCK])
            return
        deadline = time.monotonic() + patience
        while not cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [WRITE_LOCK]).fetchone()[0]:
            if time.monotonic() > deadline:
                raise BusyError("another writer holds the database")
            time.sleep(patience / 4)


@contextmanager
def _noting_failure() -> Iterator[None]:
    """Leave word for the health check, which cannot see a database server's disk."""
    try:
        yield
    except (OperationalError, InternalError) as error:  # The second is PostgreSQL's for a limit on files.
        if not isinstance(error, BusyError):
            with suppress(OSError):
                environment.failed_write_file().touch()
        raise


def sqlite_path() -> Path:
    return Path(connection.settings_dict["NAME"]).resolve()


@contextmanager
def sqlite_writers_stopped() -> Iterator[sqlite3.Connection]:
    """Hold SQLite's own write lock on a second connection, which leaves the first free to checkpoint.

    Before 3.51.3, a commit that restarts the write-ahead log while another connection begins a checkpoint
    can be lost. So automatic checkpoints are off, and ours are made while nobody can commit.
    """
    with (
        connection.wrap_database_errors,
        closing(sqlite3.connect(sqlite_path(), timeout=0.5, isolation_level=None)) as guard,
    ):
        guard.execute("PRAGMA wal_autocheckpoint = 0")
        guard.execute("BEGIN IMMEDIATE")
        yield guard


def checkpoint() -> None:
    """Copy SQLite's write-ahead log into its main file, as far as readers allow."""
    with sqlite_writers_stopped(), connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
