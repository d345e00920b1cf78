"""Maximise the likelihood or the posterior, and check that the result is a maximum."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from casebayes.errors import InputError
from casebayes.fitting.gradient import ExpectationStep
from casebayes.fitting.training_data import TrainingData
from casebayes.kernels import Bools, Floats, Records, parallel_map
from casebayes.progress import Progress, silent
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import SPREAD_POWER

MAX_STEPS = 2000
MAX_COORDINATES = 2000
TOLERANCE = 1e-3
"""A fit has converged if a Newton step would gain less log likelihood than this."""

_FURTHEST = 20.0
"""In log units from the model's own value. It keeps a chance that runs to 0 or 1 from getting there."""
_STRIDE = 6.0
_NUDGE = 1e-6
# Both are shares of the information that the data would hold if nothing were hidden.
_FLAT, _DOWNHILL = 1e-4, -1e-2
_ROUNDS = 4
_NUDGES_PER_REPORT = 16


class Evaluation(NamedTuple):
    point: Floats
    value: float
    gradient: Floats
    step: ExpectationStep


@dataclass(frozen=True)
class Objective:
    """The log likelihood over a space, plus the log prior if it is used."""

    space: ParameterSpace
    training: TrainingData
    with_prior: bool

    def at(self, point: Floats) -> Evaluation:
        with np.errstate(all="ignore"):
            step = self.training.step(self.space.engine(point))
        value, gradient = float(step.log_likelihoods.sum()), self.space.gradient(point, step.score)
        if self.with_prior:
            prior, slope = self.space.log_prior(point)
            value, gradient = value + prior, gradient + slope
        return Evaluation(point, value if np.isfinite(gradient).all() else -np.inf, gradient, step)

    def slopes(self, point: Floats, with_moves: bool) -> tuple[Floats, Floats]:
        """The gradient, and each history's log likelihood. Without moves, NaN for what needs them."""
        if with_moves:
            whole = self.at(point)
            return whole.gradient, whole.step.log_likelihoods
        with np.errstate(all="ignore"):
            log_likelihoods, score = self.training.report_scores(self.space.engine(point))
        prior = self.space.log_prior(point)[1] if self.with_prior else 0
        return self.space.gradient(point, score) + prior, log_likelihoods

    def scale(self, evaluation: Evaluation) -> Floats:
        """By coordinate: roughly its standard error if nothing were hidden, which EM's step is scaled by."""
        space = self.space
        size = space.totals(space.gather(evaluation.step.seen)) + self.with_prior * space.size
        return 1 / np.sqrt(np.maximum(space.curvature(evaluation.point, size), 1))

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        furthest = np.where(self.space.is_location[self.space.free], np.inf, _FURTHEST)
        return -furthest, furthest


@dataclass(frozen=True)
class Curvature:
    """The negative Hessian, as the eigenvalues and vectors of its form in ``scale`` units."""

    scale: Floats
    values: Floats
    vectors: Floats
    flat_below: float
    scores: Records
    """``[histories, coordinates]``: each history's own gradient."""

    @cached_property
    def root(self) -> Floats:
        """Times its transpose, the covariance, with flat directions held still."""
        firm = self.values > self.flat_below
        return np.asarray(self.scale[:, None] * self.vectors[:, firm] / np.sqrt(self.values[firm]))

    @cached_property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    def newton_decrement(self, gradient: Floats) -> float:
        """Half its square: the gain that a Newton step would bring."""
        along = self.vectors.T @ (self.scale * gradient)
        return float(0.5 * (along**2 / np.maximum(self.values, _FLAT)).sum())


class Optimum(NamedTuple):
    evaluation: Evaluation
    curvature: Curvature
    steps: int
    remaining: float
    problem: str | None
    """Why it cannot be called a peak."""


def one_blas_thread() -> AbstractContextManager[object]:
    """The matrices here are small, and BLAS's idle threads spin on the cores that the sweeps need."""
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def find_optimum(objective: Objective, max_steps: int = MAX_STEPS, progress: Progress = silent) -> Optimum:
    """Ascend from the model's own values, so the optimum is the nearest and may not be the highest."""
    if len(objective.space) > MAX_COORDINATES:
        raise InputError(
            f"The model has {len(objective.space):,} numbers to learn; the limit is {MAX_COORDINATES:,}."
        )
    evaluation, steps, done = objective.at(np.zeros(len(objective.space))), 0, 0.0

    def report(share: float, doing: str) -> None:
        progress(done + 0.9 * (1 - done) * share, doing)

    for _ in range(_ROUNDS):
        evaluation, taken = quasi_newton_ascent(objective, evaluation, max_steps - steps, progress=report)
        steps += taken
        measured_at, curvature = evaluation, _measure(objective, evaluation, report)
        done += 0.9 * (1 - done)
        if steps >= max_steps:
            break
        if curvature.values.min(initial=0) < _DOWNHILL:
            # A saddle, as where two states start out alike: step off it.
            evaluation = _best_along(
                objective, evaluation, curvature.scale * curvature.vectors[:, 0], (1, -1)
            )
            continue
        evaluation = newton_steps(objective, evaluation, curvature)
        if (
            curvature.newton_decrement(evaluation.gradient) < TOLERANCE
            and evaluation.value - measured_at.value < 0.05
        ):
            break
    remaining, problem = curvature.newton_decrement(evaluation.gradient), None
    if (
        remaining >= TOLERANCE
        and (evaluation.point > objective.limits[1] - _STRIDE)[_is_spread(objective.space)].any()
    ):
        problem = "the likelihood has no peak: a measure's spread shrinks to nothing around too few reports"
    elif curvature.values.min(initial=0) < _DOWNHILL:
        problem = "the search stopped where the likelihood is not at a peak"
    elif remaining >= TOLERANCE:
        problem = "the search stopped while the likelihood was still rising"
    if problem and steps >= max_steps:
        problem += f", at the limit of {max_steps:,} steps"
    return Optimum(evaluation, curvature, steps, remaining, problem)


def _is_spread(space: ParameterSpace) -> Bools:
    return np.asarray(space.power[space.free] == SPREAD_POWER)


def quasi_newton_ascent(
    objective: Objective, evaluation: Evaluation, max_steps: int, progress: Progress = silent
) -> tuple[Evaluation, int]:
    """L-BFGS-B, in strides short enough to keep trial models sane. Gives the best found, and the steps."""
    best, steps = evaluation, 0
    while len(evaluation.point) and steps < max_steps:
        origin, scale = best, objective.scale(best)
        low, high = objective.limits
        stride = np.where(np.isinf(high), np.inf, _STRIDE)

        def descend(
            offset: Floats, origin: Evaluation = origin, scale: Floats = scale
        ) -> tuple[float, Floats]:
            nonlocal best, steps
            here = origin
            if offset.any():
                if steps >= max_steps:
                    raise StopIteration
                here, steps = objective.at(origin.point + scale * offset), steps + 1
                progress(0.4 * steps / (steps + 40), "Searching for the best fit")
            if not np.isfinite(here.value):
                return 1e3 + abs(origin.value), np.zeros_like(offset)
            best = max(best, here, key=lambda tried: tried.value)
            return origin.value - here.value, -scale * here.gradient

        box = Bounds(
            np.maximum(low - origin.point, -stride) / scale, np.minimum(high - origin.point, stride) / scale
        )
        options = {"maxcor": 40, "gtol": 1e-3, "ftol": 1e-13}
        try:
            minimize(descend, np.zeros(len(scale)), jac=True, method="L-BFGS-B", bounds=box, options=options)  # type: ignore[call-overload]
        except StopIteration:
            break
        if best.value - origin.value < TOLERANCE or np.abs(best.point - origin.point).max() < _STRIDE / 2:
            break
    return best, steps


def newton_steps(
    objective: Objective, evaluation: Evaluation, curvature: Curvature, rounds: int = 4
) -> Evaluation:
    """Newton steps, for as long as they help."""
    for _ in range(rounds):
        if curvature.newton_decrement(evaluation.gradient) < 1e-12:
            break
        stride = curvature.covariance @ evaluation.gradient
        better = _best_along(objective, evaluation, stride / max(1, np.abs(stride).max() / 2), (1,))
        if better is evaluation:
            break
        evaluation = better
    return evaluation


def _best_along(
    objective: Objective, evaluation: Evaluation, direction: Floats, lengths: tuple[float, ...]
) -> Evaluation:
    tried = [
        objective.at(np.clip(evaluation.point + length * direction, *objective.limits)) for length in lengths
    ]
    return max(evaluation, *tried, key=lambda other: other.value)


def _measure(objective: Objective, evaluation: Evaluation, progress: Progress) -> Curvature:
    """The objective's curvature at a point, by finite differences of its exact gradient.

    Most numbers belong to tasks and signals, whose gradient needs no count of moves. A nudge to one of them
    skips that count, since the Hessian is symmetric and the other nudges give what it would have.
    """
    size, scale = len(evaluation.point), objective.scale(evaluation)
    hessian, scores = np.empty((size, size)), np.empty((size, len(objective.training)), np.float32)
    needs_moves = np.isnan(objective.slopes(evaluation.point, with_moves=False)[0])

    def nudge(at: int) -> None:
        nudged = evaluation.point + _NUDGE * (np.arange(size) == at)
        gradient, log_likelihoods = objective.slopes(nudged, needs_moves[at])
        hessian[at] = (evaluation.gradient - gradient) / _NUDGE
        scores[at] = (log_likelihoods - evaluation.step.log_likelihoods) / _NUDGE

    # A nudge to each core, which keeps them all busy between the sweeps too.
    for start in range(0, size, _NUDGES_PER_REPORT):
        progress(0.4 + 0.6 * start / size, "Measuring how sure each number is")
        parallel_map(nudge, range(size)[start : start + _NUDGES_PER_REPORT])
    skipped = np.outer(~needs_moves, needs_moves)
    hessian[skipped] = hessian.T[skipped]
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2 * np.outer(scale, scale))
    return Curvature(scale, values, vectors, 1e-9 if objective.with_prior else _FLAT, scores.T)
