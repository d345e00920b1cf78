"""One fitting step: the likelihood of some histories and its exact gradient, from one sweep each way.

By Fisher's identity the gradient is the posterior's expectation of the score of the complete data, so each
part of the engine is undone in turn, in expected counts. Counts are bounded, and so cannot overflow.
"""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.circumstances import members_of
from casebayes.evidence.steps import ANCHORED, SILENT, Reset
from casebayes.fitting.event_likelihood import scale_normaliser, with_logs_believed
from casebayes.fitting.expected_emissions import (
    SufficientStatistics,
    add_density_statistics,
    count_conditions,
)
from casebayes.fitting.expected_events import EventStatistics, event_statistics, silence_statistics
from casebayes.fitting.expected_transitions import ExpectedCounts, count_transitions, distribute_over_powers
from casebayes.inference import Engine, filter_histories
from casebayes.inference.arithmetic import normalise
from casebayes.inference.batching import Sweep, sweep
from casebayes.inference.exponential import transition_matrix
from casebayes.inference.simd import padded
from casebayes.kernels import Floats
from casebayes.uncertainty.parameter_space import ParameterTables


class ExpectationStep(NamedTuple):
    log_likelihoods: Floats
    """By history. One that is impossible has -inf, and adds nothing to the statistics."""
    score: ParameterTables
    """The derivative by each number's logarithm, or by a measure's mean itself, with all others still."""
    seen: ParameterTables
    """How much data would bear on each number with nothing hidden, in units of ``ParameterSpace.size``."""


class _Counts(NamedTuple):
    """Expected counts that add up over batches."""

    begun: Floats
    """``[regimes, cells]``"""
    tasks: Floats
    emission_score: Floats
    emission_seen: Floats
    disguise: Floats
    noise_by_state: Floats


_Moves = dict[tuple[int, int], Floats]
"""By kind of move, ``[regimes, from, to]``: expected moves in one period, to a cell or a sink."""


def fitting_step(engine: Engine, evidence: Evidence) -> ExpectationStep:
    """For evidence with no overrides or judgements, such as that of ``Spells``."""
    evidence, log_likelihoods = with_logs_believed(engine, evidence), np.empty(len(evidence))
    parts = sweep(engine, evidence, lambda swept: _count(swept, log_likelihoods[swept.histories]))
    # Summed in a fixed order, so that a fit repeats to the last digit.
    counts = _Counts._make(map(sum, zip(*(part[0] for part in parts), strict=True)))
    moves: _Moves = {}
    for _, own, _ in parts:
        for kind, made in own.items():
            moves[kind] = moves.get(kind, 0) + made
    statistics = _statistics(engine, counts, moves)
    if engine.has_events:
        silences = [
            silence_statistics(engine, on, made) for (on, way), made in moves.items() if way == SILENT
        ]
        normaliser, its_score = scale_normaliser(engine, evidence)
        log_likelihoods += normaliser
        for events in (*(part[2] for part in parts), *silences, (its_score, {})):
            statistics = _add(statistics[0], events[0]), _add(statistics[1], events[1])
    return ExpectationStep(_zero_if_empty(log_likelihoods, evidence), *statistics)


def report_scores(engine: Engine, evidence: Evidence) -> tuple[Floats, ParameterTables]:
    """A fitting step's log likelihoods and score, without the work of counting moves.

    That leaves the score of tasks and signals. The rest is NaN, as are events, whose silence is a move.
    """
    evidence, log_likelihoods = with_logs_believed(engine, evidence), np.empty(len(evidence))

    def count(swept: Sweep) -> tuple[Floats, ...]:
        flows = _flows(swept, log_likelihoods[swept.histories], with_moves=False)
        return _count_reports(swept, flows.occupied)[0]

    parts = sweep(engine, evidence, count)
    tasks, emission, _, disguise, _ = (reduce(np.add, each) for each in zip(*parts, strict=True))
    unknown = ParameterTables._make(np.full(like.shape, np.nan) for like in ParameterTables.of(engine.model))
    score = unknown._replace(active=tasks, emission=emission, concealable=disguise)
    if engine.has_events:
        score.emission[engine.vocabulary.event_channels] = np.nan
        log_likelihoods += scale_normaliser(engine, evidence)[0]
    return _zero_if_empty(log_likelihoods, evidence), score


def _add(tables: ParameterTables, more: Mapping[str, Floats]) -> ParameterTables:
    return tables._replace(**{name: getattr(tables, name) + table for name, table in more.items()})


def log_likelihoods_of(engine: Engine, evidence: Evidence, as_assessed: bool = False) -> Floats:
    """By history, from the forward pass alone. Unless ``as_assessed``, see ``event_likelihood``."""
    if as_assessed or not engine.has_events:
        return _zero_if_empty(normalise(filter_histories(engine, evidence).final)[1], evidence)
    evidence = with_logs_believed(engine, evidence)
    return log_likelihoods_of(engine, evidence, as_assessed=True) + scale_normaliser(engine, evidence)[0]


def _zero_if_empty(log_likelihoods: Floats, evidence: Evidence) -> Floats:
    return np.where(np.diff(evidence.step_offsets), log_likelihoods, 0)


def _flows(swept: Sweep, log_likelihoods: Floats, with_moves: bool) -> ExpectedCounts:
    chain, logs = swept.chain, swept.logs
    flows = ExpectedCounts._make(
        padded(*like.shape) for like in (chain.powers, chain.reset_from, swept.engine.prior, chain.likelihood)
    )
    for total in flows:
        total[:] = -np.inf if logs else 0
    boundaries, trace = swept.boundaries(), swept.whole_trace()
    count_transitions(chain, boundaries, logs, trace, with_moves, flows, log_likelihoods, swept.may_underflow)
    return flows


def _plain(swept: Sweep, total: Floats) -> Floats:
    """A total by cell, neither encoded nor padded."""
    return (np.exp(total) if swept.logs else total)[..., : len(swept.engine.cells)]


def _count(swept: Sweep, log_likelihoods: Floats) -> tuple[_Counts, _Moves, EventStatistics]:
    engine, evidence, cells = swept.engine, swept.evidence, swept.engine.cells
    flows = _flows(swept, log_likelihoods, with_moves=True)
    moves = np.zeros((len(swept.kinds), *engine.prior.shape, engine.until_incident.shape[-1]))
    distribute_over_powers(swept.chain.powers, swept.logs, flows.pairs, moves)
    taken, begun = _plain(swept, flows.taken), _plain(swept, flows.begun)

    events = evidence.steps[evidence.resets]
    moved = events["reset"] == Reset.INCIDENT
    sinks = cells.sink[evidence.rows["target"][events["row"][moved]]]
    np.add.at(moves.transpose(0, 3, 1, 2), (events["move"][moved], sinks), taken[moved])
    reports, of_events = _count_reports(swept, flows.occupied)
    return _Counts(begun, *reports), dict(zip(swept.kinds, moves, strict=True)), of_events


def _count_reports(swept: Sweep, by_cell: Floats) -> tuple[tuple[Floats, ...], EventStatistics]:
    """From ``ExpectedCounts.occupied``."""
    engine, cells = swept.engine, swept.engine.cells
    regimes, states = len(engine.conceals), len(cells.phases)
    occupied = _plain(swept, by_cell).reshape(-1, len(cells)) @ np.eye(states)[cells.state]
    occupied = occupied.reshape(len(by_cell), regimes, states)
    tasks, emission = engine.tasks(swept.logs), engine.parameters.emission
    by_task, counts = np.zeros((len(tasks.probabilities), 2, regimes * states)), np.zeros(swept.table.shape)
    count_conditions(
        swept.bundles, swept.table, tasks, occupied, engine.has_events, swept.logs, by_task, counts
    )
    statistics = SufficientStatistics(
        np.zeros(emission.shape), np.zeros(emission.shape), np.zeros((len(emission), 2)), np.zeros(states)
    )
    events: EventStatistics = {}, {}
    if engine.has_events:
        observations, by_regime = swept.bundles.observations, counts[:, : regimes * states]
        events = event_statistics(
            engine, observations, by_regime.reshape(-1, regimes, states), swept.evidence.sets
        )
        on_state = engine.plan.factor_of_channel[observations["channel"]] < 0
        counts[on_state, :states] = by_regime[on_state].reshape(-1, regimes, states).sum(axis=1)
    add_density_statistics(swept.bundles, counts, engine.signals, statistics)
    return (by_task.reshape(len(by_task), 2, regimes, states), *statistics), events


def _statistics(engine: Engine, counts: _Counts, moves: _Moves) -> tuple[ParameterTables, ParameterTables]:
    cells, size = engine.cells, len(engine.cells)
    period = engine.transitions.period
    prior = cells.spread(engine.parameters.prior)

    # An anchor is the prior over the prior moved, so what it multiplies counts for one and against the other.
    arrivals = moves[0, ANCHORED].sum(axis=1)
    anchored = arrivals[:, :size].copy()
    anchored[:, cells.first[cells.incident]] += arrivals[:, size:]
    ways = prior[:, None] * period[..., :size]
    anchored *= prior > 0
    against = np.zeros(period.shape)
    against[..., :size] = _ratio(ways, ways.sum(axis=1, keepdims=True)) * anchored[:, None]
    anchored *= ways.sum(axis=1) > 0
    on_prior = counts.begun + anchored - against.sum(axis=2)

    by_set: dict[int, Floats] = {}
    for (circumstances, _), made in moves.items():
        by_set[circumstances] = by_set.get(circumstances, 0) + made
    # The anchor's own moves come last, under no circumstances, and count against the rest.
    sets = [*by_set, 0]
    jumps, exposure, phase_score, phase_seen = _within_periods(
        engine, sets, np.array([*by_set.values(), against])
    )
    sign = np.append(np.ones(len(by_set)), -1)[:, None, None]
    by_edge = (jumps - exposure) * sign[..., None]
    by_state = by_edge.sum(axis=3) + phase_score * sign
    edges_seen = np.maximum(jumps, exposure)[:-1]
    states_seen = edges_seen.sum(axis=3) + phase_seen[:-1]
    members = members_of(np.array(sets), len(engine.model.circumstances))

    def by_circumstance(edges: Floats, states: Floats) -> dict[str, Floats]:
        own = members[: len(edges)].T.astype(float)
        rates = np.tensordot(own, edges.sum(axis=1), 1)
        return {
            "circumstance_rates": rates,
            "circumstance_pace": own @ states.sum(axis=(1, 2)),
            "circumstance_incidents": rates[..., cells.incident].sum(axis=(1, 2)),
        }

    score = ParameterTables(
        prior=cells.gather(on_prior.sum(axis=0)) + counts.noise_by_state,
        stay=-by_state.sum(axis=(0, 1)),
        next=by_edge.sum(axis=(0, 1)),
        regime_prior=counts.begun.sum(axis=1),
        pace=by_state.sum(axis=(0, 2)),
        active=counts.tasks,
        emission=counts.emission_score,
        concealable=counts.disguise,
        scales=np.zeros(engine.parameters.scales.shape),
        **by_circumstance(by_edge, by_state),
    )
    return score, score._replace(
        prior=cells.gather(counts.begun.sum(axis=0)),
        stay=states_seen.sum(axis=(0, 1)),
        next=jumps[:-1].sum(axis=(0, 1)),
        pace=states_seen.sum(axis=(0, 2)),
        emission=counts.emission_seen,
        **by_circumstance(edges_seen, states_seen),
    )


def _within_periods(engine: Engine, sets: list[int], moves: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """From moves over whole periods under some sets, ``[sets, regimes, from, to]``, to continuous time.

    Gives the jumps along each edge and the number that the time spent would lead one to expect, both
    ``[sets, regimes, from, to]`` by state; then, by state, the score and count of steps between its phases.
    """
    cells, days = engine.cells, engine.model.period_days
    rates = engine.dynamics.generator(np.array(sets), cells.incident)
    size, width = len(cells), rates.shape[-1]
    # Van Loan: the corner of this exponential is the integral over the time of a jump.
    block = np.zeros((*moves.shape[:2], 2 * width, 2 * width))
    block[..., :width, :width] = block[..., width:, width:] = rates.swapaxes(2, 3)
    block[..., :size, width:] = _ratio(moves, np.array(engine.dynamics.periods(sets)))
    integral = transition_matrix(block, days)[..., :width, width:]
    jumps, exposure = rates * integral, rates * np.diagonal(integral, axis1=-2, axis2=-1)[..., None]

    entrances = cells.first.copy()
    entrances[cells.incident] = np.arange(size, width)
    edges = np.s_[..., cells.last[:, None], entrances]
    # A state of one phase that leads to itself has not moved.
    real = cells.last[:, None] != entrances
    inside = np.flatnonzero(cells.state[:-1] == cells.state[1:])
    steps = np.zeros((2, *moves.shape[:2], size))
    steps[..., inside] = jumps[..., inside, inside + 1], exposure[..., inside, inside + 1]
    made, expected = cells.gather(steps)
    return jumps[edges] * real, exposure[edges] * real, made - expected, np.maximum(made, expected)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(part.shape), where=whole > 1e-290)
