"""One case, period by period. Each period is one matrix per regime, and nothing is ever rescaled."""

from functools import cached_property

import numpy as np

from tests.reference.chain import Chain
from tests.reference.counting import counted_evidence, open_at_start_of, rows_in_force, with_counts_pooled
from tests.reference.likelihood import likelihood
from tests.reference.rows import Row, first_day, period_of


def assess(model, reports, as_of, known_at=None):
    """Each case that has a row in force, by name. A row's ``position`` is its index in ``reports``."""
    rows = rows_in_force(model, reports, as_of, known_at)
    by_case = {}
    for row in rows:
        by_case.setdefault(reports[row.position]["case"], []).append(row)
    return {name: Case(model, of_case, as_of) for name, of_case in by_case.items()}


class Case:
    """The figures of one case. An impossible case has only ``possible`` and ``impossible_from``."""

    def __init__(self, model, rows, as_of):
        self.model, self.rows, self.as_of = model, rows, as_of
        self.regime_tables = model.get("regimes") or {"typical": {"prior": 1}}
        self.chains = {name: Chain(model, regime) for name, regime in self.regime_tables.items()}
        self.evidence = counted_evidence(model, rows, as_of)
        self.periods = range(period_of(model, min(row.date for row in rows)), period_of(model, as_of) + 1)
        self.matrices = {name: [self.matrix(name, period) for period in self.periods] for name in self.chains}
        self.forward = {name: self.run_forward(name) for name in self.chains}
        self.mass = sum(masses[-1].sum() for masses in self.forward.values())
        self.possible = bool(self.mass > 0)

    def in_period(self, rows, period):
        dated = [row for row in rows if period_of(self.model, row.date) == period]
        return sorted(dated, key=lambda row: row.date)

    def weigh(self, regime, rows):
        pooled = with_counts_pooled(self.model, rows, self.as_of)
        table = self.regime_tables[regime]
        by_state = {state: likelihood(self.model, table, state, pooled) for state in self.model["states"]}
        return np.diag([by_state[state] for state, _ in self.chains[regime].cells])

    def matrix(self, regime, period, supposed=()):
        """Move, anchor and evidence. ``supposed`` reports join the part after the last override."""
        chain, is_first = self.chains[regime], period == self.periods[0]
        rows = self.in_period(self.rows, period)
        incidents = [row for row in rows if row.signal == "incident"]
        matrix = chain.into_period(incidents[-1].value if incidents else None, is_first)
        if not is_first and not open_at_start_of(self.rows, first_day(self.model, period)):
            matrix = matrix @ chain.anchor()
        waiting = self.in_period(self.evidence, period)
        for row in rows:
            if row.signal == "override" and all(row.date > incident.date for incident in incidents):
                matrix = matrix @ self.weigh(regime, [early for early in waiting if early.date <= row.date])
                matrix = matrix @ chain.override(row.value, row.credibility)
                waiting = [late for late in waiting if late.date > row.date]
        return matrix @ self.weigh(regime, [*waiting, *supposed])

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

    def incident_risks(self, horizon):
        """The chance that the next incident is of each kind, and comes within the horizon."""
        risks = {}
        for regime, chain in self.chains.items():
            for name, chances in chain.move(horizon, chain.incidents)[1].items():
                risks[name] = risks.get(name, 0) + float(self.forward[regime][-1] @ chances / self.mass)
        return risks

    def risk(self, horizon=90):
        return sum(self.incident_risks(horizon).values())

    def reach(self, state, horizon):
        """The chance of entering a state within the horizon or, unless it is an incident, being in it now."""
        total = 0
        for regime, chain in self.chains.items():
            there = [name == state and name not in chain.incidents for name, _ in chain.cells]
            total += self.forward[regime][-1] @ np.where(there, 1, chain.move(horizon, [state])[1][state])
        return float(total / self.mass)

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
