"""What happens to a threshold when attackers respond to being assessed.

The shares apply in turn. The deterred give up and become members of the public. Of the rest, the
diverted attack somewhere that this assessment does not cover. Of those who still come, the mimics score
as the public do. Delay and scaling down cut the harm of an attack, wherever it happens.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from casebayes.accuracy.figures import Interval, ratio
from casebayes.accuracy.thresholds.detection import Detector

_SEARCH_POINTS = 200
_SEARCH_ROUNDS = 5


class Shares(NamedTuple):
    """The share of attackers who respond in each way."""

    mimic: float = 0.0
    deterred: float = 0.0
    delayed: float = 0.0
    diverted: float = 0.0
    scaled_down: float = 0.0


class HarmLeft(NamedTuple):
    """The harm of a changed attack, as a share of the harm of the attack first planned."""

    delayed: float
    diverted: float
    scaled_down: float


@dataclass(frozen=True)
class ThresholdOutcome:
    """A cut-off against one response. ``harm`` is in unchanged attacks and ``loss`` in false alarms.

    The hit and miss rates are among the attackers who still come; ``attacks`` adds those diverted.
    """

    shares: Shares
    cutoff: float
    hit_rate: float | None
    miss_rate: float | None
    false_alarm_rate: float
    hits: float
    attacks: float
    false_alarms: float
    ppv: float | None
    harm: float
    loss: float


@dataclass(frozen=True)
class Response:
    """One response by attackers, met with the old threshold and with the best one for it."""

    unchanged: ThresholdOutcome
    retuned: ThresholdOutcome


@dataclass(frozen=True)
class WorstCase:
    """Thresholds for a range of responses, each shown against the response that is worst for it.

    ``minimax`` has the least worst loss. ``least_regret`` stays closest to the best that hindsight allows.
    """

    unchanged: ThresholdOutcome
    minimax: ThresholdOutcome
    least_regret: ThresholdOutcome
    regret: float


@dataclass(frozen=True)
class LossPoint:
    """The expected loss at one cut-off: before attackers adapt, after, and in the worst case."""

    cutoff: float
    before: float
    after: float
    worst: float


@dataclass(frozen=True)
class Defence:
    """A score and its stakes, from which follows the outcome of any cut-off and response."""

    detector: Detector
    base_rate: float
    miss_cost: float
    population: float
    harm_left: HarmLeft

    def outcome(self, cutoff: float, shares: Shares) -> ThresholdOutcome:
        public, coming, diverted, severity = self._people(shares)
        rates = self.detector.rates(cutoff)
        hit_rate = (1 - shares.mimic) * rates.hit_rate + shares.mimic * rates.false_alarm_rate
        miss_rate = (1 - shares.mimic) * rates.miss_rate + shares.mimic * rates.correct_rejection_rate
        hits, false_alarms = coming * hit_rate, public * rates.false_alarm_rate
        harm = severity * (coming * miss_rate + diverted * self.harm_left.diverted)
        return ThresholdOutcome(
            shares=shares,
            cutoff=cutoff,
            hit_rate=hit_rate if coming else None,
            miss_rate=miss_rate if coming else None,
            false_alarm_rate=rates.false_alarm_rate,
            hits=hits,
            attacks=coming * miss_rate + diverted,
            false_alarms=false_alarms,
            ppv=ratio(hits, hits + false_alarms),
            harm=harm,
            loss=false_alarms + self.miss_cost * harm,
        )

    def best(self, shares: Shares) -> ThresholdOutcome:
        public, coming, _, severity = self._people(shares)
        at_stake = coming * severity * self.miss_cost
        # Flagging more of the public also catches mimics, which offsets the cost of false alarms.
        alarm_weight, miss_weight = public - at_stake * shares.mimic, at_stake * (1 - shares.mimic)
        if alarm_weight <= 0:
            return self.outcome(-math.inf, shares)
        if miss_weight == 0:
            return self.outcome(math.inf, shares)
        return self.outcome(self.detector.best_cutoff(alarm_weight / miss_weight), shares)

    def _people(self, shares: Shares) -> tuple[float, float, float, float]:
        """The public, the attackers who still come, those diverted, and the mean harm of an attack."""
        attackers = self.population * self.base_rate * (1 - shares.deterred)
        severity = 1 - shares.delayed * (1 - self.harm_left.delayed)
        severity *= 1 - shares.scaled_down * (1 - self.harm_left.scaled_down)
        diverted = attackers * shares.diverted
        return self.population - attackers, attackers - diverted, diverted, severity


def worst_case_of(defence: Defence, corners: list[Shares], old_cutoff: float) -> WorstCase:
    hindsight = {corner: defence.best(corner) for corner in corners}

    def loss(outcome: ThresholdOutcome) -> float:
        return outcome.loss

    def regret(outcome: ThresholdOutcome) -> float:
        return outcome.loss - hindsight[outcome.shares].loss

    def worst(cutoff: float, measure: Callable[[ThresholdOutcome], float]) -> ThresholdOutcome:
        return max((defence.outcome(cutoff, corner) for corner in corners), key=measure)

    def safest(measure: Callable[[ThresholdOutcome], float]) -> ThresholdOutcome:
        # The answer is one corner's best cut-off, or lies where two corners' curves cross.
        crossing = _least(lambda cutoff: measure(worst(cutoff, measure)), *cutoff_span(defence.detector, 9))
        cutoffs = [math.inf, -math.inf, *(best.cutoff for best in hindsight.values()), crossing]
        return min((worst(cutoff, measure) for cutoff in cutoffs), key=measure)

    least_regret = safest(regret)
    return WorstCase(worst(old_cutoff, loss), safest(loss), least_regret, max(regret(least_regret), 0.0))


def cutoff_span(detector: Detector, deviations: float, including: float = 0.0) -> Interval:
    reach = deviations * detector.spread
    ends = [-deviations, deviations, detector.d_prime - reach, detector.d_prime + reach]
    if abs(including) < 12:
        ends += [including - 0.5, including + 0.5]
    return min(ends), max(ends)


def even_steps(low: float, high: float, steps: int) -> list[float]:
    return [low + (high - low) * step / steps for step in range(steps + 1)]


def _least(cost: Callable[[float], float], low: float, high: float) -> float:
    """Minimise on ever finer grids, since the cost has kinks, flat tails and may have two dips."""
    for _ in range(_SEARCH_ROUNDS):
        best, step = min(even_steps(low, high, _SEARCH_POINTS), key=cost), (high - low) / _SEARCH_POINTS
        low, high = best - step, best + step
    return best
