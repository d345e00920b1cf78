"""Expected moves: how much of the posterior passes along each way from one period's cell to the next's."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    add_product,
    floored,
    from_plain,
    over,
    plus,
    product,
    share,
    times,
    zero,
)
from casebayes.inference.forward_backward import (
    AHEAD,
    FILTERED,
    LIKELIHOOD,
    PREDICTED,
    Chain,
    Ends,
    Trace,
    both_ways,
    event_at,
)
from casebayes.inference.matrix_powers import RUNGS, factors_of
from casebayes.inference.simd import block_of, block_width, load, stay_compact, store
from casebayes.inference.vectors import carry, dot, rescale
from casebayes.kernels import Bools, Floats, inner, kernel


class Flows(NamedTuple):
    """The posterior's use of each part of a chain, added up over histories and held as ``logs`` says."""

    pairs: Floats
    """Shaped like the ladder; times it, the moves made with each stored power."""
    taken: Floats
    """``[events, regimes, cells]``"""
    begun: Floats
    """``[regimes, cells]``"""
    occupied: Floats
    """``[bundles, regimes, cells]``"""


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
    stay_compact()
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


@inner
def _weigh_ahead(steps: int, odds: Floats, logs: Logs, trace: Trace) -> None:
    """Bring each step's own likelihood into ``AHEAD``, with the factor that gives the posterior as its scale.

    A division is slow to finish, so these come first, where nothing waits for them.
    """
    for place in range(1, steps + 1):
        here = trace.masses[place]
        for regime in range(len(odds)):
            ahead, factor = here[AHEAD, regime], zero(logs)
            for cell in range(0, len(ahead), block_width(logs)):
                store(
                    ahead,
                    cell,
                    times(load(here[LIKELIHOOD, regime], cell, logs), load(ahead, cell, logs), logs),
                )
            if odds[regime] > 0:
                factor = over(from_plain(odds[regime], logs), dot(here[PREDICTED, regime], ahead, logs), logs)
            trace.scales[place, AHEAD, regime] = factor


@inner
def _count_history(
    chain: Chain,
    history: int,
    trace: Trace,
    logs: Logs,
    waited: Floats,
    posterior: Floats,
    flows: Flows,
) -> None:
    first, after, (regimes, width) = chain.offsets[history], trace.spare[0], posterior.shape
    for last in range(chain.offsets[history + 1] - first):
        at = np.uint64(first + last)
        step, here = chain.steps[at], trace.masses[last + 1]
        for regime in range(regimes):
            predicted, before = here[PREDICTED, regime], trace.masses[last, FILTERED, regime]
            factor = block_of(trace.scales[last + 1, AHEAD, regime], logs)
            for cell in range(0, width, block_width(logs)):
                worth = times(load(here[AHEAD, regime], cell, logs), factor, logs)
                store(after, cell, worth)
                store(posterior[regime], cell, product(load(predicted, cell, logs), worth, logs))
            used = flows.pairs[regime, step.move]
            if step.gap < RUNGS and not step.event:
                _tally(before, after, logs, used[0, np.uint8(step.gap)])
            else:
                event, powers = (
                    event_at(chain, first + last) if step.event else -1,
                    chain.ladder[regime, step.move],
                )
                _back_over_step(
                    before, step.gap, powers, event, regime, chain, logs, waited, after, used, flows.taken
                )
            if last == 0:  # No time passes before a history's first step.
                _add_products(before, after, logs, flows.begun[regime])
        for cell in range(0, regimes * width, block_width(logs)):
            block = load(posterior, cell, logs)
            for place in range(chain.bundle_offsets[at], chain.bundle_offsets[at + np.uint64(1)]):
                total = flows.occupied[chain.bundles[place]]
                store(total, cell, plus(load(total, cell, logs), block, logs))


@kernel
def count_flows(
    chain: Chain, ends: Ends, logs: Logs, trace: Trace, flows: Flows, log_likelihoods: Floats, fragile: Bools
) -> None:
    """Fill in each history's log likelihood and, unless it is impossible or fragile, add it to the flows."""
    stay_compact()
    waited = np.empty((chain.ladder.shape[2] + 1, ends.start.shape[1]))
    odds, posterior = np.empty(len(ends.start)), np.empty(ends.start.shape)
    for history in range(len(fragile)):
        log_likelihoods[history], fragile[history] = both_ways(chain, history, ends, logs, trace, odds)
        if not fragile[history] and log_likelihoods[history] > -np.inf:
            _weigh_ahead(chain.offsets[history + 1] - chain.offsets[history], odds, logs, trace)
            _count_history(chain, history, trace, logs, waited, posterior, flows)


@kernel
def descend(ladder: Floats, logs: Logs, moves: Floats) -> None:
    """Undo ``ladder.climb``: hand each power's moves to its factors, until one period's rung has all."""
    regimes, kinds, levels, _, cells, _ = ladder.shape
    for regime, kind in np.ndindex(regimes, kinds):
        powers, used = ladder[regime, kind], moves[regime, kind]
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
