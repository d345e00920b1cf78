"""Random numbers that depend only on what they are for.

Each is a hash of the seed, the case's number, the period and a purpose. So cases can be drawn in any
batches, and two runs that differ in one respect share all their other luck.
"""

from hashlib import blake2b

import numpy as np
from numpy.typing import ArrayLike, NDArray

from casebayes.kernels import Bools, Floats, Ints

Keys = NDArray[np.uint64]

_CHANCE_BITS = 44
MAX_CATEGORICAL_ROWS = 1 << 62 - _CHANCE_BITS


def _scramble(keys: Keys) -> Keys:
    """The SplitMix64 output function, in place."""
    keys ^= keys >> np.uint64(30)
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def _digest(text: str) -> np.uint64:
    return np.uint64(int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little"))


def branch(keys: Keys | np.uint64, numbers: Ints) -> Keys:
    """An independent key for each number, broadcast against ``keys``."""
    return _scramble(keys + (numbers + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))


def case_keys(seed: int, numbers: Ints) -> Keys:
    """The key from which all of each case's draws come."""
    return branch(_digest(f"seed {seed}"), numbers)


def uniform(keys: Keys, purpose: str) -> Floats:
    """One number strictly between 0 and 1 for each key: the same whenever the purpose is the same."""
    bits = _scramble(keys ^ _digest(purpose)) >> np.uint64(12)
    return (bits.view(np.int64) + 0.5) * 2.0**-52


def between(first: ArrayLike, last: ArrayLike, chance: Floats) -> Ints:
    """A whole number from ``first`` to ``last``, each as likely as the rest."""
    picked: Ints = np.add(first, (chance * (np.subtract(last, first) + 1)).astype(np.int64))
    return picked


def spaced(period: Ints, case: Ints, day: Ints, until: Ints) -> Bools:
    """Of items in order of period, keep those that come no sooner than the last kept one's ``until``."""
    kept = np.zeros(len(day), bool)
    due = np.full(case.max(initial=0) + 1, day.min(initial=0))
    for of_period in np.split(np.arange(len(day)), np.flatnonzero(np.diff(period)) + 1):
        on_time = of_period[day[of_period] >= due[case[of_period]]]
        kept[on_time] = True
        due[case[on_time]] = until[on_time]
    return kept


class Categorical:
    """Rows of weights to pick from. An outcome of weight 0 is never picked."""

    def __init__(self, weights: ArrayLike) -> None:
        running = np.cumsum(np.atleast_2d(np.asarray(weights, float)), axis=-1)
        running = (running / running[..., -1:]).reshape(-1, running.shape[-1])
        # Rows lie end to end on one line of whole numbers, so that one exact search serves them all.
        starts = np.arange(len(running))[:, None] << _CHANCE_BITS
        self._edges = (starts + (running * 2.0**_CHANCE_BITS).astype(np.int64)).ravel()
        self._width = running.shape[1]

    def pick(self, chance: Floats, row: Ints | int = 0) -> Ints:
        """The outcome that each uniform number falls on, in its own row."""
        point = (row << _CHANCE_BITS) + (chance * 2.0**_CHANCE_BITS).astype(np.int64)
        picked: Ints = np.searchsorted(self._edges, point, side="right") - row * self._width
        return picked
