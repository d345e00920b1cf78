"""Which of a case's rows steer its assessment on the as-of date."""

from typing import NamedTuple

from casebayes.evidence.histories import Histories
from casebayes.evidence.rows import NEVER, Kind, of_kind
from casebayes.evidence.watches import find_watches


class InForce(NamedTuple):
    """Rows, oldest first, each as its position from 0 in the table that was read."""

    overrides: list[int]
    """The latest, if there is one."""
    adjustments: list[int]
    """The latest for each thing adjusted."""
    watches: list[int]
    """The starts that nothing has stopped or renewed, lapsed ones too."""


def rows_in_force(history: Histories) -> InForce:
    """The rows that still have effect, in the ``history`` of one case."""
    rows, model = history.rows, history.reports.model
    # Left to run its course, a watch lapses if and only if nothing has ended it.
    run_out = history.views["as_of"] + model.watch_days
    watches, _ = find_watches(
        rows, history.offsets, history.view_of_row, run_out, model.period_days, model.watch_days
    )
    adjustments = {rows["target"][at]: at for at in of_kind(rows, Kind.ADJUSTMENT)}
    return InForce(
        overrides=rows["position"][of_kind(rows, Kind.OVERRIDE)[-1:]].tolist(),
        adjustments=rows["position"][sorted(adjustments.values())].tolist(),
        watches=rows["position"][watches["row"][watches["lapsed"] != NEVER]].tolist(),
    )
