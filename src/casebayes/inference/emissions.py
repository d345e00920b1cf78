"""Emission likelihoods: of each bundle of observations, for each regime and cell, with tasks summed out."""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import Logs, add_product, encode, floored, one, pad, plus, times, zero
from casebayes.inference.bundles import Bundles
from casebayes.inference.elimination import EliminationPlan
from casebayes.inference.parameters import ON_CONCEALED
from casebayes.inference.simd import block_of, block_width, load, store
from casebayes.kernels import Floats, Ints, inner, kernel


class TaskModel(NamedTuple):
    """Encoded as ``logs`` says. The last axis of each array runs over regimes and states together, padded."""

    plan: EliminationPlan
    probabilities: Floats
    """``[tasks, 2, ...]``: the chance that a task is idle, and that it is active."""
    manner: Floats
    """``[2, ...]``: one where the regime does not conceal, and where it does."""


def task_priors(active: Floats, logs: Logs) -> Floats:
    """``TaskModel.probabilities`` from ``active[..., tasks, regimes, states]``."""
    *outer, regimes, states = active.shape
    flat = active.reshape(*outer, regimes * states)
    return pad(encode(np.stack([1 - flat, flat], axis=-2), logs), logs)


@inner
def sum_over_tasks(
    tasks: TaskModel,
    bundles: Bundles,
    number: int,
    table: Floats,
    logs: Logs,
    factors: Floats,
    nodes: Floats,
    passing: Floats,
) -> int:
    """Go through the diagram of a bundle's group, filling in what passes each edge and reaches each node.

    Gives the group, or -1 for observations of the state. ``factors`` is all ones, and is left so.
    """
    plan, group = tasks.plan, -1
    members = range(bundles.member_offsets[number], bundles.member_offsets[number + 1])
    for at in members:
        entry = bundles.members[at]
        factor = plan.factor_of_channel[bundles.observations[entry].channel]
        if factor < 0:
            return -1
        group = plan.group_of_factor[factor]
        for condition in range(3):
            factors[factor, condition] = times(factors[factor, condition], table[entry, condition], logs)
    first, reached = plan.edge_offsets[group], 0
    for at in range(first, plan.edge_offsets[group + 1]):
        edge, plain, concealed = plan.edges[at], one(logs), one(logs)
        for place in range(plan.settled_offsets[at], plan.settled_offsets[at + 1]):
            settled = plan.settled[place]
            plain = times(plain, factors[settled.factor, settled.on], logs)
            concealed = times(concealed, factors[settled.factor, ON_CONCEALED * settled.on], logs)
        # Nodes are numbered as edges first reach them.
        is_new, reached = edge.target > reached, max(reached, edge.target)
        probabilities, target = tasks.probabilities[edge.task, edge.active], nodes[edge.target]
        for cell in range(0, len(probabilities), block_width(logs)):
            weight = block_of(zero(logs), logs)
            weight = add_product(weight, block_of(plain, logs), load(tasks.manner[0], cell, logs), logs)
            weight = add_product(weight, block_of(concealed, logs), load(tasks.manner[1], cell, logs), logs)
            along = times(weight, load(probabilities, cell, logs), logs)
            if edge.source:
                along = times(along, load(nodes[edge.source], cell, logs), logs)
            store(passing[at - first], cell, along)
            store(
                target, cell, along if is_new else floored(plus(load(target, cell, logs), along, logs), logs)
            )
    for at in members:
        factor = plan.factor_of_channel[bundles.observations[bundles.members[at]].channel]
        for condition in range(3):
            factors[factor, condition] = one(logs)
    return group


@inner
def last_node(plan: EliminationPlan, group: int) -> int:
    node: int = plan.edges[plan.edge_offsets[group + 1] - 1].target
    return node


@kernel
def room_for(tasks: TaskModel, logs: Logs) -> tuple[Floats, Floats, Floats]:
    """The ``factors``, ``nodes`` and ``passing`` that the largest group needs."""
    plan, most = tasks.plan, 0
    for group in range(len(plan.edge_offsets) - 1):
        most = max(most, plan.edge_offsets[group + 1] - plan.edge_offsets[group])
    factors, size = np.empty((len(plan.group_of_factor), 3)), tasks.manner.shape[1]
    for factor, condition in np.ndindex(factors.shape):
        factors[factor, condition] = one(logs)
    return factors, np.empty((most + 1, size)), np.empty((most, size))


@kernel
def emission_likelihoods(
    bundles: Bundles,
    table: Floats,
    table_scale: Floats,
    tasks: TaskModel,
    cell_state: Ints,
    by_regime: bool,
    logs: Logs,
    likelihood: Floats,
    log_scale: Floats,
) -> None:
    """Fill in ``likelihood[bundles, regimes, cells]``, at most 1, and the log of its scale.

    ``table`` is by distinct observation, as ``densities.tabulate`` gives it. With ``by_regime``, the rows of
    observations of the state run over regimes and then states.
    """
    factors, nodes, passing = room_for(tasks, logs)
    _, regimes, width = likelihood.shape
    states = cell_state[-1] + 1
    for number in range(len(likelihood)):
        members = bundles.members[bundles.member_offsets[number] : bundles.member_offsets[number + 1]]
        log_scale[number] = 0.0
        for entry in members:
            log_scale[number] += table_scale[entry]
        group = sum_over_tasks(tasks, bundles, number, table, logs, factors, nodes, passing)
        if group < 0:
            by_state, regime_stride = nodes[0], states if by_regime else 0
            for state in range(regimes * states if by_regime else states):
                by_state[state] = one(logs)
                for entry in members:
                    by_state[state] = times(by_state[state], table[entry, state], logs)
        else:
            by_state, regime_stride = nodes[last_node(tasks.plan, group)], states
        for regime in range(regimes):
            by_cell = likelihood[number, regime]
            for cell in range(0, width, block_width(logs)):
                store(by_cell, cell, block_of(zero(logs), logs))
            for cell in range(len(cell_state)):
                by_cell[cell] = by_state[np.uint64(regime * regime_stride + cell_state[cell])]
