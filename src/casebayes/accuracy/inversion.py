"""The two questions: how many offenders have a trait, and how many people with the trait offend."""

from dataclasses import dataclass

from casebayes.accuracy import checks
from casebayes.accuracy.stakes import population_for
from casebayes.errors import InputError

# Rates that agree exactly on paper can differ by this much, relatively, once multiplied.
_ROUNDING = 1e-12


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
    cases = population * base_rate
    if trait_given_other is not None:
        trait_rate = base_rate * trait_given_case
        trait_rate += (1 - base_rate) * checks.share("trait_given_other", trait_given_other)
    if trait_rate is None:
        checks.refuse("trait_rate", "say how common the trait is, among everyone or among non-offenders")
    with_trait = population * checks.share("trait_rate", trait_rate)
    return _invert(population, cases, with_trait, cases * trait_given_case)


def invert_counts(
    population: float, cases: float, with_trait: float, cases_with_trait: float
) -> InversionFindings:
    checks.within("population", population, 1, checks.LARGEST_COUNT)
    checks.within("cases", cases, 1, population, ", the population")
    checks.within("with_trait", with_trait, 0, population, ", the population")
    checks.within("cases_with_trait", cases_with_trait, 0, cases, ", the number of offenders")
    return _invert(population, cases, with_trait, cases_with_trait)


def _invert(population: float, cases: float, with_trait: float, cases_with_trait: float) -> InversionFindings:
    others = population - cases
    others_with_trait = with_trait - cases_with_trait
    if others_with_trait < -_ROUNDING * with_trait:
        _contradiction(population, cases_with_trait, with_trait, "with")
    if others_with_trait > others + _ROUNDING * population:
        _contradiction(population, cases - cases_with_trait, population - with_trait, "without")
    others_with_trait = min(max(others_with_trait, 0.0), others)
    cases_without, others_without = cases - cases_with_trait, others - others_with_trait
    trait_given_other = checks.ratio(others_with_trait, others)
    return InversionFindings(
        base_rate=cases / population,
        trait_rate=with_trait / population,
        trait_given_case=cases_with_trait / cases,
        trait_given_other=trait_given_other,
        case_given_trait=checks.ratio(cases_with_trait, cases_with_trait + others_with_trait),
        case_given_no_trait=(
            checks.ratio(cases_without, cases_without + others_without) if with_trait < population else None
        ),
        likelihood_ratio=checks.ratio(cases_with_trait / cases, trait_given_other or 0),
        innocent_per_case=checks.ratio(others_with_trait, cases_with_trait),
        population=population,
        cases_with_trait=cases_with_trait,
        cases_without_trait=cases_without,
        others_with_trait=others_with_trait,
        others_without_trait=others_without,
    )


def _contradiction(population: float, offenders: float, people: float, side: str) -> None:
    raise InputError(
        f"These figures cannot all be true. Among {population:,.0f} people they put {offenders:,.10g} "
        f"offenders {side} the trait, but only {people:,.10g} people {side} the trait in all."
    )
