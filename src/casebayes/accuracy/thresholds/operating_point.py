"""From whatever is known about a score and its threshold to its point on the ROC curve."""

import math
from dataclasses import asdict, dataclass
from types import SimpleNamespace
from typing import Literal

from casebayes import checks
from casebayes.accuracy.stakes import HeadCount, best_beta, cost_of_a_miss, head_count
from casebayes.accuracy.thresholds.detection import (
    CountedRates,
    Detector,
    through_rates,
    z_score,
)

ThresholdQuestion = SimpleNamespace
"""The arguments of `casebayes.threshold`, as attributes."""
Basis = Literal["best", "stated", "neutral", "needed", "counts"]


@dataclass(frozen=True)
class BestThreshold(HeadCount):
    """The cut-off with the least expected loss, and its head counts."""

    cutoff: float
    beta: float
    hit_rate: float
    false_alarm_rate: float


def stakes_to_consider(question: ThresholdQuestion) -> tuple[list[float], list[float]]:
    """The base rates and the costs to consider, each with the central one first."""
    base_rates = [checks.rate("base_rate_range", end) for end in question.base_rate_range or ()]
    miss_costs = [checks.multiple("miss_cost_range", end) for end in question.miss_cost_range or ()]
    base_rate = None if question.base_rate is None else checks.rate("base_rate", question.base_rate)
    base_rates = _centred("base_rate", base_rate, base_rates)
    miss_costs = _centred("miss_cost", cost_of_a_miss(question.miss_cost, question.utilities), miss_costs)
    if not base_rates and (miss_costs or question.population is not None):
        checks.refuse("base_rate", "costs and head counts depend on how common attackers are; give it too")
    if question.base_rate_range and not miss_costs:
        checks.refuse("miss_cost", "advice over a range of base rates depends on it; give it too")
    return base_rates, miss_costs


def _centred(argument: str, centre: float | None, ends: list[float]) -> list[float]:
    if not ends:
        return [] if centre is None else [centre]
    low, high = checks.ordered(f"{argument}_range", ends[0], ends[1])
    if centre is None:
        centre = min(max(math.sqrt(low * high), low), high)
    return [checks.within(argument, centre, low, high, ", the range that was given"), low, high]


def locate_threshold(
    question: ThresholdQuestion,
    counted: CountedRates | None,
    base_rate: float | None,
    ideal_beta: float | None,
) -> tuple[Detector, float, Basis]:
    """Work out how good the score is and where its threshold stands."""
    quality = checks.only_one(
        "how good the score is", d_prime=question.d_prime, auc=question.auc, counts=question.counts
    )
    settings = {name: getattr(question, name) for name in ("beta", "criterion", "cutoff")}
    if quality is None:
        detector, cutoff = _needed(question, base_rate)
        checks.only_one("the threshold", error_rates=True, **settings)
        return detector, cutoff, "needed"
    if question.ppv is not None:
        checks.refuse("ppv", f"a wanted PPV asks how good the score must be, so leave out {quality}")
    settings |= {name: getattr(question, name) for name in ("hit_rate", "miss_rate", "false_alarm_rate")}
    setting = checks.only_one("the threshold", counts=counted, **settings)
    if counted:
        z_scores = z_score(counted.hit_rate), z_score(counted.false_alarm_rate)
        return *through_rates(*z_scores, question.spread), "counts"
    detector = Detector.stated(question.d_prime, question.auc, question.spread)
    if setting:
        return detector, _stated_cutoff(detector, setting, settings[setting]), "stated"
    if ideal_beta:
        return detector, detector.best_cutoff(ideal_beta), "best"
    return detector, detector.cutoff_at_criterion(0), "neutral"


def _stated_cutoff(detector: Detector, setting: str, value: float) -> float:
    if setting == "cutoff":
        return checks.within(setting, value, -100, 100)
    if setting == "criterion":
        return detector.cutoff_at_criterion(checks.within(setting, value, -100, 100))
    if setting == "beta":
        cutoff = detector.cutoff_at_beta(checks.multiple(setting, value))
        if cutoff is None and (detector.d_prime, detector.spread) == (0, 1):
            return 0.0 if value == 1 else detector.best_cutoff(value)
        if cutoff is None:
            checks.refuse(setting, f"with this d′ and spread, no score has a likelihood ratio of {value:g}")
        return cutoff
    z = z_score(checks.rate(setting, value))
    if setting == "false_alarm_rate":
        return -z
    return detector.d_prime + detector.spread * (z if setting == "miss_rate" else -z)


def _needed(question: ThresholdQuestion, base_rate: float | None) -> tuple[Detector, float]:
    """Solve backwards from any two of the hit (or miss) rate, the false-alarm rate and the PPV."""
    checks.only_one("the share of attackers caught", hit_rate=question.hit_rate, miss_rate=question.miss_rate)
    hit_rate = None if question.hit_rate is None else checks.rate("hit_rate", question.hit_rate)
    if question.miss_rate is not None:
        hit_rate = 1 - checks.rate("miss_rate", question.miss_rate)
    alarm_rate = question.false_alarm_rate
    if alarm_rate is not None:
        checks.rate("false_alarm_rate", alarm_rate)

    if question.ppv is not None:
        lift = _lift(checks.rate("ppv", question.ppv), base_rate)
        checks.only_one("the threshold for a wanted PPV", hit_rate=hit_rate, false_alarm_rate=alarm_rate)
        if hit_rate is not None:
            alarm_rate = hit_rate / lift
        elif alarm_rate is None:
            checks.refuse("ppv", "a strict enough threshold reaches any PPV; give the hit or miss rate too")
        elif (hit_rate := alarm_rate * lift) >= 1:
            checks.refuse(
                "ppv",
                f"no score can reach it with a false-alarm rate of {alarm_rate:g}: even if every attacker "
                f"were caught, that rate would have to be below {1 / lift:.3g}",
            )
    if hit_rate is None or alarm_rate is None:
        checks.refuse(
            "d_prime",
            "say how good the score is, with d′, the AUC or four counts; or, to find the d′ needed, "
            "give two of the hit (or miss) rate, the false-alarm rate and the PPV",
        )
    z_hit = z_score(hit_rate) if question.miss_rate is None else -z_score(question.miss_rate)
    return through_rates(z_hit, z_score(alarm_rate), question.spread)


def _lift(ppv: float, base_rate: float | None) -> float:
    """The hit rate over the false-alarm rate that turns the base rate into this PPV."""
    if base_rate is None:
        checks.refuse("base_rate", "the PPV depends on how common attackers are; give it too")
    if ppv < base_rate:
        checks.refuse("ppv", f"got {ppv:g}; flagging at random already gives the base rate, {base_rate:g}")
    return ppv / (1 - ppv) * (1 - base_rate) / base_rate


def best_threshold(
    detector: Detector, base_rate: float, miss_cost: float, population: float
) -> BestThreshold:
    beta = best_beta(base_rate, miss_cost)
    cutoff = detector.best_cutoff(beta)
    rates = detector.rates(cutoff)
    return BestThreshold(
        **asdict(head_count(rates, base_rate, population, miss_cost)),
        cutoff=cutoff,
        beta=beta,
        hit_rate=rates.hit_rate,
        false_alarm_rate=rates.false_alarm_rate,
    )
