"""Rows under the header that are not data: totals, a survey's extra headers, and the header repeated."""

import math
import re
from dataclasses import replace

import polars as pl

from casebayes.errors import InputError, Parameter, Remedy, quote
from casebayes.tables.cells import as_text, cell_text, tidy
from casebayes.tables.faults import row_fault
from casebayes.tables.grid import Grid, without_rows

# Understood by both Python and Polars.
_SUM = (
    r"(?:(?:grand|sub)[ -]?)?totals?(?:\W.{0,30})?|.{1,40} (?:sub)?total|sum|overall|all(?: groups| cases)?"
)
_SUMMARY = rf"(?i)^\s*(?:{_SUM}|mean|average|median|count)\s*:?\s*$"
_NUMBER = re.compile(r"[-+]?[0-9][0-9., ]*%?")
_QUALTRICS_IDS = re.compile(r"""\{["']ImportId["']""")
_SURVEYMONKEY_CELLS = {"Response", "Open-Ended Response"}
_MOST_ROWS_SEARCHED = 200_000
_MOST_SUMMARIES = 200


def without_extra_rows(grid: Grid, wanted: list[int], numeric: list[int], trusted: bool) -> Grid:
    """Drop the rows that are certainly not data, and refuse those that may not be.

    ``wanted`` and ``numeric`` are the positions of the columns that are read, and of the numbers among them.
    """
    if len(grid.lines) < 2 or not wanted:
        return grid
    grid = _without(grid, [*range(_survey_headers(grid, trusted)), *_repeated_headers(grid, wanted)])
    if trusted or len(grid.lines) < 2:
        return grid
    grid = _without(grid, _labelled_totals(grid, numeric))
    if numeric and _last_row_sums_the_rest(grid, wanted, numeric):
        raise _doubt(grid, len(grid.lines) - 1, "its numbers are the sums of the rows above, like a total")
    return grid


def _without(grid: Grid, positions: list[int]) -> Grid:
    if not positions:
        return grid
    cells, lines = without_rows(pl.Series(sorted(set(positions))), grid.cells, grid.lines)
    return replace(grid, cells=cells, lines=lines)


def _doubt(grid: Grid, position: int, problem: str) -> InputError:
    keep = Remedy("if it is data, use", Parameter("trust", "rows"))
    fault = row_fault(grid.lines[position], f"{problem}; remove it", None, keep)
    return InputError(f"{grid.name} has a row that does not look like data.", [fault])


def _row(grid: Grid, position: int) -> list[str]:
    return [tidy(cell_text(cells[position]) or "") for cells in grid.cells]


def _survey_headers(grid: Grid, trusted: bool) -> int:
    """How many of the first rows a survey tool added to the header."""
    first, second = ([cell for cell in _row(grid, position) if cell] for position in (0, 1))
    for count, row in enumerate((first, second), 1):
        if row and (all(map(_QUALTRICS_IDS.match, row)) or _SURVEYMONKEY_CELLS.issuperset(row)):
            return count
    questions = [cell for cell in first if cell.endswith("?") and " " in cell]
    if not trusted and 2 * len(questions) >= len(first) > 0 and not any("?" in cell for cell in second):
        raise _doubt(grid, 0, f"{quote(questions[0])} looks like a survey's question, not an answer")
    return 0


def _repeated_headers(grid: Grid, wanted: list[int]) -> list[int]:
    """The rows that repeat the header, as where exports were pasted one under another."""
    if len(grid.cells) < 2 or any(grid.cells[index].dtype != pl.String for index in wanted):
        return []
    found = (grid.cells[wanted[0]] == grid.headings[wanted[0]]).arg_true().head(10_000)
    return [position for position in found if tuple(_row(grid, position)) == grid.headings]


def _labelled_totals(grid: Grid, numeric: list[int]) -> list[int]:
    """Rows that have a label such as "Total" and otherwise only numbers, which must bear the label out."""
    last = len(grid.lines) - 1
    candidates = {last}
    for cells in grid.cells[:3] if numeric else ():
        if cells.dtype == pl.String:
            labelled = cells.tail(_MOST_ROWS_SEARCHED).str.contains(_SUMMARY).arg_true()
            candidates.update(labelled.head(_MOST_SUMMARIES) + max(len(cells) - _MOST_ROWS_SEARCHED, 0))
    labels = {at: label for at in sorted(candidates) if (label := _summary_label(_row(grid, at)))}
    if not (labels and numeric):
        return list(labels)
    numbers = [_numbers(grid.cells[index]) for index in numeric]
    data = [column.clone().scatter(list(labels), None) for column in numbers]
    for position, label in labels.items():
        start = max((other + 1 for other in labels if other < position), default=0)
        if not all(
            column[position] is None or _is_sum(column[position], rest, rest[start:position])
            for column, rest in zip(numbers, data, strict=True)
        ):
            sums = " and ".join(f"{rest.sum():g}" for rest in data)
            raise _doubt(
                grid, position, f"{quote(label)} looks like a total, but the other rows add up to {sums}"
            )
    return list(labels)


def _summary_label(row: list[str]) -> str | None:
    words = [cell for cell in row if cell and not _NUMBER.fullmatch(cell)]
    return words[0] if len(words) == 1 and len(row) > 1 and re.match(_SUMMARY, words[0]) else None


def _numbers(cells: pl.Series) -> pl.Series:
    """A comma or space before three digits is taken to mark thousands."""
    if not cells.dtype.is_numeric():
        cells = as_text(cells).str.replace_all(r"[, ]([0-9]{3})\b", "$1").str.replace(",", ".")
    return cells.cast(pl.Float64, strict=False)


def _is_sum(total: float, *choices: pl.Series) -> bool:
    return any(math.isclose(total, numbers.sum(), rel_tol=1e-6) for numbers in choices)


def _last_row_sums_the_rest(grid: Grid, wanted: list[int], numeric: list[int]) -> bool:
    """One column may add up by chance, so it takes two, or one in a row that is otherwise blank."""
    last = _row(grid, -1)
    if len(grid.lines) > _MOST_ROWS_SEARCHED or (
        len(numeric) < 2 and sum(bool(last[at]) for at in wanted) > 1
    ):
        return False
    return all(
        numbers[-1] and (numbers[:-1] > 0).sum() > 1 and _is_sum(numbers[-1], numbers[:-1])
        for numbers in (_numbers(grid.cells[index]) for index in numeric)
    )
