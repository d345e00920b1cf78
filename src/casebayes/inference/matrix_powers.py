"""Stored powers of the no-incident transition, so that a gap of any length costs a few products."""

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    encode,
    one,
    pad,
)
from casebayes.inference.simd import (
    padded,
    stay_compact,
)
from casebayes.inference.vectors import rescale, vector_times_matrix
from casebayes.kernels import Floats, inner, kernel

RADIX = 16
"""A gap is written in this base, and each digit costs one product with a stored power."""


def places_for(longest_gap: int) -> tuple[int, int]:
    """The levels of stored powers that a gap needs, one for each digit in base ``RADIX``, and their size."""
    levels = 1
    while RADIX**levels <= longest_gap:
        levels += 1
    return levels, min(max(longest_gap, 1) + 1, RADIX)


def empty_powers(regimes: int, moves: int, cells: int, longest_gap: int, logs: Logs) -> Floats:
    """``[regimes, moves, levels, digits, from, to]``, with only the zeroth power in place."""
    powers = padded(regimes, moves, *places_for(longest_gap), cells, cells)
    powers[:, :, 0, 0] = pad(encode(np.eye(cells), logs), logs)
    return powers


@inner
def factors_of(level: int, digit: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The places of the two stored powers whose product is this one."""
    if digit == 0:
        return (0, 0), (0, 0)
    if digit == 1:
        return (level - 1, RADIX - 1), (level - 1, 1)
    return (level, digit - 1), (level, 1)


@kernel
def fill_powers(move: Floats, logs: Logs, powers: Floats) -> None:
    """Fill in ``powers[regime, kind, level, digit]`` with each move to the power digit × RADIX^level."""
    stay_compact()
    regimes, kinds, levels, digits, cells, _ = powers.shape
    for regime, kind in np.ndindex(regimes, kinds):
        own_powers = powers[regime, kind]
        for row in range(cells):
            rescale(move[regime, kind, row], one(logs), logs, own_powers[0, 1, row])
        for level in range(levels):
            for digit in range(0 if level else 2, digits):
                left, right = factors_of(level, digit)
                for row in range(cells):
                    power = own_powers[level, digit, row]
                    vector_times_matrix(own_powers[left][row], own_powers[right], logs, power)
                    rescale(power, one(logs), logs, power)


@inner
def advance(vector: Floats, gap: int, powers: Floats, logs: Logs, spare: Floats, result: Floats) -> bool:
    """Move by ``gap`` periods, with the ``powers[level, digit]`` of one move; say if that may underflow."""
    stay_compact()
    may_underflow = vector_times_matrix(vector, powers[0, gap & (RADIX - 1)], logs, result)
    level = 0
    while gap >= RADIX:
        level, gap = level + 1, gap // RADIX
        rescale(result, one(logs), logs, spare)
        may_underflow |= vector_times_matrix(spare, powers[level, gap & (RADIX - 1)], logs, result)
    return may_underflow
