"""Rewriting the files after an erasure leaves nothing behind, loses nothing, and lets others work."""

import random
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.db import OperationalError, connection

from casebayes.web.cases.models import Case, Note
from casebayes.web.core import postgresql
from casebayes.web.core.database import execute, writing
from casebayes.web.core.write_lock import sqlite_path
from casebayes.web.governance.retention import postgresql_rebuild, sqlite_scrub, vacuum
from casebayes.web.governance.retention.erasure import Ground, erase
from tests.web.factories import at_once

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")


def words_in_files():
    """Another process reads them, since closing one here would release SQLite's locks."""
    data = subprocess.check_output(["cat", sqlite_path(), f"{sqlite_path()}-wal"])
    return {word.decode() for word in re.findall(rb"<\d{6}>", data)}


@pytest.fixture
def churn(transactional_db):
    """``churn(rows)`` adds, changes and deletes rows of a table with an index, and gives what it holds."""
    execute("CREATE TABLE churned (id INTEGER PRIMARY KEY, word TEXT, body TEXT)")
    execute("CREATE INDEX churned_words ON churned (word)")
    held, numbers = {}, iter(range(100_000, 999_999))

    def change(chance, rows, run=execute):
        for _ in range(rows):
            key, word = chance.randrange(3000), f"<{next(numbers)}>"
            if chance.random() < 0.35:
                run(f"DELETE FROM churned WHERE id = {key}")
                held.pop(key, None)
            else:
                held[key] = word, word * chance.choice([1, 3, 10, 40, 40, 900])
                run(f"REPLACE INTO churned VALUES ({key}, '{word}', '{held[key][1]}')")
        return held

    yield change
    execute("DROP TABLE churned")


@on_sqlite
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_deleted_word_is_left_and_no_row_harmed_while_others_write(churn, monkeypatch, seed):
    chance, zero = random.Random(seed), sqlite_scrub._zero_unused
    with writing():
        held = churn(chance, 12_000)
    execute("PRAGMA wal_checkpoint(TRUNCATE)")
    stale = words_in_files() - {word for word, _ in held.values()}
    assert stale  # secure_delete alone has left these.
    with closing(connection.copy()) as other:

        def between_writes(*step):
            # Its cache holds the pages as they were.
            other.cursor().execute(
                "SELECT sum(length(body)), (SELECT max(word || '') FROM churned) FROM churned"
            )
            is_done = zero(*step)
            churn(chance, 20, other.cursor().execute)
            return is_done

        monkeypatch.setattr(sqlite_scrub, "_STEP_BYTES", 2**19)
        monkeypatch.setattr(sqlite_scrub, "_zero_unused", between_writes)
        assert vacuum.rewrite_files()
        assert words_in_files() & stale == set()
    connection.close()
    assert execute("PRAGMA integrity_check") == [("ok",)]
    assert {key: (word, body) for key, word, body in execute("SELECT * FROM churned")} == held


@on_sqlite
def test_a_reader_of_an_old_snapshot_puts_off_the_rewrite(transactional_db, unit, case, monkeypatch):
    monkeypatch.setattr(vacuum, "_SECONDS_OF_PATIENCE", 0)
    with closing(sqlite3.connect(sqlite_path(), isolation_level=None)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM cases_case").fetchall()
        assert not erase(unit.supervisor, [case], Ground.REQUEST)
        assert reader.execute("SELECT reference FROM cases_case").fetchall() == [(case.reference,)]
    assert vacuum.rewrite_files()


@on_sqlite
def test_the_search_index_forgets_in_steps(transactional_db, unit, case, monkeypatch):
    monkeypatch.setattr(sqlite_scrub, "_INDEX_PAGES_A_STEP", 1)
    chance = random.Random(1)
    for number in range(1, 41):
        terms = " ".join(f"w{chance.getrandbits(40):x}" for _ in range(200))
        execute("INSERT INTO search_terms (id, case_id, terms) VALUES (%s, %s, %s)", number, case.pk, terms)
    execute("INSERT INTO search_terms (id, case_id, terms) VALUES (99, %s, 'zzqmarker')", case.pk)
    execute("DELETE FROM search_terms WHERE id = 99")
    holding = "SELECT count(*) FROM search_index_data WHERE instr(block, CAST('zzqmarker' AS BLOB))"
    assert execute(holding) != [(0,)]
    assert vacuum.rewrite_files()
    assert execute(holding) == [(0,)]


def schema_of(server):
    program = max(Path("/usr/lib/postgresql").glob("*/bin/pg_dump"), default="pg_dump")
    address = f"postgresql://root@127.0.0.1:{server.port}/casebayes"
    lines = subprocess.check_output([program, "--schema-only", address], text=True).splitlines()
    return [line for line in lines if not line.startswith("\\")]


@on_postgresql
@pytest.mark.slow
def test_large_tables_are_rebuilt_whole_while_others_write(own_postgresql, unit, case, monkeypatch):
    doomed, copy, rebuilt = unit.open_case(name="qzxvmarker"), postgresql_rebuild._copy, []
    changed, deleted, kept = (Note.objects.create(case=case, author=case.owner, text=text) for text in "abc")
    own_postgresql.as_superuser("CREATE VIEW areas AS SELECT name FROM accounts_team", "casebayes")
    before = schema_of(own_postgresql)

    def write():
        with writing(patience=5):
            Note.objects.filter(pk=changed.pk).update(text="changed")
            Note.objects.filter(pk=deleted.pk)._raw_delete("default")
            return Note.objects.create(case=case, author=case.owner, text="added")

    def copy_then_write(table):
        copy(table)
        rebuilt.append(table)
        if table == Note._meta.db_table:
            at_once(write)

    monkeypatch.setattr(vacuum, "_LARGE_TABLE_BYTES", -1)
    monkeypatch.setattr(postgresql_rebuild, "_copy", copy_then_write)
    assert erase(unit.supervisor, [doomed], Ground.REQUEST)
    assert set(postgresql.tables()) - set(rebuilt) == {"accounts_team", "auditlog_entry"}
    assert schema_of(own_postgresql) == before
    assert list(Note.objects.order_by("pk").values_list("text", flat=True)) == ["changed", "c", "added"]
    assert Note.objects.create(case=case, author=case.owner, text="next").pk == kept.pk + 2
    assert Case.objects.get() == case
    files = [path for path in own_postgresql.data.rglob("*") if path.is_file()]
    assert [path for path in files if b"qzxvmarker" in path.read_bytes()] == []


@on_postgresql
@pytest.mark.slow
def test_writers_do_not_wait_while_a_busy_table_s_copy_catches_up(own_postgresql, case, monkeypatch):
    table, chance, bursts, behind = Note._meta.db_table, random.Random(0), [900, 300, 5], []
    lock, held = postgresql_rebuild._lock, set()

    def write():
        with writing(patience=5):
            notes = [Note(case=case, author=case.owner, text="new") for _ in range(bursts.pop(0))]
            ids = [note.pk for note in Note.objects.bulk_create(notes)]
            some = chance.sample(range(1, max(ids)), 4)
            Note.objects.filter(pk__in=some[:2]).update(text=f"changed {len(bursts)}")
            Note.objects.filter(pk__in=some[2:])._raw_delete("default")
            held.clear()
            held.update(Note.objects.values_list("pk", "text"))

    def then_write(step):
        def both(*arguments):
            step(*arguments)
            if bursts and not behind:
                at_once(write)

        return both

    def count_then_lock(*arguments):
        behind.extend(
            execute(f"SELECT count(*) FROM (TABLE {table} EXCEPT TABLE casebayes_rebuild.{table}) t")[0]
        )
        lock(*arguments)

    for name in ("_copy", "_catch_up"):
        monkeypatch.setattr(postgresql_rebuild, name, then_write(getattr(postgresql_rebuild, name)))
    monkeypatch.setattr(postgresql_rebuild, "_lock", count_then_lock)
    assert postgresql_rebuild.rebuild(table)
    assert 5 <= behind[0] <= 7
    assert set(Note.objects.values_list("pk", "text")) == held


@on_postgresql
@pytest.mark.slow
@pytest.mark.parametrize("reading", ["SELECT * FROM cases_report", "SET application_name = pg_dump"])
def test_a_rebuild_gives_way_to_a_long_reader_and_leaves_nothing(own_postgresql, case, monkeypatch, reading):
    monkeypatch.setattr(postgresql_rebuild, "_ATTEMPTS", 2)
    before = schema_of(own_postgresql)
    with closing(connection.copy()) as reader:
        reader.cursor().execute(f"BEGIN; {reading}")
        with pytest.raises(OperationalError):
            postgresql_rebuild.rebuild("cases_report")
    assert (schema_of(own_postgresql), case.reports.count()) == (before, 1)
