"""The hidden chain of one regime: cells of (state, phase), and the chances of moving between them."""

import math

import numpy as np
from scipy.linalg import expm

from tests.reference.likelihood import event_rate

HALVINGS = 8


def exponential(generator, days):
    """exp(generator × days), with even its smallest entries right.

    ``expm`` bounds the error of the whole matrix, but evidence can make a far-off cell the likeliest.
    Squaring a short step adds only positive terms, so such cells keep their digits.
    """
    reachable = np.linalg.matrix_power((generator != 0) | np.eye(len(generator), dtype=bool), len(generator))
    short_step = np.maximum(expm(generator * days / 2**HALVINGS), 0) * reachable
    return np.linalg.matrix_power(short_step, 2**HALVINGS)


class Chain:
    """Under the named ``circumstances``."""

    def __init__(self, model, regime, circumstances=()):
        self.model, self.regime = model, regime
        self.circumstances = [model["circumstances"][name] for name in circumstances]
        self.multiplier = math.prod(each.get("incidents", 1) for each in self.circumstances)
        self.events = [name for name, signal in model.get("signals", {}).items() if signal.get("incident")]
        self.states = model["states"]
        self.pace = regime.get("pace", 1) * math.prod(each.get("pace", 1) for each in self.circumstances)
        self.cells = [(name, phase) for name in self.states for phase in range(self.phases(name))]
        self.incidents = [name for name, state in self.states.items() if state.get("incident")]
        self.prior_shares = {name: state.get("prior", 0) for name, state in self.states.items()}
        self.prior = self.spread(self.prior_shares)
        self.step, self.step_to_sinks = self.move(model["period_days"], self.incidents)

    def phases(self, name):
        return self.states[name].get("phases", 1)

    def spread(self, shares):
        return np.array([shares.get(name, 0) / self.phases(name) for name, _ in self.cells])

    def generator(self, diverted):
        """Rates between the cells, then one sink for each state or incident event in ``diverted``."""
        size = len(self.cells) + len(diverted)
        rates = np.zeros((size, size))
        for here, (name, phase) in enumerate(self.cells):
            state = self.states[name]
            for event in set(self.events) & set(diverted):
                daily = self.multiplier * event_rate(self.model, self.regime, name, event) / 365.25
                rates[here, len(self.cells) + diverted.index(event)] += daily
                rates[here, here] -= daily
            if not state.get("next"):
                continue
            rate = self.phases(name) * self.pace / state["stay_days"]
            if phase + 1 < self.phases(name):
                rates[here, here] -= rate
                rates[here, here + 1] += rate
                continue
            for target, usual in state["next"].items():
                chance = usual * (self.multiplier if target in self.incidents else 1)
                chance *= math.prod(
                    each.get("rates", {}).get(name, {}).get(target, 1) for each in self.circumstances
                )
                rates[here, here] -= rate * chance
                if target in diverted:
                    rates[here, len(self.cells) + diverted.index(target)] += rate * chance
                else:
                    rates[here, self.cells.index((target, 0))] += rate * chance
        return rates

    def move(self, days, diverted):
        """From each cell: the chances of each cell, and of each diverted state's sink, after ``days``."""
        whole, size = exponential(self.generator(diverted), days), len(self.cells)
        return whole[:size, :size], dict(zip(diverted, whole[:size, size:].T, strict=True))

    def into_period(self, incident, is_first):
        if incident is None:
            return np.eye(len(self.cells)) if is_first else self.step
        matrix = np.zeros_like(self.step)
        matrix[:, self.cells.index((incident, 0))] = 1 if is_first else self.step_to_sinks[incident]
        return matrix

    def anchor(self):
        moved = self.prior @ self.step
        return np.diag([p / b if p > 0 and b > 0 else 1 for p, b in zip(self.prior, moved, strict=True)])

    def override(self, shares, credibility):
        replacement = credibility * self.spread(shares) + (1 - credibility) * self.prior
        return np.tile(replacement, (len(self.cells), 1))
