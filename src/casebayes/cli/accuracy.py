"""Commands that need only a few figures: threshold, adapt and invert."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from casebayes.cli.output import Format, FormatOption, print_json
from casebayes.errors import InputError, quote

if TYPE_CHECKING:
    from casebayes.workflows.accuracy.results import Result

Number = float | None
Pair = tuple[float, float] | None
Four = tuple[float, float, float, float] | None


def _number(text: str, metavar: str = "X") -> Any:
    return typer.Option(help=text, metavar=metavar)


def _share(text: str) -> Any:
    return typer.Option(help=f"The share of attackers who {text}.", metavar="S|LOW:HIGH")


DPrime = Annotated[Number, _number("How far apart the score puts attackers and everyone else.", "D")]
Auc = Annotated[Number, _number("The AUC, instead of d′.", "A")]
Spread = Annotated[float, _number("Attackers' standard deviation over everyone else's.", "S")]
BaseRate = Annotated[Number, _number("The share of people who go on to offend, such as 0.001.", "P")]
MissCost = Annotated[Number, _number("How many false alarms one miss is worth.", "C")]
Utilities = Annotated[
    Four, _number("The worth of each outcome, instead of --miss-cost.", "HIT MISS FALSE_ALARM REJECTION")
]
Population = Annotated[Number, _number("The number of people to count among.", "N")]
ReportOption = Annotated[
    Path | None,
    typer.Option("--out", metavar="FILE", help="Also write the report, with its charts, as .html or .pdf."),
]


def show(result: "Result", output_format: Format, out: Path | None) -> None:
    """Print a result, and write its report if one was asked for."""
    if out is not None:
        result.save(out)
    if output_format is Format.JSON:
        print_json(result.to_dict())
        return
    from casebayes.present.terminal import print_document

    print_document(result.to_document())
    typer.echo(
        f"Wrote {out}" if out else "For the charts, add --out report.html or --out report.pdf", err=True
    )


def threshold(
    d_prime: DPrime = None,
    auc: Auc = None,
    counts: Annotated[
        Four, _number("Four counts, instead of d′.", "HITS MISSES FALSE_ALARMS REJECTIONS")
    ] = None,
    spread: Spread = 1.0,
    base_rate: BaseRate = None,
    miss_cost: MissCost = None,
    utilities: Utilities = None,
    population: Population = None,
    beta: Annotated[Number, _number("Put the threshold at this likelihood ratio.")] = None,
    criterion: Annotated[Number, _number("Put the threshold at this bias, c.")] = None,
    cutoff: Annotated[
        Number, _number("Put it this many standard deviations above the public's mean.")
    ] = None,
    hit_rate: Annotated[Number, _number("The share of attackers to catch.", "P")] = None,
    miss_rate: Annotated[Number, _number("The share of attackers to miss.", "P")] = None,
    false_alarm_rate: Annotated[Number, _number("The share of harmless people to flag.", "P")] = None,
    ppv: Annotated[Number, _number("The share of flags that should be right.", "P")] = None,
    base_rate_range: Annotated[Pair, _number("What the base rate could be.", "LOW HIGH")] = None,
    miss_cost_range: Annotated[Pair, _number("What the cost of a miss could be.", "LOW HIGH")] = None,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Show what a threshold would cost, or find the best one.

    Say how good the score is with --d-prime, --auc or --counts. Or leave those out and give two of
    --hit-rate (or --miss-rate), --false-alarm-rate and --ppv, to find the d′ that they need.
    """
    question = {name: value for name, value in locals().items() if name not in {"output_format", "out"}}
    from casebayes.workflows.accuracy import calculators

    show(calculators.threshold(**question), output_format, out)


def adapt(
    base_rate: Annotated[float, _number("The share of people who are attackers, such as 0.001.", "P")],
    d_prime: DPrime = None,
    auc: Auc = None,
    spread: Spread = 1.0,
    miss_cost: MissCost = None,
    utilities: Utilities = None,
    population: Population = None,
    mimic: Annotated[str, _share("come to look like the public")] = "0",
    deterred: Annotated[str, _share("give up")] = "0",
    delayed: Annotated[str, _share("attack later")] = "0",
    diverted: Annotated[str, _share("attack somewhere else")] = "0",
    scaled_down: Annotated[str, _share("make a smaller attack")] = "0",
    delayed_harm: Annotated[float, _number("The share of its harm that a delayed attack does.", "S")] = 0.8,
    diverted_harm: Annotated[float, _number("The same for a diverted attack.", "S")] = 1.0,
    scaled_down_harm: Annotated[float, _number("The same for a smaller attack.", "S")] = 0.5,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Show what happens to a threshold if attackers adapt.

    Give any share as a range, such as --mimic 0:0.4, to find the threshold that does best in the worst case.
    """
    question = {name: value for name, value in locals().items() if name not in {"output_format", "out"}}
    for name in ("mimic", "deterred", "delayed", "diverted", "scaled_down"):
        question[name] = _share_or_range(name, question[name])
    from casebayes.workflows.accuracy import calculators

    show(calculators.adaptation(**question), output_format, out)


def _share_or_range(name: str, text: str) -> tuple[float, float]:
    low, colon, high = text.partition(":")
    try:
        return float(low), float(high if colon else low)
    except ValueError:
        option = name.replace("_", "-")
        raise InputError(
            f"--{option} is {quote(text)}; expected a share such as 0.2, or a range such as 0:0.4."
        ) from None


def invert(
    base_rate: BaseRate = None,
    trait_given_case: Annotated[Number, _number("The share of offenders who have the trait.", "A")] = None,
    trait_rate: Annotated[Number, _number("The share of everyone who has the trait.", "B")] = None,
    trait_given_other: Annotated[
        Number, _number("The share of non-offenders who have it, instead.", "B")
    ] = None,
    population: Population = None,
    cases: Annotated[Number, _number("The number of offenders.", "N")] = None,
    with_trait: Annotated[Number, _number("The number of people who have the trait.", "N")] = None,
    cases_with_trait: Annotated[Number, _number("The number of offenders who have the trait.", "N")] = None,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Set P(trait | offence) beside P(offence | trait).

    Give rates (--base-rate, --trait-given-case and --trait-rate) or counts (--population, --cases,
    --with-trait and --cases-with-trait).
    """
    question = {name: value for name, value in locals().items() if name not in {"output_format", "out"}}
    from casebayes.workflows.accuracy import calculators

    show(calculators.invert(**question), output_format, out)
