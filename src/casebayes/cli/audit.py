"""Commands that judge an instrument from a table: audit and risk-groups."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.files import REPORT, check_out
from casebayes.cli.options import (
    Format,
    FormatOption,
    MissCostOption,
    ReportOption,
    TableArgument,
    UtilitiesOption,
    WeightOption,
    option,
)
from casebayes.cli.output import show
from casebayes.cli.reading import reads_tables
from casebayes.reporting.text import printable

if TYPE_CHECKING:
    from casebayes import ReadOptions


class Period(StrEnum):
    MONTH = "month"
    QUARTER = "quarter"
    YEAR = "year"


Positive = Annotated[
    str | None,
    option("WORD", "The word that marks the outcome, if it is not yes, true or 1."),
]
OwnBaseRate = Annotated[
    float | None,
    option("P", "How common the outcome is where you will use the instrument."),
]


@reads_tables
def audit(
    file: TableArgument,
    score: Annotated[str, option("COL", "The score to audit. Higher means riskier.")],
    outcome: Annotated[str, option("COL", "Whether the outcome followed.")],
    threshold: Annotated[str | None, option("X", "A score at or above this is flagged.")] = None,
    group: Annotated[
        list[str] | None, option("COL", "Compare groups. Repeat it to cross several columns.")
    ] = None,
    reference_group: Annotated[
        str | None, option("NAME", "Measure gaps from this group, and not the largest.")
    ] = None,
    weight: WeightOption = None,
    compare: Annotated[
        list[str] | None, option("COL", "Another rating of the same people. Repeatable.")
    ] = None,
    base_rate: OwnBaseRate = None,
    miss_cost: MissCostOption = None,
    utilities: UtilitiesOption = None,
    date: Annotated[str | None, option("COL", "When each score was given, to show drift.")] = None,
    period: Annotated[
        Period, typer.Option(case_sensitive=False, help="How to split the dates.")
    ] = Period.YEAR,
    intervened: Annotated[str | None, option("COL", "Who got an intervention. They are shown apart.")] = None,
    positive: Positive = None,
    levels: Annotated[str | None, option("A,B,C", "The words of a rating, least risky first.")] = None,
    lower_is_riskier: Annotated[
        bool, typer.Option("--lower-is-riskier", help="Read --score the other way round.")
    ] = False,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
    *,
    options: "ReadOptions",
) -> None:
    """Audit a risk instrument: does it work, and for whom?"""
    check_out(out, REPORT, file)
    from casebayes.accuracy.audits import audit as auditing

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
        levels=printable(levels).split(",") if levels else (),
        lower_is_riskier=lower_is_riskier,
        options=options,
    )
    show(result, output, out)


@reads_tables
def risk_groups(
    file: TableArgument,
    base_rate: OwnBaseRate = None,
    miss_cost: MissCostOption = None,
    utilities: UtilitiesOption = None,
    group: Annotated[str | None, option("COL", "The risk groups, if they have another heading.")] = None,
    outcome: Annotated[str | None, option("COL", "The outcomes, if each row is a person.")] = None,
    weight: WeightOption = None,
    positive: Positive = None,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
    *,
    options: "ReadOptions",
) -> None:
    """Show which of an instrument's risk groups justify action.

    FILE has the columns group, with_outcome, and without_outcome or total. For a file with a row for each
    person, name its columns with --group and --outcome.
    """
    check_out(out, REPORT, file)
    from casebayes.accuracy.audits import risk_groups as grouping

    result = grouping.risk_groups(
        file,
        base_rate=base_rate,
        miss_cost=miss_cost,
        utilities=utilities,
        group=group,
        outcome=outcome,
        weight=weight,
        positive=positive,
        options=options,
    )
    show(result, output, out)
