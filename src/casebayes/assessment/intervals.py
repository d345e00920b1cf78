"""Credible intervals for the cases of an assessment."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from casebayes import checks
from casebayes.assessment.arguments import check_level, check_seed
from casebayes.assessment.findings import RiskInterval
from casebayes.evidence import Reports
from casebayes.kernels import Records
from casebayes.model import Model
from casebayes.progress import Progress, silent, within
from casebayes.uncertainty.intervals import (
    DRAWS,
    ENOUGH,
    FEWEST_DRAWS,
    most_draws,
    risk_intervals,
    weighted_space,
)

LEVEL = 0.9


def why_no_intervals(model: Model) -> str | None:
    if not len(weighted_space(model)):
        return "The model's numbers have no weights, so there are no intervals. Add a [weights] table to it."
    if most_draws(model) < FEWEST_DRAWS:
        return "The model has too many phases and regimes for intervals."
    return None


def intervals_of(
    parts: Sequence[tuple[Reports, Records]],
    horizon: int,
    level: float = LEVEL,
    draws: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, RiskInterval]:
    """For each view's case that has a result."""
    check_level(level)
    check_seed(seed)
    found, done, total = {}, 0, sum(len(views) for _, views in parts)
    for reports, views in parts:
        if not len(views) or why_no_intervals(reports.model):
            continue
        most = most_draws(reports.model)
        count = checks.whole("draws", min(DRAWS, most) if draws is None else draws, FEWEST_DRAWS, most)
        own = within(progress, done / total, (done := done + len(views)) / total)
        figures = np.transpose(risk_intervals(reports, views, horizon, level, count, seed, own))
        for case, (low, high, effective) in zip(views["case"].tolist(), figures.tolist(), strict=True):
            if effective > 0:
                found[reports.cases[case]] = RiskInterval(
                    low, high, level, count, effective, effective < ENOUGH
                )
    return found


def with_interval_columns(table: pl.DataFrame, intervals: Mapping[str, RiskInterval]) -> pl.DataFrame:
    """An assessment's table with ``risk_low``, ``risk_high`` and ``effective_draws`` after the risk."""
    own = [intervals.get(case) for case in table["case"]]
    columns = [
        pl.Series(name, [interval and getattr(interval, field) for interval in own], pl.Float64)
        for name, field in (
            ("risk_low", "low"),
            ("risk_high", "high"),
            ("effective_draws", "effective_draws"),
        )
    ]
    return table.select("case", "risk", *columns, pl.exclude("case", "risk"))
