"""The test of a learned model on a later stretch of its log, and the verdict that its file carries."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from casebayes.accuracy.audits.audit import Audit, audit
from casebayes.errors import InputError, first_few, quote
from casebayes.evidence import Reports
from casebayes.evidence.reading import reread
from casebayes.evidence.rows import date_of
from casebayes.model.provenance import Verdict
from casebayes.tables import Column, Source, read_table
from casebayes.validation.backtest import Backtest

FEWEST_CASES_WITH_INCIDENTS = 20
_SHARE_HELD_BACK = 1 / 3
_LOOKS_PER_HORIZON = 3
_OLD_DAYS, _SHARE_IMPORTED, _FEWEST_CASES_IMPORTED = 90, 0.25, 5
"""An import is a day on which rows this old were recorded for this share of the cases, and this many."""
_NEAR_ENOUGH = 1.2
"""Expected and observed incidents within this factor of each other are not called drift."""


def known_on(reports: Reports, day: int) -> Reports:
    """The rows as they stood on a day."""
    frame, when = reports.frame, date_of(day)
    if "recorded" in frame.columns:
        frame = frame.filter(pl.coalesce("recorded", "date") <= when)
    if "withdrawn" in frame.columns:
        frame = frame.filter((pl.col("withdrawn") > when).fill_null(True)).drop("withdrawn")
    return reread(frame.filter(pl.col("date") <= when), reports.model)


def undo_import(reports: Reports) -> tuple[Reports, date | None]:
    """The log with a bulk import's rows taken as known on their own dates, and the day of that import.

    The day that old records were loaded says nothing of when the unit knew them. Taken at its word, it would
    open every case that day, and leave no past to learn from or to check on.
    """
    frame, recorded = reports.frame, pl.col("recorded")
    if "recorded" not in frame.columns:
        return reports, None
    is_old = recorded - pl.col("date") > timedelta(_OLD_DAYS)
    old = frame.filter(is_old)
    if old.is_empty():
        return reports, None
    day = old["recorded"].mode().min()
    assert isinstance(day, date)
    loaded, cases = old.filter(recorded == day), frame.filter(pl.col("date") <= day)["case"].n_unique()
    if loaded["case"].n_unique() < max(cases * _SHARE_IMPORTED, _FEWEST_CASES_IMPORTED):
        return reports, None
    known = pl.when(recorded == day).then(pl.min_horizontal("date", recorded)).otherwise(recorded)
    return reread(frame.with_columns(recorded=known), reports.model), day


def look_gap(horizon: int) -> int:
    return max(horizon // _LOOKS_PER_HORIZON, 1)


def split_day(reports: Reports, end: int, horizon: int) -> int | None:
    """The first look of the check, or ``None`` if the log is too short to leave a horizon on each side."""
    # A few old records must not make the log seem longer than it is.
    start = int(np.quantile(np.append(reports.rows["day"], end), 0.02))
    gap = look_gap(horizon)
    split = end - horizon - max(int((end - start) * _SHARE_HELD_BACK) - horizon, 0) // gap * gap
    return split if split - start >= horizon else None


def verdict_of(check: Backtest | None) -> Verdict:
    if check is None or check.cases_with_outcome < FEWEST_CASES_WITH_INCIDENTS or check.auc is None:
        return "too_few"
    if check.count.verdict == "worse" or (check.auc_interval or (check.auc,))[0] <= 0.5:
        return "failed"
    return "better" if check.count.verdict == "better" else "level"


def has_drifted(check: Backtest) -> bool:
    """Whether incidents came at another rate than expected, by more than chance and by enough to matter."""
    ratio, (low, high) = check.expected_over_observed or 1, check.expected_over_observed_interval or (1, 1)
    return (low > 1 and ratio > _NEAR_ENOUGH) or (high < 1 and ratio < 1 / _NEAR_ENOUGH)


def record_of(check: Backtest | None, split: int | None) -> dict[str, Any]:
    """The keys of ``[learned]`` that come from the check."""
    keys: dict[str, Any] = {"verdict": verdict_of(check)}
    if check is not None and split is not None:
        figures = {
            "auc": check.auc,
            "count_auc": check.count.auc,
            "expected_over_observed": check.expected_over_observed,
        }
        keys |= {"checked_from": date_of(split).isoformat(), "drifted": has_drifted(check)}
        keys |= {name: round(value, 3) for name, value in figures.items() if value is not None}
    return keys


def read_groups(source: Source, cases: list[str]) -> pl.DataFrame:
    """Each case's group. It is used for the audit alone, and never reaches the model."""
    table = read_table(source, (Column("case"), Column("group")))
    groups = table.frame.select("case", "group").unique(maintain_order=True)
    if twice := groups.filter(pl.col("case").is_duplicated())["case"].unique(maintain_order=True).to_list():
        raise InputError(
            f"{table.name} puts a case in more than one group: {first_few(map(quote, twice), 3)}."
        )
    if not groups["case"].is_in(cases).any():
        raise InputError(
            f"{table.name} names none of the log's cases, such as {first_few(map(quote, cases), 3)}."
        )
    return groups


def audit_by_group(check: Backtest, groups: pl.DataFrame) -> Audit | None:
    """On each case's first judged look, since an audit takes every row for a different person."""
    looks = check.to_polars().filter(pl.col("weight") > 0).unique("case", keep="first", maintain_order=True)
    looks = looks.join(groups, on="case", maintain_order="left")
    if looks["incident_followed"].n_unique() < 2:
        return None
    return audit(looks, "risk", "incident_followed", threshold=check.threshold, group="group")
