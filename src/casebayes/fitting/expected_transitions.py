"""The E-step for transitions: the posterior's expected count of each move from one period to the next."""

from typing import Any, NamedTuple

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
    to_plain,
    zero,
)
from casebayes.inference.forward_backward import (
    BACKWARD,
    FILTERED,
    LIKELIHOOD,
    PREDICTED,
    Boundaries,
    Chain,
    Trace,
    forward_backward,
    reset_at,
)
from casebayes.inference.matrix_powers import RADIX, factors_of
from casebayes.inference.simd import block_of, block_width, blockwise, load, stay_compact, store
from casebayes.inference.vectors import dot, multiply, rescale, vector_times_matrix
from casebayes.kernels import Bools, Floats, inner, kernel


class ExpectedCounts(NamedTuple):
    """The posterior's use of each part of a chain, added up over histories and encoded as ``logs`` says."""

    pairs: Floats
    """Shaped like ``Chain.powers``; times it, the moves made with each stored power."""
    taken: Floats
    """``[resets, regimes, cells]``"""
    begun: Floats
    """``[regimes, cells]``"""
    occupied: Floats
    """``[bundles, regimes, cells]``"""


@inner
def _add_products(a: Floats, b: Floats, logs: Logs, totals: Floats) -> None:
    for at in range(0, len(totals), block_width(logs)):
        store(totals, at, add_product(load(totals, at, logs), load(a, at, logs), load(b, at, logs), logs))


@blockwise
def _tally(at: int, lanes: Any, logs: Logs, before: Floats, after: Floats, pairs: Floats) -> bool:
    weight = load(after, at, lanes)
    for source in range(len(pairs)):
        row = pairs[source]
        store(row, at, add_product(load(row, at, lanes), block_of(before[source], lanes), weight, logs))
    return False


@blockwise
def _weigh(at: int, lanes: Any, logs: Logs, factor: float, ahead: Floats, predicted: Floats) -> bool:
    weight = times(load(ahead, at, lanes), block_of(factor, lanes), logs)
    store(ahead, at, weight)
    store(predicted, at, product(load(predicted, at, lanes), weight, logs))
    return False


@blockwise
def _occupy(
    at: int, lanes: Any, logs: Logs, chain: Chain, step: int, posterior: Floats, occupied: Floats
) -> bool:
    block = load(posterior, at, lanes)
    for place in range(chain.bundle_offsets[step], chain.bundle_offsets[step + np.uint64(1)]):
        total = occupied[chain.bundles[place]]
        store(total, at, plus(load(total, at, lanes), block, logs))
    return False


@inner
def _back_over_step(
    before: Floats,
    gap: int,
    powers: Floats,
    reset: int,
    regime: int,
    chain: Chain,
    logs: Logs,
    waited: Floats,
    after: Floats,
    pairs: Floats,
    taken: Floats,
) -> None:
    """Count a step's reset, then each digit of its gap. ``after`` is the backward message, and is spent."""
    stay_compact()
    rescale(before, from_plain(1.0, logs), logs, waited[0])
    levels = 0
    while levels == 0 or gap >= RADIX**levels:
        vector_times_matrix(
            waited[levels], powers[levels, gap // RADIX**levels % RADIX], logs, waited[levels + 1]
        )
        levels += 1
    if reset >= 0:
        rescale(chain.reset_from[reset, regime], dot(after, chain.reset_to[reset, regime], logs), logs, after)
        _add_products(waited[levels], after, logs, taken[reset, regime])
    for level in range(levels - 1, -1, -1):
        digit = gap // RADIX**level % RADIX
        _tally(len(after), logs, waited[level], after, pairs[level, digit])
        if level:
            rescale(after, from_plain(1.0, logs), logs, waited[level])
            for source in range(powers.shape[2]):
                after[source] = dot(powers[level, digit, source], waited[level], logs)


@inner
def _weigh_ahead(steps: int, probabilities: Floats, logs: Logs, trace: Trace) -> None:
    """Multiply each step's emissions into ``BACKWARD``, and make its scale the posterior's factor.

    A division is slow to finish, so these come first, where nothing waits for them.
    """
    for place in range(1, steps + 1):
        here = trace.masses[place]
        multiply(here[BACKWARD].size, logs, here[LIKELIHOOD], here[BACKWARD], here[BACKWARD], np.inf)
        for regime in range(len(probabilities)):
            ahead, factor = here[BACKWARD, regime], zero(logs)
            if probabilities[regime] > 0:
                factor = over(
                    from_plain(probabilities[regime], logs), dot(here[PREDICTED, regime], ahead, logs), logs
                )
            trace.scales[place, BACKWARD, regime] = factor


@inner
def _count_bundles(chain: Chain, history: int, trace: Trace, logs: Logs, occupied: Floats) -> None:
    """Scale ``BACKWARD`` by its factor, turn ``PREDICTED`` into the posterior, and add that up by bundle."""
    first, end = chain.offsets[history], chain.offsets[history + 1]
    _, regimes, width = occupied.shape
    for done in range(end - first):
        here, factors = trace.masses[np.uint64(done + 1)], trace.scales[np.uint64(done + 1), BACKWARD]
        for regime in range(regimes):
            _weigh(width, logs, factors[regime], here[BACKWARD, regime], here[PREDICTED, regime])
    # In a loop of their own, many bundles can be on their way from memory at once.
    for done in range(end - first):
        posterior = trace.masses[np.uint64(done + 1), PREDICTED]
        _occupy(regimes * width, logs, chain, np.uint64(first + done), posterior, occupied)


@inner
def _is_one_power(step: np.void) -> bool:
    return bool(step["gap"] < RADIX and not step["reset"])


@inner
def _count_moves(
    chain: Chain, history: int, trace: Trace, logs: Logs, waited: Floats, flows: ExpectedCounts
) -> None:
    """From the trace as ``_count_bundles`` leaves it. The usual steps are quicker in a loop of their own."""
    first, end = chain.offsets[history], chain.offsets[history + 1]
    regimes, width = flows.begun.shape
    for done in range(end - first):
        step = chain.steps[np.uint64(first + done)]
        if _is_one_power(step):
            last, here = trace.masses[np.uint64(done)], trace.masses[np.uint64(done + 1)]
            for regime in range(regimes):
                used = flows.pairs[regime, np.uint64(step.move), 0, np.uint8(step.gap)]
                _tally(width, logs, last[FILTERED, regime], here[BACKWARD, regime], used)
    for done in range(end - first):
        step = chain.steps[np.uint64(first + done)]
        if done and _is_one_power(step):
            continue
        reset = reset_at(chain, first + done) if step.reset else -1
        for regime in range(regimes):
            before, after = trace.masses[done, FILTERED, regime], trace.masses[done + 1, BACKWARD, regime]
            if not _is_one_power(step):
                own_powers, used = chain.powers[regime, step.move], flows.pairs[regime, step.move]
                _back_over_step(
                    before, step.gap, own_powers, reset, regime, chain, logs, waited, after, used, flows.taken
                )
            if done == 0:  # No time passes before a history's first step.
                _add_products(before, after, logs, flows.begun[regime])


@kernel
def count_transitions(
    chain: Chain,
    boundaries: Boundaries,
    logs: Logs,
    trace: Trace,
    with_moves: bool,
    flows: ExpectedCounts,
    log_likelihoods: Floats,
    may_underflow: Bools,
) -> None:
    """Fill in each history's log likelihood and, unless it is impossible or may underflow, count it.

    Unless ``with_moves``, only ``flows.occupied`` is counted.
    """
    stay_compact()
    waited = np.empty((chain.powers.shape[2] + 1, boundaries.start.shape[1]))
    probabilities = np.empty(len(boundaries.start))
    for history in range(len(may_underflow)):
        log_likelihoods[history], may_underflow[history] = forward_backward(
            chain, history, boundaries, logs, trace, probabilities
        )
        if not may_underflow[history] and log_likelihoods[history] > -np.inf:
            _weigh_ahead(chain.offsets[history + 1] - chain.offsets[history], probabilities, logs, trace)
            _count_bundles(chain, history, trace, logs, flows.occupied)
            if with_moves:
                _count_moves(chain, history, trace, logs, waited, flows)


@kernel
def distribute_over_powers(powers: Floats, logs: Logs, pairs: Floats, moves: Floats) -> None:
    """The reverse of ``fill_powers``: share each power's counts among its factors, down to one period.

    Fills in ``moves[kinds, regimes, from, to]`` from ``ExpectedCounts.pairs``, which is spent.
    """
    regimes, kinds, levels, digits, cells, _ = powers.shape
    for regime, kind in np.ndindex(regimes, kinds):
        own_powers, used = powers[regime, kind], pairs[regime, kind]
        for level, digit in np.ndindex(levels, digits):
            for source in range(cells):
                row, power = used[level, digit, source], own_powers[level, digit, source]
                for target in range(cells):
                    # A power that nothing uses may have overflowed.
                    is_used = row[target] > zero(logs)
                    row[target] = (
                        to_plain(product(row[target], power[target], logs), logs) if is_used else 0.0
                    )
        for level in range(levels - 1, -1, -1):
            for digit in range(digits - 1, 0 if level else 1, -1):
                left, right = factors_of(level, digit)
                for source, target in np.ndindex(cells, cells):
                    count, whole = (
                        used[level, digit, source, target],
                        own_powers[level, digit, source, target],
                    )
                    for middle in range(cells if count else 0):
                        way = product(
                            own_powers[left][source, middle], own_powers[right][middle, target], logs
                        )
                        part = count * share(way, floored(whole, logs), logs)
                        used[left][source, middle] += part
                        used[right][middle, target] += part
        for source in range(cells):
            for target in range(cells):
                moves[kind, regime, source, target] = used[0, 1, source, target]
