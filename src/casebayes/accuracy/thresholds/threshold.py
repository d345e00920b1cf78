"""What a threshold on a score would cost, or where the best one is."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from casebayes.accuracy.figures import Four, Interval, finite
from casebayes.accuracy.stakes import Rates, best_beta, head_count, population_for
from casebayes.accuracy.thresholds.break_even import Advice, Flips, Ranges, advise, explore, find_flips
from casebayes.accuracy.thresholds.detection import (
    D_PRIME_ELSEWHERE,
    CountedRates,
    checked_spread,
    count_rates,
)
from casebayes.accuracy.thresholds.operating_point import (
    Basis,
    BestThreshold,
    ThresholdQuestion,
    best_threshold,
    locate_threshold,
    stakes_to_consider,
)
from casebayes.accuracy.thresholds.report.threshold import threshold_document, threshold_summary
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.reporting.result import Result, plain


@dataclass(frozen=True, kw_only=True, repr=False)
class Threshold(Result):
    """What a threshold would cost. As a frame, it is one row.

    ``basis`` says where the threshold came from. Head counts need a base rate, and advice needs costs too.
    ``cutoff`` is infinite where the best rule flags nobody (+) or everybody (−).
    """

    basis: Basis
    d_prime: float
    spread: float
    d_a: float
    auc: float
    cutoff: float
    criterion: float | None
    beta: float | None
    hit_rate: float
    miss_rate: float
    false_alarm_rate: float
    correct_rejection_rate: float
    base_rate: float | None
    miss_cost: float | None
    population: float | None = None
    hits: float | None = None
    misses: float | None = None
    false_alarms: float | None = None
    correct_rejections: float | None = None
    ppv: float | None = None
    npv: float | None = None
    false_alarms_per_hit: float | None = None
    loss: float | None = None
    advice: Advice | None
    best: BestThreshold | None
    flips: Flips | None
    ranges: Ranges | None
    counted: CountedRates | None

    @property
    def rates(self) -> Rates:
        return Rates(self.hit_rate, self.miss_rate, self.false_alarm_rate, self.correct_rejection_rate)

    summary = threshold_summary
    to_document = threshold_document

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "d_prime_elsewhere": dict(D_PRIME_ELSEWHERE)}

    def _rows(self) -> list[dict[str, Any]]:
        nested = {"best", "flips", "ranges", "counted"}
        return [{name: value for name, value in plain(self).items() if name not in nested}]


def threshold(
    *,
    d_prime: Annotated[float | None, params.D_PRIME] = None,
    auc: Annotated[float | None, params.AUC] = None,
    counts: Annotated[
        Four | None, Param("HITS MISSES FALSE_ALARMS REJECTIONS", "Four counts, instead of d′.")
    ] = None,
    spread: Annotated[float, params.SPREAD] = 1.0,
    beta: Annotated[
        float | None,
        Param("X", "Put the threshold at this likelihood ratio.").on_form("β", "Higher is stricter."),
    ] = None,
    criterion: Annotated[
        float | None,
        Param("X", "Put the threshold at this bias, c.").on_form(
            "Criterion", "0 makes both errors as likely."
        ),
    ] = None,
    cutoff: Annotated[
        float | None,
        Param("X", "Put it this many standard deviations above the public's mean.").on_form(
            "Cut-off", "Standard deviations above the harmless."
        ),
    ] = None,
    hit_rate: Annotated[
        float | None, Param("P", "The share of attackers to catch.").on_form("Share of attackers caught")
    ] = None,
    miss_rate: Annotated[
        float | None, Param("P", "The share of attackers to miss.").on_form("Share of attackers missed")
    ] = None,
    false_alarm_rate: Annotated[
        float | None, Param("P", "The share of harmless people to flag.").on_form("Share wrongly flagged")
    ] = None,
    ppv: Annotated[
        float | None,
        Param("P", "The share of flags that should be right.").on_form("Share of flags that must be right"),
    ] = None,
    base_rate: Annotated[float | None, params.BASE_RATE] = None,
    miss_cost: Annotated[float | None, params.MISS_COST] = None,
    utilities: Annotated[Four | None, params.UTILITIES] = None,
    population: Annotated[float | None, params.POPULATION] = None,
    base_rate_range: Annotated[
        Interval | None,
        Param("LOW HIGH", "What the base rate could be.").on_form(
            "Attackers could be from", "Such as 1 in 1,000 to 1 in 20."
        ),
    ] = None,
    miss_cost_range: Annotated[
        Interval | None,
        Param("LOW HIGH", "What the cost of a miss could be.").on_form(
            "A miss could be worth from", "Such as 10 to 1,000."
        ),
    ] = None,
) -> Threshold:
    """What a threshold would cost, where the best one is, or how good a score would have to be.

    Parameters
    ----------
    d_prime, auc, counts
        How good the score is; give one. ``counts`` is hits, misses, false alarms and correct rejections,
        and fixes the threshold too. Give none to find the d′ needed for two of ``hit_rate`` (or
        ``miss_rate``), ``false_alarm_rate`` and ``ppv``.
    spread
        The standard deviation of attackers' scores over that of everyone else's.
    beta, criterion, cutoff, hit_rate, miss_rate, false_alarm_rate
        Where the threshold stands; give at most one. By default it is the best for the base rate and costs.
    base_rate, population
        The share of people who are attackers, and the number of people to count them among.
    miss_cost, utilities
        How many false alarms a miss is worth; or the utilities of the four outcomes, ordered as ``counts``.
    base_rate_range, miss_cost_range
        The lowest and highest that each could be, to see where the advice flips.

    Examples
    --------
    >>> found = threshold(d_prime=2, beta=1, base_rate=1e-6, population=100_000_000)
    >>> round(found.hits), round(found.false_alarms / 1e6, 1)
    (84, 15.9)
    """
    question = ThresholdQuestion(**locals())
    base_rates, miss_costs = stakes_to_consider(question)
    base_rate = base_rates[0] if base_rates else None
    miss_cost = miss_costs[0] if miss_costs else None
    ideal_beta = best_beta(base_rate, miss_cost) if base_rate and miss_cost else None

    spread = checked_spread(question.spread)
    counted = None if question.counts is None else count_rates(question.counts, spread)
    detector, cutoff, basis = locate_threshold(question, counted, base_rate, ideal_beta)
    rates = detector.rates(cutoff)

    heads, best, flips, ranges = {}, None, None, None
    if base_rate:
        population = population_for(base_rate, question.population)
        heads = asdict(head_count(rates, base_rate, population, miss_cost))
        if miss_cost and ideal_beta:
            best = best_threshold(detector, base_rate, miss_cost, population)
            flips = find_flips(rates, base_rate, miss_cost)
    if question.base_rate_range or question.miss_cost_range:
        ranges = explore(detector, rates, base_rates, miss_costs)
    return Threshold(
        basis=basis,
        d_prime=detector.d_prime,
        spread=spread,
        d_a=detector.d_a,
        auc=detector.auc,
        cutoff=cutoff,
        criterion=finite(detector.criterion(cutoff)),
        beta=ideal_beta if basis == "best" else question.beta or detector.beta(cutoff),
        **rates._asdict(),
        base_rate=base_rate,
        miss_cost=miss_cost,
        **heads,
        advice=advise(rates, ideal_beta) if ideal_beta else None,
        best=best,
        flips=flips,
        ranges=ranges,
        counted=counted,
    )
