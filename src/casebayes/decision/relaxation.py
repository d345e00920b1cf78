"""The allocation in which a case may be split between options, solved by the dual simplex method.

Every constraint bears only on how many cases get each option. So each case keeps a *key* option, and the
basis has just one slot for each constraint, however many cases there are. One step of the method moves
the prices past any number of cases that change their key.
"""

import time
from typing import NamedTuple

import numpy as np

from casebayes.kernels import Floats, Ints

TOLERANCE = 1e-8
_SLACK = -1
_STEPS_PER_CONSTRAINT = 50


class SimplexBasis(NamedTuple):
    key: Ints
    """Each case's key option."""
    case: Ints
    """By slot: a case that is split, or ``_SLACK``."""
    column: Ints
    """By slot: that case's further option, or the constraint that has room to spare."""

    @staticmethod
    def unconstrained(loss: Floats, constraints: int) -> "SimplexBasis":
        return SimplexBasis(loss.argmin(axis=0), np.full(constraints, _SLACK), np.arange(constraints))


class Relaxed(NamedTuple):
    basis: SimplexBasis
    counts: Floats
    """By option; fractional where cases are split."""
    rounded: Ints
    """By case: the option with the largest share."""
    prices: Floats
    """The dual price of each constraint."""
    bound: float
    """No plan has less loss, whether or not the method finished. Infinite if none fits."""
    solved: bool


def relax(
    loss: Floats, rows: Floats, limits: Floats, start: SimplexBasis, cutoff: float, deadline: float
) -> Relaxed:
    """Minimise ``loss[options, cases]`` subject to ``rows @ counts <= limits``.

    Stops early once the bound reaches ``cutoff``, or when another step would pass the ``deadline``.
    """
    basis = key, case, column = SimplexBasis(*(part.copy() for part in start))
    steps_left, began = _STEPS_PER_CONSTRAINT * len(rows), time.perf_counter()
    while True:
        split = np.flatnonzero(case != _SLACK)
        who, further = case[split], column[split]
        matrix, costs = np.eye(len(rows))[:, np.where(case == _SLACK, column, 0)], np.zeros(len(rows))
        matrix[:, split] = rows[:, further] - rows[:, key[who]]
        costs[split] = loss[further, who] - loss[key[who], who]
        inverse = np.linalg.inv(matrix)
        counts = np.bincount(key, minlength=len(loss)).astype(float)
        values = inverse @ (limits - rows @ counts)
        key_shares = 1 - (who[:, None] == who) @ values[split]
        if key_shares.min(initial=0) < min(values.min(), 0) - TOLERANCE:
            slot = split[key_shares.argmin()]
            key[case[slot]], column[slot] = column[slot], key[case[slot]]
            continue

        prices = np.maximum(-costs @ inverse, 0)
        priced = loss + (prices @ rows)[:, None]
        # Weak duality: this holds for any prices, so rounding error in the steps cannot spoil it.
        bound = float(priced.min(axis=0).sum() - prices @ limits)
        leaving = int(values.argmin())
        solved = bool(values[leaving] >= -TOLERANCE)
        now = time.perf_counter()
        if solved or bound >= cutoff or not steps_left or now + (now - began) > deadline:
            break
        steps_left, began = steps_left - 1, now
        if not _step(basis, leaving, -values[leaving], priced, prices, inverse[leaving], rows):
            bound = np.inf
            break

    np.add.at(counts, further, values[split])
    np.subtract.at(counts, key[who], values[split])
    rounded, mostly = key.copy(), values[split] > 0.5
    rounded[who[mostly]] = further[mostly]
    return Relaxed(basis, counts, rounded, prices, bound, solved)


def _step(
    basis: SimplexBasis,
    leaving: int,
    slope: float,
    priced: Floats,
    prices: Floats,
    direction: Floats,
    rows: Floats,
) -> bool:
    """Move the prices in ``direction`` for as long as the bound rises. False if it rises for ever."""
    rise = direction @ rows
    negligible = 1e-10 * np.abs(direction).max()
    is_split = np.zeros(priced.shape[1] + 1, bool)
    is_split[np.delete(basis.case, leaving)] = True

    # The events on the way, by distance. A price that reaches zero ends the step, as does a split case.
    target = np.flatnonzero(direction < -negligible)
    distance, mover = prices[target] / -direction[target], np.full(len(target), _SLACK)
    flattening = np.full(len(target), np.inf)
    cases, held, reached = np.arange(priced.shape[1]), basis.key, np.zeros(priced.shape[1])
    ends = False
    while len(cases):
        own = priced if len(cases) == priced.shape[1] else priced[:, cases]
        every, gain = np.arange(len(cases)), rise[held] - rise[:, None]
        crossing = np.divide(
            own - own[held, every], gain, out=np.full(own.shape, np.inf), where=gain > negligible
        )
        at = np.maximum(crossing.min(axis=0), reached)
        moving = np.flatnonzero(at <= distance[-1] if ends else at < np.inf)
        to, known = crossing[:, moving].argmin(axis=0), len(distance)
        distance = np.concatenate([distance, at[moving]])
        mover, target = np.concatenate([mover, cases[moving]]), np.concatenate([target, to])
        flattening = np.concatenate([flattening, np.where(is_split[cases[moving]], np.inf, gain[to, moving])])
        order = distance.argsort(kind="stable")
        last = int(np.searchsorted(flattening[order].cumsum(), slope - TOLERANCE / 2))
        ends, order, passed = last < len(order), order[: last + 1], order[:last]
        passed = np.sort(passed[passed >= known])
        cases, held, reached = mover[passed], target[passed], distance[passed]
        distance, mover, target, flattening = distance[order], mover[order], target[order], flattening[order]
    if ends:
        basis.key[mover[:-1]] = target[:-1]
        basis.case[leaving], basis.column[leaving] = mover[-1], target[-1]
    return ends
