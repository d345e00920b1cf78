"""Work through many views of many cases, each under its own case's adjustments."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from casebayes.evidence import Histories, Reports
from casebayes.evidence.adjustments import Adjustments, group_by_adjustments
from casebayes.inference.arithmetic import normalise
from casebayes.inference.engine import Engine
from casebayes.inference.filtering import filter_histories
from casebayes.kernels import Floats, Ints, Records, batches, offsets_of, spread

_ROWS_PER_BATCH = 60_000
_Result = TypeVar("_Result")


class Replayed(NamedTuple):
    """By view; NaN where it has no rows or is impossible."""

    beliefs: Floats
    """``[views, regimes, cells]``"""
    risks: Floats


def over_views(
    engine: Engine, reports: Reports, views: Records, work: Callable[[Engine, Histories], _Result]
) -> list[tuple[Ints, _Result]]:
    """Do ``work`` on batches of the views, on all cores; return each batch's places and its result.

    A batch shares one engine, and is small enough to stay near the processor.
    """
    sizes = reports.offsets[views["case"] + 1] - reports.offsets[views["case"]]
    jobs = [
        (adjustments, places[batch])
        for adjustments, places in group_by_adjustments(reports, views).items()
        for batch in batches(offsets_of(sizes[places]), _ROWS_PER_BATCH)
    ]

    def run(job: tuple[Adjustments, Ints]) -> tuple[Ints, _Result]:
        adjustments, places = job
        return places, work(engine.adjusted(adjustments), Histories(reports, views[places]))

    return spread(run, jobs)


def replay(engine: Engine, reports: Reports, views: Records, horizon: float) -> Replayed:
    def believe(own: Engine, histories: Histories) -> Replayed:
        beliefs, _ = normalise(filter_histories(own, histories.evidence()).final)
        return Replayed(beliefs, own.risk(beliefs, horizon))

    whole = Replayed(np.empty((len(views), *engine.prior.shape)), np.empty(len(views)))
    for places, part in over_views(engine, reports, views, believe):
        whole.beliefs[places], whole.risks[places] = part
    return whole


def engine_for(engine: Engine, history: Histories) -> Engine:
    """The engine with a single history's adjustments."""
    (adjustments,) = group_by_adjustments(history.reports, history.views)
    return engine.adjusted(adjustments)
