"""Questions that need only a few figures: thresholds, adapting attackers and the two questions."""

from typing import TYPE_CHECKING, Any

from casebayes import checks
from casebayes.accuracy.figures import Interval
from casebayes.accuracy.stakes import cost_of_a_miss, population_for
from casebayes.accuracy.thresholds.adaptation import AdaptationFindings, Defence, HarmLeft, study_adaptation
from casebayes.accuracy.thresholds.detection import D_PRIME_ELSEWHERE, Detector
from casebayes.accuracy.thresholds.inversion import InversionFindings, invert_counts, invert_rates
from casebayes.accuracy.thresholds.operating_point import (
    Four,
    ThresholdFindings,
    ThresholdQuestion,
    study_threshold,
)
from casebayes.accuracy.thresholds.report.adaptation import adaptation_document, adaptation_summary
from casebayes.accuracy.thresholds.report.inversion import inversion_document, inversion_summary
from casebayes.accuracy.thresholds.report.threshold import threshold_document, threshold_summary
from casebayes.reporting.result import Result, plain

if TYPE_CHECKING:
    from casebayes.reporting.document import Document


class Threshold(Result, ThresholdFindings):
    """What a threshold would cost. As a frame, it is one row."""

    def summary(self) -> str:
        return threshold_summary(self)

    def to_document(self) -> "Document":
        return threshold_document(self)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "d_prime_elsewhere": dict(D_PRIME_ELSEWHERE)}

    def _rows(self) -> list[dict[str, Any]]:
        nested = {"best", "flips", "ranges", "counted"}
        return [{name: value for name, value in plain(self).items() if name not in nested}]


class Inversion(Result, InversionFindings):
    """P(trait | offence) beside P(offence | trait). As a frame, it is one row."""

    def summary(self) -> str:
        return inversion_summary(self)

    def to_document(self) -> "Document":
        return inversion_document(self)


class Adaptation(Result, AdaptationFindings):
    """What adapting attackers do to a threshold. As a frame, it has a row for each response and threshold."""

    def summary(self) -> str:
        return adaptation_summary(self)

    def to_document(self) -> "Document":
        return adaptation_document(self)

    def _rows(self) -> list[dict[str, Any]]:
        outcomes = [("none", "unchanged", self.before)]
        for name, response in {"all": self.after, **self.each_alone}.items():
            outcomes += [(name, "unchanged", response.unchanged), (name, "retuned", response.retuned)]
        if worst := self.worst_case:
            outcomes += [
                ("worst", name, getattr(worst, name)) for name in ("unchanged", "minimax", "least_regret")
            ]
        return [
            {"response": response, "threshold": rule, **plain(outcome.shares), **plain(outcome)}
            for response, rule, outcome in outcomes
        ]


def threshold(
    *,
    d_prime: float | None = None,
    auc: float | None = None,
    counts: Four | None = None,
    spread: float = 1.0,
    beta: float | None = None,
    criterion: float | None = None,
    cutoff: float | None = None,
    hit_rate: float | None = None,
    miss_rate: float | None = None,
    false_alarm_rate: float | None = None,
    ppv: float | None = None,
    base_rate: float | None = None,
    miss_cost: float | None = None,
    utilities: Four | None = None,
    population: float | None = None,
    base_rate_range: Interval | None = None,
    miss_cost_range: Interval | None = None,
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
    return Threshold(**vars(study_threshold(ThresholdQuestion(**locals()))))


def invert(
    *,
    base_rate: float | None = None,
    trait_given_case: float | None = None,
    trait_rate: float | None = None,
    trait_given_other: float | None = None,
    population: float | None = None,
    cases: float | None = None,
    with_trait: float | None = None,
    cases_with_trait: float | None = None,
) -> Inversion:
    """Turn the share of offenders who have a trait into the share of people with it who offend.

    Give rates: ``base_rate``, ``trait_given_case``, and either ``trait_rate`` (among everyone) or
    ``trait_given_other`` (among non-offenders). Or give counts: ``population``, ``cases`` (offenders),
    ``with_trait`` and ``cases_with_trait``.

    Examples
    --------
    >>> found = invert(population=100_000, cases=1_000, with_trait=30_000, cases_with_trait=770)
    >>> found.trait_given_case, round(found.case_given_trait, 5)
    (0.77, 0.02567)
    """
    if cases is None and with_trait is None and cases_with_trait is None:
        needed = _required("rates", base_rate=base_rate, trait_given_case=trait_given_case)
        found = invert_rates(needed[0], needed[1], trait_rate, trait_given_other, population)
    elif (base_rate, trait_given_case, trait_rate, trait_given_other) != (None,) * 4:
        checks.refuse("cases", "give either rates or counts, and not some of each")
    else:
        found = invert_counts(
            *_required(
                "counts",
                population=population,
                cases=cases,
                with_trait=with_trait,
                cases_with_trait=cases_with_trait,
            )
        )
    return Inversion(**vars(found))


def adaptation(
    *,
    base_rate: float,
    d_prime: float | None = None,
    auc: float | None = None,
    spread: float = 1.0,
    miss_cost: float | None = None,
    utilities: Four | None = None,
    population: float | None = None,
    mimic: float | Interval = 0.0,
    deterred: float | Interval = 0.0,
    delayed: float | Interval = 0.0,
    diverted: float | Interval = 0.0,
    scaled_down: float | Interval = 0.0,
    delayed_harm: float = 0.8,
    diverted_harm: float = 1.0,
    scaled_down_harm: float = 0.5,
) -> Adaptation:
    """How errors, harm and the best threshold change if attackers respond to being assessed.

    Parameters
    ----------
    base_rate, d_prime, auc, spread, miss_cost, utilities, population
        As for `threshold`.
    mimic, deterred, delayed, diverted, scaled_down
        The share of attackers who respond in each way. Give a (lowest, highest) pair for any of them to
        get the threshold that does best in the worst case.
    delayed_harm, diverted_harm, scaled_down_harm
        The share of its harm that such an attack still does. The defaults are illustrative.

    Examples
    --------
    >>> found = adaptation(d_prime=2, base_rate=0.01, miss_cost=99, mimic=0.25)
    >>> round(found.before.attacks), round(found.after.unchanged.attacks)
    (16, 33)
    """
    detector = Detector.stated(d_prime, auc, spread)
    if (cost := cost_of_a_miss(miss_cost, utilities)) is None:
        checks.refuse("miss_cost", "the best threshold depends on it; give it, or all four utilities")
    harm_left = HarmLeft(
        checks.share("delayed_harm", delayed_harm),
        checks.share("diverted_harm", diverted_harm),
        checks.share("scaled_down_harm", scaled_down_harm),
    )
    base_rate = checks.rate("base_rate", base_rate)
    defence = Defence(detector, base_rate, cost, population_for(base_rate, population), harm_left)
    shares = {
        "mimic": mimic,
        "deterred": deterred,
        "delayed": delayed,
        "diverted": diverted,
        "scaled_down": scaled_down,
    }
    return Adaptation(**vars(study_adaptation(defence, shares)))


def _required(form: str, **arguments: float | None) -> list[float]:
    for name, value in arguments.items():
        if value is None:
            checks.refuse(name, f"missing; working from {form} needs it")
    return [value for value in arguments.values() if value is not None]
