"""A model's transition matrices under each set of circumstances, which is a number with a bit for each."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from casebayes.inference.generator import Cells, generator, transition
from casebayes.kernels import Floats
from casebayes.model import Model
from casebayes.model.schema import DAYS_PER_YEAR


class Dynamics:
    """Made from the model file alone, so that simulated cases are a check on the filter's own arrays."""

    def __init__(self, model: Model) -> None:
        self.model, self.cells = model, Cells.of(model)
        self.period_moves, self._daily_moves = map(lru_cache(1024), (self._over_a_period, self._over_a_day))

    def _generator(self, in_force: int) -> tuple[Floats, float]:
        """With a sink for each incident state; and the multiplier of incident events."""
        model, pace, incidents = self.model, 1.0, 1.0
        rates = np.array(
            [[s.next.get(to, 0) / (s.stay_days or 1) for to in model.states] for s in model.states.values()]
        )
        factors = np.ones_like(rates)
        for bit, each in enumerate(model.circumstances.values()):
            if in_force >> bit & 1:
                factors *= [[each.rates.get(a, {}).get(b, 1) for b in model.states] for a in model.states]
                pace, incidents = pace * each.pace, incidents * each.incidents
        factors[:, self.cells.incident] *= incidents
        paces = np.array([pace * regime.pace for regime in model.regimes.values()])
        return generator(self.cells, rates, paces, self.cells.incident, factors), incidents

    def _over_a_period(self, in_force: int) -> Floats:
        """``[regimes, cells, cells + incidents]``: where a period ends, or which incident cuts it short."""
        return transition(self._generator(in_force)[0], self.model.period_days)[:, : len(self.cells)]

    def _over_a_day(self, in_force: int) -> Floats:
        """With one more sink, for incident events."""
        rates, incidents = self._generator(in_force)
        rates, cells = np.pad(rates, ((0, 0), (0, 1), (0, 1))), np.arange(len(self.cells))
        for name in self.model.incident_events:
            events = incidents * event_rates(self.model, name)[:, self.cells.state]
            rates[:, cells, -1] += events
            rates[:, cells, cells] -= events
        return transition(rates, 1)

    def risk_by_cell(self, days_left: list[int], horizon: int) -> Floats:
        """``[regimes, cells]``, where each circumstance is in force for its first ``days_left``."""
        cells = len(self.cells)
        moves = np.eye(cells, cells + len(self.model.incident_states) + 1)
        for start, end in pairwise(sorted({0, horizon, *days_left})):
            in_force = sum(1 << bit for bit, left in enumerate(days_left) if left > start)
            moves = moves @ np.linalg.matrix_power(self._daily_moves(in_force), end - start)
        return np.minimum(moves[..., cells:].sum(axis=-1), 1)


def event_rates(model: Model, name: str) -> Floats:
    """``[regimes, states]``: an event signal's events a day."""
    scales = [regime.scales.get(name, 1) for regime in model.regimes.values()]
    return np.outer(scales, model.by_state(model.signals[name].given)) / DAYS_PER_YEAR
