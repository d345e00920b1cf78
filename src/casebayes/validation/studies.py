"""Putting a model to the test: on its unit's past, and on simulated decoys and gaps."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from casebayes import checks
from casebayes.assessment.arguments import check_seed, to_date, to_days
from casebayes.decision.policy import Policy
from casebayes.errors import InputError, quote, suggest
from casebayes.evidence.rows import LONG_AGO, date_of, day_of
from casebayes.evidence.splitting import reports_in_parts
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.fitting.settings import last_date, routine_options
from casebayes.model import Model, load_model
from casebayes.parts import cluster_at
from casebayes.progress import Progress, silent
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result, plain
from casebayes.simulation import Calendar, Reporting
from casebayes.simulation.simulate import DEFAULT_RATE
from casebayes.tables import ReadOptions, Source
from casebayes.validation.backtest_scores import FLAGGED_SHARE, BacktestFindings, judge, outcomes_of
from casebayes.validation.looks import Schedule, replay_in_parts
from casebayes.validation.report.backtest import backtest_document, backtest_summary
from casebayes.validation.report.stress import stress_document, stress_summary
from casebayes.validation.stress_scores import StressFindings, judge_trials, run_trials
from casebayes.validation.tampering import DRAWN_FOR_EACH_ASSESSED, Scenario, Trials

LEVELS = (0.25, 0.5, 0.75)
MAX_STRESS_CASES = 200_000
MAX_STRESS_ROWS = 5_000_000_000
_LAST_SIMULATED_DAY = day_of(date(2026, 6, 28))
"""Fixed, so that a seed gives the same figures on any day."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Backtest(Result, BacktestFindings):
    """How a model would have done. As a frame: a row for each look, which ``audit`` can read."""

    model: Model
    as_of: date
    _looks: pl.DataFrame = field(repr=False)

    def summary(self) -> str:
        return backtest_summary(self)

    def to_document(self) -> Document:
        return backtest_document(self, self.model, self.as_of)

    def to_dict(self) -> dict[str, Any]:
        about = {"model": self.model.name, "as_of": self.as_of.isoformat(), "summary": self.summary()}
        return _figures(self, BacktestFindings) | about

    def to_polars(self) -> pl.DataFrame:
        """``case``, ``date``, ``risk``, ``incident_followed`` and ``weight``, which is 0 if not judged."""
        return self._looks


@dataclass(frozen=True, kw_only=True, repr=False)
class Stress(Result, StressFindings):
    """How a model stands up to decoys and gaps. As a frame: a row for each scenario."""

    model: Model

    def summary(self) -> str:
        return stress_summary(self, self.model)

    def to_document(self) -> Document:
        return stress_document(self, self.model)

    def to_dict(self) -> dict[str, Any]:
        return _figures(self, StressFindings) | {"model": self.model.name, "summary": self.summary()}

    def _rows(self) -> list[dict[str, Any]]:
        return list(map(plain, [self.intact, *self.concealed, *self.planted, *self.lost, self.no_reports]))


def _figures(result: object, findings: Any) -> dict[str, Any]:
    return {one.name: plain(getattr(result, one.name)) for one in fields(findings)}


def backtest(
    reports: Source,
    model: Model | str | Path,
    *,
    horizon: int = 90,
    every: int = 28,
    since: date | str | None = None,
    as_of: date | str | None = None,
    threshold: float | None = None,
    routine: str | Collection[str] = (),
    policy: Policy | str | Path | None = None,
    keep_interventions: bool = False,
    without_overrides: bool = False,
    options: ReadOptions | None = None,
    scheduler: str | None = None,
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
    """
    model = load_model(model)
    horizon, every = to_days(horizon, "horizon"), to_days(every, "every")
    if threshold is not None:
        checks.share("threshold", threshold)
    start = LONG_AGO if since is None else day_of(to_date(since, "since"))
    inert = routine_options(routine, policy, keep_interventions)
    with cluster_at(scheduler) as cluster:
        parts = reports_in_parts(reports, model, options, cluster)
        end = day_of(last_date(parts, as_of))
        schedule = Schedule(end, horizon, every, start, inert, without_overrides)
        replay, cases = replay_in_parts(parts, schedule, progress)
    found, looks = judge(replay, schedule, threshold), replay.looks
    followed, weights = outcomes_of(looks, schedule)
    frame = pl.DataFrame(
        {
            "case": pl.Series(cases).gather(looks["case"]),
            "date": pl.Series(looks["day"]).cast(pl.Int32).cast(pl.Date),
            "risk": pl.Series(looks["risk"], nan_to_null=True),
            "incident_followed": pl.Series(followed).set(pl.Series(weights == 0), None),
            "weight": weights,
        }
    )
    return Backtest(**vars(found), model=model, as_of=date_of(end), _looks=frame)


def stress(
    model: Model | str | Path,
    *,
    cases: int = 5_000,
    days: int = 182,
    horizon: int = 90,
    seed: int = 0,
    rate: float = DEFAULT_RATE,
    levels: Sequence[float] = LEVELS,
    channels: Mapping[str, Sequence[str]] | None = None,
    flag_share: float = FLAGGED_SHARE,
    progress: Progress = silent,
) -> Stress:
    """Simulate cases from a model, tamper with their reports, and measure what is lost.

    Parameters
    ----------
    cases, days
        Roughly the most cases to assess, and how long each is followed first. They are sampled from
        sixteen times as many, favouring those at risk, and weighted to stand for them all.
    rate
        The chance that each signal is reported in a period.
    levels
        The shares of reports to conceal; and the planted reports, as shares of the honest ones.
    channels
        Sets of signals that would be lost together, by name. Each signal is also lost alone.
    flag_share
        The share of the caseload that is flagged when reports are intact.
    progress
        Called with the share of the work that is done, and what is being done.
    """
    model = load_model(model)
    cases, days = checks.whole("cases", cases, 100, MAX_STRESS_CASES), to_days(days, "days")
    check_seed(seed)
    checks.within("rate", rate, 1e-6, 1)
    checks.rate("flag_share", flag_share)
    if not model.signals or not model.incident_states:
        raise InputError(f"{quote(model.name)} needs both signals and an incident state to be stressed.")
    lost = {name: [name] for name in model.signals} | _channels(model, channels or {})
    shares = sorted({checks.share("level", level) for level in levels} - {0})
    scenarios = [
        Scenario("intact"),
        Scenario("no_reports"),
        *(Scenario("concealed", share) for share in shares),
        *(Scenario("planted", share) for share in shares),
        *(Scenario("lost", channel=name) for name in lost),
        *[Scenario("unaware")] * any(regime.conceals and regime.prior for regime in model.regimes.values()),
    ]
    trials = plan_trials(model, scenarios, days, to_days(horizon, "horizon"), seed, rate, lost)
    periods = cases * len(trials.calendar.periods)
    work = periods * (DRAWN_FOR_EACH_ASSESSED + len(scenarios) * (1 + len(model.signals) * rate))
    if work > MAX_STRESS_ROWS:
        raise InputError(
            f"This would replay about {work:,.0f} rows; the limit is {MAX_STRESS_ROWS:,}. "
            "Ask for fewer cases or days."
        )
    sample = run_trials(trials, cases, progress)
    return Stress(
        **vars(judge_trials(trials, sample, cases * DRAWN_FOR_EACH_ASSESSED, flag_share)), model=model
    )


def plan_trials(
    model: Model,
    scenarios: Sequence[Scenario],
    days: int,
    horizon: int,
    seed: int,
    rate: float,
    channels: Mapping[str, Sequence[str]],
) -> Trials:
    """Reports take the model's grades at random, as they do in ``simulate``."""
    credibilities = list(model.grades.values()) or [model.default_credibility]
    calendar = Calendar(_LAST_SIMULATED_DAY - days + 1, _LAST_SIMULATED_DAY, model.period_days)
    reporting = Reporting(dict.fromkeys(model.signals, rate), credibilities)
    return Trials(model, calendar, horizon, seed, reporting, scenarios, channels)


def _channels(model: Model, channels: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    def signal(text: str) -> str:
        if (topic := Vocabulary.of(model).topic(text)) is None or topic.name not in model.signals:
            checks.refuse("channel", f"{quote(text)} is not a signal; {suggest(text, model.signals)}")
        return topic.name

    for name, signals in channels.items():
        if name in model.signals or not name or not signals:
            checks.refuse("channel", f"{quote(name)} needs signals, and a name that no signal has")
    return {name: list(map(signal, signals)) for name, signals in channels.items()}
