"""Fictional caseloads whose truth is known."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from casebayes.assessment.arguments import to_date
from casebayes.errors import Fault, InputError, Parameter, Remedy, quote, suggest
from casebayes.evidence.rows import day_of
from casebayes.kernels import parallel_map
from casebayes.model import Model, load_model
from casebayes.model.names import fold
from casebayes.model.schema import MAX_DAYS, Part
from casebayes.reporting.document import Document, Paragraph, Table
from casebayes.reporting.quantities import day
from casebayes.reporting.result import Result
from casebayes.simulation import (
    Calendar,
    Paths,
    Reporting,
    draw_paths,
    draw_reports,
    paths_frame,
    reports_frame,
    truth_frame,
)
from casebayes.simulation.circumstances import CIRCUMSTANCE_PREFIX
from casebayes.simulation.events import event_rates
from casebayes.simulation.reports import TASK_PREFIX

DEFAULT_RATE = 0.25
MAX_CASES = 100_000_000
MAX_ROWS = 30_000_000
MAX_CASE_NUMBER = 10**15
EARLIEST = date(1900, 1, 1)
_BATCH_CASE_PERIODS = 250_000

_Drawn = TypeVar("_Drawn")


@dataclass(frozen=True)
class SimulationPlan:
    """A simulation's checked settings."""

    model: Model
    calendar: Calendar
    reporting: Reporting
    starts: dict[str, float]
    """By ``circumstance:NAME``: the chance that it starts in a period, where that is not the usual one."""
    sources: pl.Series
    horizon: int
    seed: int
    numbers: range
    as_of: date

    @property
    def size(self) -> int:
        """About how many rows it has, or periods if those are more."""
        return len(self.numbers) * self._size_of_a_case

    @property
    def _size_of_a_case(self) -> int:
        model, rows = self.model, dict(self.reporting.rates)
        for name, signal in model.signals.items():
            if signal.kind == "event":
                rows[name] *= float(event_rates(model, name).max()) * model.period_days
        return 1 + round(len(self.calendar.periods) * max(1, sum(rows.values())))

    def split(self, size: int) -> list["SimulationPlan"]:
        cases = max(1, size // self._size_of_a_case)
        return [
            replace(self, numbers=self.numbers[at : at + cases]) for at in range(0, len(self.numbers), cases)
        ]

    def refuse_if_too_large(self) -> None:
        if self.size > MAX_ROWS:
            raise InputError(
                f"This simulation would have about {self.size:,} rows or periods; the limit for one table is "
                f"{MAX_ROWS:,}. Ask for fewer cases or days.",
                remedies=[Remedy("or draw it in parts, by giving a folder as", Parameter("out"))],
            )

    def draw(self) -> "Simulation":
        def tables(paths: Paths) -> tuple[pl.DataFrame, pl.DataFrame]:
            drawn = draw_reports(self.model, paths, self.reporting)
            return reports_frame(self.model, paths, drawn, self.sources), truth_frame(
                self.model, paths, self.horizon
            )

        reports, truth = zip(*self.each_batch(tables), strict=True)
        return Simulation(self.model, self.as_of, self.horizon, pl.concat(reports), pl.concat(truth), self)

    def each_batch(self, use: Callable[[Paths], _Drawn]) -> list[_Drawn]:
        size = max(1, _BATCH_CASE_PERIODS // len(self.calendar.periods))

        def draw(start: int) -> _Drawn:
            numbers = np.arange(start, min(start + size, self.numbers.stop))
            return use(draw_paths(self.model, self.calendar, self.seed, numbers, self.starts))

        return parallel_map(draw, self.numbers[::size])


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Fictional cases: what was reported, and what was true."""

    model: Model
    as_of: date
    horizon: int
    reports: pl.DataFrame
    """The rows that ``assess`` reads, by case and date."""
    truth: pl.DataFrame
    """A row a case: ``opened``, ``regime``, ``state`` on the as-of date, ``incidents`` so far,
    ``true_risk`` for someone who knew all that is hidden, and ``incident_follows`` within the horizon."""
    _plan: SimulationPlan

    @cached_property
    def paths(self) -> pl.DataFrame:
        """A row a case and period: ``date``, ``regime``, ``state`` and ``incident``."""
        return pl.concat(self._plan.each_batch(lambda paths: paths_frame(self.model, paths)))

    def summary(self) -> str:
        return summary_of(self.as_of, self.truth.height, self.reports.height, self._incidents)

    @property
    def _incidents(self) -> int:
        return int(self.truth["incidents"].sum())

    def to_dict(self) -> dict[str, Any]:
        """The totals that ``--format json`` prints."""
        totals = {"cases": self.truth.height, "rows": self.reports.height, "incidents": self._incidents}
        return {**totals, "as_of": self.as_of.isoformat(), "seed": self._plan.seed, "summary": self.summary()}

    def to_polars(self) -> pl.DataFrame:
        """The ``reports``."""
        return self.reports

    def to_document(self) -> Document:
        rows = [
            [state.label, f"{(self.truth['state'] == name).sum():,}"]
            for name, state in self.model.states.items()
        ]
        table = Table.keyed(
            "states", {"state": f"True state on {day(self.as_of)}", "cases": "Cases"}, rows, ["cases"]
        )
        subtitle = f"Model: {self.model.name}. Seed: {self._plan.seed}."
        return Document("Simulated cases", [Paragraph(self.summary(), lead=True), table], subtitle)


def summary_of(as_of: date, cases: int, rows: int, incidents: int) -> str:
    return f"Simulated up to {as_of}. Cases: {cases:,}. Rows: {rows:,}. Incidents: {incidents:,}."


def simulate(
    model: Model | str | Path,
    cases: int,
    days: int,
    seed: int,
    as_of: date | str | None = None,
    *,
    rate: float = DEFAULT_RATE,
    rates: Mapping[str, float] | None = None,
    grades: Sequence[str] | None = None,
    credibility: float | None = None,
    stagger_days: int = 0,
    horizon: int = 90,
    first_case: int = 1,
) -> Simulation:
    """Draw fictional cases from a model, with their reports and their hidden truth.

    Parameters
    ----------
    model
        A model, its file or a template's name.
    cases, days
        How many cases, followed for how many days, the last of which is ``as_of`` (default: today).
    seed
        The same seed and settings give the same cases.
    rate
        The chance that each signal is reported in a period. Events come at the model's own rates.
    rates
        Other chances for named signals. ``task:NAME`` adds direct word on a task, and
        ``circumstance:NAME`` is the chance that it starts. For an event signal: the share that are reported.
    grades
        Each report gets one of these at random; name one twice to make it commoner. Default: all the model's.
    credibility
        Gives every report this credibility instead of a grade.
    stagger_days
        Each case opens on the first day or up to this many days later.
    horizon
        The days after ``as_of`` that the truth's ``true_risk`` and ``incident_follows`` cover.
    first_case
        The first case's number. A case is the same in whichever run it is drawn, so runs can be split.

    Examples
    --------
    >>> drawn = simulate("lone-actor", cases=20, days=90, seed=1, as_of="2026-06-30")
    >>> drawn.truth.height, drawn.reports["signal"][0]
    (20, 'opened')
    """
    plan = plan_simulation(
        model, cases, days, seed, as_of, rate, rates, grades, credibility, stagger_days, horizon, first_case
    )
    plan.refuse_if_too_large()
    return plan.draw()


def plan_simulation(
    model: Model | str | Path,
    cases: int,
    days: int,
    seed: int,
    as_of: date | str | None,
    rate: float,
    rates: Mapping[str, float] | None,
    grades: Sequence[str] | None,
    credibility: float | None,
    stagger_days: int,
    horizon: int,
    first_case: int,
) -> SimulationPlan:
    model = load_model(model)
    last_day = date.today() if as_of is None else to_date(as_of, "as-of")
    rates = rates or {}
    faults = [
        *_range_faults("cases", cases, 1, MAX_CASES),
        *_range_faults("days", days, 1, min(MAX_DAYS, (last_day - EARLIEST).days + 1)),
        *_range_faults("stagger days", stagger_days, 0, max(days - 1, 0)),
        *_range_faults("horizon", horizon, 1, MAX_DAYS),
        *_range_faults("first case", first_case, 0, MAX_CASE_NUMBER),
        *_chance_faults("rate", rate),
        *_rate_faults(model, rates),
        *_source_faults(model, grades, credibility),
    ]
    if faults:
        raise InputError("Cannot simulate with these settings.", faults)

    names = _rated_names(model)
    named = {names[fold(name)]: chance for name, chance in rates.items()}
    starts = {name: named.pop(name) for name in list(named) if name.startswith(CIRCUMSTANCE_PREFIX)}
    sources, credibilities = _sources(model, grades, credibility)
    reporting = Reporting(Reporting.of(model, rate, credibilities).rates | named, credibilities)
    calendar = Calendar(day_of(last_day) - days + 1, day_of(last_day), model.period_days, stagger_days)
    numbers = range(first_case, first_case + cases)
    return SimulationPlan(model, calendar, reporting, starts, sources, horizon, seed, numbers, last_day)


def _rated_names(model: Model) -> dict[str, str]:
    """What can be given a rate, by its folded name or label."""
    kinds: dict[str, Mapping[str, Part]] = {
        "": model.signals,
        TASK_PREFIX: model.tasks,
        CIRCUMSTANCE_PREFIX: model.circumstances,
    }
    labels = {prefix + name: prefix + parts[name].label for prefix, parts in kinds.items() for name in parts}
    return {fold(label): name for name, label in labels.items()} | {fold(name): name for name in labels}


def _grades_by_spelling(model: Model) -> dict[str, str]:
    return {grade.casefold(): grade for grade in model.grades}


def _sources(
    model: Model, grades: Sequence[str] | None, credibility: float | None
) -> tuple[pl.Series, list[float]]:
    """The cell that marks each kind of source, and its credibility."""
    if credibility is not None:
        return pl.Series("credibility", [credibility], pl.Float64), [credibility]
    spelt = _grades_by_spelling(model)
    if names := [spelt[grade.casefold()] for grade in grades or model.grades]:
        return pl.Series("grade", names), [model.grades[name] for name in names]
    return pl.Series("grade", [None], pl.String), [model.default_credibility]


def _range_faults(name: str, value: int, least: int, most: int) -> Iterator[Fault]:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        yield Fault(name, f"is {value!r}; expected a whole number from {least:,} to {most:,}")


def _chance_faults(name: str, value: float) -> Iterator[Fault]:
    if not 0 <= value <= 1:
        yield Fault(name, f"is {value}; expected a number from 0 to 1")


def _rate_faults(model: Model, rates: Mapping[str, float]) -> Iterator[Fault]:
    names = _rated_names(model)
    for name, chance in rates.items():
        yield from _chance_faults(f"rate of {quote(name)}", chance)
        if fold(name) not in names:
            hint = suggest(name, list(dict.fromkeys(names.values())))
            yield Fault("rate", f"{quote(name)} is not a signal, task or circumstance of this model; {hint}")
        elif names[fold(name)] in model.incident_events:
            yield Fault("rate", f"{quote(name)} is an incident, so it comes at the model's own rate")


def _source_faults(model: Model, grades: Sequence[str] | None, credibility: float | None) -> Iterator[Fault]:
    if credibility is not None:
        yield from _chance_faults("credibility", credibility)
        if grades:
            yield Fault("credibility", "is given beside grades; give one or the other")
    for grade in grades or []:
        if grade.casefold() not in _grades_by_spelling(model):
            yield Fault(
                "grade", f"{quote(grade)} is not a grade of this model; {suggest(grade, model.grades)}"
            )
