"""The forward and backward passes. Regimes never mix, so each keeps a scale of its own."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    add_product,
    floored,
    from_log,
    is_fragile,
    one,
    over,
    times,
    to_log,
    to_plain,
    zero,
)
from casebayes.kernels import Bools, Floats, Ints, Records, inner, kernel

RUNGS = 16
"""A gap is written in this base, and each digit costs one product with a stored power."""


class Chain(NamedTuple):
    """Some histories' steps, ready for a pass. All numbers are held as ``logs`` says."""

    steps: Records
    offsets: Ints
    likelihood: Floats
    """``[steps, regimes, states]``"""
    log_scale: Floats
    """``[steps]``"""
    cell_state: Ints
    event: Ints
    """``[steps]``: a place in the next two, or -1. An event gathers the mass and deals it out anew."""
    gathered: Floats
    """``[events, regimes, cells]``"""
    dealt: Floats
    """``[events, regimes, cells]``"""


@inner
def _apply(vector: Floats, matrix: Floats, logs: Logs, result: Floats) -> None:
    """``result = vector @ matrix.T``"""
    for target in range(len(result)):
        total = zero(logs)
        for source in range(len(vector)):
            total = add_product(total, vector[source], matrix[target, source], logs)
        result[target] = total


@inner
def _copy(vector: Floats, result: Floats) -> None:
    for cell in range(len(vector)):
        result[cell] = vector[cell]


@inner
def _any_fragile(vector: Floats, logs: Logs) -> bool:
    fragile = False
    for cell in range(len(vector)):
        fragile |= is_fragile(vector[cell], logs)
    return fragile


@inner
def _wait(vector: Floats, gap: int, ladder: Floats, logs: Logs, spare: Floats, result: Floats) -> bool:
    """Move by ``gap`` periods; say if the result is fragile. ``ladder[level, digit]`` is as in ``climb``."""
    _apply(vector, ladder[0, gap % RUNGS], logs, result)
    fragile = False
    level, gap = 1, gap // RUNGS
    while gap:
        fragile |= _any_fragile(result, logs)
        _copy(result, spare)
        _apply(spare, ladder[level, gap % RUNGS], logs, result)
        level, gap = level + 1, gap // RUNGS
    return fragile | _any_fragile(result, logs)


@inner
def _redeal(vector: Floats, gathered: Floats, dealt: Floats, logs: Logs) -> bool:
    mass = zero(logs)
    for cell in range(len(vector)):
        mass = add_product(mass, vector[cell], gathered[cell], logs)
    for cell in range(len(vector)):
        vector[cell] = times(floored(mass, logs), dealt[cell], logs)
    return _any_fragile(vector, logs)


@inner
def _update(vector: Floats, likelihood: Floats, cell_state: Ints, logs: Logs, result: Floats) -> float:
    """Weigh and normalise; return the total before normalising."""
    total = zero(logs)
    for cell in range(len(vector)):
        result[cell] = add_product(zero(logs), vector[cell], likelihood[np.uint64(cell_state[cell])], logs)
        total = add_product(total, result[cell], one(logs), logs)
    if total > zero(logs):
        for cell in range(len(vector)):
            result[cell] = over(result[cell], total, logs)
    return total


@kernel
def climb(logs: Logs, ladder: Floats) -> None:
    """From the first two, fill in ``ladder[n, level, digit]`` with the power digit × RUNGS^level."""
    for powers in ladder:
        for level in range(len(powers)):
            for digit in range(0 if level else 2, RUNGS):
                if digit == 0:
                    left = right = powers[0, 0]
                elif digit == 1:
                    left, right = powers[level - 1, RUNGS - 1], powers[level - 1, 1]
                else:
                    left, right = powers[level, digit - 1], powers[level, 1]
                for row in range(len(left)):
                    product = powers[level, digit, row]
                    for column in range(len(left)):
                        product[column] = zero(logs)
                    for middle in range(len(left)):
                        for column in range(len(left)):
                            product[column] = add_product(
                                product[column], left[row, middle], right[middle, column], logs
                            )
                    for column in range(len(left)):
                        product[column] = floored(product[column], logs)


@kernel
def forward(
    chain: Chain,
    ladder: Floats,
    start: Floats,
    start_scale: Floats,
    logs: Logs,
    predicted: Floats,
    filtered: Floats,
    scale: Floats,
    fragile: Bools,
) -> None:
    """Fill in the mass in ``[steps, regimes, cells]`` before and after each step's observations.

    ``scale[steps, regimes]`` is the log of what has been taken out of ``filtered``; ``predicted`` is on the
    scale of the step before. ``ladder[regimes, anchored]`` holds powers of the move, as ``[to, from]``.
    """
    spare = np.empty(filtered.shape[2])
    for history in range(len(fragile)):
        first, end = chain.offsets[history], chain.offsets[history + 1]
        unsafe = False
        for regime in range(filtered.shape[1]):
            belief, log_scale = start[history, regime], start_scale[history, regime]
            for at in range(first, end):
                step, event, ahead = chain.steps[at], chain.event[at], predicted[at, regime]
                unsafe |= _wait(belief, step.gap, ladder[regime, step.anchored], logs, spare, ahead)
                if event >= 0:
                    unsafe |= _redeal(ahead, chain.gathered[event, regime], chain.dealt[event, regime], logs)
                belief = filtered[at, regime]
                total = _update(ahead, chain.likelihood[at, regime], chain.cell_state, logs, belief)
                unsafe |= is_fragile(total, logs)
                log_scale += to_log(total, logs) + chain.log_scale[at]
                scale[at, regime] = log_scale
            unsafe |= _any_fragile(belief, logs)
        fragile[history] = unsafe


@kernel
def backward(
    chain: Chain,
    ladder: Floats,
    worth: Floats,
    logs: Logs,
    ahead: Floats,
    scale: Floats,
    fragile: Bools,
) -> None:
    """Fill in ``ahead[steps, regimes, cells]``: the likelihood of all later steps, times a final ``worth``.

    ``ladder`` holds the powers as ``[from, to]``. ``fragile`` is only ever set, not cleared.
    """
    spare, weighed = np.empty(ahead.shape[2]), np.empty(ahead.shape[2])
    for history in range(len(fragile)):
        first, end = chain.offsets[history], chain.offsets[history + 1]
        for regime in range(ahead.shape[1] if end > first else 0):
            _copy(worth[regime], ahead[end - 1, regime])
            scale[end - 1, regime] = 0.0
            unsafe = _any_fragile(worth[regime], logs)
            for at in range(end - 1, first, -1):
                step, event = chain.steps[at], chain.event[at]
                total = _update(
                    ahead[at, regime], chain.likelihood[at, regime], chain.cell_state, logs, weighed
                )
                unsafe |= is_fragile(total, logs)
                scale[at - 1, regime] = scale[at, regime] + to_log(total, logs) + chain.log_scale[at]
                if event >= 0:
                    unsafe |= _redeal(
                        weighed, chain.dealt[event, regime], chain.gathered[event, regime], logs
                    )
                unsafe |= _wait(
                    weighed, step.gap, ladder[regime, step.anchored], logs, spare, ahead[at - 1, regime]
                )
            fragile[history] |= unsafe


@inner
def _blend(
    filtered: Floats, ahead: Floats, scale: Floats, cell_state: Ints, logs: Logs, smoothed: Floats
) -> bool:
    peak = -np.inf
    for regime in range(len(scale)):
        peak = max(peak, scale[regime])
    total = zero(logs)
    for state in range(len(smoothed)):
        smoothed[state] = zero(logs)
    for regime in range(len(scale)):
        weight = from_log(scale[regime] - peak, logs)
        for cell in range(len(cell_state)):
            state = cell_state[cell]
            mass = times(filtered[regime, cell], ahead[regime, cell], logs)
            smoothed[state] = add_product(smoothed[state], mass, weight, logs)
            total = add_product(total, mass, weight, logs)
    for state in range(len(smoothed)):
        smoothed[state] = to_plain(over(smoothed[state], total, logs), logs)
    return is_fragile(total, logs)


@kernel
def combine(
    chain: Chain, filtered: Floats, ahead: Floats, scale: Floats, logs: Logs, smoothed: Floats, fragile: Bools
) -> None:
    """Fill in ``smoothed[steps, states]`` from both passes and the sum of their scales."""
    for history in range(len(fragile)):
        for at in range(chain.offsets[history], chain.offsets[history + 1]):
            fragile[history] |= _blend(
                filtered[at], ahead[at], scale[at], chain.cell_state, logs, smoothed[at]
            )
