"""Cases as they stood, or will stand with no new rows, on other dates."""

import numpy as np

from casebayes.decision.cases import Cohort
from casebayes.evidence import Histories, Reports
from casebayes.evidence.circumstances import Outlooks
from casebayes.inference import Engine, filter_histories, over_views
from casebayes.inference.arithmetic import normalise
from casebayes.kernels import Records


def cohorts_in(reports: Reports, views: Records, horizon: int) -> list[Cohort]:
    """The views in which the case is open and has a result. A cohort's places are among the views."""

    def believe(engine: Engine, histories: Histories) -> Cohort | None:
        beliefs = normalise(filter_histories(engine, histories.evidence()).final)[0]
        is_open = histories.has_rows & ~np.isnan(beliefs[:, 0, 0])
        is_open[is_open] = histories.is_open[histories.offsets[1:][is_open] - 1]
        if not len(rows := np.flatnonzero(is_open)):
            return None
        distinct, own = histories.circumstances.outlooks
        flat = beliefs[rows].reshape(len(rows), -1)
        return Cohort.of(engine, rows.tolist(), flat, Outlooks(distinct, own[rows]), horizon)

    batches = over_views(Engine.of(reports.model), reports, views, believe)
    return [cohort._replace(places=places[cohort.places].tolist()) for places, cohort in batches if cohort]
