"""The ``fit`` and ``compare`` commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.accuracy import show
from casebayes.cli.assess import REPORT_ENDINGS, SOME_WITHOUT_RESULT, ModelOption, ReportsArgument, check_out
from casebayes.cli.doubt import LevelOption, ReportOption, SeedOption
from casebayes.cli.output import Format, FormatOption, print_json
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
from casebayes.errors import InputError

FollowedTo = Annotated[
    str | None,
    typer.Option(
        "--as-of",
        metavar="DATE",
        help="The day to which open cases were followed. Default: the latest date in the file.",
    ),
]
Routine = Annotated[
    list[str] | None,
    typer.Option(
        "--routine",
        metavar="OPTION",
        help="An option that changes nothing, so time under it is used. Repeatable.",
    ),
]
PolicyOption = Annotated[
    str | None,
    typer.Option("--policy", metavar="P", help="Take a policy's options that change no rate as routine."),
]
KeepInterventions = Annotated[
    bool, typer.Option("--keep-interventions", help="Use the time under every option.")
]


def fit(
    reports: ReportsArgument,
    model: ModelOption,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the fitted model (.toml).")],
    as_of: FollowedTo = None,
    max_likelihood: Annotated[
        bool, typer.Option("--max-likelihood", help="Use the model's numbers only as a start, not as priors.")
    ] = False,
    learn: Annotated[
        list[str] | None,
        typer.Option(metavar="WHAT", help="Also learn prior, regimes (their priors) or pace. Repeatable."),
    ] = None,
    hold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="Leave stays, next, tasks, signals, concealable or a key, such as signals.NAME, as it is. "
            "Repeatable.",
        ),
    ] = None,
    routine: Routine = None,
    policy: PolicyOption = None,
    keep_interventions: KeepInterventions = False,
    level: LevelOption = 0.9,
    max_steps: Annotated[
        int, typer.Option(metavar="N", help="Give up the search after this many steps.")
    ] = 2000,
    report: ReportOption = None,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.TABLE,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
) -> None:
    """Learn a model's numbers from case histories."""
    inputs = (reports, Path(model), *([Path(policy)] if policy else []))
    _check_writable(out, (".toml",), inputs)
    _check_writable(report, REPORT_ENDINGS, inputs)
    import casebayes
    from casebayes.present.terminal import print_document

    with progress_bar("Reading the histories") as progress:
        fitted = casebayes.fit(
            reports,
            model,
            as_of=as_of,
            max_likelihood=max_likelihood,
            learn=learn or (),
            hold=hold or (),
            routine=routine or (),
            policy=policy,
            keep_interventions=keep_interventions,
            level=level,
            max_steps=max_steps,
            scheduler=scheduler,
            options=read_options(encoding, date_order, decimal, sheet, column),
            progress=progress,
        )
    try:
        out.write_bytes(fitted.to_toml().encode())
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    if report:
        fitted.save(report)
    if output is Format.JSON:
        print_json(fitted.to_dict())
    else:
        print_document(fitted.to_document())
    print(f"Wrote {out}." if fitted.converged else f"Wrote {out}, but {fitted.problem}.", file=sys.stderr)
    _exit_if_left_out(fitted.used.impossible_histories)


def compare(
    reports: ReportsArgument,
    model: Annotated[
        list[str],
        typer.Option("--model", metavar="M", help="A model file or a template's name. Give two or more."),
    ],
    as_of: FollowedTo = None,
    as_given: Annotated[
        bool, typer.Option("--as-given", help="Take every number as certain, and fit nothing. Quick.")
    ] = False,
    folds: Annotated[
        int, typer.Option(metavar="N", help="How many groups of cases are held out in turn.")
    ] = 5,
    draws: Annotated[int, typer.Option(metavar="N", help="Draws behind each marginal likelihood.")] = 400,
    seed: SeedOption = 0,
    routine: Routine = None,
    policy: PolicyOption = None,
    keep_interventions: KeepInterventions = False,
    out: ReportOption = None,
    output: FormatOption = Format.TABLE,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
) -> None:
    """Score rival models on the same case histories."""
    _check_writable(out, REPORT_ENDINGS, (reports, *map(Path, model)))
    import casebayes

    with progress_bar("Reading the histories") as progress:
        compared = casebayes.compare(
            reports,
            model,
            as_of=as_of,
            as_given=as_given,
            folds=folds,
            draws=draws,
            seed=seed,
            routine=routine or (),
            policy=policy,
            keep_interventions=keep_interventions,
            options=read_options(encoding, date_order, decimal, sheet, column),
            progress=progress,
        )
    show(compared, output, out)
    _exit_if_left_out(compared.used.impossible_histories)


def _check_writable(out: Path | None, endings: tuple[str, ...], inputs: tuple[Path, ...]) -> None:
    """A fit can take minutes, which a slip in a name should not waste."""
    if out:
        check_out(out, endings, inputs)
        if not out.parent.is_dir():
            raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")


def _exit_if_left_out(impossible: int) -> None:
    if impossible:
        print(f"Histories left out as impossible: {impossible:,}.", file=sys.stderr)
        raise typer.Exit(SOME_WITHOUT_RESULT)
