"""The main job: from reports to an assessment of every case."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from casebayes.assessment.arguments import to_date, to_days
from casebayes.assessment.caseload import AssessmentTerms, Caseload
from casebayes.assessment.explanation import Explanation, explain
from casebayes.assessment.findings import CaseResult, Change, RiskInterval
from casebayes.assessment.intervals import LEVEL, intervals_of
from casebayes.assessment.serialization import heading_to_dict, result_to_dict
from casebayes.errors import InputError, quote, suggest
from casebayes.evidence import REPORT_COLUMNS, Histories, Reports, read_reports
from casebayes.evidence.circumstances import Outlook
from casebayes.evidence.later_rows import count_later_rows
from casebayes.evidence.splitting import as_reports
from casebayes.inference import Engine
from casebayes.kernels import Floats, Records
from casebayes.model import Model, load_model
from casebayes.progress import Progress, silent
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result
from casebayes.tables import ReadOptions, Source


def assess(
    reports: "Source | Reports",
    model: Model | str | Path,
    *,
    as_of: date | str | None = None,
    known_at: date | str | None = None,
    horizon: int = 90,
    options: ReadOptions | None = None,
) -> "Assessment":
    """Assess every case in a table of reports.

    Parameters
    ----------
    reports
        A CSV, TSV, xlsx, JSON Lines or Parquet file, or a Polars or pandas frame.
    model
        A model, a model file or a template's name.
    as_of
        The date of the assessment; today by default. Rows dated later are left out and counted, plans
        aside; one that is also after tomorrow is refused as mistyped.
    known_at
        Use just the rows that were recorded, and not yet withdrawn, by this date.
    horizon
        The risk is the chance of an incident within this many days.
    options
        How to read a file that is ambiguous, such as the order of day and month.

    Raises
    ------
    InputError
        If the model or any row cannot be read. A case whose rows are impossible under the model raises
        nothing: its result has an ``error``.

    Examples
    --------
    >>> import polars as pl
    >>> reports = pl.DataFrame({"case": ["007"], "date": ["2026-06-01"], "signal": ["opened"], "value": [""]})
    >>> assessment = assess(reports, "lone-actor", as_of="2026-06-01")
    >>> [flag.kind.value for flag in assessment["007"].flags]
    ['thin_evidence']
    """
    question = question_for(model, as_of, known_at, horizon)
    read = as_reports(question.engine.model, reports, options)
    later_rows = count_later_rows(read, question.as_of)
    return Assessment(Caseload.assess(question, read), later_rows=later_rows)


def question_for(
    model: Model | str | Path, as_of: date | str | None, known_at: date | str | None, horizon: int
) -> AssessmentTerms:
    return AssessmentTerms(
        Engine.of(load_model(model)),
        date.today() if as_of is None else to_date(as_of, "as-of"),
        None if known_at is None else to_date(known_at, "known-at"),
        to_days(horizon, "horizon"),
    )


@dataclass(frozen=True, repr=False)
class Assessment(Result):
    """The result for each case, by its reference and in the order of the reports. It never changes."""

    _first: Caseload
    _amended: Mapping[str, Caseload] = field(default_factory=dict)
    """Cases that have had reports added, each of which stands in for its entry in the first."""
    _rows_added: int = 0
    later_rows: int = 0
    """How many rows were left out for being dated after ``as_of``."""

    @property
    def model(self) -> Model:
        return self._first.reports.model

    @property
    def as_of(self) -> date:
        return self._first.question.as_of

    @property
    def known_at(self) -> date | None:
        return self._first.question.known_at

    @property
    def horizon(self) -> int:
        return self._first.question.horizon

    @property
    def no_evidence_risk(self) -> float:
        """The risk of a newly opened case with no evidence."""
        return self._first.question.no_evidence_risk

    @cached_property
    def cases(self) -> list[str]:
        """The references of the cases that have rows to assess."""
        return list(dict.fromkeys(case for part in self._parts for case in part.places))

    @cached_property
    def beliefs(self) -> Floats:
        """``[cases, regimes, state phases]``: the distribution behind each result, or NaN."""
        return np.concatenate([part.figures.cases["belief"] for part in self._parts])[self._current]

    @cached_property
    def engines(self) -> list[Engine]:
        """For each case, the model's arrays with the case's adjustments. Like cases share one object."""
        engines = [engine for part in self._parts for engine in part.engines()]
        return [engines[place] for place in self._current]

    @cached_property
    def outlooks(self) -> list[Outlook]:
        """For each case, the circumstances that its forecast goes by at any horizon."""
        outlooks = [outlook for part in self._parts for outlook in part.outlooks()]
        return [outlooks[place] for place in self._current]

    def history_of(self, case: str) -> Histories:
        """One case's rows as the counting rules see them, for analyses that go back to the evidence."""
        return self._part_with(case).history_of(case)

    def views(self) -> Iterator[tuple[Reports, Records]]:
        """Tables of reports with a view of each case in them, for analyses of every case's evidence."""
        for part in self._parts:
            current = [self._part_with(case) is part for case in part.reports.cases]
            yield part.reports, part.question.views(np.flatnonzero(current))

    def __len__(self) -> int:
        return len(self.cases)

    def __contains__(self, case: str) -> bool:
        return case in self._part_with(case).places

    def __iter__(self) -> Iterator[CaseResult]:
        results = [result for part in self._parts for result in part.results(slice(None))]
        return (results[place] for place in self._current)

    def __getitem__(self, case: str) -> CaseResult:
        part = self._part_with(case)
        place = part.places[case]
        return part.results(slice(place, place + 1))[0]

    def __repr__(self) -> str:
        return f"<Assessment of {len(self):,} cases as of {self.as_of} under {self.model.name!r}>"

    def explain(self, case: str, since: date | str | None = None, *, interval: bool = True) -> Explanation:
        """Why one case has its figure, and how it has moved ``since`` a date (by default, lately).

        ``interval=False`` leaves out the credible interval, which is the slowest part.
        """
        day = None if since is None else to_date(since, "since")
        return explain(self._part_with(case), case, day, interval)

    def intervals(
        self,
        cases: Collection[str] | None = None,
        *,
        level: float = LEVEL,
        draws: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> dict[str, RiskInterval]:
        """A credible interval on the risk of each of ``cases`` (by default, all) that has a result.

        They come from the weights on the model's numbers, so a model with none gives none.
        """
        return intervals_of(self.views_for(cases), self.horizon, level, draws, seed, progress)

    def views_for(self, cases: Collection[str] | None = None) -> list[tuple[Reports, Records]]:
        """As :meth:`views`, for just these cases; by default, for all that have rows to assess."""
        numbers: dict[int, list[int]] = {id(part): [] for part in self._parts}
        for case in (
            self.cases if cases is None else dict.fromkeys([cases] if isinstance(cases, str) else cases)
        ):
            part = self._part_with(case)
            if case not in part.places:
                part.history_of(case)  # It says why there is nothing to assess.
            numbers[id(part)].append(part.reports.number_of(case))
        return [
            (part.reports, part.question.views(np.array(own)))
            for part in self._parts
            if (own := numbers[id(part)])
        ]

    def add_report(
        self, case: str, date: date | str, signal: str, value: object = None, **columns: object
    ) -> "Assessment":
        """This assessment with one more row, which may have any optional column, such as ``grade="2C"``.

        No other case is touched, and the case itself is filtered on from a recent checkpoint unless the row
        changes something before it.
        """
        names = [column.name for column in REPORT_COLUMNS]
        for name in columns.keys() - names:
            raise InputError(f"{quote(name)} is not a column of a report; {suggest(name, names)}")
        cells = {"case": case, "date": date, "signal": signal, "value": value, **columns}
        read = read_reports(pl.DataFrame({name: [cell] for name, cell in cells.items()}), self.model)
        row, later_rows = read.frame, self.later_rows + count_later_rows(read, self.as_of)
        line = max(self._first.reports.lines.tail(1), default=1) + self._rows_added + 1
        reference = row["case"][0]
        amended = self._part_with(reference).with_row(row.with_columns(line=pl.lit(line, pl.Int64)))
        return replace(
            self,
            _amended={**self._amended, reference: amended},
            _rows_added=self._rows_added + 1,
            later_rows=later_rows,
        )

    def changes(self, since: date | str) -> dict[str, Change]:
        """How each case that had a figure on that date has moved, split into time and evidence."""
        day = to_date(since, "since")
        return {
            case: change for part in self._parts for case, change in part.changes(day, slice(None)).items()
        }

    def risk_history(self, dates: Sequence[date]) -> pl.DataFrame:
        """``case``, ``date`` and ``risk``: each case's risk as of each date; null before its first row."""
        history = pl.concat(part.risk_history(dates) for part in self._parts)
        return history[
            (np.array(self._current, np.int64)[:, None] * len(dates) + np.arange(len(dates))).ravel()
        ]

    def to_polars(self) -> pl.DataFrame:
        """A row for each case."""
        return pl.concat(part.to_polars() for part in self._parts)[self._current]

    def to_dict(self) -> dict[str, Any]:
        """What ``casebayes assess --format json`` prints."""
        return {
            **heading_to_dict(self._first.question),
            "later_rows": self.later_rows,
            "cases": [result_to_dict(result) for result in self],
        }

    def summary(self) -> str:
        """The highest risk among the open cases, and how many figures are weak or missing."""
        from casebayes.assessment.report.cases import caseload_summary

        return caseload_summary(list(self), self._first.question)

    def to_document(self) -> Document:
        from casebayes.assessment.report.cases import caseload_report
        from casebayes.assessment.report.later_rows import with_later_rows

        return with_later_rows(caseload_report(self, self._first.question), self.later_rows, self.as_of)

    @property
    def _parts(self) -> list[Caseload]:
        return [self._first, *self._amended.values()]

    def _part_with(self, case: str) -> Caseload:
        return self._amended.get(case, self._first)

    @cached_property
    def _current(self) -> list[int]:
        """For each case, the place of its latest figures among those of all the parts."""
        every = (case for part in self._parts for case in part.places)
        return list({case: place for place, case in enumerate(every)}.values())
