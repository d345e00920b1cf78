"""The ``doubt`` command."""

from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.accuracy import show
from casebayes.cli.assess import (
    REPORT_ENDINGS,
    AsOfOption,
    HorizonOption,
    KnownAtOption,
    ModelOption,
    ReportsArgument,
    check_out,
)
from casebayes.cli.output import Format, FormatOption
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import (
    ColumnOption,
    DateOrderOption,
    DecimalOption,
    EncodingOption,
    SheetOption,
    read_options,
)

LevelOption = Annotated[float, typer.Option("--level", metavar="SHARE", help="How much an interval covers.")]
SeedOption = Annotated[int, typer.Option("--seed", metavar="S", help="The same seed gives the same draws.")]
ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a report with charts (.html or .pdf).")
]


def doubt(
    reports: ReportsArgument,
    model: ModelOption,
    case: Annotated[
        str | None, typer.Option("--case", metavar="ID", help="One case. Default: the open cases together.")
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="P", help="A policy file or a template's name, to rank for the advice too."),
    ] = None,
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    level: LevelOption = 0.9,
    draws: Annotated[
        int | None,
        typer.Option(metavar="N", help="Versions of the model behind a case's interval. Default: 400."),
    ] = None,
    seed: SeedOption = 0,
    out: ReportOption = None,
    output: FormatOption = Format.TABLE,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
) -> None:
    """Rank the assumptions that a risk and the advice hang on."""
    if out:
        check_out(out, REPORT_ENDINGS, inputs=(reports, Path(model)))
    import casebayes

    options = read_options(encoding, date_order, decimal, sheet, column)
    assessment = casebayes.assess(
        reports, model, as_of=as_of, known_at=known_at, horizon=horizon, options=options
    )
    with progress_bar("Ranking assumptions") as progress:
        found = casebayes.doubt(
            assessment, case, policy=policy, level=level, draws=draws, seed=seed, progress=progress
        )
    show(found, output, out)
