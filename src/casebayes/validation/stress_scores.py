"""How much detection and calibration suffer when reports are concealed, planted or lost.

Incidents are too rare to count, so each simulated case stands as its true chance of one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from casebayes.accuracy.figures import Interval
from casebayes.accuracy.intervals import IntervalEstimate
from casebayes.accuracy.roc import Roc
from casebayes.kernels import Bools, Floats
from casebayes.progress import Progress, silent
from casebayes.validation.backtest_scores import comparable, cutoff_for
from casebayes.validation.clustered_intervals import Cases, Measured
from casebayes.validation.tampering import DRAWN_FOR_EACH_ASSESSED, Assessed, Scenario, Trial, Trials

LEANS_FROM = 0.25
"""A channel is leaned on if its loss takes this share of all that reports add to the AUC."""
OTHER_SIGNALS = "other signals"
"""The channel of the signals that are not lost alone. No one source carries it, so it is not leaned on."""
_CASE_PERIODS_AT_ONCE = 400_000
_SUREST = 1e-12


@dataclass(frozen=True, kw_only=True)
class ScenarioScores:
    """One scenario. Changes are from intact reports, and intervals are 95% for the simulation's own noise.

    ``caught`` is the share of coming incidents whose cases are flagged, at the intact run's threshold.
    ``calibration`` is incidents predicted over incidents to come, so below 1 the risk is understated.
    """

    kind: Trial
    level: float | None
    channel: str | None
    no_result: float
    auc: float | None
    auc_interval: Interval | None
    auc_change: float | None
    auc_change_interval: Interval | None
    caught: float | None
    caught_interval: Interval | None
    caught_change: float | None
    caught_change_interval: Interval | None
    false_alarm_rate: float | None
    false_alarm_rate_interval: Interval | None
    calibration: float | None
    calibration_interval: Interval | None


@dataclass(frozen=True)
class Gain:
    """One figure with the concealing regimes and without them, and the paired difference."""

    with_regime: float | None
    without_regime: float | None
    gain: float | None
    gain_interval: Interval | None


@dataclass(frozen=True)
class Concealment:
    """Each model flags the same share of the whole caseload. ``log_score`` is for each 1,000 cases."""

    cases: int
    concealers: dict[str, Gain]
    others: dict[str, Gain]
    everyone: dict[str, Gain]


def run_trials(
    trials: Trials, cases: int, progress: Progress = silent, at_once: int | None = None
) -> Assessed:
    """Assess about ``cases`` cases, drawing ``at_once`` at a time."""
    drawn = cases * DRAWN_FOR_EACH_ASSESSED
    at_once = at_once or max(1, _CASE_PERIODS_AT_ONCE // len(trials.calendar.periods))
    parts = []
    for start in range(0, drawn, at_once):
        parts.append(trials.assess(np.arange(start, end := min(start + at_once, drawn))))
        progress(end / drawn, "Simulating cases")
    return Assessed(*(np.concatenate(column) for column in zip(*parts, strict=True)))


@dataclass(frozen=True)
class _Scored:
    """One scenario's risks. A case with no result is not flagged."""

    sample: Assessed
    risks: Floats

    @staticmethod
    def of(sample: Assessed, scenario: int) -> "_Scored":
        return _Scored(sample, comparable(np.nan_to_num(sample.risks[:, scenario])))

    @cached_property
    def _cases(self) -> Cases:
        return Cases(np.arange(len(self.risks)), len(self.risks))

    def cutoff(self, share: float) -> float:
        return cutoff_for(Roc.of(self.risks, np.ones(len(self.risks), bool), self.sample.weight), share)

    def figures(self, cutoff: float, among: Bools | bool = True) -> dict[str, Measured]:
        """The AUC sets the incidents of those ``among`` against everyone who will have none."""
        risks, truth, weight = self.risks, self.sample.true_risk, self.sample.weight * among
        had, had_not, flagged = weight * truth, weight * (1 - truth), risks >= cutoff
        both = Cases(np.tile(self._cases.case, 2), len(risks))
        sides = np.concatenate([had, self.sample.weight * (1 - truth)])
        stated = risks.clip(_SUREST, 1 - _SUREST)
        return {
            "auc": both.auc(np.tile(risks, 2), np.arange(len(sides)) < len(risks), sides),
            "caught": self._cases.ratio(had * flagged, had),
            "false_alarm_rate": self._cases.ratio(had_not * flagged, had_not),
            "calibration": self._cases.ratio(weight * risks, had),
            "log_score": self._cases.ratio(
                1000 * (had * np.log(stated) + had_not * np.log1p(-stated)), weight
            ),
        }


def score_trials(trials: Trials, sample: Assessed, flag_share: float) -> dict[str, Any]:
    """The figures of a ``Stress`` that come from the simulation."""
    scored = {scenario: _Scored.of(sample, at) for at, scenario in enumerate(trials.scenarios)}
    cutoff = scored[Scenario("intact")].cutoff(flag_share)
    intact = scored[Scenario("intact")].figures(cutoff)
    outcomes: dict[str, list[ScenarioScores]] = {"concealed": [], "planted": [], "lost": []}
    for at, (scenario, own) in enumerate(scored.items()):
        no_result = float(np.average(np.isnan(sample.risks[:, at]), weights=sample.weight))
        outcomes.setdefault(scenario.kind, []).append(
            _outcome(scenario, own.figures(cutoff), intact, no_result)
        )
    lost = sorted(outcomes["lost"], key=lambda one: (one.channel == OTHER_SIGNALS, one.auc_change or 0))
    (blind,) = outcomes["no_reports"]
    reports_help = blind.auc_change_interval is not None and blind.auc_change_interval[1] < 0
    reliance = {
        outcome.channel or "": (outcome.auc_change or 0) / (blind.auc_change or 1) if reports_help else None
        for outcome in lost
    }
    return {
        "cases": len(sample.weight),
        "threshold": cutoff,
        "intact": outcomes["intact"][0],
        "no_reports": blind,
        "concealed": outcomes["concealed"],
        "planted": outcomes["planted"],
        "lost": lost,
        "reliance": reliance,
        "leans_on": [
            channel
            for (channel, share), outcome in zip(reliance.items(), lost, strict=True)
            if channel != OTHER_SIGNALS
            and (share or 0) >= LEANS_FROM
            and (outcome.auc_change_interval or (0, 0))[1] < 0
        ],
        "concealment": concealment(trials, sample, flag_share) if Scenario("unaware") in scored else None,
    }


def concealment(trials: Trials, sample: Assessed, flag_share: float) -> Concealment:
    """What the concealing regimes gain on those who conceal, and what they cost everyone else."""
    conceals = np.array([regime.conceals for regime in trials.model.regimes.values()])[sample.regime]
    readers = [_Scored.of(sample, trials.scenarios.index(Scenario(kind))) for kind in ("intact", "unaware")]

    def gains(among: Bools | bool) -> dict[str, Gain]:
        aware, unaware = (reader.figures(reader.cutoff(flag_share), among) for reader in readers)
        return {
            name: Gain(
                own.estimate().value, unaware[name].estimate().value, *(own - unaware[name]).estimate()
            )
            for name, own in aware.items()
        }

    return Concealment(int(conceals.sum()), gains(conceals), gains(~conceals), gains(True))


def _outcome(
    scenario: Scenario, figures: dict[str, Measured], intact: dict[str, Measured], no_result: float
) -> ScenarioScores:
    estimates = {
        "auc": figures["auc"].area(),
        "caught": _within(figures["caught"].estimate(), 1),
        "false_alarm_rate": _within(figures["false_alarm_rate"].estimate(), 1),
        "calibration": _within(figures["calibration"].estimate(), np.inf),
        **{f"{name}_change": (figures[name] - intact[name]).estimate() for name in ("auc", "caught")},
    }
    fields: dict[str, Any] = scenario._asdict()
    for name, (value, interval) in estimates.items():
        fields |= {name: value, f"{name}_interval": interval}
    return ScenarioScores(**fields, no_result=no_result)


def _within(estimate: IntervalEstimate, most: float) -> IntervalEstimate:
    value, interval = estimate
    return IntervalEstimate(value, interval and (max(interval[0], 0.0), min(interval[1], most)))
