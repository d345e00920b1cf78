"""Taking the bytes of deleted rows out of the database's files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, connection

from casebayes.web.core import postgresql
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.database import execute
from casebayes.web.governance.retention import postgresql_rebuild, sqlite_scrub

_SECONDS_OF_PATIENCE = 10
_LARGE_TABLE_BYTES = 16 * 2**20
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
    return (
        sqlite_scrub.scrub(_SECONDS_OF_PATIENCE) if connection.vendor == "sqlite" else _rewrite_postgresql()
    )


def _rewrite_postgresql() -> bool:
    if not postgresql.owns_database():
        return False
    tables = [name for name in postgresql.tables() if name != Entry._meta.db_table]  # The log has no text.
    with _rewriting_alone() as alone:
        if not alone:
            return False
        _replace_samples(tables)
        if not _wait_for_older_snapshots():
            return False
        for table in tables:
            is_large = execute("SELECT pg_total_relation_size(%s)", table)[0][0] > _LARGE_TABLE_BYTES
            if not (is_large and postgresql_rebuild.rebuild(table)):
                _vacuum_full(table)
        _vacuum_full("pg_catalog.pg_statistic")
        if execute(_MAY_END_THE_LOG)[0][0]:
            execute("SELECT pg_switch_wal()")
            execute("CHECKPOINT")
    return True


@contextmanager
def _rewriting_alone() -> Iterator[bool]:
    if not execute("SELECT pg_try_advisory_lock(%s)", postgresql.REWRITE_LOCK)[0][0]:
        yield False
        return
    try:
        # Everyone else queues behind a wait for a table's lock. Autovacuum gives way after one second.
        execute("SET lock_timeout = '1200ms'")
        yield True
    finally:
        execute("RESET lock_timeout; SELECT pg_advisory_unlock(%s)", postgresql.REWRITE_LOCK)


def _vacuum_full(table: str) -> None:
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while True:
        try:
            execute(f"VACUUM FULL {table}")
            return
        except OperationalError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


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
