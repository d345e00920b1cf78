"""Set an analyst's override beside the model's own figure."""

import numpy as np

from casebayes.evidence import Histories
from casebayes.evidence.rows import Kind, of_kind
from casebayes.inference import Engine, replay
from casebayes.kernels import Floats, Ints

CONTRADICTING_FACTOR = 2.0
_ROUNDING = 1e-9


def review(engine: Engine, histories: Histories, risk: Floats, horizon: int) -> tuple[Floats, Ints]:
    """Each case's risk without its overrides (NaN if it has none), and the overrides that are contradicted.

    A case's latest override is contradicted when evidence that its author cannot have seen, because it was
    dated or recorded later, has moved the risk by ``CONTRADICTING_FACTOR`` against the way the override
    moved it, or has lifted the model's own figure that far above the overridden one.
    """
    own_risk = np.where(histories.views["overtaken"], risk, np.nan)
    if not histories.reports.has_override[histories.views["case"]].any():
        return own_risk, np.empty(0, np.int64)
    rows = of_kind(histories.rows, Kind.OVERRIDE)
    if not len(rows):
        return own_risk, rows
    latest = rows[np.diff(histories.view_of_row[rows], append=-1) != 0]
    overridden, override = histories.view_of_row[latest], histories.rows[latest]

    views = np.tile(histories.views[overridden], (3, 1))
    seen = views[1:]
    seen["as_of"], seen["recorded_by"], seen["sequence_by"] = (
        override["day"],
        override["recorded"],
        override["sequence"],
    )
    views[:2]["without_overrides"] = True
    own, own_unmoved, unmoved = replay(
        engine, histories.reports, views.ravel(), horizon, settle=False
    ).risks.reshape(3, -1)
    # With nothing on file but overrides, the model's own figure is that of a case with no evidence.
    blank = engine.risk(engine.prior, horizon)
    others = (histories.rows["kind"] != Kind.OVERRIDE) & (histories.rows["position"] >= 0)
    own = np.where(np.bincount(histories.view_of_row, others)[overridden] > 0, own, blank)
    own_unmoved = np.where(np.isnan(own_unmoved), blank, own_unmoved)
    own_risk[overridden], now = own, risk[overridden]

    def above(high: Floats, low: Floats) -> np.ndarray:
        return (high >= CONTRADICTING_FACTOR * low) & (high > 0)

    lowered, raised = unmoved < own_unmoved * (1 - _ROUNDING), unmoved > own_unmoved * (1 + _ROUNDING)
    against = lowered & (above(own, own_unmoved) | above(now, unmoved))
    against |= raised & (above(own_unmoved, own) | above(unmoved, now))
    return own_risk, latest[against | (above(own, own_unmoved) & above(own, now))]
