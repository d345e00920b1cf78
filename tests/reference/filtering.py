"""One case, period by period. Each period is one matrix per regime, and nothing is ever rescaled."""

from datetime import timedelta
from functools import cached_property
from itertools import groupby

import numpy as np

from tests.reference.chain import Chain
from tests.reference.circumstances import is_ignored, is_restrained, latest_starts, restraints
from tests.reference.counting import (
    EVIDENCE,
    counted_events,
    counted_evidence,
    open_at_start_of,
    rows_in_force,
    with_counts_pooled,
)
from tests.reference.likelihood import event_likelihood, exposure_likelihood, likelihood
from tests.reference.rows import Row, first_day, kind_of, last_day, period_of


def assess(model, reports, as_of, known_at=None):
    """Each case that has a row in force, by name. A row's ``position`` is its index in ``reports``."""
    rows = rows_in_force(model, reports, as_of, known_at)
    by_case = {}
    for row in rows:
        by_case.setdefault(reports[row.position]["case"], []).append(row)
    return {
        name: settled(model, own, as_of)
        for name, own in by_case.items()
        if any(row.date <= as_of for row in own)
    }


def is_incident(model, row):
    return row.signal == "incident" or bool(
        model.get("signals", {}).get(row.signal, {}).get("incident") and row.value
    )


def settled(model, rows, as_of):
    """The case with its overrides or, if rows that they had not seen overtake them, without."""
    case, overrides = Case(model, rows, as_of), [row for row in rows if row.signal == "override"]
    if not overrides:
        return case
    latest = max(overrides, key=lambda row: (row.date, row.position))
    unseen = [
        row
        for row in case.rows
        if kind_of(model, row.signal) in (*EVIDENCE, "incident")
        and row.date <= latest.date
        and (row.recorded, row.sequence) > (latest.recorded, latest.sequence)
    ]
    if not unseen or not case.possible:
        return case
    own = Case(model, [row for row in rows if row not in overrides], as_of)
    if not own.possible or own.risk() <= case.risk() * (1 + 1e-10):
        return case
    seen = [row for row in rows if row not in overrides and row not in unseen]
    as_seen = Case(model, seen, as_of) if any(row.date <= as_of for row in seen) else None
    if not (as_seen and as_seen.possible):
        as_seen = Case(model, [Row(None, as_of, "opened", "", 1.0, recorded=as_of)], as_of)
    if any(is_incident(model, row) for row in unseen) or own.risk() > 1.01 * as_seen.risk():
        own.overtaken, own.listed = True, case.listed
        return own
    return case


class Case:
    """The figures of one case. An impossible case has only ``possible`` and ``impossible_from``."""

    overtaken = False

    def __init__(self, model, rows, as_of):
        self.model, self.as_of = model, as_of
        self.rows = [row for row in rows if row.date <= as_of]
        self.plans = [row for row in rows if row.date > as_of and not is_ignored(model, row, as_of)]
        self.listed, rows = self.rows + self.plans, self.rows
        self.regime_tables = model.get("regimes") or {"typical": {"prior": 1}}
        self._chains = {}
        self.chains = {name: self.chain(name, ()) for name in self.regime_tables}
        self.evidence = counted_evidence(model, rows, as_of)
        self.periods = range(period_of(model, min(row.date for row in rows)), period_of(model, as_of) + 1)
        self.matrices = {name: [self.matrix(name, period) for period in self.periods] for name in self.chains}
        self.forward = {name: self.run_forward(name) for name in self.chains}
        self.mass = sum(masses[-1].sum() for masses in self.forward.values())
        self.possible = bool(self.mass > 0)

    def chain(self, regime, circumstances):
        key = (regime, *sorted(circumstances))
        if key not in self._chains:
            self._chains[key] = Chain(self.model, self.regime_tables[regime], key[1:])
        return self._chains[key]

    def in_period(self, rows, period):
        dated = [row for row in rows if period_of(self.model, row.date) == period]
        return sorted(dated, key=lambda row: row.date)

    def weigh(self, regime, rows, multiplier):
        model, table = self.model, self.regime_tables[regime]
        pooled = with_counts_pooled(
            model, [row for row in rows if kind_of(model, row.signal) != "event"], self.as_of
        )
        by_state = {
            state: np.longdouble(likelihood(model, table, state, pooled)) for state in model["states"]
        }
        for event in counted_events(model, rows):
            for state in by_state:
                by_state[state] *= event_likelihood(model, table, state, event, multiplier)
        return np.diag([by_state[state] for state, _ in self.chains[regime].cells])

    def exposed_days(self, period):
        """For a period at whose start the case was open; 0 if it is not exposed."""
        day, days = first_day(self.model, period) - timedelta(1), 0
        while day < min(last_day(self.model, period), self.as_of) and not is_restrained(
            self.model, self.rows, day
        ):
            day, days = day + timedelta(1), days + 1
        return days

    def matrix(self, regime, period, supposed=()):
        """Move, anchor and evidence. ``supposed`` reports join the part after the last override."""
        first, is_first = first_day(self.model, period), period == self.periods[0]
        is_open = open_at_start_of(self.rows, first, self.as_of)
        chain = self.chain(
            regime, latest_starts(self.model, self.rows, first - timedelta(1), self.as_of) if is_open else ()
        )
        rows = self.in_period(self.rows, period)
        incidents = [row for row in rows if row.signal == "incident"]
        matrix = chain.into_period(incidents[-1].value if incidents else None, is_first)
        if not is_first and not is_open:
            matrix = matrix @ chain.anchor()
        multiplier = None
        if is_open and (days := self.exposed_days(period)):
            table, multiplier = self.regime_tables[regime], chain.multiplier
            matrix = matrix * [
                exposure_likelihood(self.model, table, state, days, multiplier) for state, _ in chain.cells
            ]
        waiting = self.in_period(self.evidence, period)
        for row in rows:
            if row.signal == "override" and all(row.date > incident.date for incident in incidents):
                matrix = matrix @ self.weigh(
                    regime, [early for early in waiting if early.date <= row.date], multiplier
                )
                matrix = matrix @ chain.override(row.value, row.credibility)
                waiting = [late for late in waiting if late.date > row.date]
        return matrix @ self.weigh(regime, [*waiting, *supposed], multiplier)

    def start(self, regime):
        # Extended precision reaches 1e-4932, which spares the reference any rescaling.
        return (self.regime_tables[regime]["prior"] * self.chains[regime].prior).astype(np.longdouble)

    def run_forward(self, regime):
        masses = [self.start(regime)]
        for matrix in self.matrices[regime]:
            masses.append(masses[-1] @ matrix)
        return masses[1:]

    def by_state(self, masses):
        shares = dict.fromkeys(self.model["states"], 0.0)
        for regime, chain in self.chains.items():
            for (state, _), mass in zip(chain.cells, masses[regime], strict=True):
                shares[state] += float(mass / self.mass)
        return shares

    @property
    def impossible_from(self):
        """The first period that ends with no mass."""
        totals = [sum(masses[i].sum() for masses in self.forward.values()) for i in range(len(self.periods))]
        return self.periods[totals.index(0)]

    @property
    def log_likelihood(self):
        return float(np.log(self.mass))

    @property
    def states(self):
        return self.by_state({regime: masses[-1] for regime, masses in self.forward.items()})

    @property
    def regimes(self):
        return {regime: float(masses[-1].sum() / self.mass) for regime, masses in self.forward.items()}

    @cached_property
    def circumstances(self):
        return latest_starts(self.model, self.rows, self.as_of, self.as_of)

    @cached_property
    def in_doubt(self):
        incidents = [row.date for row in self.rows if is_incident(self.model, row)]
        return {
            name
            for name, start in self.circumstances.items()
            if name in restraints(self.model) and any(day > start for day in incidents)
        }

    def days_ahead(self, horizon, at_large=False):
        """For each day of the forecast, the circumstances that the risk goes by."""
        left_out = restraints(self.model) if at_large else self.in_doubt
        days = [self.as_of + timedelta(ahead + 1) for ahead in range(horizon)]
        choices = [
            [latest_starts(self.model, rows, day, self.as_of).keys() - left_out for day in days]
            for rows in ([self.listed, self.rows] if self.plans else [self.rows])
        ]
        return (
            max(choices, key=lambda ahead: sum(self.incident_risks(ahead).values()))
            if self.plans
            else choices[0]
        )

    def sunk(self, regime, masses, ahead, diverted):
        total = dict.fromkeys(diverted, 0.0)
        for circumstances, days in groupby(ahead):
            onward, sinks = self.chain(regime, circumstances).move(len(list(days)), diverted)
            for name, chances in sinks.items():
                total[name] += float(masses @ chances / self.mass)
            masses = masses @ onward
        return total

    def incident_risks(self, ahead):
        """The chance that the next incident is of each kind, and comes within the days ``ahead``."""
        risks = {}
        for regime, chain in self.chains.items():
            for name, risk in self.sunk(
                regime, self.forward[regime][-1], ahead, chain.incidents + chain.events
            ).items():
                risks[name] = risks.get(name, 0) + risk
        return risks

    def risk(self, horizon=90):
        return sum(self.incident_risks(self.days_ahead(horizon)).values())

    def risk_at_large(self, horizon=90):
        if not restraints(self.model) & self.circumstances.keys():
            return None
        return sum(self.incident_risks(self.days_ahead(horizon, at_large=True)).values())

    def reach(self, state, ahead):
        """The chance of entering a state in the days ``ahead`` or, if no incident, being in it now."""
        total = 0
        for regime, chain in self.chains.items():
            there = np.array([name == state and name not in chain.incidents for name, _ in chain.cells])
            masses = self.forward[regime][-1]
            total += (
                float(masses @ there / self.mass) + self.sunk(regime, masses * ~there, ahead, [state])[state]
            )
        return total

    @cached_property
    def smoothed(self):
        """Period to the chance of each state at its end, given every row."""
        backward = {name: np.ones(len(chain.cells), np.longdouble) for name, chain in self.chains.items()}
        found = {}
        for i in reversed(range(len(self.periods))):
            found[self.periods[i]] = self.by_state(
                {name: self.forward[name][i] * backward[name] for name in backward}
            )
            backward = {name: self.matrices[name][i] @ backward[name] for name in backward}
        return found

    @property
    def tasks(self):
        """The chance that each task is under way now: the share of the mass left by certain word of it."""
        found = {}
        for task in self.model.get("tasks", {}):
            certain = Row(None, self.as_of, f"task:{task}", True, credibility=1.0)
            mass = 0
            for regime, masses in self.forward.items():
                before = masses[-2] if len(masses) > 1 else self.start(regime)
                mass += (before @ self.matrix(regime, self.periods[-1], [certain])).sum()
            found[task] = float(mass / self.mass)
        return found
