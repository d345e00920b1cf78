"""The distributions of counts over a caseload: cases in each state, and incidents to come."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np

from casebayes.decision.cases import Cohort
from casebayes.decision.losses import accumulate, by_cell, generators
from casebayes.decision.poisson_binomial import (
    Count,
    Total,
    add,
    compound_poisson,
    how_many,
    incident_chances,
    poisson,
    total_of,
)
from casebayes.inference import Engine
from casebayes.inference.generator import transition
from casebayes.kernels import Floats


@dataclass(frozen=True, slots=True)
class StateCount:
    model: str
    state: str
    label: str
    cases: Count


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The caseload on one date."""

    date: date
    cases: float
    """How many are open and have a result. In a forecast, expected referrals are added."""
    states: tuple[StateCount, ...]
    incidents: Count
    """Within the horizon from this date. In a forecast: from the as-of date until this one."""


@dataclass(frozen=True, slots=True)
class CaseGroup:
    """Some of the open cases: those of one area, model or option."""

    name: str
    cases: int
    incidents: Count
    states: tuple[StateCount, ...] = ()
    harmless: Count | None = None
    """For an option: the people who would cause no incident within the horizon even if nothing were done."""


@dataclass(frozen=True, slots=True)
class IncidentKind:
    state: str
    label: str
    incidents: Count


class Inflow(NamedTuple):
    engine: Engine
    per_day: float


class CaseloadCounter:
    """Counts cases and incidents over cohorts, working out each engine's incident chances just once."""

    def __init__(self, as_of: date, horizon: int) -> None:
        self.as_of, self.horizon = as_of, horizon
        self._chances = cache(incident_chances)

    def snapshot(self, when: date, cohorts: Sequence[Cohort]) -> Snapshot:
        return Snapshot(
            when, _size(cohorts), _states(cohorts), self._incidents(cohorts, self.horizon).described()
        )

    def _incidents(self, cohorts: Iterable[Cohort], days: int, state: str | None = None) -> Total:
        totals = []
        for engine, _, beliefs in cohorts:
            kinds = engine.model.incident_states
            if state is None or state in kinds:
                chances = self._chances(engine, days, None if state is None else kinds.index(state))
                totals.append(total_of(beliefs @ chances.whole))
        return add(totals)

    def groups(
        self,
        cohorts: Sequence[Cohort],
        names: list[str],
        with_states: bool = False,
        with_harmless: bool = False,
    ) -> tuple[CaseGroup, ...]:
        parts = defaultdict(list)
        for engine, places, beliefs in cohorts:
            rows = defaultdict(list)
            for row, place in enumerate(places):
                rows[names[place]].append(row)
            for name, own in rows.items():
                parts[name].append(Cohort(engine, [places[row] for row in own], beliefs[own]))
        return tuple(
            CaseGroup(
                name,
                _size(own),
                self._incidents(own, self.horizon).described(),
                _states(own) if with_states else (),
                self._harmless(own) if with_harmless else None,
            )
            for name, own in sorted(parts.items(), key=lambda part: (not part[0], part[0].casefold()))
        )

    def _harmless(self, cohorts: Sequence[Cohort]) -> Count:
        risks = [beliefs @ engine.risk_by_cell(self.horizon).ravel() for engine, _, beliefs in cohorts]
        return how_many(1 - np.concatenate(risks)).described()

    def kinds(self, cohorts: Sequence[Cohort]) -> tuple[IncidentKind, ...]:
        models = [cohort.engine.model for cohort in cohorts]
        labels = {name: model.states[name].label for model in models for name in model.incident_states}
        return tuple(
            IncidentKind(name, label, self._incidents(cohorts, self.horizon, name).described())
            for name, label in labels.items()
        )

    def forecast(self, cohorts: Sequence[Cohort], inflows: Sequence[Inflow], days: int) -> Snapshot:
        arriving = [
            compound_poisson(
                per_day * days, engine.prior.ravel() @ self._chances(engine, days, None).arriving
            )
            for engine, per_day in inflows
        ]
        return Snapshot(
            self.as_of + timedelta(days),
            _size(cohorts) + days * sum(inflow.per_day for inflow in inflows),
            _states(cohorts, days, inflows),
            add([self._incidents(cohorts, days), *arriving]).described(),
        )


def _size(cohorts: Iterable[Cohort]) -> int:
    return sum(len(cohort.beliefs) for cohort in cohorts)


def _states(
    cohorts: Iterable[Cohort], days: int = 0, inflows: Iterable[Inflow] = ()
) -> tuple[StateCount, ...]:
    """The number in each state after some days."""
    totals: dict[tuple[str, str], list[Total]] = defaultdict(list)
    labels: dict[tuple[str, str], str] = {}

    def note(engine: Engine, by_state: Iterable[Total]) -> None:
        for (name, state), total in zip(engine.model.states.items(), by_state, strict=True):
            totals[engine.model.name, name].append(total)
            labels[engine.model.name, name] = state.label

    for engine, _, beliefs in cohorts:
        note(engine, map(how_many, _in_state(engine, days).T @ beliefs.T))
    for engine, per_day in inflows:
        in_state = _in_state(engine, 0).reshape(*engine.prior.shape, -1)
        stays = np.einsum("rc,rcs->s", engine.prior, accumulate(generators(engine)[0], in_state, days))
        note(engine, map(poisson, (per_day * stays).tolist()))
    return tuple(StateCount(*key, labels[key], add(own).described()) for key, own in totals.items())


def _in_state(engine: Engine, days: int) -> Floats:
    """``[regimes × cells, states]``: the chance of being in each state after the days."""
    states = len(engine.model.states)
    if not days:
        return by_cell(engine, np.eye(states))
    return engine.cells.gather(transition(generators(engine)[0], days)).reshape(-1, states)
