"""``casebayes stages``: structure from a table of paths, or from dated state histories."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.accuracy import ReportOption, show
from casebayes.cli.audit import TableArgument, Weight
from casebayes.cli.model import ForceOption, write_file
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
from casebayes.errors import InputError, quote

if TYPE_CHECKING:
    from casebayes.workflows.workshop.staging import LearnedModel, Stages

Names = list[str] | None


def stages(
    file: TableArgument,
    weight: Weight = None,
    alpha: Annotated[
        float | None, typer.Option(metavar="A", help="The prior's weight, in imaginary people.")
    ] = None,
    step: Annotated[
        Names, typer.Option(metavar="COL", help="Paths: a step's column. Repeat, in order. Default: all.")
    ] = None,
    across_variables: Annotated[
        bool, typer.Option("--across-variables", help="Paths: let different steps share a stage.")
    ] = False,
    incident: Annotated[
        Names, typer.Option(metavar="STATE", help="Histories: a state that is an incident. Repeatable.")
    ] = None,
    dropout: Annotated[
        Names, typer.Option(metavar="STATE", help="Histories: a state to leave off the picture.")
    ] = None,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Histories: the end of follow-up. Default: the last date."),
    ] = None,
    period_days: Annotated[int, typer.Option(help="Histories: the model's period.")] = 7,
    model_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Histories: write the model file.")
    ] = None,
    graph: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the graph as .svg.")] = None,
    force: ForceOption = False,
    output_format: FormatOption = Format.TABLE,
    out: ReportOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
) -> None:
    """Find structure in data: which situations share their chances.

    FILE holds paths, with a column for each step in order of events; or state histories, with the columns
    case, date and state, from which a model is learned.
    """
    from casebayes.present.document import check_ending
    from casebayes.workflows.workshop import staging
    from casebayes.workflows.workshop.stays import holds_histories

    if out is not None and out.suffix.lower() == ".toml" and model_out is None:
        model_out, out = out, None
    if out is not None:
        check_ending(out)
    if graph is not None and graph.suffix.lower() != ".svg":
        raise InputError(f"Cannot write a graph to {quote(graph.name)}: the name must end in .svg.")
    of_paths, of_histories = weight or step or across_variables, incident or dropout or as_of or model_out
    if of_paths and of_histories:
        raise InputError(
            "--weight, --step and --across-variables are for paths, while --incident, --dropout, --as-of and "
            "a model file are for state histories. Give one sort."
        )
    options = read_options(encoding, date_order, decimal, sheet, column)
    result: Stages | LearnedModel
    with progress_bar("Finding stages") as progress:
        if of_histories or (not of_paths and (column or holds_histories(file, options))):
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
    show(result, output_format, out)
    for path in filter(None, (graph, model_out)):
        typer.echo(f"Wrote {path}", err=True)
