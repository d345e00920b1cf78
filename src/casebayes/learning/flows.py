"""Expected moves: how much of the posterior passes along each way from one period's cell to the next's."""

import math

import numpy as np

from casebayes.inference.arithmetic import Logs, add_product, floored, from_plain, over, times
from casebayes.inference.lanes import block_of, block_width, load, store
from casebayes.inference.passes import RUNGS, Chain, carry, dot, event_at, factors_of, rescale
from casebayes.kernels import Bools, Floats, Ints, inner, kernel


@inner
def product(a: float, b: float, logs: Logs) -> float:
    """With no floor, for factors whose product is about to become a plain share of the posterior."""
    if logs is None:
        return a * b
    return a + b


@inner
def share(part: float, whole: float, logs: Logs) -> float:
    """A plain ratio, or 0 where the whole is nothing."""
    if logs is None:
        return part / whole if whole > 0 else 0.0
    return math.exp(part - whole) if whole > -np.inf else 0.0


@inner
def _add_products(a: Floats, b: Floats, logs: Logs, totals: Floats) -> None:
    for at in range(0, len(totals), block_width(logs)):
        store(totals, at, add_product(load(totals, at, logs), load(a, at, logs), load(b, at, logs), logs))


@inner
def _tally(before: Floats, after: Floats, logs: Logs, pairs: Floats) -> None:
    for at in range(0, len(after), block_width(logs)):
        worth = load(after, at, logs)
        for source in range(len(pairs)):
            row = pairs[source]
            store(row, at, add_product(load(row, at, logs), block_of(before[source], logs), worth, logs))


@inner
def _back_over_step(
    before: Floats,
    gap: int,
    ladder: Floats,
    event: int,
    regime: int,
    chain: Chain,
    logs: Logs,
    waited: Floats,
    after: Floats,
    pairs: Floats,
    taken: Floats,
) -> None:
    """Tally a step's event, then each digit of its gap. ``after`` is the worth of each cell, and is spent."""
    rescale(before, from_plain(1.0, logs), logs, waited[0])
    levels = 0
    while levels == 0 or gap >= RUNGS**levels:
        carry(waited[levels], ladder[levels, gap // RUNGS**levels % RUNGS], logs, waited[levels + 1])
        levels += 1
    if event >= 0:
        rescale(chain.gathered[event, regime], dot(after, chain.dealt[event, regime], logs), logs, after)
        _add_products(waited[levels], after, logs, taken[event, regime])
    for level in range(levels - 1, -1, -1):
        digit = gap // RUNGS**level % RUNGS
        _tally(waited[level], after, logs, pairs[level, digit])
        if level:
            rescale(after, from_plain(1.0, logs), logs, waited[level])
            for source in range(ladder.shape[2]):
                after[source] = dot(ladder[level, digit, source], waited[level], logs)


@kernel
def count_moves(
    chain: Chain,
    first_history: int,
    ladder: Floats,
    start: Floats,
    predicted: Floats,
    filtered: Floats,
    ahead: Floats,
    regime_odds: Floats,
    skipped: Bools,
    slots: Ints,
    logs: Logs,
    pairs: Floats,
    taken: Floats,
    begun: Floats,
    occupied: Floats,
) -> None:
    """Add up the posterior's use of each stored power, each event's cells, the first cells, and each step's.

    The totals are held as ``logs`` says. ``pairs`` is shaped like ``ladder``, and times it gives the moves.
    ``occupied[slots[step]]`` takes a step's posterior.
    """
    regimes, width = start.shape
    waited, after = np.empty((ladder.shape[2] + 1, width)), np.empty(width)
    first_step = chain.offsets[first_history]
    for history in range(len(skipped)):
        first, end = chain.offsets[first_history + history], chain.offsets[first_history + history + 1]
        for regime in range(0 if skipped[history] else regimes):
            if not regime_odds[history, regime] > 0:
                continue
            odds = from_plain(regime_odds[history, regime], logs)
            for at in range(first, end):
                step, own, likelihood = (
                    chain.steps[at],
                    at - first_step,
                    chain.likelihood[chain.pattern[at], regime],
                )
                for cell in range(0, width, block_width(logs)):
                    store(
                        after,
                        cell,
                        times(load(likelihood, cell, logs), load(ahead[own, regime], cell, logs), logs),
                    )
                rescale(after, over(odds, dot(predicted[own, regime], after, logs), logs), logs, after)
                _add_products(predicted[own, regime], after, logs, occupied[slots[own], regime])
                before = filtered[own - 1, regime] if at > first else start[regime]
                used = pairs[regime, step.anchored]
                if step.gap < RUNGS and not step.event:
                    _tally(before, after, logs, used[0, step.gap])
                else:
                    event, powers = event_at(chain, at) if step.event else -1, ladder[regime, step.anchored]
                    _back_over_step(
                        before, step.gap, powers, event, regime, chain, logs, waited, after, used, taken
                    )
                if at == first:  # No time passes before a history's first step.
                    _add_products(before, after, logs, begun[regime])


@kernel
def descend(ladder: Floats, logs: Logs, moves: Floats) -> None:
    """Undo ``passes.climb``: hand each power's moves to its factors, until one period's rung has all."""
    regimes, _, levels, _, cells, _ = ladder.shape
    for regime, anchored in np.ndindex(regimes, 2):
        powers, used = ladder[regime, anchored], moves[regime, anchored]
        for level in range(levels - 1, -1, -1):
            for digit in range(RUNGS - 1, 0 if level else 1, -1):
                left, right = factors_of(level, digit)
                for source, target in np.ndindex(cells, cells):
                    count, whole = used[level, digit, source, target], powers[level, digit, source, target]
                    for middle in range(cells if count else 0):
                        way = product(powers[left][source, middle], powers[right][middle, target], logs)
                        part = count * share(way, floored(whole, logs), logs)
                        used[left][source, middle] += part
                        used[right][middle, target] += part
