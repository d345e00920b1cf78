"""Reading a table: choose the wanted columns, type them, and report every cell that does not fit."""

import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from casebayes.errors import Fault, InputError, Parameter, Remedy, quote, suggest
from casebayes.tables.cells import FEW, as_text, fold_label, nulls, parse_booleans
from casebayes.tables.codes import Codes, encode
from casebayes.tables.damage import damage_pattern, sheet_error, text_damage
from casebayes.tables.dates import EARLIEST, LATEST, date_problem, half_swapped, read_dates, seconds_of_day
from casebayes.tables.extra_rows import without_extra_rows
from casebayes.tables.faults import FAULTS_KEPT, RowFaults, row_fault
from casebayes.tables.grid import Grid
from casebayes.tables.headings import Wanted
from casebayes.tables.numbers import NumberReader, ambiguous_spellings
from casebayes.tables.recoding import NA_IN_TYPED_COLUMNS, recoded
from casebayes.tables.schema import Column, Kind, ReadOptions, Source
from casebayes.tables.sources import load_grid

_DTYPES: dict[Kind, type[pl.DataType]] = {
    "text": pl.String,
    "code": pl.String,
    "number": pl.Float64,
    "date": pl.Date,
    "boolean": pl.Boolean,
}
_NO_OPTIONS = ReadOptions()
_ROWS_WORTH_THREADS = 100_000

_Typed = Mapping[str, pl.Series | Codes]


@dataclass(frozen=True)
class TypedTable:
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
    _cells: Mapping[str, pl.Series] = field(repr=False)
    _doubted: frozenset[str] = field(repr=False)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """``line`` and every wanted column, null where blank or absent."""
        return self.frame_with()

    def frame_with(self, *replacements: pl.Series) -> pl.DataFrame:
        """As ``frame``, with these in place of the columns of the same names."""
        given = {cells.name: cells for cells in replacements}
        every = [
            given[column.name] if column.name in given else self.series(column.name)
            for column in self._wanted
        ]
        return pl.DataFrame([self.lines, *every])

    def numbers(self, cells: pl.Series) -> pl.Series:
        """Read text with this file's decimal mark, giving null wherever it is not a finite number.

        If ``cells`` come from a column and have its name, that column helps to settle the mark.
        """
        if cells.name not in self.columns:
            return self._numbers.read(cells)
        reader = replace(self._numbers, others=lambda: [self.series(cells.name), *self._numbers.others()])
        return reader.read(cells, lambda: pl.DataFrame([self.lines, self.series(cells.name)]))

    def series(self, name: str) -> pl.Series:
        """One column of ``frame``."""
        cells = self.columns.get(name)
        if cells is None:
            kind = next(column.kind for column in self._wanted if column.name == name)
            return nulls(name, _DTYPES[kind], len(self.lines))
        return cells.to_series(name) if isinstance(cells, Codes) else cells

    def times(self, name: str, rows: NDArray[np.integer] | None = None) -> pl.Series:
        """The times of day in a date column, or in some of its rows, as seconds. Null where none is given."""
        return seconds_of_day(self._cells[name] if rows is None else self._cells[name].gather(rows))

    def doubts(self, name: str) -> bool:
        """Whether a column's unusual values should be questioned: it is a file's, and is not trusted."""
        return name in self._doubted

    def rearranged(
        self, rows: NDArray[np.integer] | None, wanted: Sequence[Column] = (), **added: pl.Series | Codes
    ) -> "TypedTable":
        """These rows, with some columns added or replaced, and perhaps with other ``wanted`` columns."""
        wanted = wanted or self._wanted
        names = {column.name for column in wanted}
        kept = {name: cells for name, cells in self.columns.items() if name in names - added.keys()}
        dates = {column.name for column in wanted if column.kind == "date"} & kept.keys()
        return replace(
            self,
            lines=self.lines if rows is None else self.lines.gather(rows),
            columns={name: cells if rows is None else cells.gather(rows) for name, cells in kept.items()}
            | added,
            found={name: heading for name, heading in self.found.items() if name in names},
            _wanted=wanted,
            _cells={
                name: self._cells[name] if rows is None else self._cells[name].gather(rows) for name in dates
            },
        )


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


def read_table(
    source: Source | Grid, columns: Sequence[Column], options: ReadOptions | None = None
) -> TypedTable:
    """Read the wanted columns of a file or frame, or raise InputError with what stands in the way."""
    options = options or _NO_OPTIONS
    grid = load_grid(source, columns, options)
    name = grid.name
    positions = Wanted.under(options, columns).locate(
        f"{name}, sheet {quote(grid.sheet)}," if len(grid.sheets) > 1 else name, grid.headings
    )
    found = {column: grid.headings[position] for column, position in positions.items()}
    present = [column for column in columns if column.name in positions]
    trusted = set(map(fold_label, options.trust))
    doubted = frozenset(
        column.name
        for column in columns
        if grid.is_file and not (trusted and trusted & _names_of(column.name, found))
    )
    # A frame of dated rows has no totals, and most such frames are the app's own, read in a hurry.
    if grid.is_file or not any(column.kind == "date" for column in present):
        numeric = [positions[column.name] for column in present if column.kind == "number"]
        grid = without_extra_rows(grid, list(positions.values()), numeric, "rows" in trusted)
    words = _words_by_column(options, columns, found)
    cells = {
        column.name: recoded(
            grid.cells[positions[column.name]], column, words.get(column.name, {}), options.missing
        ).alias(column.name)
        for column in present
    }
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
    births = [column.name for column in present if column.role == "birth"]
    dates = partial(read_dates, grid, dates_as_text, options.date_order, births)
    others = [column for column in present if column.name not in dates_as_text]
    jobs = [partial(_typed, column, cells[column.name], grid, numbers) for column in others]
    typed: dict[str, pl.Series | Codes] = {}
    for part in _all_of([dates, *jobs], at_once=len(grid.lines) > _ROWS_WORTH_THREADS):
        typed.update(part)
    faults = RowFaults()
    for column in present:
        own, heading = column.name, found[column.name]
        damaged = damage_pattern(column, grid, own not in doubted)
        _check(column, heading, cells[own], typed[own], damaged, grid.lines, faults)
        if own in doubted and own in dates_as_text:
            _check_swaps(heading, cells[own], grid.lines, faults)
    faults.raise_any(f"{name} has cells that cannot be read.")
    for column in present:
        if column.kind in ("text", "code") and cells[column.name].dtype.is_float():
            stored = ambiguous_spellings(as_text(cells[column.name].unique()))
            numbers = replace(numbers, stored=numbers.stored.union(stored))
    return TypedTable(name, grid.lines, typed, grid.headings, found, columns, numbers, cells, doubted)


def _names_of(ours: str, found: Mapping[str, str]) -> set[str]:
    """An option may name a column by our name or by the file's heading."""
    return {fold_label(ours), fold_label(found.get(ours, ours))}


def _words_by_column(
    options: ReadOptions, columns: Sequence[Column], found: Mapping[str, str]
) -> dict[str, Mapping[str, str]]:
    by_column: dict[str, Mapping[str, str]] = {}
    for given, words in options.words.items():
        named = [column.name for column in columns if fold_label(given) in _names_of(column.name, found)]
        if not named and options.name is None:
            hint = suggest(given, found.values())
            raise InputError(f"Words are given for {quote(given)}, but no such column is read; {hint}")
        by_column |= dict.fromkeys(named, words)
    return by_column


def _all_of(jobs: list[Callable[[], _Typed]], at_once: bool) -> list[_Typed]:
    if not at_once:
        return [job() for job in jobs]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(lambda job: job(), jobs))


def preview_table(
    source: Source | Grid, columns: Sequence[Column] = (), options: ReadOptions | None = None, rows: int = 10
) -> Preview:
    """Look at a table without needing its headings to match or its cells to be valid."""
    options = options or _NO_OPTIONS
    wanted, grid = Wanted.under(options, columns), load_grid(source, columns, options)
    first = zip(*(as_text(cells.head(rows)).fill_null("").to_list() for cells in grid.cells), strict=True)
    found = {
        ours: grid.headings[at[0]] for ours, at in wanted.candidates(grid.headings).items() if len(at) == 1
    }
    return Preview(grid.name, grid.headings, tuple(first), len(grid.lines), found, grid.sheet, grid.sheets)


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
    column: Column,
    heading: str,
    cells: pl.Series,
    typed: pl.Series | Codes,
    damaged: str,
    lines: pl.Series,
    faults: RowFaults,
) -> None:
    """Note the cells that are blank but may not be, are not of their kind, or match ``damaged``."""
    if isinstance(typed, Codes):
        if (column.blank_ok or "" not in typed.texts) and not _any_match(typed.texts, damaged):
            return
        typed = typed.to_series(column.name)
    suspect = None
    if typed.null_count() > (cells.null_count() if column.blank_ok else 0):
        suspect = typed.is_null() & cells.is_not_null() if column.blank_ok else typed.is_null()
    if typed.dtype == pl.String and _any_match(typed, damaged):
        errors = typed.str.contains(damaged).fill_null(False)
        suspect = errors if suspect is None else suspect | errors
    if suspect is None:
        return
    text = as_text(cells.filter(suspect)).alias("text")
    rows = pl.DataFrame([lines.filter(suspect), text])
    if column.blank_ok:
        rows = rows.filter(text.is_not_null() & ~text.str.to_lowercase().is_in(list(NA_IN_TYPED_COLUMNS)))
    listed = rows.head(FAULTS_KEPT).iter_rows()
    faults.extend((_fault(line, column, heading, cell) for line, cell in listed), rows.height)


def _any_match(texts: list[str] | pl.Series, pattern: str) -> bool:
    if len(texts) <= FEW:
        return any(map(re.compile(pattern).search, filter(None, set(texts))))
    return pl.Series(texts).str.contains(pattern).any()


def _fault(line: int, column: Column, heading: str, text: str | None) -> Fault:
    if problem := "is blank" if text is None else sheet_error(text):
        return row_fault(line, problem, column.name)
    if column.kind in ("text", "code"):
        problem, remedy = text_damage(str(text), heading)
        return row_fault(line, problem, column.name, remedy)
    expected = "a finite number" if column.kind == "number" else "yes or no"
    problem = date_problem(text) if column.kind == "date" else f"{quote(text)} is not {expected}"
    remedies = [Remedy("if it means a missing value, use", Parameter("missing", text))] * bool(
        column.blank_ok
    )
    return replace(row_fault(line, problem, column.name, *remedies), code=f"not_{column.kind}", found=text)


def _check_swaps(heading: str, cells: pl.Series, lines: pl.Series, faults: RowFaults) -> None:
    if (swapped := half_swapped(as_text(cells) if cells.dtype != pl.String else cells)) is not None:
        faults.add(
            pl.DataFrame([lines, cells.alias("cell")]).filter(swapped),
            lambda row: (
                f"{quote(row['cell'])} seems to have had its day and month swapped by a spreadsheet, which "
                "left every date with a day over 12 as text; import the original with this column as text"
            ),
            cells.name,
            Remedy("if it is right, use", Parameter("trust", heading)),
        )
