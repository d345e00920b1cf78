"""The stress test: a model put to the test on simulated decoys and gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from casebayes import checks
from casebayes.assessment.arguments import check_seed, to_days
from casebayes.errors import InputError, quote, suggest
from casebayes.evidence.rows import day_of
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.model import Model, load_model
from casebayes.progress import Progress, silent
from casebayes.reporting.result import Result, plain
from casebayes.simulation import Calendar, Reporting
from casebayes.simulation.simulate import DEFAULT_RATE
from casebayes.validation.backtest_scores import FLAGGED_SHARE
from casebayes.validation.report.stress import stress_document, stress_summary
from casebayes.validation.stress_scores import (
    OTHER_SIGNALS,
    Concealment,
    ScenarioScores,
    run_trials,
    score_trials,
)
from casebayes.validation.tampering import DRAWN_FOR_EACH_ASSESSED, Scenario, Trials

LEVELS = (0.25, 0.5, 0.75)
LOST_ALONE = 16
"""The most signals that are each lost alone. Every loss replays all reports, so the rest go together."""
MAX_STRESS_CASES = 200_000
MAX_STRESS_ROWS = 5_000_000_000
_LAST_SIMULATED_DAY = day_of(date(2026, 6, 28))
"""Fixed, so that a seed gives the same figures on any day."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Stress(Result):
    """How a model stands up to decoys and gaps. As a frame: a row for each scenario.

    ``reliance`` is, by channel, the share of what reports add to the AUC that goes when it is lost.
    """

    cases: int
    drawn: int
    days: int
    horizon: int
    seed: int
    flag_share: float
    threshold: float
    intact: ScenarioScores
    no_reports: ScenarioScores
    concealed: list[ScenarioScores]
    planted: list[ScenarioScores]
    lost: list[ScenarioScores]
    reliance: dict[str, float | None]
    leans_on: list[str]
    concealment: Concealment | None
    model: Model

    summary = stress_summary
    to_document = stress_document

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"model": self.model.name}

    def _rows(self) -> list[dict[str, Any]]:
        return list(map(plain, [self.intact, *self.concealed, *self.planted, *self.lost, self.no_reports]))


def _parse_channels(texts: list[str]) -> dict[str, list[str]]:
    channels: dict[str, list[str]] = {}
    for name, equals, signals in (text.partition("=") for text in texts):
        if not equals:
            raise ValueError("NAME=SIGNAL,SIGNAL")
        channels.setdefault(name.strip(), []).extend(signal.strip() for signal in signals.split(","))
    return channels


def stress(
    model: Annotated[Model | str | Path, params.MODEL],
    *,
    cases: Annotated[
        int,
        Param("N", "Roughly the most simulated cases to assess.").on_form(
            "Cases to simulate", limits=(100, MAX_STRESS_CASES)
        ),
    ] = 5_000,
    days: Annotated[
        int,
        Param("N", "How many days each is followed for.").on_form(
            "Days for which each case is followed", limits=params.DAY_LIMITS
        ),
    ] = 182,
    horizon: Annotated[int, params.HORIZON] = 90,
    seed: Annotated[int, params.SEED] = 0,
    rate: Annotated[
        float, Param("CHANCE", "The chance that each signal is reported in a period.")
    ] = DEFAULT_RATE,
    levels: Annotated[
        Sequence[float],
        Param(
            "SHARE",
            "How much to conceal or plant. Repeatable. Default: .25, .5, .75.",
            list[float],
            flag="--level",
        ),
    ] = LEVELS,
    channels: Annotated[
        Mapping[str, Sequence[str]] | None,
        Param(
            "NAME=A,B",
            "Signals that would be lost together. Repeatable.",
            params.NAMES,
            _parse_channels,
            "--channel",
        ),
    ] = None,
    flag_share: Annotated[
        float, Param("SHARE", "The share of the caseload that is flagged.")
    ] = FLAGGED_SHARE,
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
        Sets of signals that would be lost together, by name. Each signal is also lost alone, except that
        a model with many has its 16 most telling lost alone, and the rest together as "other signals".
    flag_share
        The share of the caseload that is flagged when reports are intact.
    progress
        Called with the share of the work that is done, and what is being done.

    Examples
    --------
    >>> found = stress("targeted-violence", cases=200, days=56, levels=[0.75])
    >>> found.concealed[0].caught < found.intact.caught
    True
    """
    model = load_model(model)
    cases, days = checks.whole("cases", cases, 100, MAX_STRESS_CASES), to_days(days, "days")
    check_seed(seed)
    checks.within("rate", rate, 1e-6, 1)
    checks.rate("flag_share", flag_share)
    losable = [name for name, signal in model.signals.items() if not signal.incident]
    if not losable or not (model.incident_states or model.incident_events):
        raise InputError(f"{quote(model.name)} needs both signals and an incident to be stressed.")
    named = _channels(model, channels or {})
    trials = plan_trials(model, [], days, to_days(horizon, "horizon"), seed, rate, {})
    alone = losable if len(losable) <= LOST_ALONE + 1 else trials.most_telling(losable, LOST_ALONE)
    rest = [name for name in losable if name not in alone]
    lost = {name: [name] for name in alone} | named | ({OTHER_SIGNALS: rest} if rest else {})
    shares = sorted({checks.share("level", level) for level in levels} - {0})
    scenarios = [
        Scenario("intact"),
        Scenario("no_reports"),
        *(Scenario("concealed", share) for share in shares),
        *(Scenario("planted", share) for share in shares),
        *(Scenario("lost", channel=name) for name in lost),
        *[Scenario("unaware")] * any(regime.conceals and regime.prior for regime in model.regimes.values()),
    ]
    trials = replace(trials, scenarios=scenarios, channels=lost)
    periods = cases * len(trials.calendar.periods)
    work = periods * (DRAWN_FOR_EACH_ASSESSED + len(scenarios) * (1 + len(model.signals) * rate))
    if work > MAX_STRESS_ROWS:
        raise InputError(
            f"This would replay about {work:,.0f} rows; the limit is {MAX_STRESS_ROWS:,}. "
            "Ask for fewer cases or days."
        )
    figures = score_trials(trials, run_trials(trials, cases, progress), flag_share)
    drawn = cases * DRAWN_FOR_EACH_ASSESSED
    return Stress(
        **figures,
        drawn=drawn,
        days=days,
        horizon=trials.horizon,
        seed=seed,
        flag_share=flag_share,
        model=model,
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
    reporting = Reporting.of(model, rate, credibilities)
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
