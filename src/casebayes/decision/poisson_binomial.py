"""Exact distributions of totals over independent cases."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from casebayes.decision.losses import accumulate, generators
from casebayes.errors import InputError
from casebayes.inference import Engine
from casebayes.kernels import Floats, kernel

NEGLIGIBLE = 1e-18
MAX_INCIDENTS = 2048
"""The most incidents that one case may have within the horizon."""
_NOISE = 1e-15
_BLOCK = 256


@dataclass(frozen=True, slots=True)
class Count:
    """A number that is not known: its expected value, and a range that holds it at least 90 times in 100."""

    expected: float
    low: int
    high: int
    first: int
    probabilities: tuple[float, ...]
    """The chances of ``first``, ``first + 1`` and so on. Any other number has a chance below 1e-15."""

    @property
    def at_least_one(self) -> float:
        return 1.0 if self.first else min(math.fsum(self.probabilities[1:]), 1)


class Total(NamedTuple):
    """The chances of ``first``, ``first + 1`` and so on."""

    first: int
    chances: Floats

    def described(self) -> Count:
        chances = self.chances / self.chances.sum()
        low, high = np.searchsorted(chances.cumsum(), [0.05, 0.95]).tolist()
        start, last = np.flatnonzero(chances >= _NOISE)[[0, -1]].tolist()
        expected = self.first + float(chances @ np.arange(len(chances)))
        shown = tuple(chances[start : last + 1].tolist())
        return Count(expected, self.first + low, self.first + high, self.first + start, shown)


def add(totals: Iterable[Total]) -> Total:
    """Convolve in pairs. There is no subtraction, so small chances keep their digits."""
    parts = list(totals) or [Total(0, np.ones(1))]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=False)
        joined = [_trimmed(a.first + b.first, np.convolve(a.chances, b.chances)) for a, b in pairs]
        parts = joined + parts[2 * len(joined) :]
    return parts[0]


def _trimmed(first: int, chances: Floats) -> Total:
    kept = np.flatnonzero(chances > NEGLIGIBLE)
    return Total(first + int(kept[0]), chances[kept[0] : kept[-1] + 1])


def total_of(chances: Floats) -> Total:
    """The sum over cases, from each one's chances ``[cases, numbers]`` of 0, 1, 2 and so on."""
    chances = np.ascontiguousarray(chances)
    return add(Total(*_add_in_turn(chances[at : at + _BLOCK])) for at in range(0, len(chances), _BLOCK))


def how_many(chances: Floats) -> Total:
    """How many of some independent events happen: the Poisson-binomial distribution."""
    chances = np.clip(chances, 0, 1)
    return total_of(np.stack([1 - chances, chances], axis=1))


@kernel
def _add_in_turn(chances: Floats) -> tuple[int, Floats]:
    room = len(chances) * (chances.shape[1] - 1) + 1
    current, following = np.empty(room), np.empty(room)
    current[0], low, high = 1.0, 0, 1
    for case in chances:
        width = len(case)
        while width > 1 and case[width - 1] <= NEGLIGIBLE:
            width -= 1
        following[low : high + width - 1] = 0
        source = current[low:high]
        for number in range(width):
            target, chance = following[low + number : high + number], case[number]
            for at in range(len(source)):
                target[at] += chance * source[at]
        current, following, high = following, current, high + width - 1
        while low < high - 1 and current[low] <= NEGLIGIBLE:
            low += 1
        while low < high - 1 and current[high - 1] <= NEGLIGIBLE:
            high -= 1
    return low, current[low:high].copy()


def poisson(mean: float, step: int = 1) -> Total:
    """A Poisson number of lots of ``step``."""
    if mean <= NEGLIGIBLE:
        return add([])
    reach = 10 * math.sqrt(mean) + 20
    numbers = np.arange(max(0, int(mean - reach)), int(mean + reach) + 1)
    logs = np.concatenate([[0], np.cumsum(np.log(mean / numbers[1:]))])
    chances = np.zeros((len(numbers) - 1) * step + 1)
    chances[::step] = np.exp(logs - logs.max())
    return _trimmed(int(numbers[0]) * step, chances / chances.sum())


def compound_poisson(arrivals: float, chances: Floats) -> Total:
    """The sum over a Poisson number of arrivals, each with these chances of 0, 1, 2 and so on."""
    return add(poisson(arrivals * chance, number) for number, chance in enumerate(chances.tolist()) if number)


class IncidentChances(NamedTuple):
    """``[regimes × cells, numbers]``: the chances of 0, 1, 2 and so on incidents within some days."""

    whole: Floats
    arriving: Floats
    """For a case that arrives at a random moment within them."""


def incident_chances(engine: Engine, days: float, kind: int | None = None) -> IncidentChances:
    """The distribution of the number of incidents of one ``kind``, or of any, counting repeats.

    The number's generating function is one matrix exponential. It is evaluated at roots of unity and
    inverted, with more roots until the mean agrees with the exact one, which shows that none wrapped round.
    """
    moves, into = generators(engine)
    regimes, cells, _ = moves.shape
    kinds = np.arange(into.shape[2]) if kind is None else np.array([kind])
    counted = np.zeros_like(moves)
    counted[:, :, engine.cells.first[engine.cells.incident][kinds]] = into[:, :, kinds]
    mean = accumulate(moves, counted.sum(axis=2, keepdims=True), days).ravel()
    size = 16
    while size <= MAX_INCIDENTS:
        roots = np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size)
        joined = np.zeros((len(roots), regimes, cells + 1, cells + 1), complex)
        joined[..., :cells, :cells] = (moves + (roots - 1)[:, None, None, None] * counted) * days
        joined[..., :cells, cells] = 1
        power = _exponential(joined)[..., :cells, :].reshape(len(roots), regimes * cells, cells + 1)
        whole, arriving = (
            np.fft.irfft(values, size, axis=0).T
            for values in (power[..., :cells].sum(axis=2), power[..., cells])
        )
        if np.allclose(whole @ np.arange(size), mean, rtol=1e-9, atol=1e-11):
            whole, arriving = (np.where(part > _NOISE, part, 0) for part in (whole, arriving))
            width = int(np.flatnonzero((whole + arriving).any(axis=0))[-1]) + 1
            return IncidentChances(whole[:, :width], arriving[:, :width])
        size *= 2
    raise InputError(
        f"One case could have more than {MAX_INCIDENTS:,} incidents in {days:g} days, which is the limit. "
        "Use a shorter horizon."
    )


def _exponential(matrices: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """By scaling and squaring, all at once. SciPy's wakes a thread pool for each small complex matrix."""
    halvings = math.ceil(math.log2(np.abs(matrices).sum(axis=-1).max()))
    scaled = matrices / 2**halvings
    # The identity is kept apart, or it would swallow the digits of slow moves.
    term, growth = scaled, scaled.copy()
    for order in range(2, 20):
        term = term @ scaled / order
        growth += term
    for _ in range(halvings):
        growth = 2 * growth + growth @ growth
    return np.asarray(growth + np.eye(matrices.shape[-1]))
