"""``casebayes stages``: structure from a table of paths, or from dated state histories."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.files import REPORT, check_out, write_file
from casebayes.cli.options import (
    ForceOption,
    Format,
    FormatOption,
    ReportOption,
    TableArgument,
    WeightOption,
    option,
)
from casebayes.cli.output import note, show
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import reads_tables
from casebayes.errors import InputError

if TYPE_CHECKING:
    from casebayes import ReadOptions
    from casebayes.structure.stages import LearnedModel, Stages

Names = list[str] | None


@reads_tables
def stages(
    file: TableArgument,
    weight: WeightOption = None,
    alpha: Annotated[float | None, option("A", "The prior's weight, in imaginary people.")] = None,
    step: Annotated[Names, option("COL", "Paths: a step's column. Repeat, in order. Default: all.")] = None,
    across_variables: Annotated[
        bool, typer.Option("--across-variables", help="Paths: let different steps share a stage.")
    ] = False,
    incident: Annotated[Names, option("STATE", "Histories: a state that is an incident. Repeatable.")] = None,
    dropout: Annotated[Names, option("STATE", "Histories: a state to leave off the picture.")] = None,
    as_of: Annotated[
        str | None,
        option("DATE", "Histories: the end of follow-up. Default: the last date."),
    ] = None,
    period_days: Annotated[int, option("DAYS", "Histories: the model's period.")] = 7,
    model_out: Annotated[Path | None, option("FILE", "Histories: write the model file.")] = None,
    graph: Annotated[Path | None, option("FILE", "Write the graph as .svg.")] = None,
    force: ForceOption = False,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
    *,
    options: "ReadOptions",
) -> None:
    """Find from data which situations share their chances.

    FILE holds paths, with a column for each step in order of events; or state histories, with the columns
    case, date and state, from which a model is learned.
    """
    from casebayes.structure import stages as staging
    from casebayes.structure.stays import holds_histories

    if out is not None and out.suffix.lower() == ".toml" and model_out is None:
        model_out, out = out, None
    check_out(out, REPORT, file)
    check_out(graph, [".svg"], file)
    check_out(model_out, [".toml"], file)
    of_paths, of_histories = weight or step or across_variables, incident or dropout or as_of or model_out
    if of_paths and of_histories:
        raise InputError(
            "--weight, --step and --across-variables are for paths, while --incident, --dropout, --as-of and "
            "a model file are for state histories. Give one sort."
        )
    result: Stages | LearnedModel
    with progress_bar("Finding stages") as progress:
        if of_histories or (not of_paths and (options.columns or holds_histories(file, options))):
            result = staging.learn_structure(
                file,
                incidents=incident or (),
                dropouts=dropout or (),
                as_of=as_of,
                alpha=alpha,
                period_days=period_days,
                options=options,
                progress=progress,
            )
        else:
            result = staging.stages(
                file,
                weight,
                alpha,
                steps=step or (),
                across_variables=across_variables,
                options=options,
                progress=progress,
            )
    if graph is not None:
        if (drawing := result.graph_svg()) is None:
            raise InputError("The graph is too large to draw legibly. Use fewer steps, or leave out --graph.")
        write_file(graph, drawing, force)
    if isinstance(result, staging.LearnedModel) and model_out is not None:
        write_file(model_out, result.text, force)
    show(result, output, out)
    for path in filter(None, (graph, model_out)):
        note(f"Wrote {path}.")
