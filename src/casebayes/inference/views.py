"""Work through many views of many cases, each under its own adjustments and with its overrides settled."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from casebayes.evidence import Histories, Reports
from casebayes.evidence.adjustments import Adjustments, group_by_adjustments
from casebayes.evidence.views import find_unseen
from casebayes.inference.arithmetic import normalise
from casebayes.inference.engine import Engine
from casebayes.inference.filtering import filter_histories
from casebayes.inference.forecast import risks_at_large, risks_of
from casebayes.kernels import Bools, Floats, Ints, Records, batches, offsets_of, owners, parallel_map

OVERTAKING_HORIZON = 90
OVERTAKING_FACTOR = 1.01
_ROUNDING = 1e-10

_ROWS_PER_BATCH = 60_000
_Result = TypeVar("_Result")


class Replayed(NamedTuple):
    """By view; NaN where it has no rows or is impossible."""

    beliefs: Floats
    """``[views, regimes, cells]``"""
    risks: Floats
    risks_at_large: Floats
    """Also NaN where no restraint is in force."""


def over_views(
    engine: Engine,
    reports: Reports,
    views: Records,
    work: Callable[[Engine, Histories], _Result],
    settle: bool = True,
) -> list[tuple[Ints, _Result]]:
    """Do ``work`` on batches of the views, on all cores; return each batch's places and its result.

    A batch shares one engine, and is small enough to stay near the processor. Without ``settle``, the views'
    ``overtaken`` is taken as it is.
    """
    views = settle_overrides(engine, reports, views) if settle else views
    sizes = reports.offsets[views["case"] + 1] - reports.offsets[views["case"]]
    jobs = [
        (adjustments, places[batch])
        for adjustments, places in group_by_adjustments(reports, views).items()
        for batch in batches(offsets_of(sizes[places]), _ROWS_PER_BATCH)
    ]

    def run(job: tuple[Adjustments, Ints]) -> tuple[Ints, _Result]:
        adjustments, places = job
        return places, work(engine.adjusted(adjustments), Histories(reports, views[places]))

    return parallel_map(run, jobs)


def replay(engine: Engine, reports: Reports, views: Records, horizon: float, settle: bool = True) -> Replayed:
    """Filter each view, and forecast it under its own circumstances."""

    def believe(own: Engine, histories: Histories) -> Replayed:
        beliefs, _ = normalise(filter_histories(own, histories.evidence()).final)
        ahead = own, beliefs, histories.circumstances.outlooks, horizon
        return Replayed(beliefs, risks_of(*ahead), risks_at_large(*ahead))

    whole = Replayed(np.empty((len(views), *engine.prior.shape)), *np.empty((2, len(views))))
    for places, part in over_views(engine, reports, views, believe, settle):
        whole.beliefs[places], whole.risks[places], whole.risks_at_large[places] = part
    return whole


def engine_for(engine: Engine, history: Histories) -> Engine:
    """The engine with a single history's adjustments."""
    (adjustments,) = group_by_adjustments(history.reports, history.views)
    return engine.adjusted(adjustments)


def settle_overrides(engine: Engine, reports: Reports, views: Records) -> Records:
    """The views with ``overtaken`` set where an override would hide rows that its author had not seen."""
    (places,) = reports.has_override[views["case"]].nonzero()
    if not len(places):
        return views
    views = views.copy()
    views["overtaken"] = False
    latest, offsets, unseen = find_unseen(reports.rows, reports.offsets, views[places])
    if len(unseen):
        view, is_incident = owners(offsets), reports.vocabulary.are_incidents(reports.rows[unseen])
        doubted, has_incident = np.unique(view), np.bincount(view, is_incident) > 0
        rivals = rival_views(views[places[doubted]], latest[doubted])
        risks = replay(engine, reports, rivals.ravel(), OVERTAKING_HORIZON, settle=False).risks
        views["overtaken"][places[doubted]] = is_overtaken(
            engine, risks.reshape(3, -1), has_incident[doubted]
        )
    return views


def rival_views(views: Records, latest_overrides: Ints) -> Records:
    """``[3, views]``: as overridden, with no overrides, and with neither overrides nor unseen rows."""
    rivals = np.tile(views, (3, 1))
    rivals["overtaken"] = False
    rivals[1:]["without_overrides"], rivals[2]["seen_by"] = True, latest_overrides
    return rivals


def is_overtaken(engine: Engine, risks: Floats, has_unseen_incident: Bools) -> Bools:
    """Whether later evidence has overtaken each override, from the ``risks[3, n]`` of ``rival_views``."""
    overridden, own, as_seen = risks
    plain = engine.adjusted(Adjustments())
    as_seen = np.where(np.isnan(as_seen), plain.risk(plain.prior, OVERTAKING_HORIZON), as_seen)
    matters = has_unseen_incident | (own > OVERTAKING_FACTOR * as_seen)
    return np.asarray(matters & (own > overridden * (1 + _ROUNDING)))
