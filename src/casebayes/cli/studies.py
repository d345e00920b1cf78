"""Commands that put a model to the test: backtest and stress."""

from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.accuracy import ReportOption, show
from casebayes.cli.fit import KeepInterventions, PolicyOption, Routine
from casebayes.cli.output import Format, FormatOption
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import (
    ColumnOption,
    DateOrderOption,
    DecimalOption,
    EncodingOption,
    SchedulerOption,
    SheetOption,
    read_options,
)
from casebayes.errors import InputError, quote

ModelOption = Annotated[str, typer.Option(help="A model file, or a template's name.")]
Horizon = Annotated[int, typer.Option(metavar="DAYS", help="The days ahead that a risk covers.")]


def check_report(out: Path | None) -> None:
    """Refuse a report's name before the work, not after."""
    from casebayes.present.document import check_ending

    if out is not None:
        check_ending(out)


def backtest(
    reports: Annotated[Path, typer.Argument(metavar="REPORTS", help="Past cases' reports and incidents.")],
    model: ModelOption,
    horizon: Horizon = 90,
    every: Annotated[int, typer.Option(metavar="DAYS", help="The days between looks at a case.")] = 28,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Take no look before this.")] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="The end of follow-up. Default: the latest date.")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="The risk that is a warning. Default: the top tenth.")
    ] = None,
    routine: Routine = None,
    policy: PolicyOption = None,
    keep_interventions: KeepInterventions = False,
    without_overrides: Annotated[
        bool, typer.Option("--without-overrides", help="Judge the model alone.")
    ] = False,
    looks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write each look: CSV, xlsx or Parquet.")
    ] = None,
    scheduler: SchedulerOption = None,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
) -> None:
    """Replay history as it was known: discrimination, calibration and warning time."""
    from casebayes.tables import table_format, write_table
    from casebayes.workflows.workshop import testing

    check_report(out)
    if looks is not None:
        table_format(looks)
        if looks.resolve() == reports.resolve():
            raise InputError("--looks names the file of reports, and would replace it.")
    with progress_bar("Replaying") as progress:
        result = testing.backtest(
            reports,
            model,
            horizon=horizon,
            every=every,
            since=since,
            as_of=as_of,
            threshold=threshold,
            routine=routine or (),
            policy=policy,
            keep_interventions=keep_interventions,
            without_overrides=without_overrides,
            scheduler=scheduler,
            options=read_options(encoding, date_order, decimal, sheet, column),
            progress=progress,
        )
    if looks is not None:
        write_table(result.to_polars(), looks)
    show(result, output_format, out)


def stress(
    model: ModelOption,
    cases: Annotated[int, typer.Option(help="Roughly the most simulated cases to assess.")] = 5_000,
    days: Annotated[int, typer.Option(help="How many days each is followed for.")] = 182,
    horizon: Horizon = 90,
    seed: Annotated[int, typer.Option(help="The same seed gives the same figures.")] = 0,
    rate: Annotated[float, typer.Option(help="The chance that each signal is reported in a period.")] = 0.25,
    level: Annotated[
        list[float] | None,
        typer.Option(
            metavar="SHARE", help="How much to conceal or plant. Repeatable. Default: .25, .5, .75."
        ),
    ] = None,
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="Signals that would be lost together. Repeatable."),
    ] = None,
    flag_share: Annotated[float, typer.Option(help="The share of the caseload that is flagged.")] = 0.1,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Measure what concealment, planted reports and lost channels cost a model."""
    channels: dict[str, list[str]] = {}
    for text in channel or ():
        name, equals, signals = text.partition("=")
        if not equals:
            raise InputError(f"--channel is {quote(text)}; expected NAME=SIGNAL,SIGNAL")
        channels.setdefault(name.strip(), []).extend(signal.strip() for signal in signals.split(","))
    check_report(out)

    from casebayes.workflows.workshop import testing

    with progress_bar("Simulating") as progress:
        result = testing.stress(
            model,
            cases=cases,
            days=days,
            horizon=horizon,
            seed=seed,
            rate=rate,
            levels=level or testing.LEVELS,
            channels=channels,
            flag_share=flag_share,
            progress=progress,
        )
    show(result, output_format, out)
