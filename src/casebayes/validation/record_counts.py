"""The baseline that a model has to beat: each case's number of recent records."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from casebayes.accuracy.figures import Interval
from casebayes.evidence import Reports
from casebayes.evidence.rows import LONG_AGO, Kind
from casebayes.kernels import Bools, Floats, Ints, owners
from casebayes.validation.clustered_intervals import Cases


@dataclass(frozen=True)
class CountBaseline:
    """How well a count of the records of the last ``days`` ranks the same looks as the model.

    ``model_gain`` is the model's AUC less the count's. Its interval is paired, and clustered by case.
    ``verdict`` is ``better`` or ``worse`` for the model where that interval excludes 0.
    """

    days: int
    auc: float | None
    auc_interval: Interval | None
    model_gain: float | None
    model_gain_interval: Interval | None
    verdict: Literal["better", "worse", "unclear"]


def count_baseline(
    cases: Cases, risks: Floats, counts: Floats, outcomes: Bools, weights: Floats, days: int
) -> CountBaseline:
    of_model, of_count = (cases.auc(scores, outcomes, weights) for scores in (risks, counts))
    gain = (of_model - of_count).estimate()
    low, high = gain.interval or (0, 0)
    return CountBaseline(
        days, *of_count.area(), *gain, "better" if low > 0 else "worse" if high < 0 else "unclear"
    )


def incident_rows(reports: Reports) -> Bools:
    """By row: the entry into an incident state, or an incident event of any credibility."""
    rows = reports.rows
    is_count_of_none = (rows["kind"] == Kind.REPORT) & ~(rows["value"] > 0)
    return np.asarray(reports.vocabulary.are_incidents(rows) & ~is_count_of_none)


def records_in(reports: Reports) -> Floats:
    """By row. A record is an incident, or a report other than a no or a 0. A row of n events is n."""
    rows, signals = reports.rows, reports.model.signals.values()
    is_report = (rows["kind"] == Kind.REPORT) & (rows["target"] < reports.vocabulary.first_judgement)

    def of_kind(*kinds: str) -> Bools:
        return np.isin(rows["target"], [at for at, signal in enumerate(signals) if signal.kind in kinds])

    happened = of_kind("category", "measure") | (rows["value"] > 0)
    records = np.where(is_report, np.where(of_kind("event"), rows["value"], happened), 0)
    records[rows["kind"] == Kind.INCIDENT] = 1
    return records


def recent_records(reports: Reports, case: Ints, day: Ints, days: int) -> Floats:
    """For each ``case``, the records dated in the ``days`` up to its ``day`` that were known on that day."""
    rows, records = reports.rows, records_in(reports)
    enters = np.maximum(rows["day"], rows["recorded"])
    leaves = np.minimum(rows["day"].astype(np.int64) + days, rows["withdrawn"])
    kept = (records > 0) & (enters < leaves)
    changes = day_keys(np.tile(owners(reports.offsets)[kept], 2), np.append(enters[kept], leaves[kept]))
    order = np.argsort(changes)
    totals = np.append(0.0, np.cumsum(np.append(records[kept], -records[kept])[order]))
    return totals[np.searchsorted(changes[order], day_keys(case, day), "right")]


def day_keys(owner: Ints, day: Ints) -> Ints:
    """Numbers that sort by owner, and then by day."""
    return owner.astype(np.int64) << 32 | day.astype(np.int64) - LONG_AGO
