"""The two questions: how many offenders have a trait, and how many people with the trait offend."""

import math
from dataclasses import dataclass
from typing import Annotated

from casebayes import checks
from casebayes.accuracy.figures import ratio
from casebayes.accuracy.stakes import population_for
from casebayes.accuracy.thresholds.report.inversion import inversion_document, inversion_summary
from casebayes.errors import InputError
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.reporting.result import Result

# Rates that agree exactly on paper can differ by this much, relatively, once multiplied.
_ROUNDING = 1e-10


@dataclass(frozen=True, kw_only=True, repr=False)
class Inversion(Result):
    """P(trait | offence) beside P(offence | trait). As a frame, it is one row.

    A "case" here is a person who offends, and an "other" one who does not.
    """

    base_rate: float
    trait_rate: float
    trait_given_case: float
    trait_given_other: float | None
    case_given_trait: float | None
    case_given_no_trait: float | None
    likelihood_ratio: float | None
    innocent_per_case: float | None
    population: float
    cases_with_trait: float
    cases_without_trait: float
    others_with_trait: float
    others_without_trait: float

    summary = inversion_summary
    to_document = inversion_document


def invert(
    *,
    base_rate: Annotated[float | None, params.BASE_RATE.on_form("Share of people who offend")] = None,
    trait_given_case: Annotated[
        float | None,
        Param("A", "The share of offenders who have the trait.").on_form("Share of offenders with the trait"),
    ] = None,
    trait_rate: Annotated[
        float | None,
        Param("B", "The share of everyone who has the trait.").on_form("Share of everyone with it"),
    ] = None,
    trait_given_other: Annotated[
        float | None,
        Param("B", "The share of non-offenders who have it, instead.").on_form(
            "Share of non-offenders with it"
        ),
    ] = None,
    population: Annotated[float | None, params.POPULATION.on_form("People in all")] = None,
    cases: Annotated[float | None, Param("N", "The number of offenders.").on_form("Offenders")] = None,
    with_trait: Annotated[
        float | None, Param("N", "The number of people who have the trait.").on_form("People with the trait")
    ] = None,
    cases_with_trait: Annotated[
        float | None,
        Param("N", "The number of offenders who have the trait.").on_form("Offenders with the trait"),
    ] = None,
) -> Inversion:
    """Turn the share of offenders who have a trait into the share of people with it who offend.

    Parameters
    ----------
    base_rate, trait_given_case, trait_rate, trait_given_other
        Rates. Give the first two, and the trait's rate either among everyone or among non-offenders.
    population, cases, with_trait, cases_with_trait
        Counts, instead of rates. ``cases`` are offenders.

    Examples
    --------
    >>> found = invert(population=100_000, cases=1_000, with_trait=30_000, cases_with_trait=770)
    >>> found.trait_given_case, round(found.case_given_trait, 5)
    (0.77, 0.02567)
    """
    if cases is None and with_trait is None and cases_with_trait is None:
        base_rate, trait_given_case = _required(
            "rates", base_rate=base_rate, trait_given_case=trait_given_case
        )
        return _from_rates(base_rate, trait_given_case, trait_rate, trait_given_other, population)
    if (base_rate, trait_given_case, trait_rate, trait_given_other) != (None,) * 4:
        checks.refuse("cases", "give either rates or counts, and not some of each")
    population, cases, with_trait, cases_with_trait = _required(
        "counts", population=population, cases=cases, with_trait=with_trait, cases_with_trait=cases_with_trait
    )
    population = checks.within("population", population, 1, checks.LARGEST_COUNT)
    cases = checks.within("cases", cases, 1, population, ", the population")
    with_trait = checks.within("with_trait", with_trait, 0, population, ", the population")
    both = checks.within("cases_with_trait", cases_with_trait, 0, cases, ", the number of offenders")
    return _from_totals(population, cases, with_trait, both)


def _required(form: str, **arguments: float | None) -> list[float]:
    for name, value in arguments.items():
        if value is None:
            checks.refuse(name, f"missing; working from {form} needs it")
    return [value for value in arguments.values() if value is not None]


def _from_rates(
    base_rate: float,
    trait_given_case: float,
    trait_rate: float | None,
    trait_given_other: float | None,
    population: float | None,
) -> Inversion:
    checks.rate("base_rate", base_rate)
    checks.share("trait_given_case", trait_given_case)
    checks.only_one("how common the trait is", trait_rate=trait_rate, trait_given_other=trait_given_other)
    population = population_for(base_rate, population)
    cases, others = population * base_rate, population * (1 - base_rate)
    if trait_given_other is not None:
        among_others = checks.share("trait_given_other", trait_given_other)
        return _from_cells(
            population,
            (cases * trait_given_case, cases * (1 - trait_given_case)),
            (others * among_others, others * (1 - among_others)),
        )
    if trait_rate is None:
        checks.refuse("trait_rate", "say how common the trait is, among everyone or among non-offenders")
    with_trait = population * checks.share("trait_rate", trait_rate)
    return _from_totals(population, cases, with_trait, cases * trait_given_case)


def _from_totals(population: float, cases: float, with_trait: float, cases_with_trait: float) -> Inversion:
    def others(people: float, offenders: float, side: str) -> float:
        if math.isclose(people, offenders, rel_tol=_ROUNDING):
            return 0.0
        if offenders > people:
            raise InputError(
                f"These figures cannot all be true. Among {population:,.0f} people they put "
                f"{offenders:,.10g} offenders {side} the trait, but only {people:,.10g} people {side} the "
                "trait in all."
            )
        return people - offenders

    cases_without = cases - cases_with_trait
    return _from_cells(
        population,
        (cases_with_trait, cases_without),
        (
            others(with_trait, cases_with_trait, "with"),
            others(population - with_trait, cases_without, "without"),
        ),
    )


def _from_cells(population: float, cases: tuple[float, float], others: tuple[float, float]) -> Inversion:
    """``cases`` and ``others`` each count those with the trait, then those without."""
    trait_given_case, trait_given_other = cases[0] / sum(cases), ratio(others[0], sum(others))
    return Inversion(
        base_rate=sum(cases) / population,
        trait_rate=(cases[0] + others[0]) / population,
        trait_given_case=trait_given_case,
        trait_given_other=trait_given_other,
        case_given_trait=ratio(cases[0], cases[0] + others[0]),
        case_given_no_trait=ratio(cases[1], cases[1] + others[1]),
        likelihood_ratio=ratio(trait_given_case, trait_given_other or 0),
        innocent_per_case=ratio(others[0], cases[0]),
        population=population,
        cases_with_trait=cases[0],
        cases_without_trait=cases[1],
        others_with_trait=others[0],
        others_without_trait=others[1],
    )
