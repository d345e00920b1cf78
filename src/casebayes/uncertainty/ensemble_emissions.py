"""The likelihood of one step's observations, for a block of versions of a model."""

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    add_product,
    floor,
    floored,
    from_plain,
    one,
    plus,
    product,
    times,
    zero,
)
from casebayes.inference.elimination import EliminationPlan
from casebayes.inference.parameters import ON_CONCEALED
from casebayes.inference.simd import (
    any_below,
    smaller,
)
from casebayes.kernels import Floats, inner
from casebayes.uncertainty.lanes import Room, Structure, block_at, in_every_lane, put_block


@inner
def _edge_weights(plan: EliminationPlan, edge: int, logs: Logs, factors: Floats) -> tuple[float, float]:
    """The likelihood of what an edge settles, in a regime that does not conceal and in one that does."""
    plain = concealed = in_every_lane(one(logs), logs)
    for place in range(plan.settled_offsets[np.uint64(edge)], plan.settled_offsets[np.uint64(edge + 1)]):
        factor, on = plan.settled[np.uint64(place)].factor, plan.settled[np.uint64(place)].on
        plain = times(plain, block_at(factors, 3 * factor + on, logs), logs)
        concealed = times(concealed, block_at(factors, 3 * factor + ON_CONCEALED * on, logs), logs)
    return plain, concealed


@inner
def _priors_of(edge: np.void, room: Room) -> int:
    """The flat place in ``room.task_priors`` of the edge's first column."""
    return int((2 * edge["task"] + edge["active"]) * len(room.likelihood))


@inner
def _sum_over_one_task(
    structure: Structure, edge: int, states: int, least: float, logs: Logs, room: Room
) -> float:
    """As ``_sum_over_tasks``, in one pass, for the usual group: a task that shares no signal with another.

    No positive likelihood is below ``least``. Gives the new bound, which usually spares the floors.
    """
    plan = structure.plan
    idle, active = (
        _edge_weights(plan, edge, logs, room.factors),
        _edge_weights(plan, edge + 1, logs, room.factors),
    )
    at_idle, at_active = _priors_of(plan.edges[edge], room), _priors_of(plan.edges[edge + 1], room)
    least = times(least, smaller(smaller(idle[0], idle[1]), smaller(active[0], active[1])), logs)
    needs_floors = any_below(least, product(floor(logs), from_plain(2.0, logs), logs))
    for regime in range(len(structure.conceals)):
        if_idle, if_active = (idle[1], active[1]) if structure.conceals[regime] else (idle[0], active[0])
        for column in range(regime * states, (regime + 1) * states):
            whole = product(if_idle, block_at(room.task_priors, at_idle + column, logs), logs)
            whole = add_product(whole, if_active, block_at(room.task_priors, at_active + column, logs), logs)
            before = block_at(room.likelihood, column, logs)
            if needs_floors:
                put_block(room.likelihood, column, times(before, floored(whole, logs), logs), logs)
            else:
                put_block(room.likelihood, column, product(before, whole, logs), logs)
    return least


@inner
def _sum_over_tasks(structure: Structure, first: int, end: int, states: int, logs: Logs, room: Room) -> None:
    """Multiply in the likelihood of a group, from its edges, as ``emissions.sum_over_tasks`` finds it."""
    plan, reached, columns = structure.plan, 0, len(room.likelihood)
    for at in range(first, end):
        edge, (plain, concealed) = plan.edges[at], _edge_weights(plan, at, logs, room.factors)
        is_new, reached = edge.target > reached, max(reached, edge.target)
        priors, source, target = _priors_of(edge, room), edge.source, edge.target
        for regime in range(len(structure.conceals)):
            weight = concealed if structure.conceals[regime] else plain
            for column in range(regime * states, (regime + 1) * states):
                along = product(weight, block_at(room.task_priors, priors + column, logs), logs)
                if source:
                    before = floored(block_at(room.nodes, source * columns + column, logs), logs)
                    along = product(floored(along, logs), before, logs)
                if not is_new:
                    along = plus(along, block_at(room.nodes, target * columns + column, logs), logs)
                put_block(room.nodes, target * columns + column, along, logs)
    last = reached * columns
    for column in range(columns):
        whole = floored(block_at(room.nodes, last + column, logs), logs)
        put_block(room.likelihood, column, times(block_at(room.likelihood, column, logs), whole, logs), logs)


@inner
def weigh_step(structure: Structure, step: int, states: int, logs: Logs, room: Room) -> float:
    """Fill in ``room.likelihood`` for a step's observations, and give the log of its scale."""
    bundles, plan, width = structure.bundles, structure.plan, room.table.shape[1]
    log_scale, ones = in_every_lane(0.0, logs), in_every_lane(one(logs), logs)
    least, nothing = ones, in_every_lane(zero(logs), logs)
    for column in range(len(room.likelihood)):
        put_block(room.likelihood, column, ones, logs)
    for place in range(bundles.step_offsets[step], bundles.step_offsets[step + 1]):
        members, group = (
            range(bundles.member_offsets[place], bundles.member_offsets[place + np.uint64(1)]),
            -1,
        )
        for at in members:
            entry = bundles.members[np.uint64(at)]
            row, factor = entry * width, structure.factor_of_observation[np.uint64(entry)]
            log_scale = log_scale + block_at(room.table, row + width - 1, logs)
            if factor >= 0:
                group = plan.group_of_factor[factor]
                for condition in range(3):
                    own = block_at(room.factors, 3 * factor + condition, logs)
                    own = times(own, block_at(room.table, row + condition, logs), logs)
                    put_block(room.factors, 3 * factor + condition, own, logs)
                continue
            lowest = ones
            for regime in range(len(structure.conceals)):
                for state in range(states):
                    column = regime * states + state
                    own = block_at(room.table, row + (column if structure.has_events else state), logs)
                    lowest = smaller(lowest, own)
                    put_block(
                        room.likelihood,
                        column,
                        times(block_at(room.likelihood, column, logs), own, logs),
                        logs,
                    )
            least = times(least, lowest, logs)
        if group >= 0:
            first, end = plan.edge_offsets[group], plan.edge_offsets[group + 1]
            if end - first == 2:
                least = _sum_over_one_task(structure, first, states, least, logs, room)
            else:
                _sum_over_tasks(structure, first, end, states, logs, room)
                least = nothing
            for at in members:
                factor = structure.factor_of_observation[bundles.members[at]]
                for condition in range(3):
                    put_block(room.factors, 3 * factor + condition, ones, logs)
    return log_scale
