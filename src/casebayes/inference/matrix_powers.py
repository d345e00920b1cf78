"""Stored powers of the quiet move, so that a gap of any length costs a few products."""

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    hold,
    one,
    pad,
)
from casebayes.inference.simd import (
    padded,
    stay_compact,
)
from casebayes.inference.vectors import carry, rescale
from casebayes.kernels import Floats, inner, kernel

RUNGS = 16
"""A gap is written in this base, and each digit costs one product with a stored power."""


def levels_for(longest_gap: int) -> int:
    """How many digits the gap has."""
    levels = 1
    while RUNGS**levels <= longest_gap:
        levels += 1
    return levels


def empty_ladder(regimes: int, moves: int, cells: int, longest_gap: int, logs: Logs) -> Floats:
    """``[regimes, moves, levels, RUNGS, from, to]``, with only the zeroth power in place."""
    ladder = padded(regimes, moves, levels_for(longest_gap), RUNGS, cells, cells)
    ladder[:, :, 0, 0] = pad(hold(np.eye(cells), logs), logs)
    return ladder


@inner
def factors_of(level: int, digit: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The two rungs whose product is this one."""
    if digit == 0:
        return (0, 0), (0, 0)
    if digit == 1:
        return (level - 1, RUNGS - 1), (level - 1, 1)
    return (level, digit - 1), (level, 1)


@kernel
def climb(move: Floats, logs: Logs, ladder: Floats) -> None:
    """Fill in ``ladder[regime, kind, level, digit]`` with each move to the power digit × RUNGS^level."""
    stay_compact()
    regimes, kinds, levels, _, cells, _ = ladder.shape
    for regime, kind in np.ndindex(regimes, kinds):
        powers = ladder[regime, kind]
        for row in range(cells):
            rescale(move[regime, kind, row], one(logs), logs, powers[0, 1, row])
        for level in range(levels):
            for digit in range(0 if level else 2, RUNGS):
                left, right = factors_of(level, digit)
                for row in range(cells):
                    power = powers[level, digit, row]
                    carry(powers[left][row], powers[right], logs, power)
                    rescale(power, one(logs), logs, power)


@inner
def wait(vector: Floats, gap: int, ladder: Floats, logs: Logs, spare: Floats, result: Floats) -> bool:
    """Move by ``gap`` periods; say if the result is fragile. ``ladder[level, digit]`` is as in ``climb``."""
    stay_compact()
    fragile = carry(vector, ladder[0, gap & (RUNGS - 1)], logs, result)
    level = 0
    while gap >= RUNGS:
        level, gap = level + 1, gap // RUNGS
        rescale(result, one(logs), logs, spare)
        fragile |= carry(spare, ladder[level, gap & (RUNGS - 1)], logs, result)
    return fragile
