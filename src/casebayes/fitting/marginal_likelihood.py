"""How well a model accounts for histories: its marginal likelihood, and its scores on cases held out."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from scipy.special import betaincinv, betaln, gammaln, logsumexp, ndtr

from casebayes.evidence.follow_up import Spells
from casebayes.fitting.gradient import log_likelihoods_of
from casebayes.fitting.optimiser import (
    MAX_STEPS,
    TOLERANCE,
    Objective,
    Optimum,
    newton_steps,
    quasi_newton_ascent,
)
from casebayes.fitting.training_data import TrainingData
from casebayes.kernels import Floats, Ints
from casebayes.progress import Progress
from casebayes.uncertainty.intervals import ENOUGH, effective_size
from casebayes.uncertainty.parameter_space import ParameterSpace

_LOPSIDED = 1e-3
"""A beta variable with this mean has log odds shaped like the log of a gamma variable."""
_WIDER = 1.1
"""The proposal's variance over the posterior's, for a single coordinate; less for many."""


@dataclass(frozen=True)
class Marginal:
    log_likelihood: float
    error: float
    """One standard error of the sampling; or if ``rough``, also the gap from Laplace's figure."""
    laplace: float
    effective_draws: float | None
    """``None`` where no number is in doubt, and the figure is exact."""
    rough: bool

    @staticmethod
    def exactly(log_likelihood: float) -> "Marginal":
        return Marginal(log_likelihood, 0.0, log_likelihood, None, False)


def marginal_likelihood(
    objective: Objective, optimum: Optimum, draws: int, seed: int, progress: Progress
) -> Marginal:
    """By importance sampling about the posterior's peak, with Laplace's approximation beside it."""
    space, evaluation, curvature = objective.space, optimum.evaluation, optimum.curvature
    if not len(space):
        return Marginal.exactly(evaluation.value)
    firm = np.maximum(np.abs(curvature.values), 1e-9)
    root = curvature.scale[:, None] * curvature.vectors / np.sqrt(firm)
    log_volume = float(np.log(curvature.scale).sum() - 0.5 * np.log(firm).sum())
    # The prior is normalised by the same approximation, so numbers that the data hardly touch add no error.
    laplace = evaluation.value + log_volume + 0.5 * _log_prior_information(space)

    points, log_proposal = _propose(space, evaluation.point, root, log_volume, draws, seed)
    ratios = _log_prior_peak(space) - log_proposal
    for at, point in enumerate(points):
        progress(at / draws, "Averaging over the numbers")
        with np.errstate(all="ignore"):
            ratios[at] += (
                objective.training.log_likelihoods(space.engine(point)).sum() + space.log_prior(point)[0]
            )
    ratios[np.isnan(ratios)] = -np.inf
    estimate = float(logsumexp(ratios) - np.log(draws))
    effective = float(effective_size(np.exp(ratios - ratios.max())))
    error, rough = (
        float(np.sqrt(max(1 / effective - 1 / draws, 0))),
        effective < ENOUGH or bool(optimum.problem),
    )
    return Marginal(estimate, error + rough * abs(estimate - laplace), laplace, effective, rough)


def _propose(
    space: ParameterSpace, centre: Floats, root: Floats, log_volume: float, draws: int, seed: int
) -> tuple[Floats, Floats]:
    """Points with the posterior's correlations and with skewed margins, and the log density of each.

    Each margin is the log odds of a beta variable, which is exact where nothing is hidden. Normal margins
    would miss a little in each of hundreds of coordinates, and leave almost no effective draws.
    """
    size, spread = len(centre), np.linalg.norm(root, axis=1)
    noise = np.random.default_rng(seed).normal(size=(draws, size))
    normal = np.clip(noise @ (root / spread[:, None]).T, -7, 7)
    copula = 0.5 * ((normal**2).sum(axis=1) - (noise**2).sum(axis=1)) - log_volume + np.log(spread).sum()

    values, free = space.values(centre), space.free
    mean = np.select(
        [space.is_share, space.is_location], [values / (values + values[space.reference]), 0.5], _LOPSIDED
    )[free]
    variance = spread**2 * _WIDER ** (1 / np.sqrt(size))
    # A location's margin is symmetric, and is shrunk to fit from one that is all but normal.
    stretch = np.where(space.is_location[free], np.sqrt(variance * 25), 1)
    total = stretch**2 / (variance * mean * (1 - mean))
    a, b = total * mean, total * (1 - mean)
    yes, no = (
        np.maximum(betaincinv(*shape), 1e-30) for shape in ((a, b, ndtr(normal)), (b, a, ndtr(-normal)))
    )
    margins = a * np.log(yes) + b * np.log(no) - betaln(a, b) - np.log(stretch)
    return centre + stretch * np.log(yes * b / (no * a)), copula + margins.sum(axis=1)


def _log_prior_peak(space: ParameterSpace) -> float:
    """The log density of the prior at its peak, over the space's coordinates."""
    strength = space.strength
    shares = strength * np.log(np.where(space.is_share, space.start, 1)) - gammaln(strength)
    scales = strength * (np.log(strength) - 1) - gammaln(strength)
    terms = np.select(
        [space.is_share, space.is_location], [shares, 0.5 * np.log(strength / (2 * np.pi))], scales
    )
    firsts = space.offsets[:-1]
    return float(terms.sum() + gammaln(space.size[firsts][space.is_share[firsts]]).sum())


def _log_prior_information(space: ParameterSpace) -> float:
    """The log determinant of the prior's curvature at its peak."""
    firsts = space.offsets[:-1]
    return float(np.log(space.strength).sum() - np.log(space.size[firsts][space.is_share[firsts]]).sum())


def folds_of(cases: list[str], folds: int, seed: int) -> Ints:
    """Deal the cases out evenly, by name, so that neither row order nor a second spell matters."""
    names = sorted(set(cases), key=lambda case: blake2b(f"{seed} {case}".encode()).digest())
    fold = {name: at % folds for at, name in enumerate(names)}
    return np.array([fold[case] for case in cases], np.int64)


def held_out_scores(
    objective: Objective, optimum: Optimum, spells: Spells, fold: Ints, progress: Progress
) -> Floats:
    """By history: its log likelihood under the numbers fitted to the other folds."""
    scores, folds = np.empty(len(spells)), int(fold.max()) + 1
    for own in range(folds):
        progress(own / folds, "Predicting cases held out")
        point = np.zeros(len(objective.space))
        if folds > 1:
            others = Objective(objective.space, TrainingData.of(spells.only(fold != own)), with_prior=True)
            evaluation = newton_steps(
                others, others.at(optimum.evaluation.point), optimum.curvature, rounds=8
            )
            if optimum.curvature.newton_decrement(evaluation.gradient) > TOLERANCE:
                evaluation, _ = quasi_newton_ascent(others, evaluation, MAX_STEPS)
            point = evaluation.point
        scores[fold == own] = log_likelihoods_of(
            objective.space.engine(point), spells.only(fold == own).evidence
        )
    return scores
