"""The ``assess`` and ``explain`` commands."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.files import REPORT, TABLE_OR_REPORT, check_out, is_table
from casebayes.cli.options import (
    AsOfOption,
    Format,
    FormatOption,
    HorizonOption,
    KnownAtOption,
    ModelOption,
    ReportOption,
    ReportsArgument,
    SchedulerOption,
    TableOrReportOption,
    option,
)
from casebayes.cli.output import exit_if_failed, exit_without_result, print_json
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import reads_tables

if TYPE_CHECKING:
    from casebayes import ReadOptions
    from casebayes.cluster.bulk import BulkAssessment
    from casebayes.reporting.document import Document


class Yardstick(StrEnum):
    UK = "uk"
    US = "us"


YardstickOption = Annotated[
    Yardstick | None,
    typer.Option("--yardstick", case_sensitive=False, help="Add the UK's or the US's words for each risk."),
]


@reads_tables
def assess(
    reports: ReportsArgument,
    model: ModelOption,
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    yardstick: YardstickOption = None,
    interval: Annotated[
        bool, typer.Option("--interval", help="Add a 90% credible interval to each risk. Slower.")
    ] = False,
    out: TableOrReportOption = None,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Give every case's risk, likeliest stage and flags."""
    check_out(out, TABLE_OR_REPORT, reports, model)
    from casebayes.cluster.bulk import assess_in_parts
    from casebayes.reporting.document import save
    from casebayes.reporting.terminal import print_document
    from casebayes.tables import write_table

    as_table = is_table(out)
    with progress_bar("Assessing") as progress:
        outcome = assess_in_parts(
            reports,
            model,
            as_of=as_of,
            known_at=known_at,
            horizon=horizon,
            options=options,
            with_results=output is Format.JSON or not as_table,
            with_intervals=interval,
            scheduler=scheduler,
            progress=progress,
        )
    if out and as_table:
        write_table(outcome.self_describing(), out)
    elif out:
        save(_caseload(outcome, yardstick), out)
    if output is Format.JSON:
        print(outcome.to_json())
    elif out:
        _say_written(outcome, out)
    else:
        print_document(_caseload(outcome, yardstick))
    if failed := outcome.table["error"].count():
        exit_without_result(f"No result for {failed:,} of {len(outcome.table):,} cases.")


@reads_tables
def explain(
    reports: ReportsArgument,
    model: ModelOption,
    case: Annotated[str, option("ID", "The case to explain.")],
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    since: Annotated[
        str | None,
        option("DATE", "Split the change since then into time and new evidence."),
    ] = None,
    yardstick: YardstickOption = None,
    out: ReportOption = None,
    output: FormatOption = Format.TABLE,
    *,
    options: "ReadOptions",
) -> None:
    """Say why one case has its figure, report by report."""
    check_out(out, REPORT, reports, model)
    import casebayes
    from casebayes.reporting.document import save
    from casebayes.reporting.terminal import print_document

    assessment = casebayes.assess(
        reports, model, as_of=as_of, known_at=known_at, horizon=horizon, options=options
    )
    exit_if_failed(assessment, case, output)
    explanation = assessment.explain(case, since=since)
    if out:
        save(explanation.to_document(yardstick), out)
    if output is Format.JSON:
        print_json(explanation.to_dict() | {"summary": explanation.summary(yardstick)})
    elif out:
        print(f"Wrote the report to {out}.")
    else:
        print_document(explanation.to_document(yardstick, pictures=False))


def _caseload(outcome: "BulkAssessment", yardstick: Yardstick | None) -> "Document":
    from casebayes.assessment.report.cases import caseload_report
    from casebayes.assessment.report.later_rows import with_later_rows

    report = caseload_report(outcome.results, outcome.question, yardstick, outcome.intervals)
    return with_later_rows(report, outcome.later_rows, outcome.question.as_of)


def _say_written(outcome: "BulkAssessment", out: Path) -> None:
    from casebayes.assessment.report.later_rows import later_rows_sentence
    from casebayes.reporting.cautions import provenance
    from casebayes.reporting.quantities import counted, day

    print(f"Wrote {counted(len(outcome.table), 'case')}, as of {day(outcome.question.as_of)}, to {out}.")
    if outcome.later_rows:
        print(later_rows_sentence(outcome.later_rows, outcome.question.as_of))
    for notice in provenance(outcome.question.engine.model):
        print(notice.text)
