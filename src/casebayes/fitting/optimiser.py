"""Find the peak of the likelihood or the posterior, and check that it is one."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from casebayes.errors import InputError
from casebayes.fitting.gradient import Step
from casebayes.fitting.training_data import Pool
from casebayes.kernels import Bools, Floats, Records
from casebayes.progress import Progress, silent
from casebayes.uncertainty.parameter_space import Space
from casebayes.uncertainty.parameters import SPREAD_POWER

MAX_STEPS = 2000
MAX_COORDINATES = 2000
TOLERANCE = 1e-3
"""A fit has converged if the curvature promises less than this much more log likelihood."""

_FURTHEST = 20.0
"""In log units from the model's own value. It keeps a chance that runs to 0 or 1 from getting there."""
_STRIDE = 6.0
_NUDGE = 1e-6
# Both are shares of the information that the data would hold if nothing were hidden.
_FLAT, _DOWNHILL = 1e-4, -1e-2
_ROUNDS = 4


class Height(NamedTuple):
    point: Floats
    value: float
    gradient: Floats
    step: Step


@dataclass(frozen=True)
class Surface:
    """The log likelihood over a space, plus the log prior if it is used."""

    space: Space
    pool: Pool
    with_prior: bool

    def at(self, point: Floats) -> Height:
        with np.errstate(all="ignore"):
            step = self.pool.step(self.space.engine(point))
        value, gradient = float(step.log_likelihoods.sum()), self.space.gradient(point, step.score)
        if self.with_prior:
            prior, slope = self.space.log_prior(point)
            value, gradient = value + prior, gradient + slope
        return Height(point, value if np.isfinite(gradient).all() else -np.inf, gradient, step)

    def scale(self, height: Height) -> Floats:
        """By coordinate: roughly its standard error if nothing were hidden, which EM's step is scaled by."""
        space = self.space
        size = space.totals(space.gather(height.step.seen)) + self.with_prior * space.size
        return 1 / np.sqrt(np.maximum(space.curvature(height.point, size), 1))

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

    def promise(self, gradient: Floats) -> float:
        """The gain that a Newton step would bring."""
        along = self.vectors.T @ (self.scale * gradient)
        return float(0.5 * (along**2 / np.maximum(self.values, _FLAT)).sum())


class Peak(NamedTuple):
    height: Height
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


def find_peak(surface: Surface, max_steps: int = MAX_STEPS, progress: Progress = silent) -> Peak:
    """Climb from the model's own values, so the peak is the nearest and may not be the highest."""
    if len(surface.space) > MAX_COORDINATES:
        raise InputError(
            f"The model has {len(surface.space):,} numbers to learn; the limit is {MAX_COORDINATES:,}."
        )
    height, steps, done = surface.at(np.zeros(len(surface.space))), 0, 0.0

    def report(share: float, doing: str) -> None:
        progress(done + 0.9 * (1 - done) * share, doing)

    for _ in range(_ROUNDS):
        height, taken = climb(surface, height, max_steps - steps, progress=report)
        steps += taken
        measured_at, curvature = height, _measure(surface, height, report)
        done += 0.9 * (1 - done)
        if steps >= max_steps:
            break
        if curvature.values.min(initial=0) < _DOWNHILL:
            # A saddle, as where two states start out alike: step off it.
            height = _best_along(surface, height, curvature.scale * curvature.vectors[:, 0], (1, -1))
            continue
        height = polish(surface, height, curvature)
        if curvature.promise(height.gradient) < TOLERANCE and height.value - measured_at.value < 0.05:
            break
    remaining, problem = curvature.promise(height.gradient), None
    if (
        remaining >= TOLERANCE
        and (height.point > surface.limits[1] - _STRIDE)[_is_spread(surface.space)].any()
    ):
        problem = "the likelihood has no peak: a measure's spread shrinks to nothing around too few reports"
    elif curvature.values.min(initial=0) < _DOWNHILL:
        problem = "the search stopped where the likelihood is not at a peak"
    elif remaining >= TOLERANCE:
        problem = "the search stopped while the likelihood was still rising"
    if problem and steps >= max_steps:
        problem += f", at the limit of {max_steps:,} steps"
    return Peak(height, curvature, steps, remaining, problem)


def _is_spread(space: Space) -> Bools:
    return np.asarray(space.power[space.free] == SPREAD_POWER)


def climb(
    surface: Surface, height: Height, max_steps: int, progress: Progress = silent
) -> tuple[Height, int]:
    """L-BFGS-B, in strides short enough to keep trial models sane. Gives the best found, and the steps."""
    best, steps = height, 0
    while len(height.point) and steps < max_steps:
        origin, scale = best, surface.scale(best)
        low, high = surface.limits
        stride = np.where(np.isinf(high), np.inf, _STRIDE)

        def descend(offset: Floats, origin: Height = origin, scale: Floats = scale) -> tuple[float, Floats]:
            nonlocal best, steps
            here = origin
            if offset.any():
                if steps >= max_steps:
                    raise StopIteration
                here, steps = surface.at(origin.point + scale * offset), steps + 1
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


def polish(surface: Surface, height: Height, curvature: Curvature, rounds: int = 4) -> Height:
    """Newton steps, for as long as they help."""
    for _ in range(rounds):
        if curvature.promise(height.gradient) < 1e-12:
            break
        stride = curvature.covariance @ height.gradient
        better = _best_along(surface, height, stride / max(1, np.abs(stride).max() / 2), (1,))
        if better is height:
            break
        height = better
    return height


def _best_along(surface: Surface, height: Height, direction: Floats, lengths: tuple[float, ...]) -> Height:
    tried = [surface.at(np.clip(height.point + length * direction, *surface.limits)) for length in lengths]
    return max(height, *tried, key=lambda other: other.value)


def _measure(surface: Surface, height: Height, progress: Progress) -> Curvature:
    """By differences of the exact gradient."""
    size, scale = len(height.point), surface.scale(height)
    hessian, scores = np.empty((size, size)), np.empty((size, len(surface.pool)), np.float32)
    for at in range(size):
        progress(0.4 + 0.6 * at / size, "Measuring how sure each number is")
        nudged = surface.at(height.point + _NUDGE * (np.arange(size) == at))
        hessian[at] = (height.gradient - nudged.gradient) / _NUDGE
        scores[at] = (nudged.step.log_likelihoods - height.step.log_likelihoods) / _NUDGE
    values, vectors = np.linalg.eigh((hessian + hessian.T) / 2 * np.outer(scale, scale))
    return Curvature(scale, values, vectors, 1e-9 if surface.with_prior else _FLAT, scores.T)
