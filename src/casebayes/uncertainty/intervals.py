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
from casebayes.inference.forecast import risk_tables_for
from casebayes.kernels import Floats, Ints, Records, batches, offsets_of, parallel_map
from casebayes.model import Model
from casebayes.progress import Progress, silent, within
from casebayes.uncertainty.ensemble import Ensemble, structures_of
from casebayes.uncertainty.lanes import LANES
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
_ROWS_AT_ONCE, _RESULTS_AT_ONCE = 2_500_000, 4_000_000
"""Of the cases that are filtered together, and so share each version's transition matrices."""
_ENTRIES_PER_PART = 8_000_000
"""Of the arrays that some versions need for those cases' circumstances, incidents and overrides."""
_ROW_VERSIONS_PER_PART = 40_000_000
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
        chosen = settle_overrides(Engine.of(reports.model), reports, views[places])
        rows = np.maximum(np.diff(reports.offsets)[chosen["case"]], draws * _ROWS_AT_ONCE // _RESULTS_AT_ONCE)
        for batch in batches(offsets_of(rows), _ROWS_AT_ONCE):
            own = within(progress, done / len(views), (done := done + len(chosen[batch])) / len(views))
            log_likelihoods, risks = _risks(ensemble, Histories(reports, chosen[batch]), horizon, own)
            result[:, places[batch]] = _summarise(log_likelihoods, risks, level)
    return Intervals(*result)


def _risks(ensemble: Ensemble, histories: Histories, horizon: int, progress: Progress) -> Floats:
    """``[2, histories, versions]``: the log likelihood, and the risk under each history's circumstances.

    It takes a few versions at a time on all cores, coming back to this thread often.
    """
    engine, evidence, outlooks = (
        Engine.of(ensemble.model),
        histories.evidence(),
        histories.circumstances.outlooks,
    )
    structures_of(engine, evidence)  # Here, or each thread would make its own.
    vectors = (
        3 * len(engine.cells) * len(evidence.sets) + 4 * len(evidence.resets) + 3 * len(outlooks.distinct)
    )
    size = min(
        _ENTRIES_PER_PART // (vectors * engine.prior.size),
        _ROW_VERSIONS_PER_PART // (len(histories.rows) + 1),
    )
    size = max(size // LANES, 1) * LANES
    parts = [slice(at, min(at + size, len(ensemble))) for at in range(0, len(ensemble), size)]
    drawn = np.empty((2, len(histories), len(ensemble)))
    risk_tables = risk_tables_for(outlooks.distinct, horizon)

    def run(versions: slice) -> None:
        part = ensemble.part(versions)
        reruns = part.run(evidence, risk_tables(part.dynamics), outlooks.of_view)
        drawn[..., versions] = reruns.log_likelihoods, reruns.expected.max(axis=-1)

    for start in range(0, len(parts), _BATCHES_PER_REPORT):
        parallel_map(run, some := parts[start : start + _BATCHES_PER_REPORT])
        progress(some[-1].stop / len(ensemble), "Working out intervals")
    return drawn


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
    figures, is_possible = np.full((3, len(risks)), np.nan), np.isfinite(risks)
    cases = np.flatnonzero(is_possible.any(axis=1))
    relative = np.where(is_possible, log_likelihoods, -np.inf)[cases]
    relative -= relative.max(axis=1, keepdims=True)
    weights = np.exp(relative)
    figures[2, cases] = effective_size(weights)
    rough = figures[2, cases] < ENOUGH
    if rough.any():
        weights[rough] = _flattened(relative[rough])
    for at, unordered in zip(cases, weights, strict=True):
        order = np.argsort(risks[at])[: is_possible[at].sum()]
        own = unordered[order]
        below = (np.cumsum(own) - own / 2) / own.sum()
        figures[:2, at] = np.interp(
            [(1 - level) / 2, (1 + level) / 2], below, np.minimum(risks[at, order], 1)
        )
    return figures


def _flattened(relative: Floats) -> Floats:
    """Weights tempered until enough draws count. A few heavy ones would give a falsely narrow interval."""
    low, high = np.full((len(relative), 1), -60.0), np.zeros((len(relative), 1))
    for _ in range(16):
        middle = (low + high) / 2
        is_enough = effective_size(np.exp(relative * 2**middle))[:, None] >= ENOUGH
        low, high = np.where(is_enough, middle, low), np.where(is_enough, high, middle)
    return np.asarray(np.exp(relative * 2**low))
