"""The distribution of one case's number of incidents, and of its state, some days ahead."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from casebayes.decision.poisson_binomial import NOISE
from casebayes.errors import InputError
from casebayes.evidence.circumstances import Schedule
from casebayes.inference import Engine
from casebayes.inference.dynamics import Dynamics, stretches_of
from casebayes.kernels import Floats

MAX_INCIDENTS = 2048
"""The most incidents that one case may have within the horizon."""

Matrices = NDArray[Any]


def incident_chances(
    engine: Engine, days: int, schedules: Sequence[Schedule], kind: int | None = None, arriving: bool = False
) -> Floats:
    """``[schedules, regimes, cells, numbers]``: the chances of 0, 1, 2 and more incidents.

    Of one ``kind``, or of any. With ``arriving``, for a case referred at a random moment within the days.

    The number's generating function is a product of matrix exponentials. It is evaluated at roots of unity
    and inverted, with more roots until the mean agrees with the exact one, so that none has wrapped round.
    """
    dynamics, cells = engine.dynamics, engine.cells
    kinds = np.ones(len(dynamics.harms)) if kind is None else np.eye(len(dynamics.harms))[kind]
    mean = dynamics.expected_incidents(days, schedules) @ kinds
    # An incident state leads to its first phase, and an incident event back to the cell that it left.
    landings = [np.eye(len(cells))[[first] * len(cells)] for first in cells.first[cells.incident]]
    landings += [np.eye(len(cells))] * len(engine.model.incident_events)
    counted_landings = np.reshape(landings, (-1, len(cells), len(cells))) * kinds[:, None, None]

    def marked(circumstances: int) -> Matrices:
        into = dynamics.until_incident(circumstances)[:, : len(cells), len(cells) :]
        counted = np.einsum("rck,kcd->rcd", into, counted_landings)
        roots = np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size)
        return np.asarray(dynamics.generator(circumstances) + (roots - 1)[:, None, None, None] * counted)

    def chances(averaged: bool) -> Floats:
        ends = np.ones((len(cells), 1))
        values = _propagate(dynamics, (kind, size), marked, days, schedules, ends, averaged)[..., 0]
        return np.moveaxis(np.fft.irfft(values, size, axis=1), 1, -1)

    size = 2 ** math.ceil(math.log2(min(16 + 2 * int(mean.max()), 2 * MAX_INCIDENTS)))
    while size <= MAX_INCIDENTS:
        found = chances(averaged=False)
        if np.allclose(found @ np.arange(size), mean, rtol=1e-9, atol=1e-11):
            found = chances(averaged=True) if arriving else found
            found = np.where(found > NOISE, found, 0)
            return found[..., : np.flatnonzero(found.any(axis=(0, 1, 2)))[-1] + 1]
        size *= 2
    raise InputError(
        f"One case could have more than {MAX_INCIDENTS:,} incidents in {days:g} days, which is the limit. "
        "Use a shorter horizon."
    )


def state_chances(engine: Engine, days: int, schedules: Sequence[Schedule], arriving: bool = False) -> Floats:
    """``[schedules, regimes, cells, states]``: the chance of being in each state after the days."""
    in_state = np.eye(len(engine.model.states))[engine.cells.state]
    dynamics = engine.dynamics
    return np.maximum(
        _propagate(dynamics, "states", dynamics.generator, days, schedules, in_state, arriving), 0
    )


def _propagate(
    dynamics: Dynamics,
    topic: Hashable,
    rates_under: Callable[[int], Matrices],
    days: int,
    schedules: Sequence[Schedule],
    ends: Floats,
    averaged: bool,
) -> Matrices:
    """By schedule: ``exp(rates × days) @ ends``, or with ``averaged`` its mean over all shorter times.

    ``topic`` names the rates, so that one day's exponentials serve every horizon.
    """
    cells, width = ends.shape

    def one_day(sets: list[int]) -> Matrices:
        return np.stack([_expm1(rates_under(each)) for each in sets])

    @cache
    def growth(circumstances: int, doublings: int) -> Matrices:
        """The exponential less the identity, which would swallow the digits of slow moves."""
        if doublings:
            half = growth(circumstances, doublings - 1)
            return np.asarray(2 * half + half @ half)
        if not averaged:
            return dynamics.remembered(("growth", topic), [circumstances], one_day)[0]
        # The integral is a corner of one larger exponential (Van Loan).
        rates = rates_under(circumstances)
        rates = np.pad(rates, [(0, 0)] * (rates.ndim - 2) + [(0, width)] * 2)
        rates[..., :cells, cells:] = ends / days
        return _expm1(rates)

    last = np.eye(cells + width)[:, cells:] if averaged else ends
    values = np.broadcast_to(last, (len(schedules), *growth(0, 0).shape[:-1], width)).astype(
        growth(0, 0).dtype
    )
    # Backwards from the last stretch, with all the schedules that share a set at that turn together.
    turns = defaultdict(list)
    for at, schedule in enumerate(schedules):
        for turn, (circumstances, length) in enumerate(reversed(stretches_of(schedule, days))):
            turns[turn, circumstances].append((at, length))
    for (_, circumstances), due in sorted(turns.items()):
        places, lengths = np.array(due, np.int64).T
        own = np.moveaxis(values[places], 0, -1)
        for bit in range(int(lengths.max()).bit_length()):
            grown = growth(circumstances, bit) @ own.reshape(*own.shape[:-2], -1)
            own += grown.reshape(own.shape) * (lengths >> bit & 1)
        values[places] = np.moveaxis(own, -1, 0)
    return values[..., :cells, :]


def _expm1(matrices: Matrices) -> Matrices:
    """By scaling and squaring, all at once. SciPy's wakes a thread pool for each small complex matrix."""
    halvings = math.ceil(math.log2(max(np.abs(matrices).sum(axis=-1).max(), 1)))
    scaled = matrices / 2**halvings
    term, growth = scaled, scaled.copy()
    for order in range(2, 20):
        term = term @ scaled / order
        growth += term
    for _ in range(halvings):
        growth = 2 * growth + growth @ growth
    return np.asarray(growth)
