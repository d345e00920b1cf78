"""What one record of each kind does to a case's risk."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from casebayes.assessment.assess import assess
from casebayes.evidence import Reports
from casebayes.evidence.rows import NEVER, Kind, of_kind
from casebayes.model import Model
from casebayes.validation.record_counts import records_in

QUIET_DAYS = 365


@dataclass(frozen=True)
class KindWorth:
    """For a case that has been open and quiet for a year: its ``risk`` after one record of this kind today.

    ``times`` is that risk over the risk with no record.
    """

    signal: str
    label: str
    incident: bool
    records: int
    risk: float
    times: float


def kinds_worth(model: Model, reports: Reports, today: date, horizon: int) -> tuple[float, list[KindWorth]]:
    """The quiet case's risk, and each complete log's worth, the greatest first."""
    records = records_in(reports) * (reports.rows["withdrawn"] == NEVER)
    said = of_kind(reports.rows, Kind.REPORT)
    counts = np.bincount(reports.rows["target"][said], records[said], len(model.signals))
    logs = [
        (name, count)
        for (name, one), count in zip(model.signals.items(), counts, strict=False)
        if one.complete
    ]
    made = [(str(at), today - timedelta(QUIET_DAYS), "opened", "") for at in range(len(logs) + 1)]
    made += [(str(at), today, name, "yes") for at, (name, _) in enumerate(logs, 1)]
    frame = pl.DataFrame(made, ["case", "date", "signal", "value"], orient="row")
    risks = dict(assess(frame, model, as_of=today, horizon=horizon).to_polars().select("case", "risk").rows())
    found = [
        KindWorth(
            name, model.signals[name].label, model.signals[name].incident, int(count), risk, risk / risks["0"]
        )
        for (name, count), risk in zip(logs, (risks[str(at + 1)] for at in range(len(logs))), strict=True)
    ]
    return risks["0"], sorted(found, key=lambda kind: -kind.risk)
