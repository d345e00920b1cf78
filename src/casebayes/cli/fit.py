"""The ``fit`` and ``compare`` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.files import REPORT, check_out, write_file
from casebayes.cli.options import (
    FollowedToOption,
    Format,
    FormatOption,
    KeepInterventionsOption,
    LevelOption,
    ModelOption,
    ReportOption,
    ReportsArgument,
    RoutineOption,
    RoutinePolicyOption,
    SchedulerOption,
    SeedOption,
    option,
)
from casebayes.cli.output import exit_without_result, note, print_json, show
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import reads_tables

if TYPE_CHECKING:
    from casebayes import ReadOptions


@reads_tables
def fit(
    reports: ReportsArgument,
    model: ModelOption,
    out: Annotated[Path, option("FILE", "Where to write the fitted model (.toml).")],
    as_of: FollowedToOption = None,
    max_likelihood: Annotated[
        bool, typer.Option("--max-likelihood", help="Use the model's numbers only as a start, not as priors.")
    ] = False,
    learn: Annotated[
        list[str] | None,
        option("WHAT", "Also learn prior, regimes (their priors) or pace. Repeatable."),
    ] = None,
    hold: Annotated[
        list[str] | None,
        option(
            "WHAT",
            "Leave stays, next, tasks, signals, concealable or a key, such as signals.NAME, as it is. "
            "Repeatable.",
        ),
    ] = None,
    routine: RoutineOption = None,
    policy: RoutinePolicyOption = None,
    keep_interventions: KeepInterventionsOption = False,
    level: LevelOption = 0.9,
    max_steps: Annotated[int, option("N", "Give up the search after this many steps.")] = 2000,
    report: ReportOption = None,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Learn a model's numbers from case histories."""
    check_out(out, [".toml"], reports, model, policy)
    check_out(report, REPORT, reports, model, policy)
    import casebayes
    from casebayes.reporting.terminal import print_document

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
            options=options,
            progress=progress,
        )
    write_file(out, fitted.to_toml(), force=True)
    if report:
        fitted.save(report)
    if output is Format.JSON:
        print_json(fitted.to_dict())
    else:
        print_document(fitted.to_document())
    note(f"Wrote {out}." if fitted.converged else f"Wrote {out}, but {fitted.problem}.")
    _exit_if_left_out(fitted.used.impossible_histories)


@reads_tables
def compare(
    reports: ReportsArgument,
    model: Annotated[
        list[str],
        option("M", "A model file or a template's name. Give two or more."),
    ],
    as_of: FollowedToOption = None,
    as_given: Annotated[
        bool, typer.Option("--as-given", help="Take every number as certain, and fit nothing. Quick.")
    ] = False,
    folds: Annotated[int, option("N", "How many groups of cases are held out in turn.")] = 5,
    draws: Annotated[int, option("N", "Draws behind each marginal likelihood.")] = 400,
    seed: SeedOption = 0,
    routine: RoutineOption = None,
    policy: RoutinePolicyOption = None,
    keep_interventions: KeepInterventionsOption = False,
    out: ReportOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Score rival models on the same case histories."""
    check_out(out, REPORT, reports, *model, policy)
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
            options=options,
            progress=progress,
        )
    show(compared, output, out)
    _exit_if_left_out(compared.used.impossible_histories)


def _exit_if_left_out(impossible: int) -> None:
    if impossible:
        exit_without_result(f"Histories left out as impossible: {impossible:,}.")
