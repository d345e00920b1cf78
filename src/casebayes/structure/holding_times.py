"""How long a state is held: an Erlang stay, from stays that ended and stays cut short."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from casebayes.kernels import Floats, Records

STAY = np.dtype([("days", np.float64), ("ended", np.bool_), ("under_way", np.bool_)])
"""``under_way`` marks a stay that had begun before it was first seen."""

PRIOR_SPREAD = 3.0
"""The standard deviation of the log of a mean stay: a factor of 20 either way."""
_POINTS = 61


class Holding(NamedTuple):
    """The likeliest mean stay, with its 95% credible interval given the number of phases."""

    days: float
    interval: tuple[float, float]
    phases: int
    log_marginal_likelihood: float


def fit_holding(stays: Records, typical_days: float, most_phases: int) -> Holding:
    """The prior centres the mean on ``typical_days``, and makes k phases 1/k² as likely as one."""
    distinct, times = np.unique(stays, return_counts=True)
    odds = 1 / np.arange(1, most_phases + 1) ** 2
    fits = [
        _with_phases(distinct, times.astype(float), typical_days, phases, chance)
        for phases, chance in enumerate((odds / odds.sum()).tolist(), 1)
    ]
    return max(fits, key=lambda fit: fit.log_marginal_likelihood)


def log_likelihood(stays: Records, times: Floats, phases: int, mean_days: Floats) -> Floats:
    """For each mean. As in a model, a stay under way is equally likely to be in any of its phases."""
    passed = np.arange(phases)
    # By [under way, ended]: the weight on having passed each number of phases in the time seen.
    weights = np.array(
        [[np.ones(phases), passed == phases - 1], [1 - passed / phases, np.full(phases, 1 / phases)]]
    )[stays["under_way"].astype(int), stays["ended"].astype(int)]
    rate = phases / mean_days
    terms = weights * stays["days"][:, None] ** passed / np.exp(gammaln(passed + 1))
    sums = np.log(terms @ rate ** passed[:, None])
    return np.asarray(times @ sums - rate * (times @ stays["days"]) + np.log(rate) * (times @ stays["ended"]))


def _with_phases(stays: Records, times: Floats, typical_days: float, phases: int, chance: float) -> Holding:
    centre = np.log(typical_days)

    def posterior(grid: Floats) -> Floats:
        prior = -0.5 * ((grid - centre) / PRIOR_SPREAD) ** 2 - np.log(PRIOR_SPREAD * np.sqrt(2 * np.pi))
        return np.asarray(prior + log_likelihood(stays, times, phases, np.exp(grid)))

    grid = np.linspace(centre - 20, centre + 20, _POINTS)
    while True:
        logs = posterior(grid)
        inside = np.flatnonzero(logs > logs.max() - 20)
        if len(inside) > _POINTS // 2:
            break
        grid = np.linspace(grid[max(inside[0] - 1, 0)], grid[min(inside[-1] + 1, _POINTS - 1)], _POINTS)
    grid = np.linspace(grid[0], grid[-1], 8 * _POINTS)
    logs = posterior(grid)
    mass, top = np.exp(logs - logs.max()), int(np.clip(logs.argmax(), 1, len(grid) - 2))
    before, peak, after = logs[top - 1 : top + 2]
    mode = grid[top] + (grid[1] - grid[0]) * (before - after) / (2 * (before - 2 * peak + after))
    low, high = np.exp(np.interp([0.025, 0.975], (mass.cumsum() - mass / 2) / mass.sum(), grid)).tolist()
    score = logs.max() + np.log(mass.sum() * (grid[1] - grid[0]) * chance)
    return Holding(float(np.exp(mode)), (low, high), phases, float(score))
