"""A signal's value, given which entry of its table it is drawn from."""

import math
from typing import Any

import numpy as np

from casebayes.kernels import Floats, Ints
from casebayes.model import Signal
from casebayes.simulation.draws import Categorical

_TABULATED_COUNTS = 256
_DIGITS_BELOW_SD = 4


def draw_values(signal: Signal, given: list[Any], entry: Ints, coverage: Floats, chance: Floats) -> Floats:
    """By inverse distribution function: 1 or 0 for yes or no, a level's index, a count or a measure."""
    match signal.kind:
        case "binary":
            return (chance < np.array(given)[entry]).astype(float)
        case "category":
            return Categorical(given).pick(chance, entry).astype(float)
        case "measure":
            return _measures(given, entry, chance)
    return draw_counts(np.array(given)[entry] * coverage, signal.dispersion, chance).astype(float)


def _measures(given: list[Any], entry: Ints, chance: Floats) -> Floats:
    from scipy.special import ndtri

    mean, sd = np.array([(normal.mean, normal.sd) for normal in given]).T
    decimals = _DIGITS_BELOW_SD - math.floor(math.log10(sd.min()))
    measures: Floats = np.round(mean[entry] + sd[entry] * ndtri(chance), decimals)
    return measures


def draw_counts(mean: Floats, dispersion: float | None, chance: Floats) -> Ints:
    """Poisson counts, or negative binomial ones if there is a ``dispersion``."""
    counts = np.zeros(len(mean), np.int64)
    # No count is 0 less often than a Poisson one, so most draws of a rare count end here.
    pending = np.flatnonzero(chance > np.exp(-mean))
    for one_mean in np.unique(mean[pending]):
        own = pending[mean[pending] == one_mean]
        counts[own] = _count_quantiles(one_mean, dispersion, chance[own])
    return counts


def _count_quantiles(mean: float, dispersion: float | None, chance: Floats) -> Ints:
    """The least count whose cumulative chance reaches each ``chance``."""
    from scipy.special import betaincc, pdtr

    def at_most(count: Ints) -> Floats:
        if dispersion is None:
            return np.asarray(pdtr(count, mean))
        return np.asarray(betaincc(count + 1, dispersion, mean / (mean + dispersion)))

    counts = np.searchsorted(at_most(np.arange(_TABULATED_COUNTS)), chance).astype(np.int64)
    if len(large := np.flatnonzero(counts == _TABULATED_COUNTS)):
        bits = _TABULATED_COUNTS.bit_length()
        while bits < 53 and at_most(np.array([1 << bits]))[0] < chance.max():
            bits += 1
        counts[large] = 0
        for bit in reversed(range(bits + 1)):
            counts[large] += (at_most(counts[large] + (1 << bit) - 1) < chance[large]) << bit
    return counts
