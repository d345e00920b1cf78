"""From a table of reports to checked rows of numbers. Every faulty row is an error; none is dropped."""

import unicodedata
from collections.abc import Callable

import numpy as np
import polars as pl

from casebayes.errors import quote, suggest
from casebayes.evidence.layouts import report_table
from casebayes.evidence.packing import CodedColumns, Legend, pack
from casebayes.evidence.reports import Reports
from casebayes.evidence.rows import NEVER
from casebayes.evidence.signal_values import Meanings
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Bools, Floats, Ints, Records
from casebayes.model import Model
from casebayes.tables import Codes, Column, ReadOptions, Source, TypedTable
from casebayes.tables.faults import FAULTS_KEPT, RowFaults, row_fault
from casebayes.tables.grid import Grid
from casebayes.tables.schema import Excerpt

REPORT_COLUMNS = (
    Column("case", "code", aliases=("case id", "case ref", "case reference", "case number")),
    Column("date", "date"),
    Column("signal", "code", aliases=("kind", "kind of record")),
    Column("value", "code", blank_ok=True),
    Column("grade", "code", required=False),
    Column("credibility", "number", required=False),
    Column("origin", "code", required=False),
    Column("coverage", "number", required=False),
    Column("recorded", "date", required=False),
    Column("withdrawn", "date", required=False),
    Column("sequence", "number", required=False),
)

_NO_ORIGIN = ("", "-", "–", "—", "?", "na", "n/a", "none", "null", "unknown")

_Check = tuple[Bools, Records | None, Callable[[int], tuple[str, str]]]
"""What is faulty; each row's place in that, unless it is by row; and for a place, its column and problem."""


def read_reports(source: Source | Grid, model: Model, options: ReadOptions | None = None) -> Reports:
    """Read and check a file or frame of reports, in any of the shapes that ``layouts`` describes.

    Raises
    ------
    InputError
        With a fault for each row that the model cannot read.
    """
    table = report_table(source, REPORT_COLUMNS, Vocabulary.of(model), options or ReadOptions())
    return _check(table, model)


def reread(frame: pl.DataFrame, model: Model) -> Reports:
    """Reports from rows of other reports' ``frame``, keeping their line numbers."""
    return read_reports(Excerpt("the reports", frame, frame["line"]), model, ReadOptions(decimal="."))


def fold_reference(reference: str) -> str:
    """References that fold alike are taken for one case spelt in two ways."""
    folded = unicodedata.normalize("NFKC", reference).casefold()
    return folded.strip(".,;: ") or folded


def _check(table: TypedTable, model: Model) -> Reports:
    vocabulary = Vocabulary.of(model)
    cases, grades, origins = (_codes(table, name) for name in ("case", "grade", "origin"))
    meanings = Meanings(_codes(table, "signal"), _codes(table, "value"), vocabulary, table.numbers)
    grade_names = [vocabulary.grade(text) for text in grades.texts]
    columns = CodedColumns(
        cases.numbers,
        meanings.pair,
        origins.numbers,
        grades.numbers,
        **{
            name: _days(table, column)
            for name, column in (("day", "date"), ("recorded", "recorded"), ("withdrawn", "withdrawn"))
        },
        **{name: _numbers(table, name) for name in ("credibility", "coverage", "sequence")},
    )
    _refuse_faults(
        table,
        (meanings.is_faulty, meanings.pair, meanings.fault),
        _known_grades(grades, grade_names, model),
        _proportions("credibility", columns.credibility),
        _proportions("coverage", columns.coverage),
        _distinct_cases(cases),
    )
    legend = Legend(
        meanings.meaning,
        _origin_numbers(origins.texts),
        np.array([model.grades.get(name or "", np.nan) for name in grade_names], float),
        float(model.default_credibility),
        vocabulary.first_judgement,
    )

    def spell_out() -> pl.DataFrame:
        graded = [grades.to_series("grade", grade_names)] if "grade" in table.columns else []
        return table.frame_with(*meanings.canonical(), *graded)

    rows, offsets = pack(columns, legend, len(cases.texts))
    return Reports(model, cases.texts, rows, offsets, meanings.shares, table.lines, spell_out)


def _codes(table: TypedTable, name: str) -> Codes:
    cells = table.columns.get(name)
    return cells if isinstance(cells, Codes) else Codes(np.zeros(1, np.uint32), [""])


def _days(table: TypedTable, name: str) -> Records:
    cells = table.columns.get(name)
    if not isinstance(cells, pl.Series):
        return np.array([NEVER], np.int32)
    dates = cells.to_numpy()
    days = dates.astype(np.int32)
    days[np.isnat(dates)] = NEVER
    return days


def _numbers(table: TypedTable, name: str) -> Floats:
    cells = table.columns.get(name)
    return cells.to_numpy(writable=True) if isinstance(cells, pl.Series) else np.array([np.nan])


def _origin_numbers(texts: list[str]) -> Ints:
    """A word that stands for a blank is no origin, or unrelated reports would count as one retold."""
    numbers = dict.fromkeys(_NO_ORIGIN, 0)
    return np.array([numbers.setdefault(text.casefold(), len(numbers)) for text in texts], np.int64)


def _known_grades(grades: Codes, names: list[str | None], model: Model) -> _Check:
    def describe(place: int) -> tuple[str, str]:
        text = grades.texts[place]
        return "grade", f"{quote(text)} is not a grade of this model; {suggest(text, model.grades)}"

    unknown = [bool(text) and name is None for text, name in zip(grades.texts, names, strict=True)]
    return np.array(unknown, bool), grades.numbers, describe


def _proportions(column: str, values: Floats) -> _Check:
    return (values < 0) | (values > 1), None, lambda row: (column, f"{values[row]:g} is not from 0 to 1")


def _distinct_cases(cases: Codes) -> _Check:
    """A slip of the shift key, or a stray full stop, must not split one person's evidence in two."""
    seen: dict[str, str] = {}
    firsts = [seen.setdefault(fold_reference(text), text) for text in cases.texts]

    def describe(place: int) -> tuple[str, str]:
        return "case", (
            f"{quote(cases.texts[place])} differs from {quote(firsts[place])} only in letter case or "
            "punctuation; spell one case one way"
        )

    respelt = [first != text for first, text in zip(firsts, cases.texts, strict=True)]
    return np.array(respelt, bool), cases.numbers, describe


def _refuse_faults(table: TypedTable, *checks: _Check) -> None:
    faults = RowFaults()
    for faulty, places, describe in checks:
        if faulty.any():
            rows = np.flatnonzero(faulty if places is None else faulty[places])
            listed = rows[:FAULTS_KEPT]
            described = map(describe, (listed if places is None else places[listed]).tolist())
            located = zip(table.lines.gather(listed), described, strict=True)
            faults.extend(
                (row_fault(line, problem, column) for line, (column, problem) in located), len(rows)
            )
    faults.raise_any(f"{table.name} has rows that the model cannot read.")
