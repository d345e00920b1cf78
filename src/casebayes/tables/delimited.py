"""CSV and TSV.

Polars reads files whose rows all have the header's shape. Any other file goes through the ``csv``
module, which is slower but forgives harmless untidiness and says which lines are at fault.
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

from casebayes.errors import Fault, InputError
from casebayes.tables import limits
from casebayes.tables.cells import tidy
from casebayes.tables.faults import FAULTS_KEPT, raise_faults, row_fault
from casebayes.tables.formulas import unguarded
from casebayes.tables.grid import Grid, empty_rows, line_numbers, without_rows
from casebayes.tables.headings import Wanted
from casebayes.tables.schema import LINE, DecimalMark

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**18
_BLOCK_BYTES = 2**18
_BATCH_ROWS = 50_000


class _Header(NamedTuple):
    separator: str
    cells: list[str]
    first_line: int
    last_line: int

    @property
    def width(self) -> int:
        """The number of cells up to the last heading."""
        return max(index for index, cell in enumerate(self.cells, 1) if cell)


def read_delimited(name: str, data: bytes, wanted: Wanted) -> Grid:
    """Read UTF-8 text."""
    if b"\r" in data and _count(data, "\r") > _count_windows_line_ends(data):
        data = re.sub(rb'("[^"]*")|\r\n?', lambda found: found[1] or b"\n", data)
    header = _find_header(name, data, wanted)
    line_count = _count(data, "\n") + (not data.endswith(b"\n"))
    limits.check_shape(name, line_count - header.last_line, len(header.cells))
    cells, lines = _read_regular(data, header, line_count) or _read_irregular(name, data, header)
    if b'"' in data and len(lines) < line_count - header.last_line:
        _refuse_swallowed_rows(name, cells, lines, header)
    headings = pl.Series(header.cells[: header.width])
    if b"'" in data or b"=" in data:
        headings, cells = unguarded(headings), [unguarded(column) for column in cells]
    usual: DecimalMark | None = "." if header.separator == "," else None
    return Grid(tuple(headings), cells, lines, usual, known_ascii=data.isascii() and b"\0" not in data)


def _blocks(data: bytes, overlap: int = 0) -> Iterator[np.ndarray]:
    whole = np.frombuffer(data, np.uint8)
    return (whole[start : start + _BLOCK_BYTES + overlap] for start in range(0, len(data), _BLOCK_BYTES))


def _count(data: bytes, character: str) -> int:
    """Several times as fast as ``bytes.count``."""
    return sum(int(np.count_nonzero(block == ord(character))) for block in _blocks(data))


def _count_windows_line_ends(data: bytes) -> int:
    return sum(
        int(np.count_nonzero((block[:-1] == ord("\r")) & (block[1:] == ord("\n"))))
        for block in _blocks(data, 1)
    )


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
            yield _Header(separator, cells, start + 1, taken)


def _read_regular(data: bytes, header: _Header, line_count: int) -> tuple[list[pl.Series], pl.Series] | None:
    """The cells and their line numbers, or None unless every row is as wide as the header or empty."""
    separator, width, quoted = header.separator, len(header.cells), b'"' in data
    if quoted and f'{separator} "'.encode() in data[:_HEAD_BYTES]:
        return None
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=header.first_line - 1,
            schema={str(index): pl.String for index in range(width)},
        )
    except pl.exceptions.PolarsError:
        return None
    lines = line_numbers(header.first_line, frame.height)
    if header.first_line - 1 + frame.height != line_count:
        breaks = _occurrences(frame, "\n")
        lines = (lines + breaks.cum_sum() - breaks).alias(LINE)
        if header.first_line - 1 + frame.height + breaks.sum() != line_count:
            return None
    cells = frame.slice(1).get_columns()
    lines = lines.slice(1)
    if any(column.null_count() < len(column) for column in cells[header.width :]):
        return None
    empty = empty_rows(cells)

    # Polars pads short rows without saying so, but they leave the file short of separators.
    if cells[-1].has_nulls():
        title = islice(io.BytesIO(data), header.first_line - 1)
        found = _count(data, separator) - sum(line.count(separator.encode()) for line in title)
        if quoted:
            found -= int(_occurrences(frame, separator).sum())
        if not empty.is_empty():
            empty_lines = pl.read_lines(data).to_series().gather(lines.gather(empty) - 1)
            found -= int(empty_lines.str.count_matches(separator, literal=True).sum())
        if found != (frame.height - len(empty)) * (width - 1):
            return None
    return without_rows(empty, cells[: header.width], lines)


def _occurrences(frame: pl.DataFrame, character: str) -> pl.Series:
    """How often each row's cells hold a character."""
    counts = pl.zeros(frame.height, pl.Int64, eager=True)
    for column in frame:
        if character in column.str.join().item():  # Far quicker than searching cell by cell.
            counts += column.str.count_matches(character, literal=True).fill_null(0)
    return counts


def _read_irregular(name: str, data: bytes, header: _Header) -> tuple[list[pl.Series], pl.Series]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="\n")
    reader = csv.reader(
        islice(text, header.last_line, None), delimiter=header.separator, skipinitialspace=True, strict=True
    )
    width = header.width
    schema = {LINE: pl.Int64} | {str(index): pl.String for index in range(width)}
    batches: list[pl.DataFrame] = []
    batch: list[list[object]] = []
    faults: list[Fault] = []
    total = 0
    while True:
        line = header.last_line + reader.line_num + 1
        try:
            row = next(reader, None)
        except csv.Error as error:
            problem = "a quotation mark opens a cell but none closes it at the cell's end"
            if "field limit" in str(error):
                problem += f", or a cell is longer than {csv.field_size_limit():,} characters"
        else:
            if row is None:
                break
            if len(row) >= width and not tidy("".join(row[width:])) and len(row) <= len(header.cells):
                if not total:
                    batch.append([line, *row[:width]])
                if len(batch) == _BATCH_ROWS:
                    batches.append(pl.DataFrame(batch, schema, orient="row"))
                    batch = []
                continue
            if not any(map(tidy, row)):
                continue
            problem = _ragged(len(row), header)
        total += 1
        if total <= FAULTS_KEPT:
            faults.append(row_fault(line, problem))
    if total:
        raise InputError(f"{name} has rows that do not line up with its headings.", faults, total)
    lines, *cells = pl.concat([*batches, pl.DataFrame(batch, schema, orient="row")]).get_columns()
    return without_rows(empty_rows(cells), cells, lines)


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
        rows = pl.DataFrame([lines, column.alias("cell")]).filter(column.str.contains("\n", literal=True))
        cell = pl.col("cell").str
        whole_rows = cell.count_matches(separator) == cell.count_matches("\n") * (len(header.cells) - 1)
        raise_faults(
            f"{name} has rows that do not line up with its headings.",
            rows.filter(whole_rows, cell.contains(dated)),
            lambda _: "a quotation mark opens a cell that runs on into the rows below",
        )
