"""The engine's forward pass, run again for each of many versions of a model without going back to Python."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import Logs, to_plain
from casebayes.inference.densities import tabulate
from casebayes.inference.joins import TaskPlan
from casebayes.inference.passes import Chain, climb, forward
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
    """``[versions, regimes, anchored, from, to]``"""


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
    factor_of: Ints
    shares: Floats
    pattern: Ints
    examples: Ints
    eventful: Ints


@inner
def _conclude(belief: Floats, scale: Floats, rewards: Floats, logs: Logs, expected: Floats) -> float:
    peak, total = -np.inf, 0.0
    for regime in range(len(scale)):
        peak = max(peak, scale[regime])
    for kind in range(len(expected)):
        expected[kind] = 0.0
    for regime in range(len(scale)):
        odds = np.exp(scale[regime] - peak)
        for cell in range(rewards.shape[1] if odds > 0 else 0):
            mass = odds * to_plain(belief[regime, cell], logs)
            total += mass
            for kind in range(len(expected)):
                expected[kind] += mass * rewards[regime, cell, kind]
    for kind in range(len(expected)):
        expected[kind] /= total
    return peak + float(np.log(total))


@kernel
def rerun(
    versions: Versions,
    shared: Shared,
    plan: TaskPlan,
    gathered: Floats,
    dealt: Floats,
    ladder: Floats,
    nodes: Floats,
    rewards: Floats,
    logs: Logs,
    log_likelihoods: Floats,
    expected: Floats,
    fragile: Bools,
) -> None:
    """Fill in, by history and version, the log likelihood and the mean of ``rewards`` over the last cell.

    ``rewards`` is ``[versions, regimes, cells, kinds]``. ``fragile`` is set where any version made it so.
    ``ladder`` comes with its zeroth power in place.
    """
    count, regimes, width = versions.start.shape
    patterns, histories = np.arange(len(shared.examples)), len(fragile)
    table = np.empty((len(shared.distinct), width))
    table_scale = np.empty(len(table))
    likelihood, log_scale = np.empty((len(patterns), regimes, width)), np.empty(len(patterns))
    belief, scale = np.empty((histories, regimes, width)), np.empty((histories, regimes))
    masses, scales = np.empty((2, 1, regimes, width)), np.empty((2, 1, regimes))
    unsafe = np.empty(histories, np.bool_)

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
            patterns,
            shared.examples,
            shared.observation_offsets,
            shared.observed,
            shared.factor_of,
            table,
            table_scale,
            plan,
            versions.task_odds[version],
            shared.conceals,
            shared.cell_state,
            logs,
            nodes,
            likelihood,
            log_scale,
        )
        climb(versions.quiet_move[version], logs, ladder)
        for history, regime in np.ndindex(histories, regimes):
            scale[history, regime] = versions.start_scale[version, regime]
            for cell in range(width):
                belief[history, regime, cell] = versions.start[version, regime, cell]
        chain = Chain(
            shared.steps,
            shared.step_offsets,
            shared.pattern,
            likelihood,
            log_scale,
            shared.eventful,
            gathered[version],
            dealt[version],
        )
        forward(chain, 0, ladder, logs, belief, scale, patterns[:0], masses, scales, unsafe)
        for history in range(histories):
            fragile[history] |= unsafe[history]
            log_likelihoods[history, version] = _conclude(
                belief[history], scale[history], rewards[version], logs, expected[history, version]
            )
