"""What every format's reader returns: headings and cells, before any column is chosen or typed."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from casebayes.tables.cells import is_blank
from casebayes.tables.schema import LINE, DecimalMark

_NO_ROWS = pl.Series(dtype=pl.UInt32)


@dataclass(frozen=True)
class Grid:
    """A table's rows, without the empty ones.

    ``cells`` has a series for each heading. ``usual_decimal`` is the mark that the format implies
    where the numbers show none. ``stored_numbers`` are spellings such as ``1.234`` that the file held
    as numbers, so that their point is known to be decimal. ``known_ascii`` saves normalising text.
    ``encoding_assumed`` says that the text was taken for Windows-1252, which any bytes can pass for.
    """

    headings: tuple[str, ...]
    cells: list[pl.Series]
    lines: pl.Series
    usual_decimal: DecimalMark | None = "."
    stored_numbers: frozenset[str] = frozenset()
    known_ascii: bool = False
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    counts_from_1904: bool = False
    name: str = "The table"
    is_file: bool = False
    encoding_assumed: bool = False

    def without_twins(self) -> "Grid":
        """Without any column that repeats an earlier one, heading and cells alike."""
        firsts: dict[str, int] = {}
        kept = [
            index
            for index, (heading, cells) in enumerate(zip(self.headings, self.cells, strict=True))
            if (first := firsts.setdefault(heading.casefold(), index)) == index
            or not (heading and cells.equals(self.cells[first]))
        ]
        if len(kept) == len(self.cells):
            return self
        return replace(
            self, headings=tuple(self.headings[at] for at in kept), cells=[self.cells[at] for at in kept]
        )


def line_numbers(first: int, count: int) -> pl.Series:
    return pl.Series(LINE, np.arange(first, first + count, dtype=np.int64))


def empty_rows(cells: list[pl.Series]) -> pl.Series:
    """The positions of rows with nothing in them."""
    if any(column.dtype != pl.String and not column.has_nulls() for column in cells):
        return _NO_ROWS
    fullest = min(cells, key=pl.Series.null_count)
    maybe = fullest.is_null()
    if fullest.dtype == pl.String:  # Far quicker than trimming every cell.
        maybe = maybe | (fullest < "!") | (fullest > "~")
    positions = maybe.arg_true()
    for column in cells:
        if positions.is_empty():
            break
        positions = positions.filter(is_blank(column.gather(positions)))
    return positions


def without_rows(
    positions: pl.Series, cells: list[pl.Series], lines: pl.Series
) -> tuple[list[pl.Series], pl.Series]:
    if positions.is_empty():
        return cells, lines
    keep = pl.repeat(True, len(lines), eager=True).scatter(positions, False)
    return [column.filter(keep) for column in cells], lines.filter(keep)
