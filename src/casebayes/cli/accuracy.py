"""Commands that need only a few figures: threshold, adapt and invert."""

from typing import Annotated, Any

from casebayes.cli.options import Format, FormatOption, MissCostOption, ReportOption, UtilitiesOption, option
from casebayes.cli.output import show
from casebayes.errors import InputError, quote

Number = float | None
Pair = tuple[float, float] | None
Four = tuple[float, float, float, float] | None


def _share(text: str) -> Any:
    return option("S|LOW:HIGH", f"The share of attackers who {text}.")


DPrime = Annotated[Number, option("D", "How far apart the score puts attackers and everyone else.")]
Auc = Annotated[Number, option("A", "The AUC, instead of d′.")]
Spread = Annotated[float, option("S", "Attackers' standard deviation over everyone else's.")]
BaseRate = Annotated[Number, option("P", "The share of people who go on to offend, such as 0.001.")]
Population = Annotated[Number, option("N", "The number of people to count among.")]


def threshold(
    d_prime: DPrime = None,
    auc: Auc = None,
    counts: Annotated[
        Four, option("HITS MISSES FALSE_ALARMS REJECTIONS", "Four counts, instead of d′.")
    ] = None,
    spread: Spread = 1.0,
    base_rate: BaseRate = None,
    miss_cost: MissCostOption = None,
    utilities: UtilitiesOption = None,
    population: Population = None,
    beta: Annotated[Number, option("X", "Put the threshold at this likelihood ratio.")] = None,
    criterion: Annotated[Number, option("X", "Put the threshold at this bias, c.")] = None,
    cutoff: Annotated[
        Number, option("X", "Put it this many standard deviations above the public's mean.")
    ] = None,
    hit_rate: Annotated[Number, option("P", "The share of attackers to catch.")] = None,
    miss_rate: Annotated[Number, option("P", "The share of attackers to miss.")] = None,
    false_alarm_rate: Annotated[Number, option("P", "The share of harmless people to flag.")] = None,
    ppv: Annotated[Number, option("P", "The share of flags that should be right.")] = None,
    base_rate_range: Annotated[Pair, option("LOW HIGH", "What the base rate could be.")] = None,
    miss_cost_range: Annotated[Pair, option("LOW HIGH", "What the cost of a miss could be.")] = None,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Show what a threshold would cost, or find the best one.

    Say how good the score is with --d-prime, --auc or --counts. Or leave those out and give two of
    --hit-rate (or --miss-rate), --false-alarm-rate and --ppv, to find the d′ that they need.
    """
    question = _figures_in(locals())
    from casebayes.accuracy.thresholds import calculators

    show(calculators.threshold(**question), output, out)


def adapt(
    base_rate: Annotated[float, option("P", "The share of people who are attackers, such as 0.001.")],
    d_prime: DPrime = None,
    auc: Auc = None,
    spread: Spread = 1.0,
    miss_cost: MissCostOption = None,
    utilities: UtilitiesOption = None,
    population: Population = None,
    mimic: Annotated[str, _share("come to look like the public")] = "0",
    deterred: Annotated[str, _share("give up")] = "0",
    delayed: Annotated[str, _share("attack later")] = "0",
    diverted: Annotated[str, _share("attack somewhere else")] = "0",
    scaled_down: Annotated[str, _share("make a smaller attack")] = "0",
    delayed_harm: Annotated[float, option("S", "The share of its harm that a delayed attack does.")] = 0.8,
    diverted_harm: Annotated[float, option("S", "The same for a diverted attack.")] = 1.0,
    scaled_down_harm: Annotated[float, option("S", "The same for a smaller attack.")] = 0.5,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Show what happens to a threshold if attackers adapt.

    Give any share as a range, such as --mimic 0:0.4, to find the threshold that does best in the worst case.
    """
    question = _figures_in(locals())
    for name in ("mimic", "deterred", "delayed", "diverted", "scaled_down"):
        question[name] = _share_or_range(name, question[name])
    from casebayes.accuracy.thresholds import calculators

    show(calculators.adaptation(**question), output, out)


def _figures_in(arguments: dict[str, Any]) -> dict[str, Any]:
    """A command's arguments, less those that say how to print. The library's have the same names."""
    return {name: value for name, value in arguments.items() if name not in ("output", "out")}


def _share_or_range(name: str, text: str) -> tuple[float, float]:
    low, colon, high = text.partition(":")
    try:
        return float(low), float(high if colon else low)
    except ValueError:
        flag = name.replace("_", "-")
        raise InputError(
            f"--{flag} is {quote(text)}; expected a share such as 0.2, or a range such as 0:0.4."
        ) from None


def invert(
    base_rate: BaseRate = None,
    trait_given_case: Annotated[Number, option("A", "The share of offenders who have the trait.")] = None,
    trait_rate: Annotated[Number, option("B", "The share of everyone who has the trait.")] = None,
    trait_given_other: Annotated[
        Number, option("B", "The share of non-offenders who have it, instead.")
    ] = None,
    population: Population = None,
    cases: Annotated[Number, option("N", "The number of offenders.")] = None,
    with_trait: Annotated[Number, option("N", "The number of people who have the trait.")] = None,
    cases_with_trait: Annotated[Number, option("N", "The number of offenders who have the trait.")] = None,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Set P(trait | offence) beside P(offence | trait).

    Give rates (--base-rate, --trait-given-case and --trait-rate) or counts (--population, --cases,
    --with-trait and --cases-with-trait).
    """
    question = _figures_in(locals())
    from casebayes.accuracy.thresholds import calculators

    show(calculators.invert(**question), output, out)
