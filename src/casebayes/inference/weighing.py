"""The likelihood of each pattern of observations in a step, for each regime and state."""

import numpy as np

from casebayes.inference.arithmetic import Logs, add_product, floored, one, times, zero
from casebayes.inference.joins import TaskPlan
from casebayes.inference.lanes import block_of, block_width, load, store
from casebayes.inference.parameters import OFF, ON, ON_CONCEALED
from casebayes.kernels import Bools, Floats, Ints, inner, kernel


@inner
def _sum_over_tasks(
    plan: TaskPlan,
    group: int,
    factors: Floats,
    task_odds: Floats,
    conceals: Bools,
    logs: Logs,
    nodes: Floats,
    likelihood: Floats,
) -> None:
    """Multiply a step's likelihood by the sum over one group's task patterns."""
    regimes, states = likelihood.shape
    for regime in range(regimes):
        for state in range(states):
            nodes[0, regime, state] = likelihood[regime, state]
    reached = 0
    for at in range(plan.edge_offsets[group], plan.edge_offsets[group + 1]):
        edge = plan.edges[at]
        plain = concealed = one(logs)
        for place in range(plan.settled_offsets[at], plan.settled_offsets[at + 1]):
            factor, on = plan.settled[place].factor, plan.settled[place].on
            plain = times(plain, factors[factor, ON if on else OFF], logs)
            concealed = times(concealed, factors[factor, ON_CONCEALED if on else OFF], logs)
        source, target, odds = nodes[edge.source], nodes[edge.target], task_odds[edge.task, edge.active]
        # Nodes are numbered as edges first reach them.
        is_new, reached = edge.target > reached, max(reached, edge.target)
        for regime in range(regimes):
            weight = concealed if conceals[regime] else plain
            for state in range(states):
                total = zero(logs) if is_new else target[regime, state]
                passing = times(weight, odds[regime, state], logs)
                target[regime, state] = floored(
                    add_product(total, source[regime, state], passing, logs), logs
                )
    for regime in range(regimes):
        for state in range(states):
            likelihood[regime, state] = nodes[reached, regime, state]


@kernel
def weigh(
    patterns: Ints,
    examples: Ints,
    offsets: Ints,
    observed: Ints,
    factor_of: Ints,
    table: Floats,
    table_scale: Floats,
    plan: TaskPlan,
    task_odds: Floats,
    conceals: Bools,
    cell_state: Ints,
    logs: Logs,
    nodes: Floats,
    by_cell: Floats,
    log_scale: Floats,
) -> None:
    """For these patterns, fill in ``by_cell[patterns, regimes, cells]``, at most 1, and the log of its scale.

    ``examples`` has a step for each pattern. ``factor_of`` and ``table`` are by distinct observation.
    """
    _, regimes, states = nodes.shape
    likelihood, by_state = np.empty((regimes, states)), np.empty(table.shape[1])
    factors = np.full((len(plan.group_of_factor), 3), one(logs))
    touched = np.full(len(plan.group_of_factor), -1)
    touched_at = np.full(len(plan.edge_offsets), -1)
    for pattern in patterns:
        step = examples[pattern]
        scale, groups = 0.0, 0
        for block in range(0, states, block_width(logs)):
            product = block_of(one(logs), logs)
            for at in range(offsets[step], offsets[step + 1]):
                entry = np.uint64(observed[at])
                if factor_of[entry] < 0:
                    product = times(product, load(table[entry], block, logs), logs)
            store(by_state, block, product)
        for at in range(offsets[step], offsets[step + 1]):
            entry = np.uint64(observed[at])
            scale += table_scale[entry]
            factor = factor_of[entry]
            if factor < 0:
                continue
            for condition in range(3):
                factors[factor, condition] = times(factors[factor, condition], table[entry, condition], logs)
            group = plan.group_of_factor[factor]
            if touched_at[group] != step:
                touched_at[group], touched[groups] = step, group
                groups += 1
        log_scale[pattern] = scale
        for regime in range(regimes):
            for state in range(states):
                likelihood[regime, state] = by_state[state]
        if groups:
            for place in range(groups):
                _sum_over_tasks(plan, touched[place], factors, task_odds, conceals, logs, nodes, likelihood)
            for at in range(offsets[step], offsets[step + 1]):
                factor = factor_of[observed[at]]
                for condition in range(3 if factor >= 0 else 0):
                    factors[factor, condition] = one(logs)
        for regime in range(regimes):
            for cell in range(len(cell_state)):
                by_cell[pattern, regime, cell] = likelihood[regime, np.uint64(cell_state[cell])]
            for cell in range(len(cell_state), by_cell.shape[2]):
                by_cell[pattern, regime, cell] = zero(logs)
