"""Replacing a large PostgreSQL table with a fresh copy of its live rows, while it is read and written.

``VACUUM FULL`` would lock it for the whole copy. Here writers wait only while the copy takes in the last few
changes, and readers only while it changes places with the table. It is one transaction, so a kill leaves
nothing.
"""

from contextlib import suppress

from django.db import IntegrityError, OperationalError, transaction

from casebayes.web.core.database import execute, writing

_SCHEMA = "casebayes_rebuild"
_ATTEMPTS = 5
_FEW_CHANGES, _MOST_ROUNDS = 100, 10
# Less than PostgreSQL's deadlock_timeout, so that this gives way before a reader would be cancelled.
_LOCK_WAIT = "700ms"
# Unlike the snapshot's xmin, this passes over the present transaction.
_OLDEST_UNSEEN = """
    SELECT coalesce((SELECT id FROM pg_snapshot_xip(now) id ORDER BY id LIMIT 1), pg_snapshot_xmax(now))::text
    FROM pg_current_snapshot() now"""
# The key of a table that has nothing which a copy would lose, such as a grant, a trigger or a view.
_PLAIN_KEY = """
    SELECT quote_ident(attname) FROM pg_class t
    JOIN pg_constraint k ON conrelid = t.oid AND contype = 'p'
    JOIN pg_attribute ON attrelid = t.oid AND conkey = ARRAY[attnum]
    WHERE t.oid = %s::regclass AND relowner = current_user::text::regrole AND reltablespace = 0
        AND relacl IS NULL AND reloptions IS NULL AND NOT relrowsecurity
        AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = t.oid AND attacl IS NOT NULL)
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = t.oid AND NOT tgisinternal)
        AND NOT EXISTS (SELECT FROM pg_publication)
        AND NOT EXISTS (
            SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = t.oid
            AND classid <> ALL (ARRAY['pg_class', 'pg_constraint', 'pg_type', 'pg_trigger']::regclass[]))"""
_FOREIGN_KEYS = """
    SELECT conrelid::regclass::text, confrelid::regclass::text, quote_ident(conname),
        pg_get_constraintdef(oid)
    FROM pg_constraint WHERE contype = 'f' AND %s::regclass IN (conrelid, confrelid)"""
_INDEXES = """
    SELECT pg_get_indexdef(indexrelid), quote_ident(conname), pg_get_constraintdef(k.oid) FROM pg_index
    LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype <> 'f' WHERE indrelid = %s::regclass"""
_SAMPLE_SIZES = """
    SELECT relkind = 'i', quote_ident(relname), quote_ident(attname), attnum, attstattarget
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid LEFT JOIN pg_index ON indexrelid = c.oid
    WHERE coalesce(indrelid, c.oid) = %s::regclass AND attnum > 0 AND NOT attisdropped
        AND attstattarget >= 0"""
_SEQUENCES = """
    SELECT attname, atttypid::regtype::text, pg_get_serial_sequence(attrelid::regclass::text, attname)
    FROM pg_attribute WHERE attrelid = %s::regclass AND attidentity <> ''"""


def rebuild(table: str) -> bool:
    """Returns False, having done nothing, for a table that cannot be copied faithfully."""
    if not (keys := execute(_PLAIN_KEY, table)):
        return False
    links = execute(_FOREIGN_KEYS, table)
    related = ", ".join(sorted({table, *(name for link in links for name in link[:2])}))
    with transaction.atomic():
        # This stops nobody but autovacuum, which gives way only after a longer wait than the swap's.
        execute("SET LOCAL lock_timeout = '10s'")
        execute(f"LOCK {related} IN SHARE UPDATE EXCLUSIVE MODE")
        ((oldest_unseen,),) = execute(_OLDEST_UNSEEN)
        _copy(table)
        for attempt in range(1, _ATTEMPTS + 1):
            oldest_unseen = _draw_near(table, keys[0][0], oldest_unseen)
            try:
                with writing():  # On failure its locks are released, and the others carry on.
                    _lock(table, "EXCLUSIVE")
                    _catch_up(table, keys[0][0], oldest_unseen)
                    _lock(related, "ACCESS EXCLUSIVE")
                    _require_no_dump()
                    _swap(table, links)
                break
            except OperationalError:
                if attempt == _ATTEMPTS:
                    raise
                execute("SELECT pg_sleep(1)")
    for owner, _, name, _ in links:
        execute(f"ALTER TABLE {owner} VALIDATE CONSTRAINT {name}")  # It holds up nobody.
    return True


def _lock(tables: str, mode: str) -> None:
    execute(f"SET LOCAL statement_timeout = '{_LOCK_WAIT}'")
    execute(f"LOCK {tables} IN {mode} MODE")
    execute("SET LOCAL statement_timeout TO DEFAULT")


def _require_no_dump() -> None:
    """To a snapshot from before the swap, the new table is empty. An operator's own dump may hold one."""
    execute("SELECT pg_stat_clear_snapshot()")
    if execute(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pg_dump'"
    ):
        raise OperationalError("pg_dump is running")


def _copy(table: str) -> None:
    """In a schema of its own, the copy and its indexes can have their final names."""
    copy, ((schema,),) = f"{_SCHEMA}.{table}", execute("SELECT quote_ident(current_schema())")
    execute(f"CREATE SCHEMA {_SCHEMA}")
    execute(f"CREATE TABLE {copy} (LIKE {table} INCLUDING ALL EXCLUDING INDEXES)")
    execute(f"INSERT INTO {copy} SELECT * FROM {table}")
    for index, constraint, definition in execute(_INDEXES, table):
        if constraint:
            execute(f"ALTER TABLE {copy} ADD CONSTRAINT {constraint} {definition}")
        else:
            execute(index.replace(f" ON {schema}.", f" ON {_SCHEMA}.", 1))
    for is_index, name, column, number, size in execute(_SAMPLE_SIZES, table):
        kind, column = ("INDEX", number) if is_index else ("TABLE", column)
        execute(f"ALTER {kind} {_SCHEMA}.{name} ALTER COLUMN {column} SET STATISTICS {size}")
    execute(f"ANALYZE {copy}")


def _draw_near(table: str, key: str, oldest_unseen: str) -> str:
    """Catch up, stopping nobody, until few changes are left. Returns the oldest transaction still unseen."""
    for _ in range(_MOST_ROUNDS):
        ((changes,),) = execute(f"SELECT count(*) FROM {table} WHERE {_written_since(oldest_unseen)}")
        if changes <= _FEW_CHANGES:
            break
        ((following,),) = execute(_OLDEST_UNSEEN)
        # A write in mid-round can hide a deleted row, whose unique value another has taken.
        with suppress(IntegrityError), transaction.atomic():
            _catch_up(table, key, oldest_unseen)
            oldest_unseen = following
    return oldest_unseen


def _written_since(transaction_id: str) -> str:
    """A row's ``xmin`` is the transaction that last wrote it."""
    return f"age(xmin) <= age('{transaction_id}'::xid8::xid)"


def _catch_up(table: str, key: str, oldest_unseen: str) -> None:
    copy, changed = f"{_SCHEMA}.{table}", f"{_SCHEMA}.changed_rows"
    execute(f"CREATE TABLE {changed} AS SELECT * FROM {table} WHERE {_written_since(oldest_unseen)}")
    execute(f"DELETE FROM {copy} WHERE {key} = ANY (ARRAY(SELECT {key} FROM {changed}))")
    counts = [execute(f"SELECT count(*) FROM {each}")[0][0] for each in (copy, changed, table)]
    if counts[0] + counts[1] != counts[2]:
        execute(f"DELETE FROM {copy} c WHERE NOT EXISTS (SELECT FROM {table} t WHERE t.{key} = c.{key})")
    execute(f"INSERT INTO {copy} SELECT * FROM {changed}")
    execute(f"DROP TABLE {changed}")


def _swap(table: str, links: list[tuple[str, ...]]) -> None:
    copy, ((schema,),) = f"{_SCHEMA}.{table}", execute("SELECT quote_ident(current_schema())")
    for column, kind, old in execute(_SEQUENCES, table):
        ((new,),) = execute("SELECT pg_get_serial_sequence(%s, %s)", copy, column)
        execute(f"ALTER SEQUENCE {new} AS {kind}")
        execute(f"SELECT setval(%s, last_value, is_called) FROM {old}", new)
    for owner, _, name, _ in links:
        execute(f"ALTER TABLE {owner} DROP CONSTRAINT {name}")
    execute(f"DROP TABLE {table}")
    execute(f"ALTER TABLE {copy} SET SCHEMA {schema}")
    execute(f"DROP SCHEMA {_SCHEMA}")
    for owner, _, name, definition in links:
        execute(
            f"ALTER TABLE {owner} ADD CONSTRAINT {name} {definition.removesuffix(' NOT VALID')} NOT VALID"
        )
