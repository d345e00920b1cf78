"""Curves over the horizon: an incident, each kind of incident, and reaching each state."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.engine import Engine
from casebayes.inference.generator import generator, transition
from casebayes.kernels import Floats, Ints

_MOST_POINTS = 120


class Forecast(NamedTuple):
    days: Ints
    incidents: Floats
    """``[days, incident states]``: the next incident has come and was of this kind. Rows sum to the risk."""
    reach: Floats
    """``[days, states]``: the case is or has been in the state; if an incident, has entered it anew."""


def forecast(engine: Engine, belief: Floats, horizon: int) -> Forecast:
    """From a normalised ``belief[regimes, cells]``."""
    cells, parameters = engine.cells, engine.parameters
    days = np.linspace(0, horizon, min(horizon, _MOST_POINTS) + 1).round().astype(np.int64)
    targets = np.eye(len(cells.phases), dtype=bool)
    until_reached = np.stack(
        [generator(cells, parameters.rates, parameters.pace, target) for target in targets]
    )
    there_now = (targets & ~cells.incident)[:, None, cells.state]
    elsewhere = np.where(there_now, 0, belief)
    reach = _sunk(until_reached, elsewhere, days)[..., 0] + (belief - elsewhere).sum(axis=(1, 2))
    return Forecast(days, _sunk(engine.until_incident, belief, days), np.minimum(reach, 1))


def _sunk(rates: Floats, belief: Floats, days: Ints) -> Floats:
    """``[days, ..., sinks]``: the mass in each sink, summed over regimes."""
    cells = belief.shape[-1]
    gaps = np.diff(days, prepend=0).tolist()
    moves = {gap: transition(rates, gap) for gap in set(gaps)}
    masses = np.zeros((len(days) + 1, *rates.shape[:-2], 1, rates.shape[-1]))
    masses[0, ..., 0, :cells] = belief
    for point, gap in enumerate(gaps):
        np.matmul(masses[point], moves[gap], out=masses[point + 1])
    return np.asarray(masses[1:, ..., 0, cells:].sum(axis=-2))
