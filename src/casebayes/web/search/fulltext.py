"""The database's own full-text index over ``Terms``: FTS5 on SQLite, and GIN on PostgreSQL."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction

from casebayes.web.database import writing
from casebayes.web.search.words import Term

PART_BITS = 20
_VECTOR = "array_to_tsvector(string_to_array(terms, ' '))"


def cases_with(terms: Sequence[Term]) -> set[int]:
    """The ids of the cases that hold every term, whoever may see them."""
    if connection.vendor == "postgresql":
        one = f"SELECT case_id FROM search_terms WHERE {_VECTOR} @@ %s::tsquery"
        wanted = [f"'{term.text}'{':*' if term.is_prefix else ''}" for term in terms]
    else:
        one = f"SELECT rowid >> {PART_BITS} FROM search_index WHERE search_index MATCH %s"
        wanted = [f'"{term.text}"{"*" if term.is_prefix else ""}' for term in terms]
    with connection.cursor() as cursor:
        sql = " INTERSECT ".join([one] * len(terms))
        rows = (
            _by_index(cursor, sql, wanted)
            if connection.vendor == "postgresql"
            else cursor.execute(sql, wanted)
        )
        return {row[0] for row in rows}


def _by_index(cursor: Any, sql: str, parameters: list[str]) -> Any:
    # For a common word the planner would rather parse every row again, which is a hundred times slower.
    with transaction.atomic():
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def purge() -> None:
    """Rewrite the index without its deleted terms, which both databases otherwise keep as bytes."""
    with writing(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SET CONSTRAINTS ALL IMMEDIATE; REINDEX INDEX search_index; SET CONSTRAINTS ALL DEFERRED"
            )
        else:
            cursor.execute("INSERT INTO search_index (search_index) VALUES ('optimize')")
