"""The engine's forward pass, run again for each of many versions of a model without going back to Python."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import Logs, add_product, floored, one, to_plain, zero
from casebayes.inference.densities import tabulate
from casebayes.inference.joins import TaskPlan
from casebayes.inference.passes import RUNGS, Chain, forward
from casebayes.inference.weighing import weigh
from casebayes.kernels import Bools, Floats, Ints, Records, inner, kernel


class Versions(NamedTuple):
    """Each array has a leading axis of versions. Those after ``concealable`` are held as ``logs`` says."""

    prior: Floats
    given: Floats
    concealable: Floats
    task_odds: Floats
    start: Floats
    start_scale: Floats
    quiet_move: Floats
    """``[versions, regimes, anchored, to, from]``"""


class Shared(NamedTuple):
    """What the versions have in common: the model's structure, and the evidence."""

    forms: Ints
    dispersion: Floats
    conceals: Bools
    cell_state: Ints
    steps: Records
    step_offsets: Ints
    observation_offsets: Ints
    observed: Ints
    distinct: Records
    shares: Floats
    event: Ints


def recipe_for(steps: Records) -> Ints:
    """Rows of (anchored, rung, left, right) that make just the powers which these gaps need, in order.

    Rungs are numbered ``level × RUNGS + digit``. A power is always made in the same way, so a history's
    result does not depend on which others share its batch.
    """
    made: dict[tuple[int, int], tuple[int, int]] = {}

    def need(anchored: int, rung: int) -> None:
        digit = rung % RUNGS
        if digit == 0 or rung == 1 or (anchored, rung) in made:
            return
        halves = (rung - 1 - RUNGS // 2,) * 2 if digit == 1 else (rung - digit // 2, rung - (digit + 1) // 2)
        for half in halves:
            need(anchored, half)
        made[anchored, rung] = halves

    for code in np.unique(2 * steps["gap"].astype(np.int64) + steps["anchored"]).tolist():
        (gap, anchored), level = divmod(code, 2), 0
        while gap:
            gap, digit = divmod(gap, RUNGS)
            need(anchored, level * RUNGS + digit)
            level += 1
    return np.array([(*rung, *halves) for rung, halves in made.items()], np.int64).reshape(-1, 4)


@inner
def _multiply(left: Floats, right: Floats, logs: Logs, column: Floats, result: Floats) -> None:
    for source in range(len(column)):
        for middle in range(len(column)):
            column[middle] = right[middle, source]
        for target in range(len(column)):
            total = zero(logs)
            for middle in range(len(column)):
                total = add_product(total, left[target, middle], column[middle], logs)
            result[target, source] = floored(total, logs)


@inner
def _conclude(filtered: Floats, scale: Floats, rewards: Floats, logs: Logs, expected: Floats) -> float:
    peak, total = -np.inf, 0.0
    for regime in range(len(scale)):
        peak = max(peak, scale[regime])
    for kind in range(len(expected)):
        expected[kind] = 0.0
    for regime in range(len(scale)):
        odds = np.exp(scale[regime] - peak)
        total += odds
        for cell in range(filtered.shape[1] if odds > 0 else 0):
            for kind in range(len(expected)):
                expected[kind] += odds * to_plain(filtered[regime, cell], logs) * rewards[regime, cell, kind]
    for kind in range(len(expected)):
        expected[kind] /= total
    return peak + float(np.log(total)) if peak > -np.inf else peak


@kernel
def rerun(
    versions: Versions,
    shared: Shared,
    plan: TaskPlan,
    gathered: Floats,
    dealt: Floats,
    recipe: Ints,
    rewards: Floats,
    logs: Logs,
    log_likelihoods: Floats,
    expected: Floats,
    fragile: Bools,
) -> None:
    """Fill in, by history and version, the log likelihood and the mean of ``rewards`` over the last cell.

    ``rewards`` is ``[versions, regimes, cells, kinds]``. ``fragile`` is set where any version made it so.
    """
    count, regimes, cells = versions.start.shape
    steps, states, histories = len(shared.steps), versions.prior.shape[1], len(fragile)
    table, table_scale = np.empty((len(shared.distinct), max(3, states))), np.empty(len(shared.distinct))
    channel, nodes = np.empty(len(table), np.int64), 1
    for at in range(len(table)):
        channel[at] = shared.distinct[at].channel
    for edge in plan.edges:
        nodes = max(nodes, edge.target + 1)
    spare, column = np.empty((nodes, regimes, states)), np.empty(cells)
    likelihood, log_scale = np.empty((steps, regimes, states)), np.empty(steps)
    predicted, filtered = np.empty((steps, regimes, cells)), np.empty((steps, regimes, cells))
    start, start_scale = np.empty((histories, regimes, cells)), np.empty((histories, regimes))
    scale, unsafe = np.empty((steps, regimes)), np.empty(histories, np.bool_)
    levels = 1
    for at in range(len(recipe)):
        levels = max(levels, recipe[at, 1] // RUNGS + 1)
    ladder = np.empty((regimes, 2, levels, RUNGS, cells, cells))
    rungs = ladder.reshape(regimes, 2, levels * RUNGS, cells, cells)
    for regime, anchored, level, target, source in np.ndindex(regimes, 2, levels, cells, cells):
        ladder[regime, anchored, level, 0, target, source] = one(logs) if source == target else zero(logs)

    for version in range(count):
        tabulate(
            shared.distinct,
            shared.shares,
            shared.forms,
            plan.factor_of_channel,
            versions.prior[version],
            versions.given[version],
            shared.dispersion,
            versions.concealable[version],
            logs,
            table,
            table_scale,
        )
        weigh(
            shared.observation_offsets,
            shared.observed,
            channel,
            table,
            table_scale,
            plan,
            versions.task_odds[version],
            shared.conceals,
            logs,
            spare,
            likelihood,
            log_scale,
        )
        for regime in range(regimes):
            for anchored, target, source in np.ndindex(2, cells, cells):
                move = versions.quiet_move[version, regime, anchored, target, source]
                rungs[regime, anchored, 1, target, source] = move
            for at in range(len(recipe)):
                own = rungs[regime, recipe[at, 0]]
                _multiply(own[recipe[at, 2]], own[recipe[at, 3]], logs, column, own[recipe[at, 1]])
            for history in range(histories):
                start_scale[history, regime] = versions.start_scale[version, regime]
                for cell in range(cells):
                    start[history, regime, cell] = versions.start[version, regime, cell]
        chain = Chain(
            shared.steps,
            shared.step_offsets,
            likelihood,
            log_scale,
            shared.cell_state,
            shared.event,
            gathered[version],
            dealt[version],
        )
        forward(chain, ladder, start, start_scale, logs, predicted, filtered, scale, unsafe)
        for history in range(histories):
            last = shared.step_offsets[history + 1] - 1
            fragile[history] |= unsafe[history]
            log_likelihoods[history, version] = _conclude(
                filtered[last], scale[last], rewards[version], logs, expected[history, version]
            )
