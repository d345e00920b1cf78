"""Reading a table: choose the wanted columns, type them, and report every cell that does not fit."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from casebayes.errors import quote
from casebayes.tables.cells import FEW, SHEET_ERRORS, UNCALCULATED, as_text, nulls, parse_booleans
from casebayes.tables.codes import Codes, encode
from casebayes.tables.dates import EARLIEST, LATEST, date_problem, read_dates
from casebayes.tables.faults import RowFaults
from casebayes.tables.grid import Grid
from casebayes.tables.headings import Wanted
from casebayes.tables.numbers import NumberReader, ambiguous_spellings
from casebayes.tables.schema import Column, Kind, ReadOptions, Source
from casebayes.tables.sources import load_grid

_DTYPES: dict[Kind, type[pl.DataType]] = {
    "text": pl.String,
    "code": pl.String,
    "number": pl.Float64,
    "date": pl.Date,
    "boolean": pl.Boolean,
}
# How R, databases and people write a blank. In a text column these may be meant, so there they stay.
_BLANK_WORDS = ["na", "n/a", "null", "none"]
_NO_OPTIONS = ReadOptions()
_ROWS_WORTH_THREADS = 100_000

_Typed = Mapping[str, pl.Series | Codes]


@dataclass(frozen=True)
class Table:
    """A table that has been read.

    ``lines`` has each row's line in the file, and ``columns`` the wanted columns that are present.
    ``headings`` are the file's own, and ``found`` maps each wanted column present to its heading.
    """

    name: str
    lines: pl.Series
    columns: Mapping[str, pl.Series | Codes]
    headings: tuple[str, ...]
    found: Mapping[str, str]
    _wanted: Sequence[Column] = field(repr=False)
    _numbers: NumberReader = field(repr=False)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """``line`` and every wanted column, null where blank or absent."""
        return self.frame_with()

    def frame_with(self, *replacements: pl.Series) -> pl.DataFrame:
        """As ``frame``, with these in place of the columns of the same names."""
        given = {cells.name: cells for cells in replacements}
        every = [
            given[column.name] if column.name in given else self._series(column) for column in self._wanted
        ]
        return pl.DataFrame([self.lines, *every])

    def numbers(self, cells: pl.Series) -> pl.Series:
        """Read text with this file's decimal mark, giving null wherever it is not a finite number.

        If ``cells`` come from a column and have its name, that column helps to settle the mark.
        """
        column = next((column for column in self._wanted if column.name == cells.name), None)
        if column is None:
            return self._numbers.read(cells)
        reader = replace(self._numbers, others=lambda: [self._series(column), *self._numbers.others()])
        return reader.read(cells, lambda: pl.DataFrame([self.lines, self._series(column)]))

    def _series(self, column: Column) -> pl.Series:
        cells = self.columns.get(column.name)
        if cells is None:
            return nulls(column.name, _DTYPES[column.kind], len(self.lines))
        return cells.to_series(column.name) if isinstance(cells, Codes) else cells


@dataclass(frozen=True)
class Preview:
    """A table's headings and first rows as text, from which a user can say which column is which.

    ``found`` maps the wanted columns that were recognised to their headings. For a workbook, ``sheet``
    is the sheet shown and ``sheets`` are those to choose from.
    """

    name: str
    headings: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    row_count: int
    found: Mapping[str, str]
    sheet: str | None
    sheets: tuple[str, ...]


def read_table(source: Source, columns: Sequence[Column], options: ReadOptions | None = None) -> Table:
    """Read the wanted columns of a file or frame, or raise InputError with what stands in the way."""
    options = options or _NO_OPTIONS
    wanted = Wanted(columns, options.columns)
    name, grid = load_grid(source, wanted, options)
    positions = wanted.locate(
        f"{name}, sheet {quote(grid.sheet)}," if len(grid.sheets) > 1 else name, grid.headings
    )
    present = [column for column in columns if column.name in positions]
    cells = {column.name: grid.cells[positions[column.name]].alias(column.name) for column in present}
    number_cells = [cells[column.name] for column in present if column.kind == "number"]
    numbers = NumberReader(
        name, options.decimal, grid.usual_decimal, grid.stored_numbers, lambda: number_cells
    )

    dates_as_text = {
        column.name: cells[column.name]
        if cells[column.name].dtype == pl.String
        else as_text(cells[column.name])
        for column in present
        if column.kind == "date" and cells[column.name].dtype not in (pl.Date, pl.Datetime)
    }
    dates = partial(read_dates, name, dates_as_text, grid.lines, options.date_order)
    others = [column for column in present if column.name not in dates_as_text]
    jobs = [partial(_typed, column, cells[column.name], grid, numbers) for column in others]
    typed: dict[str, pl.Series | Codes] = {}
    for part in _all_of([dates, *jobs], at_once=len(grid.lines) > _ROWS_WORTH_THREADS):
        typed.update(part)
    faults = RowFaults()
    for column in present:
        _check(column, cells[column.name], typed[column.name], grid.lines, faults)
    faults.raise_any(f"{name} has cells that cannot be read.")
    for column in present:
        if column.kind in ("text", "code") and cells[column.name].dtype.is_float():
            stored = ambiguous_spellings(as_text(cells[column.name].unique()))
            numbers = replace(numbers, stored=numbers.stored.union(stored))
    found = {column: grid.headings[position] for column, position in positions.items()}
    return Table(name, grid.lines, typed, grid.headings, found, columns, numbers)


def _all_of(jobs: list[Callable[[], _Typed]], at_once: bool) -> list[_Typed]:
    if not at_once:
        return [job() for job in jobs]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(lambda job: job(), jobs))


def preview_table(
    source: Source, columns: Sequence[Column] = (), options: ReadOptions | None = None, rows: int = 10
) -> Preview:
    """Look at a table without needing its headings to match or its cells to be valid."""
    options = options or _NO_OPTIONS
    wanted = Wanted(columns, options.columns if columns else {})
    name, grid = load_grid(source, wanted, options)
    first = zip(*(as_text(cells.head(rows)).fill_null("").to_list() for cells in grid.cells), strict=True)
    found = {
        ours: grid.headings[at[0]] for ours, at in wanted.candidates(grid.headings).items() if len(at) == 1
    }
    return Preview(name, grid.headings, tuple(first), len(grid.lines), found, grid.sheet, grid.sheets)


def _typed(column: Column, cells: pl.Series, grid: Grid, numbers: NumberReader) -> _Typed:
    """The cells as their kind, null where they are blank or are not of that kind."""
    match column.kind:
        case "code":
            return {column.name: encode(cells)}
        case "number":
            return {column.name: numbers.read(cells, lambda: pl.DataFrame([grid.lines, cells]))}
        case "boolean":
            return {column.name: parse_booleans(cells)}
        case "date":
            return {column.name: _within_years(cells if cells.dtype == pl.Date else cells.dt.date())}
    return {column.name: as_text(cells, grid.known_ascii)}


def _within_years(days: pl.Series) -> pl.Series:
    each = days.to_numpy()
    outside = (each < np.datetime64(EARLIEST)) | (each > np.datetime64(LATEST))
    return days.set(pl.Series(outside), None) if outside.any() else days


def _check(
    column: Column, cells: pl.Series, typed: pl.Series | Codes, lines: pl.Series, faults: RowFaults
) -> None:
    if isinstance(typed, Codes):
        if {*SHEET_ERRORS, *([] if column.blank_ok else [""])}.isdisjoint(typed.texts):
            return
        typed = typed.to_series(column.name)
    suspect = None
    if typed.null_count() > (cells.null_count() if column.blank_ok else 0):
        suspect = typed.is_null() & cells.is_not_null() if column.blank_ok else typed.is_null()
    if typed.dtype == pl.String and _has_sheet_errors(typed):
        errors = typed.is_in(SHEET_ERRORS).fill_null(False)
        suspect = errors if suspect is None else suspect | errors
    if suspect is None:
        return
    text = as_text(cells.filter(suspect)).alias("text")
    rows = pl.DataFrame([lines.filter(suspect), text])
    if column.blank_ok:
        rows = rows.filter(text.is_not_null() & ~text.str.to_lowercase().is_in(_BLANK_WORDS))
    faults.add(rows, lambda row: _problem(column.kind, row["text"]), column.name)


def _has_sheet_errors(text: pl.Series) -> bool:
    if len(text) <= FEW:
        return not set(text.to_list()).isdisjoint(SHEET_ERRORS)
    return text.str.starts_with("#").any()


def _problem(kind: Kind, text: str | None) -> str:
    if text is None:
        return "is blank"
    if text == UNCALCULATED:
        return "is a formula with no saved result; open the workbook in a spreadsheet and save it again"
    if text in SHEET_ERRORS:
        return f"holds the spreadsheet error {text}"
    if kind == "date":
        return date_problem(text)
    return f"{quote(text)} is not " + ("a finite number" if kind == "number" else "yes or no")
