"""Commands that judge an instrument from a table: audit and risk-groups."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from casebayes.cli.accuracy import MissCost, ReportOption, Utilities, show
from casebayes.cli.output import Format, FormatOption
from casebayes.cli.reading import (
    ColumnOption,
    DateOrderOption,
    DecimalOption,
    EncodingOption,
    SheetOption,
    read_options,
)


class Period(StrEnum):
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


def _column(text: str) -> Any:
    return typer.Option(help=text, metavar="COL")


TableArgument = Annotated[
    Path, typer.Argument(metavar="FILE", help="A CSV, xlsx, Parquet or JSON Lines file.")
]
Weight = Annotated[str | None, _column("How many people each row stands for.")]
Positive = Annotated[
    str | None,
    typer.Option(metavar="WORD", help="The word that marks the outcome, if it is not yes, true or 1."),
]
OwnBaseRate = Annotated[
    float | None,
    typer.Option(metavar="P", help="How common the outcome is where you will use the instrument."),
]


def audit(
    file: TableArgument,
    score: Annotated[str, _column("The score to audit. Higher means riskier.")],
    outcome: Annotated[str, _column("Whether the outcome followed.")],
    threshold: Annotated[
        str | None, typer.Option(metavar="X", help="A score at or above this is flagged.")
    ] = None,
    group: Annotated[list[str] | None, _column("Compare groups. Repeat it to cross several columns.")] = None,
    reference_group: Annotated[
        str | None, typer.Option(metavar="NAME", help="Measure gaps from this group, and not the largest.")
    ] = None,
    weight: Weight = None,
    compare: Annotated[list[str] | None, _column("Another rating of the same people. Repeatable.")] = None,
    base_rate: OwnBaseRate = None,
    miss_cost: MissCost = None,
    utilities: Utilities = None,
    date: Annotated[str | None, _column("When each score was given, to show drift.")] = None,
    period: Annotated[
        Period, typer.Option(case_sensitive=False, help="How to split the dates.")
    ] = Period.YEAR,
    intervened: Annotated[str | None, _column("Who got an intervention. They are shown apart.")] = None,
    positive: Positive = None,
    levels: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The words of a rating, least risky first.")
    ] = None,
    lower_is_riskier: Annotated[
        bool, typer.Option("--lower-is-riskier", help="Read --score the other way round.")
    ] = False,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
) -> None:
    """Audit a risk instrument: does it work, and for whom?"""
    from casebayes.workflows.accuracy import auditing

    result = auditing.audit(
        file,
        score,
        outcome,
        threshold=threshold,
        group=group,
        reference_group=reference_group,
        weight=weight,
        compare=compare,
        base_rate=base_rate,
        miss_cost=miss_cost,
        utilities=utilities,
        date=date,
        period=period.value,
        intervened=intervened,
        positive=positive,
        levels=levels.split(",") if levels else (),
        lower_is_riskier=lower_is_riskier,
        options=read_options(encoding, date_order, decimal, sheet),
    )
    show(result, output_format, out)


def risk_groups(
    file: TableArgument,
    base_rate: OwnBaseRate = None,
    miss_cost: MissCost = None,
    utilities: Utilities = None,
    group: Annotated[str | None, _column("The risk groups, if they have another heading.")] = None,
    outcome: Annotated[str | None, _column("The outcomes, if each row is a person.")] = None,
    weight: Weight = None,
    positive: Positive = None,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
) -> None:
    """Show which of an instrument's risk groups justify action.

    FILE has the columns group, with_outcome, and without_outcome or total. For a file with a row for each
    person, name its columns with --group and --outcome.
    """
    from casebayes.workflows.accuracy import grouping

    result = grouping.risk_groups(
        file,
        base_rate=base_rate,
        miss_cost=miss_cost,
        utilities=utilities,
        group=group,
        outcome=outcome,
        weight=weight,
        positive=positive,
        options=read_options(encoding, None, decimal, sheet, column),
    )
    show(result, output_format, out)
