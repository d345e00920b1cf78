"""The ``landscape`` command."""

from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli import decide, reading
from casebayes.cli.assess import AsOfOption, HorizonOption, KnownAtOption
from casebayes.cli.output import Format, FormatOption


def landscape(
    reports: decide.ManyReports,
    model: decide.ManyModels,
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    areas: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with case and area columns; it may be the reports file."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="P", help="Count the harmless under this policy's plan, not the options in force."
        ),
    ] = None,
    inflow: Annotated[float, typer.Option(metavar="N", help="New referrals a week, for the forecast.")] = 0,
    history: Annotated[int, typer.Option(metavar="DAYS", help="How far back to look; 0 for none.")] = 180,
    out: decide.OutOption = None,
    output: FormatOption = Format.TABLE,
    encoding: reading.EncodingOption = None,
    date_order: reading.DateOrderOption = None,
    decimal: reading.DecimalOption = None,
    sheet: reading.SheetOption = None,
    column: reading.ColumnOption = None,
) -> None:
    """Count the cases in each state and the incidents to expect, over the caseload."""
    decide.check_result_file(out, [*reports, *model, *(policy or ()), *([areas] if areas else [])])
    from dataclasses import replace

    import casebayes
    from casebayes.workflows.decision.inputs import read_by_case

    options = reading.read_options(encoding, date_order, decimal, sheet, column)
    of_reports = replace(
        options, columns={ours: name for ours, name in options.columns.items() if ours != "area"}
    )
    assessments = decide.assess_all(reports, model, as_of, known_at, horizon, of_reports)
    plan = where = None
    if policy:
        plan = casebayes.allocate(assessments, decide.policies_by_model(assessments, policy), what_ifs=False)
    if areas:
        is_reports = areas in reports
        wanted = ("case", "area") if is_reports else ("area",)
        headings = {ours: name for ours, name in options.columns.items() if ours in wanted}
        where = read_by_case(
            areas, "area", replace(options, sheet=sheet if is_reports else None, columns=headings)
        )
    result = casebayes.landscape(assessments, areas=where, plan=plan, inflow=inflow, history_days=history)
    decide.show(result, out, output)
    decide.exit_if_any(result.no_result)
