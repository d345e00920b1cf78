"""Expected causes of the reports: which tasks were active, and what each report was a true word on."""

import math

import numpy as np

from casebayes.evidence.vocabulary import Form
from casebayes.inference.arithmetic import Logs, add_product, floored, one, times, zero
from casebayes.inference.densities import log_density
from casebayes.inference.joins import TaskPlan
from casebayes.inference.lanes import WIDTH, load, store
from casebayes.inference.parameters import OFF, ON, ON_CONCEALED
from casebayes.kernels import Bools, Floats, Ints, Records, inner, kernel
from casebayes.learning.flows import share

_REACHED, _FLOW = 0, 1


@inner
def _share_among_tasks(
    plan: TaskPlan,
    group: int,
    factors: Floats,
    task_odds: Floats,
    hides: Floats,
    posterior: Floats,
    logs: Logs,
    nodes: Floats,
    passing: Floats,
    tasks: Floats,
    conditions: Floats,
) -> None:
    """Go forward through a group's diagram as the engine does, then hand the posterior back along its edges.

    The last axis of each array runs over regimes and states together.
    """
    first, end, size = plan.edge_offsets[group], plan.edge_offsets[group + 1], len(posterior)
    last = plan.edges[end - 1].target
    for node in range(last + 1):
        for cell in range(size):
            nodes[_REACHED, node, cell] = zero(logs) if node else one(logs)
            nodes[_FLOW, node, cell] = posterior[cell] if node == last else 0.0
    for at in range(first, end):
        edge, plain, concealed = plan.edges[at], one(logs), one(logs)
        for place in range(plan.settled_offsets[at], plan.settled_offsets[at + 1]):
            settled = plan.settled[place]
            plain = times(plain, factors[settled.factor, settled.on], logs)
            concealed = times(concealed, factors[settled.factor, ON_CONCEALED * settled.on], logs)
        source, target = nodes[_REACHED, edge.source], nodes[_REACHED, edge.target]
        odds, along = task_odds[edge.task, edge.active], passing[at - first]
        for cell in range(size):
            along[cell] = times(
                source[cell], times(concealed if hides[cell] else plain, odds[cell], logs), logs
            )
            target[cell] = floored(add_product(target[cell], along[cell], one(logs), logs), logs)
    for at in range(end - 1, first - 1, -1):
        edge, total, hidden = plan.edges[at], 0.0, 0.0
        arriving, whole = nodes[_FLOW, edge.target], nodes[_REACHED, edge.target]
        leaving, own, along = nodes[_FLOW, edge.source], tasks[edge.task, edge.active], passing[at - first]
        for cell in range(size):
            flow = arriving[cell] * share(along[cell], whole[cell], logs)
            leaving[cell] += flow
            own[cell] += flow
            total += flow * (1 - hides[cell])
            hidden += flow * hides[cell]
        for place in range(plan.settled_offsets[at], plan.settled_offsets[at + 1]):
            settled = plan.settled[place]
            conditions[settled.factor, settled.on] += total
            conditions[settled.factor, ON_CONCEALED * settled.on] += hidden


@kernel
def count_conditions(
    examples: Ints,
    offsets: Ints,
    observed: Ints,
    factor_of: Ints,
    table: Floats,
    plan: TaskPlan,
    task_odds: Floats,
    conceals: Bools,
    occupied: Floats,
    logs: Logs,
    tasks: Floats,
    counts: Floats,
) -> None:
    """Add up each distinct observation's conditions, as in ``table``, and the tasks, as in ``task_odds``."""
    patterns, regimes, states = occupied.shape
    size, groups = regimes * states, len(plan.edge_offsets) - 1
    posteriors, hides = occupied.reshape(patterns, size), np.empty(size)
    for cell in range(size):
        hides[cell] = conceals[cell // states]
    most = 1
    for group in range(groups):
        most = max(most, plan.edge_offsets[group + 1] - plan.edge_offsets[group])
    nodes, passing = np.empty((2, most + 1, size)), np.empty((most, size))
    factors = np.full((len(plan.group_of_factor), 3), one(logs))
    conditions, by_state = np.zeros(factors.shape), np.zeros(counts.shape[1])
    shared_at = np.full(groups, -1)
    for pattern, step in enumerate(examples):
        for state in range(states):
            by_state[state] = occupied[pattern, 0, state]
        for regime in range(1, regimes):
            for state in range(states):
                by_state[state] += occupied[pattern, regime, state]
        has_tasks = False
        for at in range(offsets[step], offsets[step + 1]):
            entry = observed[at]
            factor = factor_of[entry]
            if factor < 0:
                for block in range(0, states, WIDTH):
                    store(
                        counts[entry], block, load(counts[entry], block, None) + load(by_state, block, None)
                    )
                continue
            has_tasks = True
            for condition in range(3):
                factors[factor, condition] = times(factors[factor, condition], table[entry, condition], logs)
                conditions[factor, condition] = 0.0
        for at in range(offsets[step], offsets[step + 1] if has_tasks else 0):
            entry = observed[at]
            factor = factor_of[entry]
            if factor < 0:
                continue
            group = plan.group_of_factor[factor]
            if shared_at[group] != step:
                shared_at[group] = step
                _share_among_tasks(
                    plan,
                    group,
                    factors,
                    task_odds,
                    hides,
                    posteriors[pattern],
                    logs,
                    nodes,
                    passing,
                    tasks,
                    conditions,
                )
            for condition in range(3):
                counts[entry, condition] += conditions[factor, condition]
                factors[factor, condition] = one(logs)


@inner
def _credit(
    form: int,
    observation: np.void,
    terms: Floats,
    dispersion: float,
    shares: Floats,
    count: float,
    score: Floats,
    seen: Floats,
) -> None:
    """Add ``count`` true words on an observation to the statistics of one condition's terms."""
    value = observation["value"]
    if form == Form.COUNT:
        mean = terms[0] * observation["coverage"]
        score[0] += count * (value - mean) / (1 + mean / dispersion)
        seen[0] += count * max(value, mean) / (1 + max(value, mean) / dispersion)
    elif form == Form.MEASURE:
        distance = (value - terms[0]) / terms[1]
        score[0] += count * distance / terms[1]
        score[1] += count * (distance**2 - 1)
        seen[0] += count
        seen[1] += count / 2
    elif form == Form.BINARY:
        score[0 if value else 1] += count
        seen[0 if value else 1] += count
    else:
        levels, total = min(len(terms), shares.shape[1]), 0.0
        for level in range(levels):
            total += shares[int(value), level] * terms[level]
        for level in range(levels):
            part = count * shares[int(value), level] * terms[level] / total
            score[level] += part
            seen[level] += part


@kernel
def credit_densities(
    observations: Records,
    counts: Floats,
    shares: Floats,
    forms: Ints,
    factor_of_channel: Ints,
    prior: Floats,
    given: Floats,
    dispersion: Floats,
    concealable: Floats,
    score: Floats,
    seen: Floats,
    disguise: Floats,
    noise_by_state: Floats,
) -> None:
    """Undo ``densities.tabulate``: split each count into truth, disguise and noise, and credit the terms."""
    densities, credited = np.empty(counts.shape[1]), np.empty(counts.shape[1])
    log_prior = np.log(prior)
    for at in range(len(observations)):
        if not counts[at].sum():
            continue
        observation = observations[at]
        channel, trust = observation.channel, observation.credibility
        by_task = factor_of_channel[channel] >= 0
        conditions = 2 if by_task else len(prior)
        noise = -np.inf
        for condition in range(conditions):
            terms = given[channel, condition]
            densities[condition] = log_density(
                forms[channel], observation, terms, dispersion[channel], shares
            )
            if trust < 1:
                odds = math.log(0.5) if by_task else log_prior[condition]
                noise = add_product(noise, odds, densities[condition], True)
        hiding = np.log(concealable[channel]) + densities[OFF]
        showing = np.log(1 - concealable[channel]) + densities[ON]
        densities[conditions : conditions + by_task] = add_product(hiding, showing, 0.0, True)

        as_noise, doubt, belief = 0.0, np.log(1 - trust) + noise, np.log(trust)
        for condition in range(conditions + by_task):
            truth = belief + densities[condition]
            either = add_product(doubt, truth, 0.0, True)
            credited[condition] = counts[at, condition] * share(truth, either, True)
            as_noise += counts[at, condition] * share(doubt, either, True)
        if by_task:
            for hidden, (condition, part) in enumerate(((ON, showing), (OFF, hiding))):
                count = credited[ON_CONCEALED] * share(part, densities[ON_CONCEALED], True)
                credited[condition] += count
                disguise[channel, hidden] += count
        for condition in range(conditions):
            odds = math.log(0.5) if by_task else log_prior[condition]
            echo = as_noise * share(odds + densities[condition], noise, True)
            if not by_task:
                noise_by_state[condition] += echo
            if credited[condition] + echo > 0:
                _credit(
                    forms[channel],
                    observation,
                    given[channel, condition],
                    dispersion[channel],
                    shares,
                    credited[condition] + echo,
                    score[channel, condition],
                    seen[channel, condition],
                )
