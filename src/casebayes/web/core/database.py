"""Transactions and bulk writes that behave alike on SQLite and PostgreSQL."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain
from operator import attrgetter
from typing import Any, NoReturn, TypeVar

import polars as pl
from django import forms
from django.core.exceptions import EmptyResultSet, ValidationError
from django.db import connection, models
from django.db.models.expressions import RawSQL

from casebayes.errors import Fault, InputError
from casebayes.web.core.dates import date_range_problem
from casebayes.web.core.write_lock import write_soon as write_soon
from casebayes.web.core.write_lock import writing as writing

T = TypeVar("T")

LONGEST_TEXT = 20_000
_ROWS_A_STATEMENT = 40


@contextmanager
def migrating() -> Iterator[None]:
    """One transaction for a whole upgrade, so that it survives a kill, or servers that start together.

    Django alone may commit a migration's tables before the note that it was applied.
    """
    with connection.constraint_checks_disabled(), writing():
        yield


def execute(sql: str, *parameters: int | str) -> list[tuple[Any, ...]]:
    """Run a statement, and give its rows if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters or None)
        return list(cursor.fetchall()) if cursor.description is not None else []


def chunks(items: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """Slices small enough for one ``IN (…)``."""
    return (items[start : start + size] for start in range(0, len(items), size))


def one_of(ids: Iterable[int]) -> RawSQL:
    """For ``pk__in``. Any number of ids go as one parameter, which Django is far quicker to write."""
    listed = ",".join(map(str, sorted(set(ids))))
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{listed}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [f"[{listed}]"])


def in_any_case(field: str, text: str, *, whole: bool = True) -> models.Q:
    """Like ``iexact`` or ``icontains``, which on SQLite ignore the case of A to Z alone."""
    pattern = re.escape(text.replace("\0", " "))
    return models.Q(**{f"{field}__iregex": f"^{pattern}$" if whole else pattern})


def read_frame(rows: models.QuerySet[Any, Any], schema: Mapping[str, type[pl.DataType]]) -> pl.DataFrame:
    """A ``values_list`` of integers, floats and text, in no set order. A date arrives as its ISO text.

    Each column comes as one JSON array. That makes no Python object for a row, and does not hold up pages.
    """
    # Floats travel as text, because SQLite's JSON would round them to 15 digits.
    gather, exact = ("json_group_array({})", "CASE WHEN {0} IS NOT NULL THEN quote({0}) END")
    if connection.vendor == "postgresql":
        gather, exact = ("json_agg({})::text", "{}::text")
    names = {f"c{place}": kind == pl.Float64 for place, kind in enumerate(schema.values())}
    arrays = [gather.format(exact.format(name) if is_float else name) for name, is_float in names.items()]
    try:
        query, parameters = rows.query.sql_with_params()
    except EmptyResultSet:
        return pl.DataFrame(schema=schema)
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH found ({', '.join(names)}) AS ({query}) SELECT COUNT(*), {', '.join(arrays)} FROM found",
            parameters,
        )
        count, *texts = cursor.fetchone()
    if not count:
        return pl.DataFrame(schema=schema)
    return pl.select(
        pl.lit(text)
        .str.json_decode(pl.List(pl.Int64 if kind == pl.Int64 else pl.String))
        .explode()
        .cast(kind, strict=False)
        .alias(name)
        for text, (name, kind) in zip(texts, schema.items(), strict=True)
    )


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert values that are ready for the database, without building an object for each row."""
    if connection.vendor != "postgresql":
        _insert_cells(model, columns, list(chain.from_iterable(rows)), {})
        return
    with _copying(model, columns, "text") as copy:
        for row in rows:
            copy.write_row(row)


def insert_frame(model: type[models.Model], rows: pl.DataFrame) -> None:
    """Like ``insert_rows``, and quicker, for a frame of numbers, text and dates."""
    if connection.vendor == "postgresql":
        with _copying(model, rows.columns, "csv") as copy:
            copy.write(rows.write_csv(include_header=False))
    elif len(rows):
        # SQLite stores NaN as null, and the driver is far quicker to send it.
        rows = rows.cast({pl.Date: pl.String}).with_columns(pl.col(pl.Float64).fill_null(float("nan")))
        same = {each.name: each[0] for each in rows[:, 1:] if each.eq_missing(each.head(1)).all()}
        rows = rows.drop(*same)
        cells: list[object] = [None] * (len(rows) * rows.width)
        for place, column in enumerate(rows):
            cells[place :: rows.width] = column.to_list()
        _insert_cells(model, rows.columns, cells, same)


@contextmanager
def _copying(model: type[models.Model], columns: Sequence[str], format: str) -> Iterator[Any]:
    statement = f"COPY {_target(model, columns)} FROM STDIN (FORMAT {format})"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        yield copy


def _insert_cells(
    model: type[models.Model], columns: Sequence[str], cells: list[Any], same: Mapping[str, Any]
) -> None:
    """For SQLite. ``cells`` run row by row, and every row also gets the values in ``same``."""
    # Each statement lets go of the interpreter, and must then queue for it behind other threads.
    groups = list(chunks(cells, _ROWS_A_STATEMENT * len(columns)))
    start = f"INSERT INTO {_target(model, [*same, *columns])} SELECT {'%s, ' * len(same)}*"
    marks = f"({', '.join(['%s'] * len(columns))})"
    with connection.cursor() as cursor:
        for alike in filter(None, (groups[:-1], groups[-1:])):
            values = ", ".join([marks] * (len(alike[0]) // len(columns)))
            cursor.executemany(f"{start} FROM (VALUES {values})", [[*same.values(), *some] for some in alike])


def _target(model: type[models.Model], columns: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"


def insert_objects(objects: Sequence[models.Model]) -> None:
    """Save new objects of one model, inside ``writing()``. It is far quicker than ``bulk_create``."""
    if not objects:
        return
    model = type(objects[0])
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = {
        str(field.column): _column(field, values)
        for field in fields
        if (values := list(map(attrgetter(field.attname), objects))).count(None) < len(objects)
    }
    insert_rows(model, list(columns), zip(*columns.values(), strict=True))
    # There is no other writer, so the last ids are these.
    ids = model._base_manager.order_by("-pk").values_list("pk")[: len(objects)]
    for each, pk in zip(objects, read_frame(ids, {"pk": pl.Int64})["pk"].sort(), strict=True):
        each.pk, each._state.adding, each._state.db = pk, False, connection.alias


def _column(field: "models.Field[Any, Any]", values: list[Any]) -> Iterable[Any]:
    if isinstance(field, models.JSONField):
        return map(json.dumps, values)
    if isinstance(field, models.DateTimeField):
        return map(connection.ops.adapt_datetimefield_value, values)
    if isinstance(field, models.DateField):
        return map(connection.ops.adapt_datefield_value, values)
    return values


def update_rows(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Set columns from rows that each end with an id. Django's ``bulk_update`` is many times slower."""
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(column)} = %s" for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE id = %s", rows)


def field_faults(instance: models.Model) -> list[Fault]:
    """What is wrong with an object's own values. SQLite would store text of any length."""
    fields = instance._meta.concrete_fields
    faults = [
        Fault(field.name, "holds a null character")
        for field in fields
        if field.editable and isinstance(value := getattr(instance, field.attname), str) and "\0" in value
    ]
    try:
        instance.clean_fields(exclude={field.name for field in fields if field.is_relation})
    except ValidationError as error:
        faults += [Fault(name, " ".join(problems)) for name, problems in error.message_dict.items()]
    faults += [
        Fault(field.name, problem)
        for field in fields
        if type(day := getattr(instance, field.attname)) is date and (problem := date_range_problem(day))
    ]
    return faults


def require_reason(reason: str) -> str:
    """The reason given for a change, trimmed. Its faults are those of a field named ``reason``."""
    try:
        return str(
            forms.CharField(max_length=LONGEST_TEXT, error_messages={"required": "Give a reason."}).clean(
                reason
            )
        )
    except ValidationError as error:
        raise InputError("Nothing was changed:", [Fault("reason", error.messages[0])]) from error


def save_checked(instance: models.Model) -> None:
    """Save an object, or raise ``InputError`` naming each field that is wrong."""
    if faults := field_faults(instance):
        raise InputError(f"The {instance._meta.verbose_name} cannot be saved", faults)
    instance.save()


class WrittenOnce(models.Model):
    """A record that is added and never edited. It goes only with what it belongs to."""

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            self._refuse()
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise TypeError(f"a stored {self._meta.verbose_name} is never changed")
