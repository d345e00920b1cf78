"""What a fit says of each number: its value, how sure that is, and whether the data had a say."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import expit, logit, ndtri

from casebayes.fitting.optimiser import Objective, Optimum
from casebayes.kernels import Floats
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import Key, ParameterGroup, Sort

_BOUNDLESS = 4.0
"""A standard error this large, in log units, leaves an interval that spans a factor of half a million."""
_ALONG_A_RIDGE = 0.05
_HARDLY_NARROWER = 0.9


class Basis(StrEnum):
    """What a fitted number rests on."""

    DATA = "data"
    MOSTLY_PRIOR = "mostly_prior"
    """The data took less than a tenth off its variance."""
    NO_DATA = "no_data"
    ONE_SIDED = "one_sided"
    """It was held, since its signal is only ever reported when it happens."""
    UNDETERMINED = "undetermined"
    """Other values fit as well, alone or traded against other numbers."""
    AT_LIMIT = "at_limit"
    """The best fit runs off to never or always, as when something was not once seen."""


@dataclass(frozen=True)
class ParameterEstimate:
    key: Key
    sort: Sort
    before: float
    value: float
    standard_error: float | None
    interval: tuple[float, float] | None
    basis: Basis
    weight: float | None
    """The equivalent sample size of what is now known; ``None`` where no data bore on it."""


@dataclass(frozen=True)
class Rate:
    """Moves a day along an edge, at pace 1: its share of ``next`` over the mean stay."""

    source: str
    target: str
    per_day: float
    standard_error: float | None
    interval: tuple[float, float] | None


def link_jacobian(space: ParameterSpace, values: Floats) -> Floats:
    """``[entries, coordinates]``: the slope of each share's log odds, scale's log, or location's shift."""
    slopes = _log_slopes(space, values)
    return slopes / np.where(space.is_share, np.maximum(1 - values, 1e-300), 1)[:, None]


def standard_errors(optimum: Optimum, slopes: Floats, with_prior: bool) -> Floats:
    """The standard error along each row of slopes; NaN where the data leave it open."""
    curvature = optimum.curvature
    spread = np.linalg.norm(slopes @ curvature.root, axis=1)
    scaled = slopes * curvature.scale
    flat = np.linalg.norm(scaled @ curvature.vectors[:, curvature.values <= curvature.flat_below], axis=1)
    is_open = (flat > _ALONG_A_RIDGE * np.linalg.norm(scaled, axis=1)) | (
        (spread > _BOUNDLESS) & (not with_prior)
    )
    return np.where(is_open, np.nan, spread)


def estimates_of(objective: Objective, optimum: Optimum, level: float) -> Iterator[ParameterEstimate]:
    """Intervals are normal on the scale of ``link_jacobian``."""
    space = objective.space
    values = space.values(optimum.evaluation.point)
    spread = standard_errors(optimum, link_jacobian(space, values), objective.with_prior)
    reach = ndtri((1 + level) / 2) * spread * np.array([[-1], [1]])
    kinds = [space.is_share, space.is_location]
    with np.errstate(all="ignore"):
        ends = np.select(
            kinds, [expit(logit(values) + reach), values + space.unit * reach], values * np.exp(reach)
        )
        slope = _inverse_link_slopes(space, values)
        moved = np.select(kinds, [logit(values) - logit(space.start), 0], np.log(values / space.start))
        size = space.power**2 / spread**2 / np.where(space.is_share, slope, 1)
        narrowing = space.size / size * np.where(space.is_share, space.start * (1 - space.start) / slope, 1)
    for first, group in space.spans():
        own = size[first : first + len(group.entries)]
        known = own[np.isfinite(own)]
        weight = float(np.median(known)) / group.per_observation if len(known) else 1.0
        for at, entry in enumerate(group.entries, first):
            if entry.key is None:
                continue
            value, error = float(values[at]), float(slope[at] * spread[at])
            if np.isnan(error):
                basis = Basis.AT_LIMIT if abs(moved[at]) > _BOUNDLESS else Basis.UNDETERMINED
                yield ParameterEstimate(entry.key, group.sort, entry.value, value, None, None, basis, weight)
                continue
            basis = (
                Basis.MOSTLY_PRIOR
                if objective.with_prior and narrowing[at] > _HARDLY_NARROWER
                else Basis.DATA
            )
            interval = float(ends[0, at]), float(ends[1, at])
            yield ParameterEstimate(entry.key, group.sort, entry.value, value, error, interval, basis, weight)


def covariance_root(objective: Objective, optimum: Optimum) -> Floats:
    """``[estimates, directions]``: times its transpose, the covariance of what ``estimates_of`` yields."""
    space = objective.space
    values = space.values(optimum.evaluation.point)
    jacobian = _inverse_link_slopes(space, values)[:, None] * link_jacobian(space, values)
    stated = np.array([entry.key is not None for entry in space.entries], bool)
    return np.asarray(jacobian[stated] @ optimum.curvature.root)


def _inverse_link_slopes(space: ParameterSpace, values: Floats) -> Floats:
    return np.select([space.is_share, space.is_location], [values * (1 - values), space.unit], values)


def prior_estimates(group: ParameterGroup, basis: Basis) -> Iterator[ParameterEstimate]:
    for entry in group.entries:
        if entry.key:
            yield ParameterEstimate(entry.key, group.sort, entry.value, entry.value, None, None, basis, None)


def rates_of(objective: Objective, optimum: Optimum, level: float) -> Iterator[Rate]:
    """For each edge whose stay or share was learned."""
    space = objective.space
    values = space.values(optimum.evaluation.point)
    slope_of = dict(zip((entry.key for entry in space.entries), _log_slopes(space, values), strict=True))
    names, rates, still = list(space.model.states), space.parameters(values).rates, np.zeros(len(space))
    for source, target in zip(*np.nonzero(rates), strict=True):
        state = ("states", names[source])
        slope = slope_of.get((*state, "next", names[target]), still) - slope_of.get(
            (*state, "stay_days"), still
        )
        if not slope.any():
            continue
        rate, spread = (
            float(rates[source, target]),
            float(standard_errors(optimum, slope[None], objective.with_prior)[0]),
        )
        if np.isnan(spread):
            yield Rate(names[source], names[target], rate, None, None)
        else:
            factor = float(np.exp(ndtri((1 + level) / 2) * spread))
            yield Rate(names[source], names[target], rate, rate * spread, (rate / factor, rate * factor))


def _log_slopes(space: ParameterSpace, values: Floats) -> Floats:
    own = np.arange(len(values))[:, None] == space.free
    fellow = (space.group[:, None] == space.group[space.free]) & space.is_share[:, None]
    return np.asarray(space.power[:, None] * own - fellow * values[space.free])
