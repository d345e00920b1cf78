"""Expected moves: how much of the posterior passes along each way from one period's cell to the next's."""

import math

import numpy as np

from casebayes.inference.arithmetic import Logs, add_product, floored, one, over, to_plain, zero
from casebayes.inference.passes import RUNGS, Chain
from casebayes.kernels import Bools, Floats, inner, kernel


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
def _carry(vector: Floats, matrix: Floats, logs: Logs, result: Floats) -> None:
    """``result = vector @ matrix``"""
    for target in range(len(result)):
        result[target] = zero(logs)
    for source in range(len(vector)):
        for target in range(len(result)):
            result[target] = add_product(result[target], vector[source], matrix[source, target], logs)


@inner
def _tally(before: Floats, matrix: Floats, after: Floats, logs: Logs, moves: Floats) -> None:
    for source in range(len(before)):
        mass = before[source]
        for target in range(len(after)):
            onward = product(matrix[source, target], after[target], logs)
            moves[source, target] += to_plain(product(mass, onward, logs), logs)


@inner
def _back_over_event(
    waited: Floats, gathered: Floats, dealt: Floats, logs: Logs, after: Floats, taken: Floats
) -> None:
    worth = zero(logs)
    for cell in range(len(after)):
        worth = add_product(worth, dealt[cell], after[cell], logs)
    for cell in range(len(after)):
        after[cell] = product(gathered[cell], worth, logs)
        taken[cell] += to_plain(product(waited[cell], after[cell], logs), logs)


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
    moves: Floats,
    taken: Floats,
) -> None:
    """Tally a step's event, then each digit of its gap. ``after`` is the worth of each cell, and is spent."""
    for cell in range(len(before)):
        waited[0, cell] = before[cell]
    top = 0
    while gap >= RUNGS ** (top + 1):
        _carry(waited[top], ladder[top, gap // RUNGS**top % RUNGS], logs, waited[top + 1])
        top += 1
    if event >= 0:
        _carry(waited[top], ladder[top, gap // RUNGS**top], logs, waited[top + 1])
        gathered, dealt = chain.gathered[event, regime], chain.dealt[event, regime]
        _back_over_event(waited[top + 1], gathered, dealt, logs, after, taken[event, regime])
    for level in range(top, -1, -1):
        digit = gap // RUNGS**level % RUNGS if top else gap
        matrix = ladder[level, digit]
        _tally(waited[level], matrix, after, logs, moves[level, digit])
        if level:
            for source in range(len(after)):
                worth = zero(logs)
                for target in range(len(after)):
                    worth = add_product(worth, matrix[source, target], after[target], logs)
                waited[level, source] = worth
            for cell in range(len(after)):
                after[cell] = waited[level, cell]


@kernel
def count_moves(
    chain: Chain,
    ladder: Floats,
    start: Floats,
    predicted: Floats,
    filtered: Floats,
    ahead: Floats,
    regime_odds: Floats,
    skipped: Bools,
    logs: Logs,
    moves: Floats,
    taken: Floats,
    begun: Floats,
    occupied: Floats,
) -> None:
    """Add up the posterior's use of each stored power, of each event's cells and of the first cells.

    ``moves`` is shaped like ``ladder``, ``[from, to]``. ``occupied[steps, regimes, states]`` is filled in
    with each step's posterior; it may be the chain's own likelihood, which is then spent.
    """
    regimes, cells = start.shape
    waited, after = np.empty((ladder.shape[2] + 1, cells)), np.empty(cells)
    for history in range(len(skipped)):
        first, end = chain.offsets[history], chain.offsets[history + 1]
        for regime in range(regimes):
            odds = regime_odds[history, regime]
            counts = not skipped[history] and odds > zero(logs)
            for at in range(first, end):
                total, likelihood = zero(logs), chain.likelihood[at, regime]
                for cell in range(cells):
                    after[cell] = product(
                        likelihood[np.uint64(chain.cell_state[cell])], ahead[at, regime, cell], logs
                    )
                    total = add_product(total, predicted[at, regime, cell], after[cell], logs)
                for state in range(len(likelihood)):
                    occupied[at, regime, state] = 0.0
                if not counts:
                    continue
                factor = product(odds, over(one(logs), total, logs), logs)
                for cell in range(cells):
                    after[cell] = product(after[cell], factor, logs)
                    mass = to_plain(product(predicted[at, regime, cell], after[cell], logs), logs)
                    occupied[at, regime, np.uint64(chain.cell_state[cell])] += mass
                step, event = chain.steps[at], chain.event[at]
                before = filtered[at - 1, regime] if at > first else start[regime]
                powers, used = ladder[regime, step.anchored], moves[regime, step.anchored]
                if step.gap < RUNGS and event < 0:
                    _tally(before, powers[0, step.gap], after, logs, used[0, step.gap])
                else:
                    _back_over_step(
                        before, step.gap, powers, event, regime, chain, logs, waited, after, used, taken
                    )
                # No time passes before a history's first step.
                for cell in range(cells if at == first else 0):
                    begun[regime, cell] += to_plain(product(before[cell], after[cell], logs), logs)


@kernel
def descend(ladder: Floats, logs: Logs, moves: Floats) -> None:
    """Undo ``passes.climb``: hand each power's moves to its factors, until one period's rung has all."""
    cells = ladder.shape[-1]
    for chain in range(len(ladder)):
        powers, used = ladder[chain], moves[chain]
        for level in range(len(powers) - 1, -1, -1):
            for digit in range(RUNGS - 1, 0 if level else 1, -1):
                left = (level - 1, RUNGS - 1) if digit == 1 else (level, digit - 1)
                right = (level - 1, 1) if digit == 1 else (level, 1)
                for source in range(cells):
                    for target in range(cells):
                        count, whole = (
                            used[level, digit, source, target],
                            powers[level, digit, source, target],
                        )
                        for middle in range(cells if count else 0):
                            way = product(powers[left][source, middle], powers[right][middle, target], logs)
                            part = count * share(way, floored(whole, logs), logs)
                            used[left][source, middle] += part
                            used[right][middle, target] += part
