"""How well a model's numbers explain a log and foretell its incidents, with the exact gradient.

Each function that builds a table returns it with its pullback, which turns a gradient with respect to the
table into one with respect to the function's own inputs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

from casebayes.kernels import Floats, Ints, batches, parallel_map
from casebayes.learning.filter_gradient import WIDTH, Tables, score_histories
from casebayes.learning.training_set import TrainingSet
from casebayes.model.schema import DAYS_PER_YEAR

LIKELIHOOD_WEIGHT = 0.3
"""Against 1 for foretelling incidents. No small model is true of a real log, and incidents matter most."""
_STEPS_PER_BATCH = 30_000


class Numbers(NamedTuple):
    """The numbers of a model made of complete event signals. Gradients come in the same shapes."""

    stage_prior: Floats
    regime_prior: Floats
    moves: Floats
    """(from, to): rates a year, with zeros on the diagonal."""
    rates: Floats
    """(stage, kind): records a year."""
    scales: Floats
    """(regime, kind)."""
    regime_pace: Floats
    circumstance_pace: Floats
    circumstance_incidents: Floats


class Scores(NamedTuple):
    """The parts of the training objective, with an entry for each history."""

    log_likelihood: Floats
    """Of the records after the opening, given those that led to it."""
    forecast: Floats
    """The log chance that the looks gave to what followed them."""

    @property
    def total(self) -> float:
        return float(self.log_likelihood.sum() + self.forecast.sum() / LIKELIHOOD_WEIGHT)


def evaluate(numbers: Numbers, data: TrainingSet) -> tuple[Scores, Numbers]:
    """The scores, and the gradient of their ``total``."""
    gradient = Numbers(*map(np.zeros_like, numbers))
    stages = len(numbers.stage_prior)
    transitions, outcomes, pull_transitions = _transition_tables(numbers, data, gradient)
    emissions, constants, pull_emissions = _emission_table(numbers, data, gradient)
    tables = Tables(
        _padded(np.outer(numbers.regime_prior, numbers.stage_prior)),
        _padded(transitions, axes=2),
        _padded(emissions),
        _padded(outcomes),
    )
    look_weight = data.look_weight / LIKELIHOOD_WEIGHT

    def score(batch: slice) -> tuple[Floats, Tables]:
        own = Tables(*map(np.zeros_like, tables))
        offsets = data.offsets[batch.start : batch.stop + 1]
        return score_histories(data.steps, offsets, tables, look_weight, own), own

    scores, parts = zip(*parallel_map(score, batches(data.offsets, _STEPS_PER_BATCH)), strict=True)
    d_prior, d_transitions, d_emissions, d_outcomes = (
        np.sum(each, axis=0)[..., :stages] for each in zip(*parts, strict=True)
    )
    gradient.stage_prior[:] += numbers.regime_prior @ d_prior
    gradient.regime_prior[:] += d_prior @ numbers.stage_prior
    pull_transitions(d_transitions[..., :stages, :], d_outcomes)
    pull_emissions(d_emissions)
    left_out = np.add.reduceat(
        constants[data.steps["emission"]] * data.steps["scored"] * data.steps["weight"], data.offsets[:-1]
    )
    likelihood, forecast = np.concatenate(scores).T
    return Scores(likelihood + left_out, forecast * data.look_weight), gradient


def _padded(table: Floats, axes: int = 1) -> Floats:
    padded = np.zeros(table.shape[:-axes] + (WIDTH,) * axes)
    padded[tuple(map(slice, table.shape))] = table
    return padded


def _emission_table(
    numbers: Numbers, data: TrainingSet, gradient: Numbers
) -> tuple[Floats, Floats, Callable[[Floats], None]]:
    """Each emission over its largest entry, the logarithm of that entry, and the pullback."""
    types, kinds = data.types, len(data.is_incident)
    own = (numbers.scales[:, None] * numbers.rates).transpose(2, 0, 1)[types.kind]
    mean = (numbers.stage_prior @ numbers.rates)[types.kind]
    trust = types.trust[:, None, None]
    blend = trust * own + (1 - trust) * mean[:, None, None]
    # In a period that is not exposed the likelihood is over the mean rate, but such a step is not scored.
    multiplied = (
        data.contexts.in_force[types.context] * ((types.context >= 0) & data.is_incident[types.kind])[:, None]
    )
    logs = (
        np.log(blend).reshape(len(blend), -1) + (multiplied @ np.log(numbers.circumstance_incidents))[:, None]
    )
    logs = data.emissions @ logs
    constants = logs.max(axis=1)
    table = np.exp(logs - constants[:, None]).reshape(len(logs), *own.shape[1:])

    def pull(d_table: Floats) -> None:
        d_logs = (data.emissions.T @ (d_table * table).reshape(len(table), -1)).reshape(own.shape)
        gradient.circumstance_incidents[:] += (
            d_logs.sum(axis=(1, 2)) @ multiplied / numbers.circumstance_incidents
        )
        d_blend = d_logs / blend
        d_own = _summed(types.kind, trust * d_blend, kinds)
        d_mean = _summed(types.kind, ((1 - trust) * d_blend).sum(axis=(1, 2)), kinds)
        gradient.stage_prior[:] += numbers.rates @ d_mean
        gradient.rates[:] += np.einsum("krs,rk->sk", d_own, numbers.scales) + np.outer(
            numbers.stage_prior, d_mean
        )
        gradient.scales[:] += np.einsum("krs,sk->rk", d_own, numbers.rates)

    return table, constants, pull


def _summed(groups: Ints, values: Floats, count: int) -> Floats:
    totals = np.zeros((count, *values.shape[1:]))
    np.add.at(totals, groups, values)
    return totals


def _transition_tables(
    numbers: Numbers, data: TrainingSet, gradient: Numbers
) -> tuple[Floats, Floats, Callable[[Floats, Floats], None]]:
    """The transitions over silent runs, the chance of each outcome, and their pullback."""
    contexts, prior = data.contexts, numbers.stage_prior
    pace = np.exp(contexts.in_force @ np.log(numbers.circumstance_pace))[:, None] * numbers.regime_pace
    years = pace[..., None, None] * data.period_days / DAYS_PER_YEAR
    generator = numbers.moves - np.diag(numbers.moves.sum(axis=1))
    move, pull_move = _matrix_exponential(years * generator)
    moved_prior = prior @ move
    anchor = np.where(contexts.anchored[:, None, None], prior / moved_prior, 1.0)

    # By context, regime and stage: the incidents and the other records to expect while exposed.
    exposure = contexts.exposed_days[:, None, None] / DAYS_PER_YEAR
    boost = np.exp(contexts.in_force @ np.log(numbers.circumstance_incidents))[:, None, None] * exposure
    incidents = boost * ((numbers.scales * data.is_incident) @ numbers.rates.T)
    others = exposure * ((numbers.scales * ~data.is_incident) @ numbers.rates.T)
    silent, calm = (anchor * np.exp(-incidents - others))[..., None, :], np.exp(-incidents)[..., None, :]

    context, periods = data.transitions.T
    silent_runs, pull_silent = _matrix_powers(move * silent, int(periods.max()))
    seen_in, survived, struck = data.outcomes.T
    calm_runs, pull_calm = _matrix_powers(move * calm, int(survived.max(initial=0)) + 1)
    survival = calm_runs.sum(axis=-1)
    outcomes = survival[survived, seen_in] - struck[:, None, None] * survival[survived + 1, seen_in]

    def pull(d_transitions: Floats, d_outcomes: Floats) -> None:
        d_runs, d_survival = np.zeros_like(silent_runs), np.zeros_like(survival)
        d_runs[periods, context] = d_transitions
        np.add.at(d_survival, (survived, seen_in), d_outcomes)
        np.add.at(d_survival, (survived + 1, seen_in), -struck[:, None, None] * d_outcomes)
        d_silent = pull_silent(d_runs) * silent
        d_calm = pull_calm(np.broadcast_to(d_survival[..., None], calm_runs.shape)) * calm
        d_log_silent = (d_silent * move).sum(axis=-2)
        d_incidents = -d_log_silent - (d_calm * move).sum(axis=-2)

        d_boost = (d_incidents * incidents).sum(axis=(1, 2))
        gradient.circumstance_incidents[:] += d_boost @ contexts.in_force / numbers.circumstance_incidents
        for kinds, d_total in (
            (data.is_incident, d_incidents * boost),
            (~data.is_incident, -d_log_silent * exposure),
        ):
            gradient.rates[:] += d_total.sum(axis=0).T @ numbers.scales * kinds
            gradient.scales[:] += d_total.sum(axis=0) @ numbers.rates * kinds

        d_log_anchor = d_log_silent * contexts.anchored[:, None, None]
        d_moved_prior = -d_log_anchor / moved_prior
        gradient.stage_prior[:] += d_log_anchor.sum(axis=(0, 1)) / prior
        gradient.stage_prior[:] += np.einsum("crij,crj->i", move, d_moved_prior)
        d_exponent = years * pull_move(d_silent + d_calm + prior[:, None] * d_moved_prior[..., None, :])
        d_generator, d_log_pace = d_exponent.sum(axis=(0, 1)), (d_exponent * generator).sum(axis=(2, 3))
        gradient.moves[:] += d_generator - np.diag(d_generator)[:, None]
        gradient.regime_pace[:] += d_log_pace.sum(axis=0) / numbers.regime_pace
        gradient.circumstance_pace[:] += (
            d_log_pace.sum(axis=1) @ contexts.in_force / numbers.circumstance_pace
        )

    return silent_runs[periods, context], outcomes, pull


def _matrix_exponential(exponents: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    def pull(d_result: Floats) -> Floats:
        """The Fréchet derivative at the transpose, which is a corner of a block matrix's exponential."""
        size = exponents.shape[-1]
        norm = np.abs(d_result).max(axis=(-2, -1), keepdims=True) * size + 1e-300
        block = np.zeros((*exponents.shape[:-2], 2 * size, 2 * size))
        block[..., :size, :size] = block[..., size:, size:] = exponents.mT
        block[..., :size, size:] = d_result / norm
        return np.asarray(expm(block)[..., :size, size:] * norm, float)

    return np.asarray(expm(exponents), float), pull


def _matrix_powers(matrices: Floats, highest: int) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The powers from 0 to ``highest``, along a new first axis."""
    powers = np.empty((highest + 1, *matrices.shape))
    powers[0] = np.eye(matrices.shape[-1])
    for power in range(highest):
        np.matmul(powers[power], matrices, out=powers[power + 1])

    def pull(d_powers: Floats) -> Floats:
        carried = d_powers.copy()
        for power in range(highest - 1, 0, -1):
            carried[power] += carried[power + 1] @ matrices.mT
        return np.asarray((powers[:-1].mT @ carried[1:]).sum(axis=0))

    return powers, pull
