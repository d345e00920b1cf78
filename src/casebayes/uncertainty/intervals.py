"""A credible interval on each risk, from draws of the numbers weighted by the case's own likelihood."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from casebayes.evidence import Histories, Reports
from casebayes.evidence.adjustments import Adjustments, group_by_adjustments
from casebayes.evidence.model_cache import derived
from casebayes.evidence.rows import Kind
from casebayes.inference import Engine, settle_overrides
from casebayes.kernels import Floats, Ints, Records, batches, offsets_of, parallel_map
from casebayes.model import Model
from casebayes.progress import Progress, silent
from casebayes.uncertainty.ensemble import Ensemble
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import groups_of

DRAWS = 400
FEWEST_DRAWS, MOST_DRAWS = 100, 20_000
ENOUGH = 25.0
"""With fewer effective draws than this, an interval is rough."""

MOST_ENTRIES = 40_000_000
"""Of an ensemble's arrays, counted as ``entries_of`` does."""
_ROW_VERSIONS_PER_BATCH = 4_000_000
_ROWS_PER_EVENT = 25
"""An incident or override has masses of its own in each version, so it counts as this many rows."""
_ROWS_PER_CIRCUMSTANCE = 200
"""Likewise for a circumstance's row, which may bring transition matrices of its own."""
_BATCHES_PER_REPORT = 8
_Result = TypeVar("_Result")


class Intervals(NamedTuple):
    """The credible interval of each view's risk; NaN where its reports are impossible under the model."""

    low: Floats
    high: Floats
    effective_draws: Floats


def weighted_space(model: Model) -> ParameterSpace:
    """The numbers that have a weight. The rest are taken as certain."""
    return derived(model, _weighted_space)


def _weighted_space(model: Model) -> ParameterSpace:
    return ParameterSpace(model, [group for group in groups_of(model) if group.weight])


def entries_of(model: Model) -> int:
    """Roughly how many numbers an ensemble holds for each version."""
    engine = Engine.of(model)
    return (
        3 * engine.prior.size * len(engine.cells)
        + engine.parameters.emission.size
        + 3 * engine.parameters.active.size
    )


def most_draws(model: Model) -> int:
    return min(MOST_DRAWS, MOST_ENTRIES // entries_of(model))


@lru_cache(maxsize=4)
def _drawn(space: ParameterSpace, draws: int, seed: int) -> Ensemble:
    return Ensemble(space.model, space.parameters(space.draw(draws, seed)))


@lru_cache(maxsize=4)
def _adjusted(ensemble: Ensemble, adjustments: Adjustments) -> Ensemble:
    return ensemble.adjusted(adjustments)


def risk_intervals(
    reports: Reports,
    views: Records,
    horizon: int,
    level: float,
    draws: int = DRAWS,
    seed: int = 0,
    progress: Progress = silent,
) -> Intervals:
    """For views that have rows. Every case meets the same draws, so no result depends on the other cases."""
    plain = _drawn(weighted_space(reports.model), draws, seed)
    result, done = np.empty((3, len(views))), 0
    for adjustments, places in group_by_adjustments(reports, views).items():
        ensemble = plain if adjustments == Adjustments() else _adjusted(plain, adjustments)

        def summarise(own: Records, ensemble: Ensemble = ensemble) -> Floats:
            histories = Histories(reports, own)
            return _summarise(
                *ensemble.risks(histories.evidence(), histories.circumstances.outlooks, horizon), level
            )

        for batch, figures in in_batches(reports, views, places, draws, summarise):
            result[:, batch], done = figures, done + len(batch)
            progress(done / len(views), "Working out intervals")
    return Intervals(*result)


def in_batches(
    reports: Reports, views: Records, places: Ints, versions: int, work: Callable[[Records], _Result]
) -> Iterator[tuple[Ints, _Result]]:
    """Do ``work`` on some of the views, a few at a time on all cores, coming back to this thread often.

    Whether an override is overtaken is settled once, by the model's own numbers.
    """
    chosen = settle_overrides(Engine.of(reports.model), reports, views[places])
    is_event = np.isin(reports.rows["kind"], (Kind.INCIDENT, Kind.OVERRIDE))
    work_before = reports.offsets + _ROWS_PER_EVENT * is_event.nonzero()[0].searchsorted(reports.offsets)
    if reports.model.circumstances:
        work_before += _ROWS_PER_CIRCUMSTANCE * reports.circumstance_rows[1]
    jobs = batches(offsets_of(np.diff(work_before)[chosen["case"]] * versions), _ROW_VERSIONS_PER_BATCH)
    for start in range(0, len(jobs), _BATCHES_PER_REPORT):
        some = jobs[start : start + _BATCHES_PER_REPORT]
        results = parallel_map(lambda batch: work(chosen[batch]), some)
        yield from zip((places[batch] for batch in some), results, strict=True)


def effective_size(weights: Floats) -> Floats:
    """Kish's effective sample size of importance weights, along the last axis."""
    return np.asarray(weights.sum(axis=-1) ** 2 / (weights**2).sum(axis=-1))


def _summarise(log_likelihoods: Floats, risks: Floats, level: float) -> Floats:
    figures = np.full((3, len(risks)), np.nan)
    for at, (logs, drawn) in enumerate(zip(log_likelihoods, risks, strict=True)):
        order = np.argsort(drawn)[: np.isfinite(drawn).sum()]
        if len(order):
            relative = logs[order] - logs[order].max()
            weights = np.exp(relative)
            figures[2, at] = effective = effective_size(weights)
            if effective < ENOUGH:
                weights = _flattened(relative)
            below = (np.cumsum(weights) - weights / 2) / weights.sum()
            figures[:2, at] = np.interp(
                [(1 - level) / 2, (1 + level) / 2], below, np.minimum(drawn[order], 1)
            )
    return figures


def _flattened(relative: Floats) -> Floats:
    """Weights tempered until enough draws count. A few heavy ones would give a falsely narrow interval."""
    low, high = -60.0, 0.0
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if effective_size(np.exp(relative * 2**middle)) >= ENOUGH else (low, middle)
        )
    return np.exp(relative * 2**low)
