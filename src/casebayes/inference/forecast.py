"""What lies ahead of cases under their own circumstances: the risk, and curves over the horizon."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from casebayes.evidence.circumstances import Outlook, Outlooks, Schedule, within
from casebayes.inference.dynamics import Dynamics
from casebayes.inference.engine import Engine
from casebayes.inference.exponential import transition_matrix
from casebayes.kernels import Floats, Ints

_MOST_POINTS = 120


class Forecast(NamedTuple):
    days: Ints
    incidents: Floats
    """``[days, kinds of incident]``: the next incident has come, of this kind. Rows sum to the risk."""
    reach: Floats
    """``[days, states]``: the case is or has been in the state; if an incident, has entered it anew."""


def risk_tables(dynamics: Dynamics, outlooks: Sequence[Outlook], horizon: float) -> Floats:
    """``[outlooks, ..., regimes, cells, choices]``: the risk with plans and, if any has plans, without."""
    return risk_tables_for(outlooks, horizon)(dynamics)


def risk_tables_for(outlooks: Sequence[Outlook], horizon: float) -> Callable[[Dynamics], Floats]:
    """``risk_tables`` as a function of the dynamics, so that the schedules are sorted out once."""
    places: dict[Schedule, int] = {}
    choices = np.array(
        [
            [places.setdefault(within(each, horizon), len(places)) for each in (own.planned, own.unplanned)]
            for own in outlooks
        ]
    )
    if (choices[:, 0] == choices[:, 1]).all():
        choices = choices[:, :1]
    return lambda dynamics: np.moveaxis(dynamics.risks_by_cell(horizon, list(places))[choices], 1, -1)


def risks_of(engine: Engine, beliefs: Floats, outlooks: Outlooks, horizon: float) -> Floats:
    """By view, from normalised ``beliefs[views, regimes, cells]``. Plans count unless they lower the risk."""
    if not len(beliefs) or outlooks.distinct == [Outlook()]:
        return engine.risk(beliefs, horizon)
    tables = risk_tables(engine.dynamics, outlooks.distinct, horizon)[outlooks.of_view]
    return np.asarray(np.minimum(np.einsum("vrc,vrck->vk", beliefs, tables).max(axis=1), 1))


def risks_at_large(engine: Engine, beliefs: Floats, outlooks: Outlooks, horizon: float) -> Floats:
    """As :func:`risks_of`, with every restraint left out; NaN where none is in force."""
    risks = np.full(len(beliefs), np.nan)
    restrained = np.array([outlook.restrained for outlook in outlooks.distinct], bool)
    if restrained.any():
        free = [each.at_large(engine.vocabulary.restraints) for each in outlooks.distinct if each.restrained]
        own = restrained[outlooks.of_view]
        places = (np.cumsum(restrained) - 1)[outlooks.of_view[own]]
        risks[own] = risks_of(engine, beliefs[own], Outlooks(free, places), horizon)
    return risks


def schedule_for(engine: Engine, belief: Floats, outlook: Outlook, horizon: float) -> Schedule:
    """The circumstances that the risk of one ``belief[regimes, cells]`` goes by at this horizon."""
    planned, unplanned = within(outlook.planned, horizon), within(outlook.unplanned, horizon)
    if planned != unplanned and engine.risk(belief, horizon, unplanned) > engine.risk(
        belief, horizon, planned
    ):
        return unplanned
    return planned


def forecast(engine: Engine, belief: Floats, horizon: int, schedule: Schedule = ()) -> Forecast:
    """From a normalised ``belief[regimes, cells]``. The days include each on which the schedule changes."""
    cells, dynamics, schedule = engine.cells, engine.dynamics, within(schedule, horizon)
    days = np.linspace(0, horizon, min(horizon, _MOST_POINTS) + 1).round().astype(np.int64)
    changes, sets = np.array([(0, 0), *schedule], np.int64).T
    days = np.union1d(days, changes)
    gaps = np.diff(days, prepend=0)
    stretches = list(
        zip(sets[changes.searchsorted(days - gaps, "right") - 1].tolist(), gaps.tolist(), strict=True)
    )

    targets = np.eye(len(cells.phases), dtype=bool)

    def until_reached(circumstances: int) -> Floats:
        return np.stack([dynamics.generator(circumstances, target) for target in targets])

    there_now = (targets & ~cells.incident)[:, None, cells.state]
    elsewhere = np.where(there_now, 0, belief)
    reach = _sunk(until_reached, elsewhere, stretches)[..., 0] + (belief - elsewhere).sum(axis=(1, 2))
    return Forecast(days, _sunk(dynamics.until_incident, belief, stretches), np.minimum(reach, 1))


def _sunk(
    generator_under: Callable[[int], Floats], belief: Floats, stretches: list[tuple[int, int]]
) -> Floats:
    """``[stretches, ..., sinks]``: the mass in each sink after each set and its days, summed over regimes."""
    cells = belief.shape[-1]
    rates = {circumstances: generator_under(circumstances) for circumstances in {on for on, _ in stretches}}
    moves = {(on, days): transition_matrix(rates[on], days) for on, days in set(stretches)}
    *outer, size = moves[stretches[0]].shape[:-1]
    masses = np.zeros((len(stretches) + 1, *outer, 1, size))
    masses[0, ..., 0, :cells] = belief
    for point, stretch in enumerate(stretches):
        np.matmul(masses[point], moves[stretch], out=masses[point + 1])
    return np.asarray(masses[1:, ..., 0, cells:].sum(axis=-2))
