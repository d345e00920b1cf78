"""What happens to a threshold when attackers respond to being assessed.

The shares apply in turn. The deterred give up and become members of the public. Of the rest, the
diverted attack somewhere that this assessment does not cover. Of those who still come, the mimics score
as the public do. Delay and scaling down cut the harm of an attack, wherever it happens.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from casebayes import checks
from casebayes.accuracy.figures import Interval, ratio
from casebayes.accuracy.thresholds.detection import Detector

_SEARCH_POINTS = 200
_SEARCH_ROUNDS = 5
_CURVE_POINTS = 80


class Shares(NamedTuple):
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
class Outcome:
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

    unchanged: Outcome
    retuned: Outcome


@dataclass(frozen=True)
class WorstCase:
    """Thresholds for a range of responses, each shown against the response that is worst for it.

    ``minimax`` has the least worst loss. ``least_regret`` stays closest to the best that hindsight allows.
    """

    unchanged: Outcome
    minimax: Outcome
    least_regret: Outcome
    regret: float


@dataclass(frozen=True)
class LossPoint:
    cutoff: float
    before: float
    after: float
    worst: float


@dataclass(frozen=True)
class AdaptationFindings:
    """``after`` and ``each_alone`` take the middle of any share that was given as a range."""

    d_prime: float
    spread: float
    base_rate: float
    miss_cost: float
    population: float
    shares: dict[str, Interval]
    harm_left: HarmLeft
    before: Outcome
    after: Response
    each_alone: dict[str, Response]
    worst_case: WorstCase | None
    curve: tuple[LossPoint, ...]


@dataclass(frozen=True)
class Defence:
    detector: Detector
    base_rate: float
    miss_cost: float
    population: float
    harm_left: HarmLeft

    def outcome(self, cutoff: float, shares: Shares) -> Outcome:
        public, coming, diverted, severity = self._people(shares)
        rates = self.detector.rates(cutoff)
        hit_rate = (1 - shares.mimic) * rates.hit_rate + shares.mimic * rates.false_alarm_rate
        miss_rate = (1 - shares.mimic) * rates.miss_rate + shares.mimic * rates.correct_rejection_rate
        hits, false_alarms = coming * hit_rate, public * rates.false_alarm_rate
        harm = severity * (coming * miss_rate + diverted * self.harm_left.diverted)
        return Outcome(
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

    def best(self, shares: Shares) -> Outcome:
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


def study_adaptation(defence: Defence, shares: Mapping[str, float | Interval]) -> AdaptationFindings:
    ranges = {name: _range(name, shares.get(name, 0.0)) for name in Shares._fields}
    middle = Shares(**{name: (low + high) / 2 for name, (low, high) in ranges.items()})
    # Loss is linear in each share, and regret convex, so the worst of either lies at a corner.
    corners = [Shares(*corner) for corner in product(*(sorted(set(ends)) for ends in ranges.values()))]
    before = defence.best(Shares())

    def respond(response: Shares) -> Response:
        return Response(defence.outcome(before.cutoff, response), defence.best(response))

    return AdaptationFindings(
        d_prime=defence.detector.d_prime,
        spread=defence.detector.spread,
        base_rate=defence.base_rate,
        miss_cost=defence.miss_cost,
        population=defence.population,
        shares=ranges,
        harm_left=defence.harm_left,
        before=before,
        after=respond(middle),
        each_alone={name: respond(Shares(**{name: part})) for name, part in middle._asdict().items() if part},
        worst_case=_worst_case(defence, corners, before.cutoff) if len(corners) > 1 else None,
        curve=tuple(
            LossPoint(
                cutoff,
                before=defence.outcome(cutoff, Shares()).loss,
                after=defence.outcome(cutoff, middle).loss,
                worst=max(defence.outcome(cutoff, corner).loss for corner in corners),
            )
            for cutoff in _steps(*_span(defence.detector, 3.5, before.cutoff), _CURVE_POINTS)
        ),
    )


def _range(name: str, given: float | Interval) -> Interval:
    low, high = given if isinstance(given, tuple | list) else (given, given)
    return checks.ordered(name, checks.share(name, low), checks.share(name, high))


def _worst_case(defence: Defence, corners: list[Shares], old_cutoff: float) -> WorstCase:
    hindsight = {corner: defence.best(corner) for corner in corners}

    def loss(outcome: Outcome) -> float:
        return outcome.loss

    def regret(outcome: Outcome) -> float:
        return outcome.loss - hindsight[outcome.shares].loss

    def worst(cutoff: float, measure: Callable[[Outcome], float]) -> Outcome:
        return max((defence.outcome(cutoff, corner) for corner in corners), key=measure)

    def safest(measure: Callable[[Outcome], float]) -> Outcome:
        # The answer is one corner's best cut-off, or lies where two corners' curves cross.
        crossing = _least(lambda cutoff: measure(worst(cutoff, measure)), *_span(defence.detector, 9))
        cutoffs = [math.inf, -math.inf, *(best.cutoff for best in hindsight.values()), crossing]
        return min((worst(cutoff, measure) for cutoff in cutoffs), key=measure)

    least_regret = safest(regret)
    return WorstCase(worst(old_cutoff, loss), safest(loss), least_regret, max(regret(least_regret), 0.0))


def _span(detector: Detector, deviations: float, including: float = 0.0) -> Interval:
    reach = deviations * detector.spread
    ends = [-deviations, deviations, detector.d_prime - reach, detector.d_prime + reach]
    if abs(including) < 12:
        ends += [including - 0.5, including + 0.5]
    return min(ends), max(ends)


def _steps(low: float, high: float, steps: int) -> list[float]:
    return [low + (high - low) * step / steps for step in range(steps + 1)]


def _least(cost: Callable[[float], float], low: float, high: float) -> float:
    """Minimise on ever finer grids, since the cost has kinks, flat tails and may have two dips."""
    for _ in range(_SEARCH_ROUNDS):
        best, step = min(_steps(low, high, _SEARCH_POINTS), key=cost), (high - low) / _SEARCH_POINTS
        low, high = best - step, best + step
    return best
