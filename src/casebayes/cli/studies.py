"""Commands that put a model to the test: backtest and stress."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.files import REPORT, TABLE, check_out
from casebayes.cli.options import (
    FollowedToOption,
    Format,
    FormatOption,
    HorizonOption,
    KeepInterventionsOption,
    ModelOption,
    ReportOption,
    ReportsArgument,
    RoutineOption,
    RoutinePolicyOption,
    SchedulerOption,
    SeedOption,
    option,
)
from casebayes.cli.output import show
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import reads_tables
from casebayes.errors import InputError, quote

if TYPE_CHECKING:
    from casebayes import ReadOptions


@reads_tables
def backtest(
    reports: ReportsArgument,
    model: ModelOption,
    horizon: HorizonOption = 90,
    every: Annotated[int, option("DAYS", "The days between looks at a case.")] = 28,
    since: Annotated[str | None, option("DATE", "Take no look before this.")] = None,
    as_of: FollowedToOption = None,
    threshold: Annotated[
        float | None, option("P", "The risk that is a warning. Default: the top tenth.")
    ] = None,
    routine: RoutineOption = None,
    policy: RoutinePolicyOption = None,
    keep_interventions: KeepInterventionsOption = False,
    without_overrides: Annotated[
        bool, typer.Option("--without-overrides", help="Judge the model alone.")
    ] = False,
    looks: Annotated[Path | None, option("FILE", "Also write each look: CSV, xlsx or Parquet.")] = None,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
    *,
    options: "ReadOptions",
) -> None:
    """Replay history as it was known, and judge the warnings."""
    check_out(out, REPORT, reports, model, policy)
    check_out(looks, TABLE, reports, model, policy)
    from casebayes.tables import write_table
    from casebayes.validation import studies

    with progress_bar("Replaying") as progress:
        result = studies.backtest(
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
            options=options,
            progress=progress,
        )
    if looks is not None:
        write_table(result.to_polars(), looks)
    show(result, output, out)


def stress(
    model: ModelOption,
    cases: Annotated[int, option("N", "Roughly the most simulated cases to assess.")] = 5_000,
    days: Annotated[int, option("N", "How many days each is followed for.")] = 182,
    horizon: HorizonOption = 90,
    seed: SeedOption = 0,
    rate: Annotated[float, option("CHANCE", "The chance that each signal is reported in a period.")] = 0.25,
    level: Annotated[
        list[float] | None,
        option("SHARE", "How much to conceal or plant. Repeatable. Default: .25, .5, .75."),
    ] = None,
    channel: Annotated[
        list[str] | None,
        option("NAME=A,B", "Signals that would be lost together. Repeatable."),
    ] = None,
    flag_share: Annotated[float, option("SHARE", "The share of the caseload that is flagged.")] = 0.1,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    """Measure the cost of concealment, decoys and lost channels."""
    channels: dict[str, list[str]] = {}
    for text in channel or ():
        name, equals, signals = text.partition("=")
        if not equals:
            raise InputError(f"--channel is {quote(text)}; expected NAME=SIGNAL,SIGNAL")
        channels.setdefault(name.strip(), []).extend(signal.strip() for signal in signals.split(","))
    check_out(out, REPORT, model)

    from casebayes.validation import studies

    with progress_bar("Simulating") as progress:
        result = studies.stress(
            model,
            cases=cases,
            days=days,
            horizon=horizon,
            seed=seed,
            rate=rate,
            levels=level or studies.LEVELS,
            channels=channels,
            flag_share=flag_share,
            progress=progress,
        )
    show(result, output, out)
