"""Taking the bytes of deleted rows out of SQLite's files, in steps that each hold up writers for a moment.

``secure_delete`` zeroes a row where it lies, but a page's unused space keeps stale copies of rows that have
moved to another. ``VACUUM`` would stop every writer while it copied the whole database. So that space is
zeroed in place, which changes nothing that SQLite reads. The layout is that of "B-tree Pages" in SQLite's
"Database File Format".
"""

import os
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from io import FileIO
from pathlib import Path
from struct import unpack_from

from django.db import connection

from casebayes.web.core.database import execute, writing
from casebayes.web.core.write_lock import sqlite_path, sqlite_writers_stopped, turn

_STEP_BYTES = 16 * 2**20
_INDEX_PAGES_A_STEP = 500
_SECONDS_HELD = 0.5
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # By a b-tree page's first byte.
# Every other page starts with a page number, whose first byte is 0 or 1 in a file with fewer pages than this.
_MOST_PAGES = 2**25
_LOCK_PAGE_OFFSET = 2**30


def scrub(patience: float) -> bool:
    """Returns False if a reader stayed on an old snapshot for longer than ``patience`` seconds."""
    _merge_search_index()
    ((page_size, pages, has_pointer_maps),) = execute(
        "SELECT * FROM pragma_page_size, pragma_page_count, pragma_auto_vacuum"
    )
    steps: list[Callable[[], bool]] = []
    if has_pointer_maps or pages >= _MOST_PAGES:
        with turn():
            execute("VACUUM")  # Its copy is made in memory.
    else:
        # Later pages are new since the erasure, and so are clean.
        steps += [partial(_zero_unused, at, page_size) for at in range(0, pages * page_size, _STEP_BYTES)]
    return all(_keep_trying(step, patience, _SECONDS_HELD) for step in [*steps, _empty_log])


def unused_spans(page: bytes) -> Iterator[tuple[int, int]]:
    """The gap between a b-tree page's pointers and its cells, and the insides of its free blocks."""
    if header := _HEADER_BYTES.get(page[0]):
        block, cells, content = unpack_from(">HHH", page, 1)
        yield header + 2 * cells, content or 65536
        while block:
            following, size = unpack_from(">HH", page, block)
            yield block + 4, block + size
            block = following if following > block else 0


def _merge_search_index() -> None:
    """A full-text index keeps deleted words until it is merged. A negative size starts a full merge."""
    size = -_INDEX_PAGES_A_STEP
    while True:
        with writing():
            before = connection.connection.total_changes
            execute("INSERT INTO search_index (search_index, rank) VALUES ('merge', %s)", size)
            if connection.connection.total_changes - before < 2:
                return
        size = _INDEX_PAGES_A_STEP


def _zero_unused(offset: int, page_size: int) -> bool:
    with turn(), sqlite_writers_stopped() as guard:
        # With the log all copied and no writer, nothing else can change the file.
        if not _keep_trying(_copy_log, _SECONDS_HELD, 0.01):
            return False
        file = _kept_open(path := sqlite_path(), path.stat().st_ino)
        # The first page holds the schema alone, and the lock page nothing.
        first = file.seek(offset + page_size * (offset in (0, _LOCK_PAGE_OFFSET)))
        data = file.read(offset + _STEP_BYTES - first)
        for at in range(0, len(data), page_size):
            page = data[at : at + page_size]
            for start, end in unused_spans(page):
                if start < end <= page_size and page.count(0, start, end) < end - start:
                    file.seek(first + at + start)
                    file.write(bytes(end - start))
        os.fsync(file.fileno())
        # Any commit makes the other connections drop their cached pages, which they might write back.
        guard.execute(f"PRAGMA user_version = {guard.execute('PRAGMA user_version').fetchone()[0]}")
        guard.execute("COMMIT")
    return True


def _copy_log() -> bool:
    ((blocked, frames, copied),) = execute("PRAGMA wal_checkpoint(PASSIVE)")
    return bool(not blocked and copied == frames)


def _empty_log() -> bool:
    """Try to truncate the write-ahead log. This kind of checkpoint takes SQLite's write lock itself."""
    ((usual,),) = execute("PRAGMA busy_timeout")
    with turn():
        execute(f"PRAGMA busy_timeout = {_SECONDS_HELD * 1000:.0f}")
        try:
            return not execute("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            execute(f"PRAGMA busy_timeout = {usual}")


def _keep_trying(step: Callable[[], bool], seconds: float, pause: float) -> bool:
    deadline = time.monotonic() + seconds
    while not step():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


@cache
def _kept_open(path: Path, inode: int) -> FileIO:
    """Never close it: on POSIX, that would release the locks of this process's SQLite connections."""
    return FileIO(path, "r+")
