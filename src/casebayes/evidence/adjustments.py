"""A case's own changes to the model. The latest row of each kind holds for the whole history."""

from typing import NamedTuple

import numpy as np

from casebayes.evidence.reports import Reports
from casebayes.evidence.rows import Kind
from casebayes.evidence.views import select
from casebayes.evidence.vocabulary import PACE, PRIOR
from casebayes.kernels import Ints, Records, owners


class Adjustments(NamedTuple):
    prior: tuple[float, ...] | None = None
    """By state."""
    pace: float = 1.0
    innocent_rates: tuple[tuple[int, float], ...] = ()
    """Channels and their rates."""


def group_by_adjustments(reports: Reports, views: Records) -> dict[Adjustments, Ints]:
    """The places of the views that share each set of adjustments. Most share the empty set."""
    rows, offsets = reports.adjusting
    if not len(rows) or not len(views):
        return {Adjustments(): np.arange(len(views))}
    rows, offsets, _ = select(rows, offsets, views)
    written = rows["kind"] == Kind.ADJUSTMENT
    latest: dict[int, dict[int, float]] = {}
    for view, (target, value) in zip(
        owners(offsets)[written].tolist(), rows[["target", "value"]][written].tolist(), strict=True
    ):
        latest.setdefault(view, {})[target] = value

    states = len(reports.model.states)
    groups: dict[Adjustments, list[int]] = {}
    for view in range(len(views)):
        own = latest.get(view, {})
        prior = tuple(reports.shares[int(own.pop(PRIOR)), :states].tolist()) if PRIOR in own else None
        groups.setdefault(Adjustments(prior, own.pop(PACE, 1.0), tuple(sorted(own.items()))), []).append(view)
    return {adjustments: np.array(places) for adjustments, places in groups.items()}
