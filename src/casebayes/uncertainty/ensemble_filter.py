"""The forward pass for many versions of a model at once.

The floors and the tests for underflow are those of ``inference.forward_backward``.
"""

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    add_product,
    floored,
    near_underflow,
    one,
    over,
    plus,
    share,
    times,
    to_log,
    to_shares,
    zero,
)
from casebayes.inference.densities import EmissionParameters, tabulate
from casebayes.inference.events import EventSignals, tabulate_events
from casebayes.inference.forward_backward import RESCALE_BELOW
from casebayes.inference.simd import (
    any_between,
    block_width,
    paired,
    stay_compact,
)
from casebayes.kernels import Bools, Floats, Ints, inner, kernel
from casebayes.uncertainty.ensemble_emissions import weigh_step
from casebayes.uncertainty.lanes import Room, Structure, Versions, block_at, in_every_lane, put_block


@inner
def _mark_lanes(blocks: Floats, count: int, logs: Logs, may_underflow: Bools) -> None:
    for at in range(count):
        for lane in range(len(may_underflow)):
            may_underflow[lane] |= near_underflow(blocks[at, lane], logs)


@inner
def _set_lane(versions: Versions, version: int, lane: int, room: Room) -> None:
    regimes, cells = room.squares.shape[1:3]
    for task, active, column in np.ndindex(room.task_priors.shape[:3]):
        room.task_priors[task, active, column, lane] = versions.task_priors[version, task, active, column]
    for regime in range(regimes):
        room.start[regime, cells, lane] = versions.start_scale[version, regime]
        for cell in range(cells):
            room.start[regime, cell, lane] = versions.start[version, regime, cell]


@inner
def _fill_squares(no_incident: Floats, first: int, first_square: Ints, logs: Logs, squares: Floats) -> None:
    _, regimes, cells, _, lanes = squares.shape
    for kind, regime in np.ndindex(len(first_square) - 1, regimes):
        own = squares[first_square[kind], regime]
        for lane in range(lanes):
            move = no_incident[min(first + lane, len(no_incident) - 1), regime, kind]
            for source in range(cells):
                for target in range(cells):
                    own[target, source, lane] = move[source, target]
        for place in range(first_square[kind] + 1, first_square[kind + 1]):
            root, own = squares[place - 1, regime], squares[place, regime]
            for target in range(cells):
                for source in range(cells):
                    total = in_every_lane(zero(logs), logs)
                    for via in range(cells):
                        there, on = (
                            block_at(root, via * cells + source, logs),
                            block_at(root, target * cells + via, logs),
                        )
                        total = add_product(total, there, on, logs)
                    put_block(own, target * cells + source, floored(total, logs), logs)


@inner
def _move(belief: Floats, matrix: Floats, logs: Logs, moved: Floats) -> bool:
    """By a ``matrix[to, from]``; say if any version may underflow."""
    cells, is_near = len(matrix), False
    for target in range(0, cells, 2):
        # Two cells at a time, which halves the loads of the belief. An odd last cell is done twice.
        second = min(target + 1, cells - 1)
        former = latter = in_every_lane(zero(logs), logs)
        for source in range(cells):
            mass = block_at(belief, source, logs)
            former = add_product(former, mass, block_at(matrix, target * cells + source, logs), logs)
            latter = add_product(latter, mass, block_at(matrix, second * cells + source, logs), logs)
        put_block(moved, target, former, logs)
        put_block(moved, second, latter, logs)
        is_near |= near_underflow(former, logs) | near_underflow(latter, logs)
    return is_near


@inner
def _reset(versions: Versions, first: int, reset: int, regime: int, logs: Logs, masses: Floats) -> None:
    cells, lanes = masses.shape
    for lane in range(lanes):
        place, total = (min(first + lane, len(versions.start) - 1), reset, regime), zero(logs)
        for cell in range(cells):
            total = add_product(total, masses[cell, lane], versions.reset_from[place][cell], logs)
        for cell in range(cells):
            masses[cell, lane] = times(floored(total, logs), versions.reset_to[place][cell], logs)


@inner
def _rescale(belief: Floats, logs: Logs, may_underflow: Bools) -> None:
    cells = len(belief) - 1
    for lane in range(len(may_underflow)):
        total = zero(logs)
        for cell in range(cells):
            total = plus(total, belief[cell, lane], logs)
        if total > zero(logs):
            may_underflow[lane] |= near_underflow(total, logs)
            belief[cells, lane] += to_log(total, logs)
            factor = over(one(logs), total, logs)
            for cell in range(cells):
                belief[cell, lane] = times(belief[cell, lane], factor, logs)


@inner
def _filter(
    versions: Versions,
    first: int,
    structure: Structure,
    history: int,
    reset: int,
    logs: Logs,
    room: Room,
    may_underflow: Bools,
) -> int:
    """Leave a history's last masses in ``room.belief``. Takes and gives the count of resets so far."""
    (regimes, cells), spare = room.squares.shape[1:3], room.spare
    states = structure.cell_state[-1] + 1
    for at in range(regimes * (cells + 1)):
        put_block(room.belief, at, block_at(room.start, at, logs), logs)
    for number in range(structure.step_offsets[history], structure.step_offsets[history + 1]):
        step, log_scale = structure.steps[number], weigh_step(structure, number, states, logs, room)
        for regime in range(regimes):
            belief, place, left = room.belief[regime], structure.first_square[step.move], step.gap
            if not left:
                for cell in range(cells):
                    put_block(spare, cell, block_at(belief, cell, logs), logs)
                _mark_lanes(spare, cells, logs, may_underflow)
            while left:
                if left & 1:
                    if _move(belief, room.squares[place, regime], logs, spare):
                        _mark_lanes(spare, cells, logs, may_underflow)
                    for cell in range(cells if left > 1 else 0):
                        put_block(belief, cell, block_at(spare, cell, logs), logs)
                place, left = place + 1, left >> 1
            if step.reset:
                _reset(versions, first, reset, regime, logs, spare)
                _mark_lanes(spare, cells, logs, may_underflow)
            total = in_every_lane(zero(logs), logs)
            for cell in range(cells):
                column = regime * states + structure.cell_state[cell]
                mass = times(block_at(spare, cell, logs), block_at(room.likelihood, column, logs), logs)
                put_block(belief, cell, mass, logs)
                total = plus(total, mass, logs)
            put_block(belief, cells, block_at(belief, cells, logs) + log_scale, logs)
            if logs is None and any_between(total, 0.0, RESCALE_BELOW):
                _rescale(belief, logs, may_underflow)
        reset += step.reset != 0
    for regime in range(regimes):
        _mark_lanes(room.belief[regime], cells, logs, may_underflow)
    return reset


@inner
def _conclude(
    belief: Floats, lane: int, rewards: Floats, logs: Logs, spare: Floats, expected: Floats
) -> float:
    """Fill in the mean of each kind of reward under one version, and give its log likelihood."""
    (regimes, cells, kinds), totals, probabilities = rewards.shape, spare[0], spare[1]
    for regime in range(regimes):
        totals[regime] = zero(logs)
        for cell in range(cells):
            totals[regime] = plus(totals[regime], belief[regime, cell, lane], logs)
        probabilities[regime] = to_log(totals[regime], logs) + belief[regime, cells, lane]
    log_likelihood = to_shares(probabilities, probabilities)
    for kind in range(kinds):
        expected[kind] = 0.0
    for regime in range(regimes):
        for cell in range(cells):
            mass = probabilities[regime] * share(belief[regime, cell, lane], totals[regime], logs)
            for kind in range(kinds):
                expected[kind] += mass * rewards[regime, cell, kind]
    return log_likelihood


@kernel
def rerun(
    versions: Versions,
    structure: Structure,
    rewards: Floats,
    rewards_of_history: Ints,
    logs: Logs,
    room: Room,
    log_likelihoods: Floats,
    expected: Floats,
    due: Bools,
) -> None:
    """Fill in, by history and version, the log likelihood and the mean of ``rewards`` over the last cell.

    ``rewards`` is ``[tables, versions, regimes, cells, kinds]``. Versions that are ``due`` for no history are
    skipped, and a result stays due if it may underflow.
    """
    stay_compact()
    count, lanes, signals, events = (
        len(versions.start),
        block_width(paired(logs)),
        structure.signals,
        structure.events,
    )
    observations, conditions = len(room.table), room.table.shape[1] - 1
    table, table_scale = np.empty((observations, conditions)), np.empty(observations)
    spare, may_underflow = np.empty((2, len(room.belief))), np.empty(lanes, np.bool_)
    for at in range(3 * len(room.factors)):
        put_block(room.factors, at, in_every_lane(one(logs), logs), logs)
    for first in range(0, count, lanes):
        if not due[:, first : first + lanes].any():
            continue
        for lane in range(lanes):
            at = min(first + lane, count - 1)  # Lanes past the last version repeat it.
            own = EmissionParameters(
                signals.forms,
                signals.factor_of_channel,
                signals.dispersion,
                versions.prior[at],
                versions.emission[at],
                versions.concealable[at],
            )
            tabulate(structure.bundles, own, logs, table, table_scale)
            if structure.has_events:
                own_events = EventSignals(
                    events.is_complete, events.is_incident, events.default_credibility, versions.scales[at]
                )
                multipliers = versions.incident_multipliers[at]
                tabulate_events(
                    structure.bundles.observations, own, own_events, multipliers, logs, table, table_scale
                )
            for entry in range(observations):
                room.table[entry, conditions, lane] = table_scale[entry]
                for condition in range(conditions):
                    room.table[entry, condition, lane] = table[entry, condition]
            _set_lane(versions, at, lane, room)
        _fill_squares(versions.no_incident, first, structure.first_square, logs, room.squares)
        reset = 0
        for history in range(len(due)):
            for lane in range(lanes):
                may_underflow[lane] = False
            reset = _filter(versions, first, structure, history, reset, logs, room, may_underflow)
            for at in range(first, min(first + lanes, count)):
                due[history, at] = may_underflow[at - first]
                own_rewards = rewards[rewards_of_history[history], at]
                log_likelihoods[history, at] = _conclude(
                    room.belief, at - first, own_rewards, logs, spare, expected[history, at]
                )
