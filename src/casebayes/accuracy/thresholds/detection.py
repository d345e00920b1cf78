"""Gaussian signal detection: the public score N(0, 1) and attackers N(d′, spread²).

A score at or above the cut-off is flagged. A cut-off of +∞ flags nobody and −∞ everybody.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

from casebayes import checks
from casebayes.accuracy.figures import Interval
from casebayes.accuracy.stakes import Rates

LARGEST_D_PRIME = 30.0

# From John, "On Spotting the Terrorist in a Crowd" (2018).
D_PRIME_ELSEWHERE = {
    "Eyewitness identification (at best)": 0.8,
    "Tornado forecasts": 1.0,
    "Rain forecasts": 1.5,
    "Cervical screening by experts": 1.6,
    "Minimum temperature forecasts": 1.7,
    "Cervical screening by algorithm": 1.8,
    "PSA test for prostate cancer": 2.0,
    "Polygraph (one study)": 2.7,
}

z_score = NormalDist().inv_cdf


def upper_tail(z: float) -> float:
    """P(Z ≥ z), to full relative precision however small it is."""
    return math.erfc(z / math.sqrt(2)) / 2


@dataclass(frozen=True)
class Detector:
    """A score's power to tell attackers from the public, wherever the cut-off is put."""

    d_prime: float
    spread: float = 1.0

    @classmethod
    def stated(cls, d_prime: float | None, auc: float | None, spread: float) -> "Detector":
        """The detector that a user describes by either its d′ or its AUC."""
        spread = checked_spread(spread)
        checks.only_one("how good the score is", d_prime=d_prime, auc=auc)
        if auc is not None:
            if checks.rate("auc", auc) < 0.5:
                checks.refuse("auc", f"got {auc:g}; below 0.5 the score points the wrong way, so reverse it")
            return cls(z_score(auc) * math.hypot(1, spread), spread)
        if d_prime is None:
            checks.refuse("d_prime", "say how good the score is, with d′ or the AUC")
        advice = " (below 0 the score points the wrong way, so reverse it)" if d_prime < 0 else ""
        return cls(checks.within("d_prime", d_prime, 0, LARGEST_D_PRIME, advice), spread)

    @property
    def auc(self) -> float:
        return upper_tail(-self.d_prime / math.hypot(1, self.spread))

    @property
    def d_a(self) -> float:
        """The d′ of an equal-variance score with the same AUC, which is the one to compare across fields."""
        return self.d_prime * math.sqrt(2 / (1 + self.spread**2))

    def rates(self, cutoff: float) -> Rates:
        among_attackers = (cutoff - self.d_prime) / self.spread
        return Rates(
            upper_tail(among_attackers), upper_tail(-among_attackers), upper_tail(cutoff), upper_tail(-cutoff)
        )

    def criterion(self, cutoff: float) -> float:
        """The bias c = −(z(hit rate) + z(false-alarm rate)) / 2."""
        return (cutoff + (cutoff - self.d_prime) / self.spread) / 2

    def beta(self, cutoff: float) -> float | None:
        """The likelihood ratio of a score just at the cut-off."""
        log_beta = (cutoff**2 - ((cutoff - self.d_prime) / self.spread) ** 2) / 2 - math.log(self.spread)
        return math.exp(log_beta) if abs(log_beta) < 700 else None

    def cutoff_at_criterion(self, criterion: float) -> float:
        return (2 * criterion * self.spread + self.d_prime) / (1 + self.spread)

    def cutoff_at_beta(self, beta: float) -> float | None:
        """Where the likelihood ratio rises through ``beta``, if it ever does."""
        variance = self.spread**2
        square, linear = (1 - 1 / variance) / 2, self.d_prime / variance
        constant = -(self.d_prime**2) / (2 * variance) - math.log(self.spread * beta)
        if square == 0:
            return -constant / linear if linear > 1e-100 else None
        discriminant = linear**2 - 4 * square * constant
        if discriminant <= 0:
            return None
        root = math.sqrt(discriminant)
        # Of the two forms of this root, take the one that does not cancel.
        return -2 * constant / (linear + root) if linear >= 0 else (root - linear) / (2 * square)

    def best_cutoff(self, beta: float) -> float:
        """The single cut-off with the least beta × false-alarm rate + miss rate."""
        blanket = math.inf if beta >= 1 else -math.inf
        cutoff = self.cutoff_at_beta(beta)
        if cutoff is None:
            return blanket
        if self.spread == 1:
            return cutoff
        # With unequal variances the likelihood ratio turns back, and a blanket rule can win.
        rates = self.rates(cutoff)
        beats_nobody = rates.hit_rate > beta * rates.false_alarm_rate
        beats_everybody = beta * rates.correct_rejection_rate > rates.miss_rate
        return cutoff if (beats_nobody if beta >= 1 else beats_everybody) else blanket


def checked_spread(spread: float) -> float:
    return checks.within("spread", spread, 0.1, 10)


def through_rates(z_hit: float, z_false_alarm: float, spread: float) -> tuple[Detector, float]:
    """The detector and cut-off that give the rates with these z-scores."""
    return Detector(spread * z_hit - z_false_alarm, spread), -z_false_alarm


@dataclass(frozen=True)
class CountedRates:
    """Rates from four counts. ``corrected`` says that 0.5 was added to each, because one was empty."""

    counts: tuple[float, float, float, float]
    corrected: bool
    hit_rate: float
    false_alarm_rate: float
    d_prime_interval: Interval


def count_rates(counts: tuple[float, float, float, float], spread: float) -> CountedRates:
    """From hits, misses, false alarms and correct rejections, with a delta-method 95% interval for d′."""
    cells = [checks.count("counts", cell) for cell in counts]
    if cells[0] + cells[1] == 0:
        checks.refuse("counts", "there are no hits and no misses, so nothing is known about attackers")
    if cells[2] + cells[3] == 0:
        checks.refuse("counts", "there are no false alarms and no correct rejections, so nobody to compare")
    corrected = 0 in cells
    hits, misses, false_alarms, cleared = (cell + 0.5 * corrected for cell in cells)
    hit_rate = checks.rate("counts", hits / (hits + misses))
    false_alarm_rate = checks.rate("counts", false_alarms / (false_alarms + cleared))
    d_prime = through_rates(z_score(hit_rate), z_score(false_alarm_rate), spread)[0].d_prime
    margin = z_score(0.975) * math.hypot(
        spread * _z_error(hit_rate, hits + misses), _z_error(false_alarm_rate, false_alarms + cleared)
    )
    return CountedRates(counts, corrected, hit_rate, false_alarm_rate, (d_prime - margin, d_prime + margin))


def _z_error(rate: float, people: float) -> float:
    return math.sqrt(rate * (1 - rate) / people) / NormalDist().pdf(z_score(rate))
