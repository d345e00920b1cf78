"""The two questions: how many offenders have a trait, and how many people with the trait offend."""

import math
from dataclasses import dataclass

from casebayes import checks
from casebayes.accuracy.figures import ratio
from casebayes.accuracy.stakes import population_for
from casebayes.errors import InputError

# Rates that agree exactly on paper can differ by this much, relatively, once multiplied.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class InversionFindings:
    """A "case" here is a person who offends, and an "other" one who does not."""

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


def invert_rates(
    base_rate: float,
    trait_given_case: float,
    trait_rate: float | None,
    trait_given_other: float | None,
    population: float | None,
) -> InversionFindings:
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


def invert_counts(
    population: float, cases: float, with_trait: float, cases_with_trait: float
) -> InversionFindings:
    population = checks.within("population", population, 1, checks.LARGEST_COUNT)
    cases = checks.within("cases", cases, 1, population, ", the population")
    with_trait = checks.within("with_trait", with_trait, 0, population, ", the population")
    both = checks.within("cases_with_trait", cases_with_trait, 0, cases, ", the number of offenders")
    return _from_totals(population, cases, with_trait, both)


def _from_totals(
    population: float, cases: float, with_trait: float, cases_with_trait: float
) -> InversionFindings:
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


def _from_cells(
    population: float, cases: tuple[float, float], others: tuple[float, float]
) -> InversionFindings:
    """``cases`` and ``others`` each count those with the trait, then those without."""
    trait_given_case, trait_given_other = cases[0] / sum(cases), ratio(others[0], sum(others))
    return InversionFindings(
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
