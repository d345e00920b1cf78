"""The backtest: a model put to the test on its unit's past."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import polars as pl

from casebayes import checks
from casebayes.accuracy.cutoffs import CurvePoint
from casebayes.accuracy.figures import Interval
from casebayes.accuracy.performance import Performance
from casebayes.assessment.arguments import to_date, to_days
from casebayes.assessment.report.later_rows import with_later_rows
from casebayes.decision.policy import Policy
from casebayes.evidence import Reports
from casebayes.evidence.rows import LONG_AGO, day_of
from casebayes.evidence.splitting import reports_in_parts
from casebayes.fitting.overlap import fitted_until
from casebayes.fitting.settings import end_of_follow_up, routine_options
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.model import Model, load_model
from casebayes.parts import cluster_at
from casebayes.progress import Progress, silent
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result, plain
from casebayes.tables import ReadOptions, Source
from casebayes.validation.backtest_scores import WarningTime, outcomes_of, score_looks
from casebayes.validation.looks import Schedule, replay_in_parts
from casebayes.validation.record_counts import CountBaseline
from casebayes.validation.report.backtest import backtest_document, backtest_summary


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Backtest(Result, Performance):
    """How a model would have done. As a frame: a row for each look, which ``audit`` can read.

    A look is one case on one review date. Counts are weighted, and intervals allow for repeated looks.
    ``count`` is the baseline: the same looks ranked by their number of recent records. ``fitted_until`` is
    set if the model was fitted to these cases up to a day after the first look, which flatters it.
    """

    horizon: int
    every: int
    threshold: float
    threshold_is_default: bool
    cases: int
    cases_with_outcome: int
    looks: int
    looks_too_recent: int
    looks_cut_short: int
    looks_without_result: int
    incidents_outside_follow_up: int
    interventions: dict[str, int]
    curve: tuple[CurvePoint, ...]
    warning: WarningTime
    count: CountBaseline
    expected_over_observed: float | None
    expected_over_observed_interval: Interval | None
    log_loss: float
    fitted_until: date | None
    model: Model
    as_of: date
    later_rows: int
    """How many rows were left out for being dated after the end of follow-up."""
    _looks: pl.DataFrame = field(repr=False)

    summary = backtest_summary

    def to_document(self) -> Document:
        return with_later_rows(backtest_document(self), self.later_rows, self.as_of)

    def to_dict(self) -> dict[str, Any]:
        about = {
            "model": self.model.name,
            "as_of": self.as_of.isoformat(),
            "fitted_until": self.fitted_until and self.fitted_until.isoformat(),
            "summary": self.summary(),
        }
        return {name: plain(value) for name, value in vars(self).items() if name != "_looks"} | about

    def to_polars(self) -> pl.DataFrame:
        """``case``, ``date``, ``risk``, ``incident_followed``, ``weight`` (0 if not judged), ``records``."""
        return self._looks


def backtest(
    reports: Annotated["Source | Reports", params.REPORTS],
    model: Annotated[Model | str | Path, params.MODEL],
    *,
    horizon: Annotated[int, params.HORIZON] = 90,
    every: Annotated[
        int,
        Param("DAYS", "The days between looks at a case.").on_form(
            "Days between looks at each case", limits=params.DAY_LIMITS
        ),
    ] = 28,
    since: Annotated[
        date | str | None, Param("DATE", "Take no look before this.", str).on_form("Take looks from")
    ] = None,
    as_of: Annotated[date | str | None, params.FOLLOWED_TO] = None,
    threshold: Annotated[
        float | None,
        Param(
            "P", "The risk that is a warning, as 0.05 or 5%. Default: the top tenth.", str, params.parse_share
        ),
    ] = None,
    routine: Annotated[str | Collection[str], params.ROUTINE] = (),
    policy: Annotated[Policy | str | Path | None, params.ROUTINE_POLICY] = None,
    keep_interventions: Annotated[bool, params.KEEP_INTERVENTIONS] = False,
    without_overrides: Annotated[
        bool,
        Param("", "Judge the model alone.").on_form("Judge the model alone, without analysts’ overrides"),
    ] = False,
    options: ReadOptions | None = None,
    scheduler: Annotated[str | None, params.SCHEDULER] = None,
    progress: Progress = silent,
) -> Backtest:
    """Replay history as it was known, and judge each risk by what followed.

    Parameters
    ----------
    horizon, every
        The days that each risk covers, and the days between looks at an open case.
    since, as_of
        No look comes before ``since``. Follow-up ends on ``as_of``; by default, the reports' latest date.
    threshold
        A risk at or above it is a warning. By default, the riskiest tenth of looks are.
    routine, policy, keep_interventions
        As for ``fit``: an option ends follow-up unless it is routine, or interventions are kept.
    without_overrides
        Judge the model alone, and not the figures as analysts left them.
    scheduler
        The address of a Dask cluster to run on.
    progress
        Called with the share of the work that is done, and what is being done.

    Examples
    --------
    >>> import casebayes
    >>> reports = casebayes.simulate("targeted-violence", 40, 364, 1, "2026-01-01").reports
    >>> casebayes.backtest(reports, "targeted-violence", horizon=28).to_polars().columns
    ['case', 'date', 'risk', 'incident_followed', 'weight', 'records']
    """
    model = load_model(model)
    horizon, every = to_days(horizon, "horizon"), to_days(every, "every")
    if threshold is not None:
        checks.share("threshold", threshold)
    start = LONG_AGO if since is None else day_of(to_date(since, "since"))
    inert = routine_options(routine, policy, keep_interventions)
    with cluster_at(scheduler) as cluster:
        parts = reports_in_parts(reports, model, options, cluster)
        end, later_rows = end_of_follow_up(parts, as_of)
        schedule = Schedule(day_of(end), horizon, every, start, inert, without_overrides)
        replay, cases = replay_in_parts(parts, schedule, progress)
        fitted = parts.map(partial(fitted_until, model)) if model.fitted_cases else ()
        until = max(filter(None, fitted), default=None)
    found, looks = score_looks(replay, schedule, threshold), replay.looks
    followed, weights = outcomes_of(looks, schedule)
    frame = pl.DataFrame(
        {
            "case": pl.Series(cases).gather(looks["case"]),
            "date": pl.Series(looks["day"]).cast(pl.Int32).cast(pl.Date),
            "risk": pl.Series(looks["risk"], nan_to_null=True),
            "incident_followed": pl.Series(followed).set(pl.Series(weights == 0), None),
            "weight": weights,
            "records": looks["records"].astype(int),
        }
    )
    seen = until if until and day_of(until) > looks["day"].min() else None
    return Backtest(**found, fitted_until=seen, model=model, as_of=end, later_rows=later_rows, _looks=frame)
