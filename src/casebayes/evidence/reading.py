"""From a table of reports to checked rows of numbers. Every faulty row is an error; none is dropped."""

from collections.abc import Callable

import numpy as np
import polars as pl

from casebayes.errors import quote, suggest
from casebayes.evidence.meanings import Codes, Meanings, NumberReader, encode
from casebayes.evidence.reports import Reports
from casebayes.evidence.rows import NEVER, ROW, Kind
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Bools, Floats, Ints, Records, kernel, offsets_of
from casebayes.model import Model
from casebayes.tables import Column, ReadOptions, Source, read_table
from casebayes.tables.faults import FAULTS_KEPT, RowFaults, row_fault

OVERRIDE_CREDIBILITY = 0.99

REPORT_COLUMNS = (
    Column("case", "text", aliases=("case id", "case ref", "case reference", "case number")),
    Column("date", "date"),
    Column("signal", "text"),
    Column("value", "text", blank_ok=True),
    Column("grade", "text", required=False),
    Column("credibility", "number", required=False),
    Column("origin", "text", required=False),
    Column("coverage", "number", required=False),
    Column("recorded", "date", required=False),
    Column("withdrawn", "date", required=False),
    Column("sequence", "number", required=False),
)

_Check = tuple[Bools, Callable[[int], tuple[str, str]]]
"""Which rows are faulty, and for one of them its column and problem."""


def read_reports(source: Source, model: Model, options: ReadOptions | None = None) -> Reports:
    """Read and check a file or frame of reports.

    Raises
    ------
    InputError
        With a fault for each row that the model cannot read.
    """
    table = read_table(source, REPORT_COLUMNS, options or ReadOptions())
    return _check(table.frame, model, table.numbers, table.name)


def reread(frame: pl.DataFrame, model: Model) -> Reports:
    """Reports from rows of other reports' ``frame``, keeping their line numbers."""
    return _check(frame, model, lambda texts: texts.cast(pl.Float64, strict=False), "the reports")


def _check(frame: pl.DataFrame, model: Model, read_numbers: NumberReader, name: str) -> Reports:
    vocabulary = Vocabulary.of(model)
    cases, grades = encode(frame["case"]), encode(frame["grade"])
    meanings = Meanings(frame, vocabulary, read_numbers)
    grade_names = [vocabulary.grade(text) for text in grades.texts]
    credibility, coverage = frame["credibility"].to_numpy(), frame["coverage"].to_numpy()
    _refuse_faults(
        name,
        frame["line"],
        [
            (meanings.is_faulty[meanings.pair], lambda row: meanings.fault(int(meanings.pair[row]))),
            _known_grades(grades, grade_names, model),
            _proportions("credibility", credibility),
            _proportions("coverage", coverage),
            _distinct_cases(cases),
        ],
    )

    day = _days(frame["date"], 0)
    is_override = (meanings.meaning["kind"] == Kind.OVERRIDE)[meanings.pair]
    order = np.argsort((cases.numbers.astype(np.int64) << 32) + 2 * day + is_override, kind="stable")
    origins = encode(frame["origin"].str.to_lowercase())
    rows = np.empty(len(frame), ROW)
    _gather(
        order,
        meanings.meaning,
        meanings.pair,
        day,
        _days(frame["recorded"], NEVER),
        _days(frame["withdrawn"], NEVER),
        np.where(origins.texts.to_numpy() == "", 0, np.arange(1, len(origins.texts) + 1))[origins.numbers],
        _own_or(
            credibility,
            np.array([model.grades.get(grade or "", np.nan) for grade in grade_names])[grades.numbers],
        ),
        _own_or(coverage, 1.0),
        _own_or(frame["sequence"].to_numpy(), 0.0),
        model.default_credibility,
        vocabulary.first_judgement,
        rows,
    )
    canonical = frame.with_columns(
        signal=meanings.signal.gather(meanings.pair),
        value=meanings.spelling.gather(meanings.pair),
        grade=pl.Series(grade_names, dtype=pl.String).gather(grades.numbers),
    )
    names = cases.texts.to_list() if len(frame) else []
    offsets = offsets_of(np.bincount(cases.numbers, minlength=len(names)))
    return Reports(model, names, rows, offsets, meanings.shares, canonical)


def _days(dates: pl.Series, blank: int) -> Records:
    return dates.to_physical().fill_null(blank).to_numpy(writable=True)


def _own_or(own: Floats, otherwise: Floats | float) -> Floats:
    return np.where(np.isnan(own), otherwise, own)


@kernel
def _gather(
    order: Ints,
    meanings: Records,
    pair: Ints,
    day: Records,
    recorded: Records,
    withdrawn: Records,
    origin: Ints,
    credibility: Floats,
    coverage: Floats,
    sequence: Floats,
    default_credibility: float,
    first_judgement: int,
    rows: Records,
) -> None:
    for at, position in enumerate(order):
        row, meaning = rows[at], meanings[pair[position]]
        row.kind, row.target, row.value, row.flagged = (
            meaning.kind,
            meaning.target,
            meaning.value,
            meaning.flagged,
        )
        row.position, row.day, row.withdrawn = position, day[position], withdrawn[position]
        row.recorded = day[position] if recorded[position] == NEVER else recorded[position]
        row.origin, row.coverage, row.sequence = origin[position], coverage[position], sequence[position]
        if row.kind == Kind.REPORT and row.target >= first_judgement:
            row.credibility = 1.0
        elif np.isnan(credibility[position]):
            row.credibility = OVERRIDE_CREDIBILITY if row.kind == Kind.OVERRIDE else default_credibility
        else:
            row.credibility = credibility[position]


def _known_grades(grades: Codes, names: list[str | None], model: Model) -> _Check:
    def describe(row: int) -> tuple[str, str]:
        text = grades.texts[int(grades.numbers[row])]
        return "grade", f"{quote(text)} is not a grade of this model; {suggest(text, model.grades)}"

    unknown = np.array([bool(text) and name is None for text, name in zip(grades.texts, names, strict=True)])
    return unknown[grades.numbers], describe


def _proportions(column: str, values: Floats) -> _Check:
    return (values < 0) | (values > 1), lambda row: (column, f"{values[row]:g} is not from 0 to 1")


def _distinct_cases(cases: Codes) -> _Check:
    """A slip of the shift key must not split one person's evidence in two."""
    folded = cases.texts.str.to_lowercase()

    def describe(row: int) -> tuple[str, str]:
        text = cases.texts[int(cases.numbers[row])]
        first = cases.texts.filter(folded == folded[int(cases.numbers[row])])[0]
        return (
            "case",
            f"{quote(text)} differs from {quote(first)} only in letter case; spell one case one way",
        )

    return ~folded.is_first_distinct().to_numpy()[cases.numbers], describe


def _refuse_faults(name: str, lines: pl.Series, checks: list[_Check]) -> None:
    faults = RowFaults()
    for faulty, describe in checks:
        rows = np.flatnonzero(faulty)
        described = ((lines[row], *describe(row)) for row in rows[:FAULTS_KEPT].tolist())
        faults.extend((row_fault(line, problem, column) for line, column, problem in described), len(rows))
    faults.raise_any(f"The model cannot read {name}:")
