"""CSV and TSV.

Polars reads the cells. It pads short rows without a word and gives no line numbers, so the rows' widths
and lines are worked out from the separators, quotation marks and line breaks alone.
"""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from casebayes.errors import InputError
from casebayes.tables import limits
from casebayes.tables.cells import is_blank, tidy
from casebayes.tables.faults import raise_faults, row_fault
from casebayes.tables.formulas import unguarded
from casebayes.tables.grid import Grid, empty_rows, without_rows
from casebayes.tables.headings import Wanted
from casebayes.tables.schema import LINE, DecimalMark

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**18
_QUOTE, _NEWLINE = b'"\n'
_MISALIGNED = "{} has rows that do not line up with its headings."


class _Header(NamedTuple):
    separator: str
    cells: list[str]
    first_line: int

    @property
    def width(self) -> int:
        """The number of cells up to the last heading."""
        return max(index for index, cell in enumerate(self.cells, 1) if cell)


def read_delimited(name: str, data: bytes, wanted: Wanted) -> Grid:
    """Read a CSV or TSV file, already in UTF-8, from its header row down."""
    if b"\r" in data and re.search(rb"\r[^\n]", data):
        data = re.sub(rb'("[^"]*")|\r\n?', lambda found: found[1] or b"\n", data)
    header = _find_header(name, data, wanted)
    data = data[sum(map(len, islice(io.BytesIO(data), header.first_line - 1))) :]
    data = data if data.endswith(b"\n") else data + b"\n"
    if b'"' in data and not _is_strictly_quoted(data, header.separator):
        data = _strictly_quoted(name, data, header)
    cells, lines = _read_rows(name, data, header)
    if b'"' in data:
        _refuse_swallowed_rows(name, cells, lines, header)
    headings = pl.Series(header.cells[: header.width])
    if b"'" in data or b"=" in data:
        headings, cells = unguarded(headings), [unguarded(column) for column in cells]
    usual: DecimalMark | None = "." if header.separator == "," else None
    return Grid(tuple(headings), cells, lines, usual, known_ascii=data.isascii() and b"\0" not in data)


def _find_header(name: str, data: bytes, wanted: Wanted) -> _Header:
    head = (
        data[:_HEAD_BYTES]
        .decode(errors="ignore")
        .split("\n", limits.HEADER_SEARCH_ROWS)[: limits.HEADER_SEARCH_ROWS]
    )
    separators = "\t,;|" if name.lower().endswith(".tsv") else _SEPARATORS  # The first wins a tie.
    if declared := re.match(r'"?sep=([^\w"\r])"?[,;\t\r]*$', head[0], re.IGNORECASE):
        separators, head[0] = declared[1] if declared[1].isascii() else _SEPARATORS, ""
    ranked = []
    for separator in separators:
        rows = list(_rows_from_each_line(head, separator))
        score, index = wanted.best_row([row.cells for row in rows])
        if rows and any(rows[index].cells):
            ranked.append((score, sum(map(bool, rows[index].cells)), rows[index]))
    if not ranked:
        raise InputError(f"{name} has no header row in its first {limits.HEADER_SEARCH_ROWS} lines.")
    return max(ranked, key=lambda each: each[:2])[2]


def _rows_from_each_line(head: list[str], separator: str) -> Iterator[_Header]:
    """Start afresh on each line, so that a stray quotation mark in a title cannot hide the header."""
    taken = 0
    for start in range(len(head)):
        if start < taken:
            continue
        reader = csv.reader(
            (line + "\n" for line in head[start:]), delimiter=separator, skipinitialspace=True, strict=True
        )
        with suppress(csv.Error):
            cells = [tidy(cell) for cell in next(reader)]
            taken = start + reader.line_num
            yield _Header(separator, cells, start + 1)


def _is_strictly_quoted(data: bytes, separator: str) -> bool:
    """Whether every quotation mark opens a cell, closes one or is doubled inside one, as RFC 4180 asks."""
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == _QUOTE)
    neighbours = text[quotes[::2] - 1].tobytes() + text[quotes[1::2] + 1].tobytes()
    return len(quotes) % 2 == 0 and not neighbours.translate(None, f'{separator}"\r\n'.encode())


def _strictly_quoted(name: str, data: bytes, header: _Header) -> bytes:
    """Quote the cells that hold an inch mark, and drop the spaces around quoted cells."""

    def mended(cell: re.Match[bytes]) -> bytes:
        if cell[1]:
            return cell[1]
        if cell[0].lstrip(b" ").startswith(b'"'):
            line = header.first_line + data.count(b"\n", 0, cell.start())
            problem = "a quotation mark opens a cell but none closes it at the cell's end"
            raise InputError(_MISALIGNED.format(name), [row_fault(line, problem)])
        return b'"' + cell[0].replace(b'"', b'""') + b'"'

    ends = re.escape(header.separator) + r"\r\n"
    cell_with_quotes = rf'(?<![^{ends}])(?: *+("(?:[^"]++|"")*+") *+(?=[{ends}])|[^"{ends}]*+"[^{ends}]*+)'
    return re.sub(cell_with_quotes.encode(), mended, data)


def _lines_and_widths(data: bytes, header: _Header) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The line on which each row starts, and its number of cells."""
    others = bytes(set(range(256)) - {ord(header.separator), _QUOTE, _NEWLINE})
    marks = np.frombuffer(data.translate(None, others), np.uint8)
    ends_row = None
    if b'"' in data:
        quotes = marks == _QUOTE
        outside = ~(np.logical_xor.accumulate(quotes) | quotes)
        ends_row, marks = outside[marks == _NEWLINE], marks[outside]
    widths = np.diff(np.flatnonzero(marks == _NEWLINE), prepend=-1)
    starts = np.arange(len(widths)) if ends_row is None else np.flatnonzero(np.roll(ends_row, 1))
    return starts + header.first_line, widths


def _read_rows(name: str, data: bytes, header: _Header) -> tuple[list[pl.Series], pl.Series]:
    """The cells under the header and their line numbers. A row that is not empty must be as wide as it."""
    starts, widths = _lines_and_widths(data, header)
    limits.check_shape(name, len(starts) - 1, widest := int(widths.max()))
    frame = pl.read_csv(
        data,
        has_header=False,
        separator=header.separator,
        schema={str(index): pl.String for index in range(widest)},
        missing_columns="insert",
    )
    cells, lines = frame.slice(1).get_columns(), pl.Series(LINE, starts[1:])
    (*cells, counts), lines = without_rows(empty_rows(cells), [*cells, pl.Series("cells", widths[1:])], lines)
    ragged = ~counts.is_between(header.width, len(header.cells))
    for unheaded in cells[header.width : len(header.cells)]:
        ragged |= ~is_blank(unheaded)
    if ragged.any():
        rows = pl.DataFrame([lines, counts]).filter(ragged)
        raise_faults(_MISALIGNED.format(name), rows, lambda row: _ragged(row["cells"], header))
    return cells[: header.width], lines


def _ragged(count: int, header: _Header) -> str:
    problem = f"has {count} {'cell' if count == 1 else 'cells'} under {header.width} headings"
    if count < header.width:
        return f"{problem}; a blank cell still needs its {header.separator!r}"
    return f"{problem}; a cell that holds {header.separator!r} needs quotation marks around it"


def _refuse_swallowed_rows(name: str, cells: list[pl.Series], lines: pl.Series, header: _Header) -> None:
    """Two stray quotation marks, such as ditto marks, make one valid cell of the rows between them."""
    separator = f"[{header.separator}]" if header.separator in _SEPARATORS else re.escape(header.separator)
    dated = rf"(?:\n|{separator})[0-9]{{1,4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,4}}(?:[ T][0-9:]+)?{separator}"
    for column in cells:
        if not (multiline := column.str.contains("\n", literal=True)).any():
            continue
        rows = pl.DataFrame([lines, column.alias("cell")]).filter(multiline)
        cell = pl.col("cell").str
        whole_rows = cell.count_matches(separator) == cell.count_matches("\n") * (len(header.cells) - 1)
        raise_faults(
            _MISALIGNED.format(name),
            rows.filter(whole_rows, cell.contains(dated)),
            lambda _: "a quotation mark opens a cell that runs on into the rows below",
        )
