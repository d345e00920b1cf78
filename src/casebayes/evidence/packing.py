"""Put checked columns into rows of numbers, in the order that counting needs."""

from typing import Any, NamedTuple

import numpy as np

from casebayes.evidence.rows import NEVER, ROW, Kind
from casebayes.kernels import Floats, Ints, Records, batches, inner, kernel, offsets_of, parallel_map

OVERRIDE_CREDIBILITY = 0.99
_ROWS_PER_BATCH = 500_000


class CodedColumns(NamedTuple):
    """By position in the table. An absent column has a single entry, which stands for every row."""

    case: Records
    pair: Ints
    origin: Records
    grade: Records
    day: Records
    recorded: Records
    withdrawn: Records
    credibility: Floats
    coverage: Floats
    sequence: Floats


class Legend(NamedTuple):
    """What the columns' codes stand for."""

    meanings: Records
    origins: Ints
    grades: Floats
    default_credibility: float
    first_judgement: int


def pack(columns: CodedColumns, legend: Legend, cases: int) -> tuple[Records, Ints]:
    """The rows by case, then date, with overrides last in their day; and their offsets by case."""
    keys, sizes = np.empty(len(columns.case), np.int64), np.zeros(cases, np.int64)
    _sort_keys(columns, legend.meanings, keys, sizes)
    order, rows = keys.argsort(kind="stable"), np.empty(len(keys), ROW)
    offsets = offsets_of(sizes)
    parts = [slice(offsets[some.start], offsets[some.stop]) for some in batches(offsets, _ROWS_PER_BATCH)]
    parallel_map(lambda part: _fill(order[part], columns, legend, rows[part]), parts)
    return rows, offsets


@kernel
def _sort_keys(columns: CodedColumns, meanings: Records, keys: Ints, sizes: Ints) -> None:
    for position, case in enumerate(columns.case):
        is_override = meanings[columns.pair[position]].kind == Kind.OVERRIDE
        keys[position] = (np.int64(case) << 32) + 2 * columns.day[position] + is_override
        sizes[case] += 1


@inner
def _at(column: Records, position: int) -> Any:
    return column[min(position, len(column) - 1)]


@inner
def _or(given: float, otherwise: float) -> float:
    return otherwise if np.isnan(given) else given


@kernel
def _fill(order: Ints, columns: CodedColumns, legend: Legend, rows: Records) -> None:
    for at, position in enumerate(order):
        row, meaning = rows[at], legend.meanings[columns.pair[position]]
        row.kind, row.target, row.value, row.flagged = (
            meaning.kind,
            meaning.target,
            meaning.value,
            meaning.flagged,
        )
        row.position, row.day, row.withdrawn = (
            position,
            columns.day[position],
            _at(columns.withdrawn, position),
        )
        recorded = _at(columns.recorded, position)
        row.recorded, row.has_recorded = row.day if recorded == NEVER else recorded, recorded != NEVER
        row.origin = legend.origins[_at(columns.origin, position)]
        row.coverage = _or(_at(columns.coverage, position), 1.0)
        row.sequence = _or(_at(columns.sequence, position), 0.0)
        default = OVERRIDE_CREDIBILITY if row.kind == Kind.OVERRIDE else legend.default_credibility
        graded = _or(legend.grades[_at(columns.grade, position)], default)
        is_judgement = row.kind == Kind.REPORT and row.target >= legend.first_judgement
        row.credibility = 1.0 if is_judgement else _or(_at(columns.credibility, position), graded)
