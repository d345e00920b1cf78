"""One fitting step: the likelihood of some histories and its exact gradient, from one sweep each way.

By Fisher's identity the gradient is the posterior's expectation of the score of the complete data, so each
part of the engine is undone in turn, in expected counts. Counts are bounded, and so cannot overflow.
"""

from threading import Lock
from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.interning import intern
from casebayes.evidence.steps import Event
from casebayes.inference import Engine, filter_histories
from casebayes.inference.arithmetic import Logs, normalise
from casebayes.inference.dynamics import transition
from casebayes.inference.lanes import padded
from casebayes.inference.sweeps import Sweep, sweep
from casebayes.kernels import Floats, Ints
from casebayes.learning import flows, tallies
from casebayes.learning.space import Tables


class Step(NamedTuple):
    log_likelihoods: Floats
    """By history. One that is impossible has -inf, and adds nothing to the statistics."""
    score: Tables
    """The derivative by each number's logarithm, or by a measure's mean itself, with all others still."""
    seen: Tables
    """How much data would bear on each number if nothing were hidden, in the units of ``Space.size``."""


class _Counts(NamedTuple):
    begun: Floats
    """``[regimes, cells]``"""
    moves: Floats
    """``[regimes, anchored, from, to]``: in one period, to a cell or an incident's sink."""
    tasks: Floats
    given_score: Floats
    given_seen: Floats
    disguise: Floats
    noise_by_state: Floats


def fitting_step(engine: Engine, evidence: Evidence) -> Step:
    """For evidence with no overrides or judgements, such as that of ``Spells``."""
    log_likelihoods = np.zeros(len(evidence))
    parts: dict[tuple[int, bool], _Counts] = {}
    lock = Lock()

    def collect(swept: Sweep) -> None:
        own, odds = _likelihoods(swept.final, swept.offsets)
        log_likelihoods[swept.histories] = own
        counts = _count(swept, odds)
        with lock:
            parts[swept.histories.start, bool(swept.logs)] = counts

    sweep(engine, evidence, collect)
    # Summed in a fixed order, so that a fit repeats to the last digit.
    counts = _Counts._make(map(sum, zip(*(parts[key] for key in sorted(parts)), strict=True)))
    return Step(log_likelihoods, *_statistics(engine, counts))


def log_likelihoods_of(engine: Engine, evidence: Evidence) -> Floats:
    """By history, from the forward sweep alone."""
    return _likelihoods(filter_histories(engine, evidence).final, evidence.step_offsets)[0]


def _likelihoods(final: Floats, offsets: Ints) -> tuple[Floats, Floats]:
    """By history: the log likelihood, and the posterior of each regime."""
    belief, total = normalise(final)
    return np.where(offsets[1:] > offsets[:-1], total, 0), belief.sum(axis=2)


def _count(swept: Sweep, regime_odds: Floats) -> _Counts:
    engine, evidence, chain, logs = swept.engine, swept.weights.evidence, swept.weights.chain, swept.logs
    cells = engine.cells
    ahead, _ = swept.backward()
    ladder = engine.ladder(evidence.longest_gap, logs, forwards=True)
    slots, firsts = intern(chain.pattern[swept.steps, None])
    shapes = (ladder.shape, chain.gathered.shape, engine.prior.shape, (len(firsts), *engine.prior.shape))
    totals = [padded(*shape) for shape in shapes]
    for total in totals:
        total[:] = -np.inf if logs else 0
    flows.count_moves(
        chain,
        swept.histories.start,
        ladder,
        engine.held_prior(logs)[0],
        swept.predicted,
        swept.filtered,
        ahead,
        regime_odds,
        swept.fragile,
        slots,
        logs,
        *totals,
    )
    totals[0] = totals[0] + ladder if logs else totals[0] * ladder
    used, taken, begun, occupied = (np.exp(total) if logs else total for total in totals)
    flows.descend(ladder, logs, used)

    own = np.s_[..., : len(cells)]
    moves = np.zeros((*used.shape[:2], len(cells), engine.until_incident.shape[-1]))
    moves[own] = used[:, :, 0, 1][own]
    events = evidence.steps[evidence.eventful]
    moved = events["event"] == Event.INCIDENT
    sinks = cells.sink[evidence.rows["target"][events["row"][moved]]]
    np.add.at(moves.transpose(1, 3, 0, 2), (events["anchored"][moved], sinks), taken[moved][own])
    by_state = occupied[own] @ np.eye(len(cells.phases))[cells.state]
    return _Counts(begun[own], moves, *_count_reports(swept, firsts + swept.steps.start, by_state, logs))


def _count_reports(
    swept: Sweep, examples: Ints, occupied: Floats, logs: Logs
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    engine, evidence, weights = swept.engine, swept.weights.evidence, swept.weights
    parameters, odds = engine.parameters, weights.task_odds
    tasks, counts = np.zeros(odds.shape), np.zeros(weights.table.shape)
    by_cell = (len(odds), 2, odds.shape[2] * odds.shape[3])
    tallies.count_conditions(
        examples,
        evidence.observation_offsets,
        evidence.observed,
        weights.factor_of,
        weights.table,
        engine.plan,
        odds.reshape(by_cell),
        engine.conceals,
        occupied,
        logs,
        tasks.reshape(by_cell),
        counts,
    )
    score, seen = np.zeros(parameters.given.shape), np.zeros(parameters.given.shape)
    disguise, noise_by_state = np.zeros((len(score), 2)), np.zeros(len(parameters.prior))
    tallies.credit_densities(
        evidence.distinct,
        counts,
        evidence.shares,
        engine.vocabulary.forms,
        engine.plan.factor_of_channel,
        parameters.prior,
        parameters.given,
        parameters.dispersion,
        parameters.concealable,
        score,
        seen,
        disguise,
        noise_by_state,
    )
    return tasks, score, seen, disguise, noise_by_state


def _statistics(engine: Engine, counts: _Counts) -> tuple[Tables, Tables]:
    cells, size = engine.cells, len(engine.cells)
    period = engine.moves.period
    prior = cells.spread(engine.parameters.prior)

    # An anchor is the prior over the prior moved, so what it multiplies counts for one and against the other.
    arrivals = counts.moves[:, 1].sum(axis=1)
    anchored = arrivals[:, :size].copy()
    anchored[:, cells.first[cells.incident]] += arrivals[:, size:]
    ways = prior[:, None] * period[..., :size]
    anchored *= prior > 0
    against = np.zeros(period.shape)
    against[..., :size] = _ratio(ways, ways.sum(axis=1, keepdims=True)) * anchored[:, None]
    anchored *= ways.sum(axis=1) > 0
    on_prior = counts.begun + anchored - against.sum(axis=2)

    jumps, exposure, phase_score, phase_seen = _within_periods(
        engine, np.stack([counts.moves.sum(axis=1), against])
    )
    by_edge = np.subtract(*(jumps - exposure))
    by_state = by_edge.sum(axis=2) + np.subtract(*phase_score)
    edges_seen = np.maximum(jumps[0], exposure[0])
    states_seen = edges_seen.sum(axis=2) + phase_seen[0]
    regimes = counts.begun.sum(axis=1)
    score = Tables(
        cells.gather(on_prior.sum(axis=0)) + counts.noise_by_state,
        -by_state.sum(axis=0),
        by_edge.sum(axis=0),
        regimes,
        by_state.sum(axis=1),
        counts.tasks,
        counts.given_score,
        counts.disguise,
    )
    return score, score._replace(
        prior=cells.gather(counts.begun.sum(axis=0)),
        stay=states_seen.sum(axis=0),
        next=jumps[0].sum(axis=0),
        pace=states_seen.sum(axis=1),
        given=counts.given_seen,
    )


def _within_periods(engine: Engine, moves: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """From moves over whole periods, ``[n, regimes, from, to]``, to what happened in continuous time.

    Gives the jumps along each edge and the number that the time spent would lead one to expect, both
    ``[n, regimes, from, to]`` by state; then, by state, the score and the count of steps between its phases.
    """
    cells, rates, days = engine.cells, engine.until_incident, engine.model.period_days
    size, width = len(cells), rates.shape[-1]
    # Van Loan: the corner of this exponential is the integral over the time of a jump.
    block = np.zeros((*moves.shape[:2], 2 * width, 2 * width))
    block[..., :width, :width] = block[..., width:, width:] = rates.swapaxes(1, 2)
    block[..., :size, width:] = _ratio(moves, engine.moves.period)
    integral = transition(block, days)[..., :width, width:]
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
