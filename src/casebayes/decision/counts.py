"""The distributions of counts over a caseload: cases in each state, and incidents to come."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np

from casebayes.decision.cases import Cohort
from casebayes.decision.incident_counts import incident_chances, state_chances
from casebayes.decision.poisson_binomial import (
    Count,
    Total,
    add,
    compound_poisson,
    how_many,
    poisson,
    total_of,
)
from casebayes.inference import Engine
from casebayes.kernels import Floats, Ints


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
    """The name of an incident state or of an incident event."""
    label: str
    incidents: Count


class Inflow(NamedTuple):
    engine: Engine
    per_day: float


class _Cases(NamedTuple):
    """Some cases of one model, with the distributions of each."""

    engine: Engine
    states: Floats
    """``[cases, states]``"""
    incidents: Floats
    """``[cases, numbers]``: the chances of 0, 1, 2 and so on."""

    def only(self, rows: Ints) -> "_Cases":
        return _Cases(self.engine, self.states[rows], self.incidents[rows])


class CaseloadCounter:
    """Counts over the cases that are open on one date, each under its own circumstances."""

    def __init__(self, as_of: date, horizon: int, cohorts: Sequence[Cohort]) -> None:
        self.as_of, self.horizon, self.cohorts = as_of, horizon, cohorts
        self._now = self._cases(0, horizon)

    def _cases(self, states_after: int, incidents_within: int) -> list[_Cases]:
        return [
            _Cases(
                cohort.engine,
                cohort.expected(partial(state_chances, cohort.engine, states_after)),
                cohort.expected(partial(incident_chances, cohort.engine, incidents_within)),
            )
            for cohort in self.cohorts
        ]

    def snapshot(self) -> Snapshot:
        return Snapshot(self.as_of, _size(self._now), _states(self._now), _incidents(self._now).described())

    def groups(
        self, names: list[str], with_states: bool = False, with_harmless: bool = False
    ) -> tuple[CaseGroup, ...]:
        """``names`` gives the group of each case, by its place."""
        parts = defaultdict(list)
        for cohort, cases in zip(self.cohorts, self._now, strict=True):
            rows = defaultdict(list)
            for row, place in enumerate(cohort.places):
                rows[names[place]].append(row)
            for name, own in rows.items():
                parts[name].append(cases.only(np.array(own)))
        return tuple(
            CaseGroup(
                name,
                _size(own),
                _incidents(own).described(),
                _states(own) if with_states else (),
                add(how_many(each.incidents[:, 0]) for each in own).described() if with_harmless else None,
            )
            for name, own in sorted(parts.items(), key=lambda part: (not part[0], part[0].casefold()))
        )

    def kinds(self) -> tuple[IncidentKind, ...]:
        totals = defaultdict(list)
        labels: dict[str, str] = {}
        for cohort in self.cohorts:
            model = cohort.engine.model
            parts = [(name, model.states[name].label) for name in model.incident_states]
            parts += [(name, model.signals[name].label) for name in model.incident_events]
            labels |= dict(parts)
            for kind, (name, _) in enumerate(parts):
                chances = partial(incident_chances, cohort.engine, self.horizon, kind=kind)
                totals[name].append(total_of(cohort.expected(chances)))
        return tuple(IncidentKind(name, labels[name], add(own).described()) for name, own in totals.items())

    def forecast(self, inflows: Sequence[Inflow], days: int) -> Snapshot:
        cases, arriving, referred = self._cases(days, days), [], []
        for engine, per_day in inflows:
            incidents, states = (
                np.tensordot(engine.prior, chances(engine, days, [()], arriving=True)[0])
                for chances in (incident_chances, state_chances)
            )
            arriving.append(compound_poisson(per_day * days, incidents))
            referred.append((engine, [poisson(mean) for mean in (per_day * days * states).tolist()]))
        return Snapshot(
            self.as_of + timedelta(days),
            _size(cases) + days * sum(inflow.per_day for inflow in inflows),
            _states(cases, referred),
            add([_incidents(cases), *arriving]).described(),
        )


def _size(cases: Iterable[_Cases]) -> int:
    return sum(len(each.states) for each in cases)


def _incidents(cases: Iterable[_Cases]) -> Total:
    return add(total_of(each.incidents) for each in cases)


def _states(
    cases: Iterable[_Cases], referred: Iterable[tuple[Engine, list[Total]]] = ()
) -> tuple[StateCount, ...]:
    totals = defaultdict(list)
    counts = [(each.engine, list(map(how_many, each.states.T))) for each in cases]
    for engine, by_state in (*counts, *referred):
        for (name, state), total in zip(engine.model.states.items(), by_state, strict=True):
            totals[engine.model.name, name, state.label].append(total)
    return tuple(StateCount(*key, add(own).described()) for key, own in totals.items())
