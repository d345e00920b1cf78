"""Taking the bytes of deleted rows out of the database's files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from casebayes.web.core import postgresql
from casebayes.web.core.database import REWRITE_LOCK, execute, turn

_SECONDS_OF_PATIENCE = 3
# What the oldest snapshot, of a session or a replica, may still see is kept even by VACUUM FULL.
_ALL_HAVE_MOVED_ON = """
    SELECT bool_and(age(oldest) < age(%s::xid8::xid)) FROM (
        SELECT backend_xmin FROM pg_stat_activity WHERE datname = current_database() OR datname IS NULL
        UNION ALL SELECT unnest(ARRAY[xmin, catalog_xmin]) FROM pg_replication_slots
    ) AS held (oldest)"""
_SAMPLED_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute JOIN pg_stats USING (attname)
    WHERE attrelid = %s::regclass AND attrelid = format('%%I.%%I', schemaname, tablename)::regclass
        AND atttypid <> ALL (ARRAY['int4', 'int8']::regtype[])"""
_MAY_END_THE_LOG = """
    SELECT has_function_privilege('pg_switch_wal()', 'EXECUTE')
        AND (rolsuper OR pg_has_role(to_regrole('pg_checkpoint'), 'USAGE'))
    FROM pg_roles WHERE rolname = current_user"""


def rewrite_files() -> bool:
    """Returns False if a long read, or another rewrite, was in the way."""
    if connection.in_atomic_block:
        return False
    return _rewrite_sqlite() if connection.vendor == "sqlite" else _rewrite_postgresql()


def _rewrite_sqlite() -> bool:
    """``secure_delete`` is not enough: a page keeps stale copies of rows that moved to another."""
    with turn:
        # A full-text index keeps deleted words until it is merged.
        execute("INSERT INTO search_index (search_index) VALUES ('optimize')")
        execute("PRAGMA temp_store=FILE")  # With attachments, the copy may not fit in memory.
        try:
            execute("VACUUM")
        finally:
            execute("PRAGMA temp_store=MEMORY")
        ((blocked, _, _),) = execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return not blocked


def _rewrite_postgresql() -> bool:
    if not postgresql.owns_database():
        return False
    tables = postgresql.tables()
    with _rewriting_alone() as alone:
        if not alone:
            return False
        _replace_samples(tables)
        if not _wait_for_older_snapshots():
            return False
        execute(f"VACUUM FULL {', '.join(tables)}, pg_catalog.pg_statistic")
        if execute(_MAY_END_THE_LOG)[0][0]:
            execute("SELECT pg_switch_wal()")
            execute("CHECKPOINT")
    return True


@contextmanager
def _rewriting_alone() -> Iterator[bool]:
    if not execute("SELECT pg_try_advisory_lock(%s)", REWRITE_LOCK)[0][0]:
        yield False
        return
    try:
        # Everyone else queues behind a wait for a table's lock, so that wait is kept short.
        execute(f"SET lock_timeout = '{_SECONDS_OF_PATIENCE}s'")
        yield True
    finally:
        execute("RESET lock_timeout; SELECT pg_advisory_unlock(%s)", REWRITE_LOCK)


def _replace_samples(tables: list[str]) -> None:
    """The planner keeps samples of each column's values."""
    execute(f"ANALYZE {', '.join(tables)}")
    for table in tables:
        if not execute(f"SELECT 1 FROM {table} LIMIT 1"):
            # ANALYZE leaves an empty table's old samples. Setting a column's type drops them.
            for column, kind in execute(_SAMPLED_COLUMNS, table):
                execute(f"ALTER TABLE {table} ALTER {connection.ops.quote_name(column)} TYPE {kind}")


def _wait_for_older_snapshots() -> bool:
    ((now,),) = execute("SELECT pg_current_xact_id()::text")
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while not execute(_ALL_HAVE_MOVED_ON, now)[0][0]:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
