"""Sources as SQL. Django takes far longer to write their queries than the database to run them.

So each query's text is kept. No answer is: every call reads the database.
"""

from collections.abc import Collection, Hashable, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import BigIntegerField, F, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast
from django.utils import timezone

from casebayes.web.cases.attention.reason import Source
from casebayes.web.cases.models.case import MERGED_CASES
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import one_of

_ANYONE = -(2**31) + 7
"""Stands for the user's id in a kept query, so that all who have the same roles share it."""
_LOOKED_UP_ONE_BY_ONE = 200
"""For more cases, going through what waits is quicker than using the indexes, which ``+ 0`` prevents."""
# After a merge, a record counts for the case that carries on. Only a merged case's row is read.
_ON_CASE = (
    f"CASE WHEN own_case IN ({MERGED_CASES}) "
    "THEN (SELECT merged_into_id FROM cases_case WHERE id = own_case) ELSE own_case END"
)


class WrittenQuery(NamedTuple):
    sql: str
    parameters: tuple[Any, ...]

    def inside(self, outer: str, *later_parameters: object) -> "WrittenQuery":
        """As the table ``waiting`` of another query, which has ``{}`` in its place."""
        return WrittenQuery(outer.format(f"({self.sql}) waiting"), (*self.parameters, *later_parameters))

    def rows(self) -> list[tuple[Any, ...]]:
        with connection.cursor() as cursor:
            cursor.execute(self.sql, self.parameters)
            return list(cursor.fetchall())

    def subquery(self) -> RawSQL:
        return RawSQL(*self)


def all_that_waits(
    user: User, sources: Sequence[Source], case_ids: Collection[int] | None = None
) -> WrittenQuery:
    """A row for each record that waits: on any case, or on these and those merged into them.

    Its columns are ``source``, a place in ``sources``; ``record``, an id; ``on_case``; and ``held_by``,
    which is null where it falls to the case's owner.
    """
    start, narrowing, parameters = "", "", list[Any]()
    if case_ids is not None:
        listed = one_of(case_ids)
        start = (
            f"WITH listed (id) AS ({listed.sql}), family (id) AS (SELECT id FROM listed UNION ALL "
            "SELECT id FROM cases_case WHERE merged_into_id IN (SELECT id FROM listed)) "
        )
        case = "own_case + 0" if len(case_ids) > _LOOKED_UP_ONE_BY_ONE else "own_case"
        narrowing, parameters = (
            f" WHERE {case} IN (SELECT id FROM family)",
            [*listed.params],
        )
    parts = [f"SELECT 0 AS source, {', '.join(map(_no_id, ('record', 'on_case', 'held_by')))} WHERE 1 = 0"]
    circumstances = (tuple(user.roles), user.is_active, timezone.localdate(), timezone.get_current_timezone())
    facts = {given: given(case_ids) for given in {source.given for source in sources}}
    for place, source in enumerate(sources):
        if written := _written(source, facts[source.given], *circumstances):
            parts.append(f"SELECT {place}, record, {_ON_CASE}, held_by FROM ({written.sql}) found{narrowing}")
            parameters += [user.pk] * len(written.parameters)
    return WrittenQuery(start + " UNION ALL ".join(parts), tuple(parameters))


def _no_id(name: str) -> str:
    return f"CAST(NULL AS bigint) AS {name}"


@lru_cache(maxsize=512)
def _written(
    source: Source,
    facts: tuple[Hashable, ...],
    roles: tuple[str, ...],
    is_active: bool,
    _day: date,
    _zone: object,
) -> WrittenQuery | None:
    """The arguments are all that a source's query may depend on. It is ``None`` if it can find nothing."""
    with connection.execute_wrapper(_refuse_to_read):
        records = source.waiting(User(pk=_ANYONE, roles=list(roles), is_active=is_active), *facts)
        columns = records.order_by().values(
            record=F("pk"),
            own_case=F(source.case or "pk"),
            held_by=F(source.holder) if source.holder else Cast(Value(None), BigIntegerField()),
        )
        try:
            sql, parameters = columns.query.sql_with_params()
        except EmptyResultSet:
            return None
    # SQLite plans a statement again on every run if a value that bears on the plan is a parameter.
    quote = connection.schema_editor().quote_value
    values = ["%s" if each == _ANYONE else quote(each).replace("%", "%%") for each in parameters]
    return WrittenQuery(sql.replace("%%", "%%%%") % tuple(values), (_ANYONE,) * parameters.count(_ANYONE))


def _refuse_to_read(*_: object) -> NoReturn:
    raise RuntimeError("a source's query is kept, so what it reads would go stale: read it in `given`")
