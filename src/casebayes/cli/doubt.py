"""The ``doubt`` command."""

from typing import TYPE_CHECKING, Annotated

from casebayes.cli.files import REPORT, check_out
from casebayes.cli.options import (
    AsOfOption,
    Format,
    FormatOption,
    HorizonOption,
    KnownAtOption,
    LevelOption,
    ModelOption,
    ReportOption,
    ReportsArgument,
    SeedOption,
    option,
)
from casebayes.cli.output import exit_if_failed, show
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import reads_tables

if TYPE_CHECKING:
    from casebayes import ReadOptions


@reads_tables
def doubt(
    reports: ReportsArgument,
    model: ModelOption,
    case: Annotated[str | None, option("ID", "One case. Default: the open cases together.")] = None,
    policy: Annotated[
        str | None,
        option("P", "A policy file or a template's name, to rank for the advice too."),
    ] = None,
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    level: LevelOption = 0.9,
    draws: Annotated[
        int | None,
        option("N", "Versions of the model behind a case's interval. Default: 400."),
    ] = None,
    seed: SeedOption = 0,
    out: ReportOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Rank the assumptions that a risk and the advice hang on."""
    check_out(out, REPORT, reports, model, policy)
    import casebayes

    assessment = casebayes.assess(
        reports, model, as_of=as_of, known_at=known_at, horizon=horizon, options=options
    )
    if case is not None:
        exit_if_failed(assessment, case, output)
    with progress_bar("Ranking assumptions") as progress:
        found = casebayes.doubt(
            assessment, case, policy=policy, level=level, draws=draws, seed=seed, progress=progress
        )
    show(found, output, out)
