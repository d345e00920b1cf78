"""The database's own full-text index over ``Terms``: FTS5 on SQLite, and GIN on PostgreSQL."""

from collections.abc import Sequence

from django.db import connection, transaction
from pydantic_core import from_json

from casebayes.web.cases.words import Term

PART_BITS = 20
_VECTOR = "array_to_tsvector(string_to_array(terms, ' '))"


def cases_with(terms: Sequence[Term]) -> set[int]:
    """The ids of the cases that hold every term, whoever may see them."""
    if connection.vendor == "sqlite":
        select = f"SELECT rowid >> {PART_BITS} FROM search_index WHERE search_index MATCH %s"
        return _intersection(select, [f'"{term.text}"{"*" * term.is_prefix}' for term in terms])
    select = f"SELECT case_id FROM search_terms WHERE {_VECTOR} @@ %s::tsquery"
    with transaction.atomic(), connection.cursor() as cursor:
        # For a common word the planner would rather parse every row again, which is far slower.
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off")
        return _intersection(select, [f"'{term.text}'{':*' * term.is_prefix}" for term in terms])


def _intersection(select: str, wanted: list[str]) -> set[int]:
    # A case may have several rows, so each term is looked up by itself.
    array = "json_group_array(found)" if connection.vendor == "sqlite" else "json_agg(found)::text"
    common: set[int] | None = None
    with connection.cursor() as cursor:
        for term in dict.fromkeys(wanted):
            cursor.execute(f"WITH matches (found) AS ({select}) SELECT {array} FROM matches", [term])
            ids = from_json(cursor.fetchone()[0] or "[]")
            if not (common := set(ids) if common is None else common.intersection(ids)):
                break
    return common or set()
