"""The forward and backward passes. Regimes never mix, so each keeps a scale of its own.

Vectors over cells are padded with zeros to whole blocks, and numbers are held as ``logs`` says.
"""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    add_product,
    floored,
    from_plain,
    hold,
    is_fragile,
    one,
    over,
    pad,
    plus,
    times,
    to_log,
    to_plain,
    zero,
)
from casebayes.inference.lanes import any_between, block_of, block_total, block_width, load, padded, store
from casebayes.kernels import Bools, Floats, Ints, Records, inner, kernel

RUNGS = 16
"""A gap is written in this base, and each digit costs one product with a stored power."""

_RESCALE_BELOW = 1e-20


class Chain(NamedTuple):
    """Histories' steps, ready for a pass."""

    steps: Records
    offsets: Ints
    pattern: Records
    """``[steps]``: a place in the next two."""
    likelihood: Floats
    """``[patterns, regimes, cells]``"""
    log_scale: Floats
    """``[patterns]``"""
    eventful: Ints
    """The steps that have an event, which gathers the mass and deals it out anew."""
    gathered: Floats
    """``[events, regimes, cells]``"""
    dealt: Floats
    """``[events, regimes, cells]``"""


@inner
def carry(vector: Floats, matrix: Floats, logs: Logs, result: Floats) -> bool:
    """``result = vector @ matrix``; say if it is fragile."""
    fragile, sources = False, len(matrix)
    for at in range(0, len(result), block_width(logs)):
        # Two running sums, so that each addition need not wait for the last.
        even = odd = block_of(zero(logs), logs)
        for pair in range(sources // 2):
            even = add_product(even, block_of(vector[2 * pair], logs), load(matrix[2 * pair], at, logs), logs)
            odd = add_product(
                odd, block_of(vector[2 * pair + 1], logs), load(matrix[2 * pair + 1], at, logs), logs
            )
        if sources % 2:
            even = add_product(
                even, block_of(vector[sources - 1], logs), load(matrix[sources - 1], at, logs), logs
            )
        block = plus(even, odd, logs)
        store(result, at, block)
        fragile |= is_fragile(block, logs)
    return fragile


@inner
def rescale(vector: Floats, factor: float, logs: Logs, result: Floats) -> bool:
    fragile = False
    for at in range(0, len(result), block_width(logs)):
        block = times(load(vector, at, logs), block_of(factor, logs), logs)
        store(result, at, block)
        fragile |= is_fragile(block, logs)
    return fragile


@inner
def dot(a: Floats, b: Floats, logs: Logs) -> float:
    sums = block_of(zero(logs), logs)
    for at in range(0, len(a), block_width(logs)):
        sums = add_product(sums, load(a, at, logs), load(b, at, logs), logs)
    return floored(block_total(sums), logs)


@inner
def _wait(vector: Floats, gap: int, ladder: Floats, logs: Logs, spare: Floats, result: Floats) -> bool:
    """Move by ``gap`` periods; say if the result is fragile. ``ladder[level, digit]`` is as in ``climb``."""
    fragile = carry(vector, ladder[0, gap & (RUNGS - 1)], logs, result)
    level = 0
    while gap >= RUNGS:
        level, gap = level + 1, gap // RUNGS
        rescale(result, one(logs), logs, spare)
        fragile |= carry(spare, ladder[level, gap & (RUNGS - 1)], logs, result)
    return fragile


@inner
def _update(vector: Floats, likelihood: Floats, logs: Logs, result: Floats) -> tuple[float, bool]:
    """Weigh, and rescale if that leaves little. Give the log of the scale, and if it is fragile."""
    is_large = False
    for at in range(0, len(result), block_width(logs)):
        block = times(load(vector, at, logs), load(likelihood, at, logs), logs)
        store(result, at, block)
        is_large |= any_between(block, from_plain(_RESCALE_BELOW, logs), np.inf)
    if is_large:
        return 0.0, False
    total = dot(vector, likelihood, logs)
    if total > zero(logs):
        rescale(result, over(one(logs), total, logs), logs, result)
    return to_log(total, logs), is_fragile(total, logs)


@inner
def event_at(chain: Chain, step: int) -> int:
    low, high = 0, len(chain.eventful)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if chain.eventful[middle] <= step else (low, middle)
    return low


@inner
def factors_of(level: int, digit: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The two rungs whose product is this one."""
    if digit == 0:
        return (0, 0), (0, 0)
    if digit == 1:
        return (level - 1, RUNGS - 1), (level - 1, 1)
    return (level, digit - 1), (level, 1)


def empty_ladder(regimes: int, cells: int, longest_gap: int, logs: Logs) -> Floats:
    """``[regimes, anchored, levels, RUNGS, from, to]``, with only the zeroth power in place."""
    levels = 1
    while RUNGS**levels <= longest_gap:
        levels += 1
    ladder = padded(regimes, 2, levels, RUNGS, cells, cells)
    ladder[:, :, 0, 0] = pad(hold(np.eye(cells), logs), logs)
    return ladder


@kernel
def climb(move: Floats, logs: Logs, ladder: Floats) -> None:
    """Fill in ``ladder[regime, anchored, level, digit]`` with the move to the power digit × RUNGS^level."""
    regimes, _, levels, _, cells, _ = ladder.shape
    for regime, anchored in np.ndindex(regimes, 2):
        powers = ladder[regime, anchored]
        for row in range(cells):
            rescale(move[regime, anchored, row], one(logs), logs, powers[0, 1, row])
        for level in range(levels):
            for digit in range(0 if level else 2, RUNGS):
                left, right = factors_of(level, digit)
                for row in range(cells):
                    product = powers[level, digit, row]
                    carry(powers[left][row], powers[right], logs, product)
                    rescale(product, one(logs), logs, product)


@kernel
def forward(
    chain: Chain,
    first_history: int,
    ladder: Floats,
    logs: Logs,
    belief: Floats,
    belief_scale: Floats,
    kept: Ints,
    masses: Floats,
    scales: Floats,
    fragile: Bools,
) -> None:
    """Carry ``belief[histories, regimes, cells]`` and the log of its scale from start to end, in place.

    For the ``kept`` steps, which are in order, also fills in ``masses[2, kept, regimes, cells]``, before
    and after the observations, and their ``scales``. These need one more place, for the other steps.
    ``ladder[regimes, anchored]`` holds powers of the move.
    """
    spare = np.empty(belief.shape[2])
    predicted, filtered, predicted_scale, scale = masses[0], masses[1], scales[0], scales[1]
    done = 0
    for history in range(len(belief)):
        first, end = chain.offsets[first_history + history], chain.offsets[first_history + history + 1]
        unsafe, done_before = False, done
        for regime in range(belief.shape[1]):
            done = done_before
            mass, log_scale = belief[history, regime], belief_scale[history, regime]
            for at in range(first, end):
                step, pattern, slot = chain.steps[at], chain.pattern[at], len(kept)
                if done < len(kept) and kept[done] == at:
                    slot, done = done, done + 1
                predicted_scale[slot, regime] = log_scale
                ahead = predicted[slot, regime]
                unsafe |= _wait(mass, step.gap, ladder[regime, step.anchored], logs, spare, ahead)
                if step.event:
                    event = event_at(chain, at)
                    gathered = dot(ahead, chain.gathered[event, regime], logs)
                    unsafe |= rescale(chain.dealt[event, regime], gathered, logs, ahead)
                mass = filtered[slot, regime]
                taken_out, too_much = _update(ahead, chain.likelihood[pattern, regime], logs, mass)
                unsafe |= too_much
                log_scale += taken_out + chain.log_scale[pattern]
                scale[slot, regime] = log_scale
            unsafe |= rescale(mass, one(logs), logs, belief[history, regime])
            belief_scale[history, regime] = log_scale
        fragile[history] = unsafe


@kernel
def backward(
    chain: Chain,
    first_history: int,
    ladder: Floats,
    worth: Floats,
    logs: Logs,
    ahead: Floats,
    scale: Floats,
    fragile: Bools,
) -> None:
    """Fill in ``ahead[steps, regimes, cells]``: the likelihood of all later steps, times a final ``worth``.

    ``ladder`` holds the powers transposed. ``fragile`` is only ever set, not cleared.
    """
    spare, weighed = np.empty(ahead.shape[2]), np.empty(ahead.shape[2])
    first_step = chain.offsets[first_history]
    for history in range(len(fragile)):
        first, end = chain.offsets[first_history + history], chain.offsets[first_history + history + 1]
        for regime in range(ahead.shape[1] if end > first else 0):
            unsafe = rescale(worth[regime], one(logs), logs, ahead[end - 1 - first_step, regime])
            scale[end - 1 - first_step, regime] = log_scale = 0.0
            for at in range(end - 1, first, -1):
                step, pattern, slot = chain.steps[at], chain.pattern[at], at - first_step
                taken_out, too_much = _update(
                    ahead[slot, regime], chain.likelihood[pattern, regime], logs, weighed
                )
                log_scale += taken_out + chain.log_scale[pattern]
                scale[slot - 1, regime] = log_scale
                if step.event:
                    event = event_at(chain, at)
                    dealt = dot(weighed, chain.dealt[event, regime], logs)
                    unsafe |= rescale(chain.gathered[event, regime], dealt, logs, weighed)
                powers = ladder[regime, step.anchored]
                unsafe |= too_much | _wait(weighed, step.gap, powers, logs, spare, ahead[slot - 1, regime])
            fragile[history] |= unsafe


@kernel
def combine(
    offsets: Ints,
    filtered: Floats,
    ahead: Floats,
    regime_share: Floats,
    cell_state: Records,
    logs: Logs,
    smoothed: Floats,
    fragile: Bools,
) -> None:
    """Fill in ``smoothed[steps, states]`` from both passes and each history's final shares of the regimes."""
    joint = np.empty(filtered.shape[2])
    for history in range(len(fragile)):
        for at in range(offsets[history], offsets[history + 1]):
            for state in range(smoothed.shape[1]):
                smoothed[at, state] = 0.0
            for regime in range(filtered.shape[1]):
                if regime_share[history, regime] == 0:
                    continue
                total = dot(filtered[at, regime], ahead[at, regime], logs)
                fragile[history] |= is_fragile(total, logs)
                factor = block_of(over(from_plain(regime_share[history, regime], logs), total, logs), logs)
                for cell in range(0, len(joint), block_width(logs)):
                    both = times(
                        load(filtered[at, regime], cell, logs), load(ahead[at, regime], cell, logs), logs
                    )
                    store(joint, cell, times(both, factor, logs))
                for cell in range(len(cell_state)):
                    smoothed[at, cell_state[cell]] += to_plain(joint[cell], logs)
