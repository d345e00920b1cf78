"""From a table in a unit's own shape to one with a row for each report.

Three shapes are read: a row for each report; a log with no ``value`` column, in which a row says that the
thing happened; and a wide table, with a column for each signal.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from casebayes.errors import Fault, InputError, Parameter, Remedy, quote
from casebayes.evidence.own_words import Translator
from casebayes.evidence.vocabulary import Form, Vocabulary, fold
from casebayes.tables import (
    Codes,
    Column,
    ReadOptions,
    RowFaults,
    Source,
    TypedTable,
    parse_boolean,
    read_table,
)
from casebayes.tables.cells import as_text, fold_label
from casebayes.tables.codes import encode
from casebayes.tables.grid import Grid
from casebayes.tables.headings import Wanted
from casebayes.tables.outliers import check_dates, check_missing_codes
from casebayes.tables.recoding import NA_IN_CATEGORIES, word_key
from casebayes.tables.schema import Excerpt, Role
from casebayes.tables.sources import load_grid

_ROLES: dict[str, Role] = {
    "case": "reference",
    "signal": "verbatim",
    "value": "verbatim",
    "grade": "category",
}
_VALUE_HEADINGS = {"answer", "count", "finding", "present", "response", "result"}
_DENIAL = re.compile(r"no|not \w+|absent|false|negative|unconfirmed|unfounded")
_QUANTITIES = (Form.COUNT, Form.EVENT, Form.MEASURE)
_NEAR_MISS = 0.85
_CELLS_SAMPLED = 1_000
_LONG_BEFORE = 2 * 365


class Layout(NamedTuple):
    """``signals`` are the headings that are signals, if the table is wide. ``spare`` ones are not read."""

    grid: Grid
    signals: list[str]
    spare: list[str]
    has_value: bool
    misspelt: Collection[str] = ()
    """Spare headings that are close to a signal's name or label."""
    is_undecided: bool = False
    """It has cases and dates, but neither a signal column nor a column that is known for a signal."""


def file_columns(columns: Sequence[Column]) -> list[Column]:
    """The report columns as a user's file has them: perhaps without values, and in words of its own."""
    return list(_file_columns(tuple(columns)))


@cache
def _file_columns(columns: tuple[Column, ...]) -> list[Column]:
    return [
        replace(column, role=_ROLES.get(column.name), required=column.required and column.name != "value")
        for column in columns
    ]


def report_table(
    source: Source | Grid, columns: Sequence[Column], vocabulary: Vocabulary, options: ReadOptions
) -> TypedTable:
    """A table of any shape as rows of ``columns``, in the model's words as far as they are known."""
    if isinstance(source, Excerpt) and "line" in source.frame.columns:  # Rows that were read before.
        return read_table(source, columns, options)
    layout = layout_of(source, columns, [vocabulary], options)
    table = long_table(layout, columns, options)
    translator = Translator(options, table.found)
    if layout.grid.is_file:
        refuse_outliers(table, [vocabulary], translator)
    table = in_time_order(table, [vocabulary], translator)
    if layout.signals or not layout.has_value or options.words or options.missing:
        return _translated(table, vocabulary, translator)
    return table


def layout_of(
    source: Source | Grid,
    columns: Sequence[Column],
    vocabularies: Collection[Vocabulary],
    options: ReadOptions,
) -> Layout:
    """Load a table, and tell its shape from its headings."""
    columns = file_columns(columns)
    grid = load_grid(source, columns, options)
    if {"signal", "value"} <= set(grid.headings) and not options.columns:
        return Layout(grid, [], [], True)
    found = Wanted.under(options, columns).candidates(grid.headings)
    taken = {index for positions in found.values() for index in positions}
    spare = [heading for index, heading in enumerate(grid.headings) if heading and index not in taken]
    if found["signal"]:
        return Layout(grid, [], spare, bool(found["value"]))
    words = Translator(options).signals
    signals = [each for each in spare if words.get(word_key(each), _is_signal(each, vocabularies))]
    spare = [each for each in spare if each not in signals and word_key(each) not in words]
    known = {
        fold(text)
        for each in vocabularies
        for name, signal in each.model.signals.items()
        for text in (name, signal.label)
    }
    misspelt = [each for each in spare if get_close_matches(fold(each[:200]), known, 1, _NEAR_MISS)]
    return Layout(grid, signals, spare, True, misspelt, bool(found["case"] and found["date"] and not signals))


def _is_signal(heading: str, vocabularies: Collection[Vocabulary]) -> bool:
    """Not ``opened`` or ``closed``: under such a heading stand dates, and not reports."""
    return any((topic := each.topic(heading)) and topic.form != Form.NOTHING for each in vocabularies)


def long_table(layout: Layout, columns: Sequence[Column], options: ReadOptions) -> TypedTable:
    """A row for each report, still in the unit's words. A log gives no ``value`` column."""
    columns = file_columns(columns)
    if layout.signals:
        return _unpivoted(layout, columns, options)
    if not layout.has_value and "value" not in options.columns:
        _refuse_unread_values(layout)
    return read_table(layout.grid, columns, options)


def _sample(grid: Grid, heading: str) -> set[str]:
    cells = grid.cells[grid.headings.index(heading)].drop_nulls().head(_CELLS_SAMPLED)
    return {fold_label(text) for text in as_text(cells).drop_nulls().unique()} - NA_IN_CATEGORIES


def _refuse_unread_values(layout: Layout) -> None:
    """Were the values under another heading, each "no" would count as a thing that happened."""
    for heading in layout.spare:
        cells = _sample(layout.grid, heading)
        denies = len(cells) <= 5 and any(map(_DENIAL.fullmatch, cells))
        if denies or cells in ({"0", "1"}, {"y", "n"}) or (cells and fold_label(heading) in _VALUE_HEADINGS):
            remedies = (
                Remedy("to read it, use", Parameter("columns", {"value": heading})),
                Remedy("if each row means that it happened, use", Parameter("columns", {"value": ""})),
            )
            problem = f"missing, but {quote(heading)} looks like the values"
            fault = Fault("column value", problem, column="value", remedies=remedies)
            raise InputError(f"{layout.grid.name} does not have the columns expected.", [fault])


def unread_signals(layout: Layout, options: ReadOptions) -> list[str]:
    """A wide table's spare headings that hold answers as a signal would, or nearly name one."""
    values = Translator(options).values
    answers = set().union(*(_sample(layout.grid, heading) for heading in layout.signals))
    answers = {cell for cell in answers if not cell[0].isdigit()}

    def holds_answers(heading: str) -> bool:
        cells = _sample(layout.grid, heading)
        is_row_number = cells == {"1"} and len(layout.grid.lines) == 1
        return bool(cells and not is_row_number) and all(
            cell in answers or parse_boolean(values.get(cell, cell)) is not None for cell in cells
        )

    return [heading for heading in layout.spare if heading in layout.misspelt or holds_answers(heading)]


def _unpivoted(layout: Layout, columns: list[Column], options: ReadOptions) -> TypedTable:
    """Each filled cell under a signal is a report, with the case, date and grade of its row."""
    if unread := unread_signals(layout, options):
        raise InputError(
            f"{layout.grid.name} has a column for each signal, and columns that may be signals too.",
            [_unread_fault(heading) for heading in unread],
        )
    shared = [column for column in columns if column.name not in ("signal", "value")]
    signals = [Column(f"column {heading}", blank_ok=True, role="verbatim") for heading in layout.signals]
    headings = {name: heading for name, heading in options.columns.items() if name not in ("signal", "value")}
    headings |= {column.name: heading for column, heading in zip(signals, layout.signals, strict=True)}
    words = {name: words for name, words in options.words.items() if name not in ("signal", "value")}
    options = replace(options, columns=headings | {"value": ""}, words=words)
    table = read_table(layout.grid, [*shared, Column("value", required=False), *signals], options)
    cells = pl.concat(table.series(column.name).alias("value") for column in signals)
    filled = (cells.is_not_null() & ~cells.str.to_lowercase().is_in(list(NA_IN_CATEGORIES))).to_numpy()
    rows, places = filled.reshape(len(signals), -1).T.nonzero()
    return table.rearranged(
        rows,
        columns,
        signal=encode(pl.Series(layout.signals, dtype=pl.String).gather(places)),
        value=encode(cells.gather(places * len(table.lines) + rows)),
    )


def _unread_fault(heading: str) -> Fault:
    remedies = (
        Remedy("if it is one, use", Parameter("words", {"signal": {heading: "NAME"}})),
        Remedy("to ignore it, use", Parameter("words", {"signal": {heading: ""}})),
    )
    problem = "is no signal's name or label, but looks like a signal"
    return Fault(f"column {quote(heading)}", problem, code="unread_signal", found=heading, remedies=remedies)


def _translated(table: TypedTable, vocabulary: Vocabulary, translator: Translator) -> TypedTable:
    """Each distinct pair of signal and value is translated once."""
    signals, values = _codes(table, "signal"), table.columns.get("value")
    keys = signals.numbers.astype(np.int64) << 32 | (values.numbers if isinstance(values, Codes) else 0)
    distinct, pairs = np.unique(keys, return_inverse=True)
    meanings = [
        translator.translate(
            vocabulary,
            signals.texts[key >> 32],
            values.texts[key & 0xFFFFFFFF] if isinstance(values, Codes) else None,
        )
        for key in distinct.tolist()
    ]
    rows = np.flatnonzero(np.array([meaning is not None for meaning in meanings], bool)[pairs])
    signal, value = (
        encode(pl.Series([meaning and meaning[side] for meaning in meanings], dtype=pl.String)).gather(
            pairs[rows]
        )
        for side in (0, 1)
    )
    return table.rearranged(None if len(rows) == len(pairs) else rows, signal=signal, value=value)


def _codes(table: TypedTable, name: str) -> Codes:
    cells = table.columns[name]
    return cells if isinstance(cells, Codes) else encode(cells)


def _topic_names(signals: Codes, vocabularies: Collection[Vocabulary], translator: Translator) -> list[str]:
    """For each of the distinct texts, or "" where no model knows it."""
    names = map(translator.signal_name, signals.texts)
    return [next((topic.name for each in vocabularies if (topic := each.topic(name))), "") for name in names]


def refuse_outliers(table: TypedTable, vocabularies: Collection[Vocabulary], translator: Translator) -> None:
    """Placeholder dates, mistyped years, and counts or measures that look like codes for a missing value."""
    faults, signals = RowFaults(), _codes(table, "signal")
    names = _topic_names(signals, vocabularies, translator)
    is_background = np.array([name == "incident" or name.startswith("circumstance:") for name in names], bool)
    check_dates(table, ["date", "recorded", "withdrawn"], faults, pl.Series(is_background[signals.numbers]))
    faults.raise_any(summary := f"{table.name} has values that can hardly be meant.")
    for column in ("recorded", "withdrawn"):
        if column in table.found and table.doubts(column):
            rows = pl.DataFrame([table.lines, table.series("date"), table.series(column).alias("day")])
            early = rows.filter((pl.col("date") - pl.col("day")).dt.total_days() > _LONG_BEFORE)
            keep = Remedy("if it is right, use", Parameter("trust", table.found[column]))
            faults.add(
                early, lambda row: f"{row['day']} is years before its date, {row['date']}", column, keep
            )
    values = _codes(table, "value" if "value" in table.columns else "signal")
    numbers = pl.Series("value", values.texts, pl.String).cast(pl.Float64, strict=False)
    if translator.values:
        numbers = numbers.set(pl.Series([word_key(text) in translator.values for text in values.texts]), None)
    if ((numbers >= 99) | (numbers < 0)).any():
        counted = {
            topic.name for each in vocabularies for topic in each.channels if topic.form in _QUANTITIES
        }
        for name in counted.intersection(names):
            own = np.flatnonzero(np.equal(names, name)[signals.numbers])
            # A real count may well be 9, 77 or 88.
            by_row = numbers.replace([9, 77, 88, 97, 98], None).gather(values.numbers[own])
            check_missing_codes(table.rearranged(own), "value", by_row, faults)
    faults.raise_any(summary)


def in_time_order(
    table: TypedTable, vocabularies: Collection[Vocabulary], translator: Translator
) -> TypedTable:
    """Of two overrides or two incidents on one date the later row counts, so put timed ones in time order."""
    signals = _codes(table, "signal")
    names = _topic_names(signals, vocabularies, translator)
    rows = np.flatnonzero(
        np.array([name in ("override", "incident") for name in names], bool)[signals.numbers]
    )
    if len(rows) < 2 or (times := table.times("date", rows)).null_count() > len(rows) - 2:
        return table
    day = ["case", "date", "topic"]
    timed = pl.DataFrame(
        {
            "row": rows,
            "case": _codes(table, "case").numbers[rows],
            "date": table.series("date").gather(rows),
            "topic": pl.Series(names).gather(signals.numbers[rows]),
            "time": times,
        }
    ).drop_nulls("time")
    order = np.arange(len(table.lines))
    order[timed.sort(*day, "row")["row"].to_numpy()] = timed.sort(*day, "time", "row")["row"].to_numpy()
    return table.rearranged(order)
