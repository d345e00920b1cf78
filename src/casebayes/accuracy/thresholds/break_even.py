"""Where the advice about a threshold changes, as the base rate and the cost of a miss vary.

A rule is worth following while it beats both blanket rules. That depends only on β: the rule beats
flagging nobody while β < hit rate / false-alarm rate, and everybody while β > miss rate / the rest.
"""

import math
from dataclasses import dataclass
from typing import Literal

from casebayes.accuracy.figures import Interval, ratio
from casebayes.accuracy.stakes import Rates, best_beta
from casebayes.accuracy.thresholds.detection import Detector

Advice = Literal["flag nobody", "use the threshold", "flag everybody"]


@dataclass(frozen=True)
class StakesScenario:
    """The advice about the threshold in hand, and the error rates of the best one for this scenario."""

    base_rate: float
    miss_cost: float
    beta: float
    advice: Advice
    best_hit_rate: float
    best_false_alarm_rate: float


@dataclass(frozen=True)
class Flips:
    """Each flip point holds the other figure at its stated value, and is ``None`` if there is none."""

    nobody_below_cost: float | None
    everybody_above_cost: float | None
    nobody_below_base_rate: float | None
    everybody_above_base_rate: float | None


@dataclass(frozen=True)
class Ranges:
    """How the advice varies over the stated ranges of base rate and cost."""

    base_rate: Interval
    miss_cost: Interval
    advice_flips: bool
    scenarios: tuple[StakesScenario, ...]


def useful_betas(rates: Rates) -> Interval:
    """The β between which the rule beats both blanket rules; (1, 1) if it never does."""
    if rates.hit_rate <= rates.false_alarm_rate and rates.miss_rate >= rates.correct_rejection_rate:
        return 1.0, 1.0
    lowest = ratio(rates.miss_rate, rates.correct_rejection_rate)
    highest = ratio(rates.hit_rate, rates.false_alarm_rate)
    return 1.0 if lowest is None else lowest, math.inf if highest is None else highest


def advise(rates: Rates, beta: float) -> Advice:
    lowest, highest = useful_betas(rates)
    if beta >= highest:
        return "flag nobody"
    return "flag everybody" if beta <= lowest else "use the threshold"


def find_flips(rates: Rates, base_rate: float, miss_cost: float) -> Flips:
    lowest, highest = useful_betas(rates)
    odds_against = (1 - base_rate) / base_rate
    return Flips(
        nobody_below_cost=odds_against / highest if highest < math.inf else None,
        everybody_above_cost=ratio(odds_against, lowest),
        nobody_below_base_rate=1 / (1 + highest * miss_cost) if highest < math.inf else None,
        everybody_above_base_rate=1 / (1 + lowest * miss_cost) if lowest > 0 else None,
    )


def explore(detector: Detector, rates: Rates, base_rates: list[float], miss_costs: list[float]) -> Ranges:
    """Try every pairing. β is monotone in both, so the ends of the ranges show every flip."""
    scenarios = []
    for base_rate in sorted(set(base_rates)):
        for miss_cost in sorted(set(miss_costs)):
            beta = best_beta(base_rate, miss_cost)
            best = detector.rates(detector.best_cutoff(beta))
            scenarios.append(
                StakesScenario(
                    base_rate, miss_cost, beta, advise(rates, beta), best.hit_rate, best.false_alarm_rate
                )
            )
    return Ranges(
        base_rate=(min(base_rates), max(base_rates)),
        miss_cost=(min(miss_costs), max(miss_costs)),
        advice_flips=len({scenario.advice for scenario in scenarios}) > 1,
        scenarios=tuple(scenarios),
    )
