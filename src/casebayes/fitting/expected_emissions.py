"""The E-step for emissions: which tasks were active, and what each report was a true word on."""

from typing import NamedTuple

import numpy as np

from casebayes.evidence.vocabulary import Form
from casebayes.inference.arithmetic import Logs, add_product, share, to_plain
from casebayes.inference.bundles import Bundles
from casebayes.inference.densities import (
    EmissionParameters,
    layer_log_weight,
    layered_log_likelihood,
    log_densities,
)
from casebayes.inference.elimination import EliminationPlan
from casebayes.inference.emissions import TaskModel, last_node, room_for, sum_over_tasks
from casebayes.inference.parameters import OFF, ON, ON_CONCEALED
from casebayes.kernels import Floats, inner, kernel


class SufficientStatistics(NamedTuple):
    score: Floats
    """Shaped like ``emission``, as is the next."""
    seen: Floats
    disguise: Floats
    """``[channels, 2]``: shown and hidden, in a concealing regime."""
    noise_by_state: Floats


@inner
def _share_among_tasks(
    plan: EliminationPlan,
    group: int,
    hides: Floats,
    logs: Logs,
    nodes: Floats,
    passing: Floats,
    flows: Floats,
    task_counts: Floats,
    conditions: Floats,
) -> None:
    """Hand the posterior, at the last node of ``flows``, back along the edges of a group's diagram."""
    first, end = plan.edge_offsets[group], plan.edge_offsets[group + 1]
    for at in range(end - 1, first - 1, -1):
        edge, shown, hidden = plan.edges[at], 0.0, 0.0
        arriving, whole, along = flows[edge.target], nodes[edge.target], passing[at - first]
        leaving, own = flows[edge.source], task_counts[edge.task, edge.active]
        for cell in range(len(hides)):
            flow = arriving[cell] * share(along[cell], whole[cell], logs)
            leaving[cell] += flow
            own[cell] += flow
            shown += flow * (1 - hides[cell])
            hidden += flow * hides[cell]
        for place in range(plan.settled_offsets[at], plan.settled_offsets[at + 1]):
            settled = plan.settled[place]
            conditions[settled.factor, settled.on] += shown
            conditions[settled.factor, ON_CONCEALED * settled.on] += hidden


@kernel
def count_conditions(
    bundles: Bundles,
    table: Floats,
    tasks: TaskModel,
    occupied: Floats,
    by_regime: bool,
    logs: Logs,
    task_counts: Floats,
    counts: Floats,
) -> None:
    """The reverse of ``emission_likelihoods``, from each posterior ``occupied[bundles, regimes, states]``.

    Adds up each distinct observation's conditions, as in ``table``, and the tasks, as in their priors.
    """
    plan, (_, regimes, states) = tasks.plan, occupied.shape
    factors, nodes, passing = room_for(tasks, logs)
    flows, conditions, hides = np.empty(nodes.shape), np.empty(factors.shape), np.empty(regimes * states)
    for cell in range(len(hides)):
        hides[cell] = to_plain(tasks.manner[1, cell], logs)
    for number, posterior in enumerate(occupied):
        members = bundles.members[bundles.member_offsets[number] : bundles.member_offsets[number + 1]]
        group = sum_over_tasks(tasks, bundles, number, table, logs, factors, nodes, passing)
        if group < 0:
            for entry in members:
                for regime, state in np.ndindex(regimes, states):
                    counts[entry, regime * states * by_regime + state] += posterior[regime, state]
            continue
        last = last_node(plan, group)
        for node in range(last):
            for cell in range(len(hides)):
                flows[node, cell] = 0.0
        for regime in range(regimes):
            for state in range(states):
                flows[last, regime * states + state] = posterior[regime, state]
        for entry in members:
            for condition in range(3):
                conditions[plan.factor_of_channel[bundles.observations[entry].channel], condition] = 0.0
        _share_among_tasks(plan, group, hides, logs, nodes, passing, flows, task_counts, conditions)
        for entry in members:
            factor = plan.factor_of_channel[bundles.observations[entry].channel]
            for condition in range(3):
                counts[entry, condition] += conditions[factor, condition]


@inner
def _add_statistics(
    signals: EmissionParameters,
    observation: np.void,
    condition: int,
    shares: Floats,
    count: float,
    statistics: SufficientStatistics,
) -> None:
    """Add ``count`` true words on an observation to the statistics of one condition's terms."""
    channel, value = observation["channel"], observation["value"]
    form, terms, dispersion = (
        signals.forms[channel],
        signals.emission[channel, condition],
        signals.dispersion[channel],
    )
    score, seen = statistics.score[channel, condition], statistics.seen[channel, condition]
    if form == Form.COUNT:
        mean = terms[0] * observation["coverage"]
        score[0] += count * (value - mean) / (1 + mean / dispersion)
        seen[0] += max(count, 0) * max(value, mean) / (1 + max(value, mean) / dispersion)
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


@inner
def _add_mixture_statistics(
    signals: EmissionParameters,
    observation: np.void,
    shares: Floats,
    densities: Floats,
    noise: float,
    true_words: Floats,
    as_noise: float,
    statistics: SufficientStatistics,
) -> None:
    """Add the statistics of one value, given how often it was a true word under each condition, and noise.

    ``densities`` and ``noise`` are as ``log_densities`` gives them. ``true_words`` is overwritten.
    """
    channel = observation["channel"]
    by_task = signals.factor_of_channel[channel] >= 0
    if by_task:
        concealable = signals.concealable[channel]
        showing, hiding = np.log(1 - concealable) + densities[ON], np.log(concealable) + densities[OFF]
        for hidden, (condition, part) in enumerate(((ON, showing), (OFF, hiding))):
            count = true_words[ON_CONCEALED] * share(part, densities[ON_CONCEALED], True)
            true_words[condition] += count
            statistics.disguise[channel, hidden] += count
    for condition in range(2 if by_task else len(signals.prior)):
        chance = 0.5 if by_task else signals.prior[condition]
        echo = as_noise * share(np.log(chance) + densities[condition], noise, True)
        if not by_task:
            statistics.noise_by_state[condition] += echo
        if true_words[condition] + echo != 0:
            _add_statistics(signals, observation, condition, shares, true_words[condition] + echo, statistics)


@kernel
def add_density_statistics(
    bundles: Bundles, counts: Floats, signals: EmissionParameters, statistics: SufficientStatistics
) -> None:
    """The reverse of ``densities.tabulate``: split each expected count into truth, disguise and noise.

    It takes that mixture apart, so the two must change together. A report of one credibility is a single
    layer. Any layer but the last is divided by its own noise, which therefore gets a negative count.
    """
    width, shares = counts.shape[1], bundles.shares
    densities, whole, true_words = np.empty(width), np.empty(width), np.empty(width)
    for at, observation in enumerate(bundles.observations):
        channel, own = observation.channel, counts[at]
        if signals.forms[channel] == Form.EVENT or not own.sum():
            continue
        conditions = 3 if signals.factor_of_channel[channel] >= 0 else len(signals.prior)
        layer = bundles.layers[observation.detail] if observation.detail else observation
        noise = noise_of_all = log_densities(signals, layer, shares, densities)
        if observation.detail:
            noise_of_all = layered_log_likelihood(
                signals, bundles, observation, conditions, true_words, whole
            )
        doubt, as_noise = np.log(1 - observation.credibility) + noise_of_all, 0.0
        for condition in range(conditions):
            if not observation.detail:
                whole[condition] = add_product(doubt, np.log(layer.credibility), densities[condition], True)
            as_noise += own[condition] * share(doubt, whole[condition], True)
        while True:
            weight, believed = layer_log_weight(layer, noise, noise_of_all), 0.0
            for condition in range(conditions):
                true_words[condition] = own[condition] * share(
                    weight + densities[condition], whole[condition], True
                )
                believed += true_words[condition]
            own_noise = -believed if layer.detail else as_noise
            _add_mixture_statistics(
                signals, layer, shares, densities, noise, true_words, own_noise, statistics
            )
            if not layer.detail:
                break
            layer, as_noise = bundles.layers[layer.detail], as_noise + believed
            noise = log_densities(signals, layer, shares, densities)
