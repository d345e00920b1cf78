"""Exact distributions of totals over independent cases."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casebayes.kernels import Floats, kernel

NEGLIGIBLE = 1e-18
NOISE = 1e-15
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
        start, last = np.flatnonzero(chances >= NOISE)[[0, -1]].tolist()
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
    """The distribution of ``step`` times a Poisson count with this mean."""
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
