"""The ``assess`` and ``explain`` commands."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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

if TYPE_CHECKING:
    from casebayes.present.document import Document
    from casebayes.workflows.bulk import Outcome

SOME_WITHOUT_RESULT = 1
REPORT_ENDINGS = (".html", ".htm", ".pdf")
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")


class Yardstick(StrEnum):
    UK = "uk"
    US = "us"


ReportsArgument = Annotated[
    Path, typer.Argument(metavar="REPORTS", help="A CSV, TSV, xlsx, JSON Lines or Parquet file of reports.")
]
ModelOption = Annotated[str, typer.Option("--model", metavar="M", help="A model file, or a template's name.")]
AsOfOption = Annotated[
    str | None,
    typer.Option("--as-of", metavar="DATE", help="Assess on this date (YYYY-MM-DD). Default: today."),
]
KnownAtOption = Annotated[
    str | None,
    typer.Option(
        "--known-at", metavar="DATE", help="Use only the rows recorded, and not withdrawn, by then."
    ),
]
HorizonOption = Annotated[
    int, typer.Option("--horizon", metavar="DAYS", help="How far ahead the risk looks.")
]
YardstickOption = Annotated[
    Yardstick | None,
    typer.Option("--yardstick", case_sensitive=False, help="Add the UK's or the US's words for each risk."),
]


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
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a table (.csv, .xlsx, .parquet) or a report (.html, .pdf)."),
    ] = None,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.TABLE,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
) -> None:
    """Give every case's risk, likeliest state and flags."""
    if out:
        check_out(out, (*TABLE_ENDINGS, *REPORT_ENDINGS), inputs=(reports, Path(model)))
    from casebayes.present.document import save
    from casebayes.present.terminal import print_document
    from casebayes.tables import write_table
    from casebayes.workflows.bulk import assess_in_parts

    as_table = out is not None and out.suffix.lower() in TABLE_ENDINGS
    with progress_bar("Assessing") as progress:
        outcome = assess_in_parts(
            reports,
            model,
            as_of=as_of,
            known_at=known_at,
            horizon=horizon,
            options=read_options(encoding, date_order, decimal, sheet, column),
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
        print_json(outcome.to_dict())
    elif out:
        _say_written(outcome, out)
    else:
        print_document(_caseload(outcome, yardstick))
    if failed := outcome.table["error"].count():
        print(f"No result for {failed:,} of {len(outcome.table):,} cases.", file=sys.stderr)
        raise typer.Exit(SOME_WITHOUT_RESULT)


def explain(
    reports: ReportsArgument,
    model: ModelOption,
    case: Annotated[str, typer.Option("--case", metavar="ID", help="The case to explain.")],
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Split the change since then into time and new evidence."),
    ] = None,
    yardstick: YardstickOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report with charts (.html or .pdf).")
    ] = None,
    output: FormatOption = Format.TABLE,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
) -> None:
    """Say why one case has its figure, report by report."""
    if out:
        check_out(out, REPORT_ENDINGS, inputs=(reports, Path(model)))
    import casebayes
    from casebayes.present.document import save
    from casebayes.present.report import case_report
    from casebayes.present.terminal import print_document

    options = read_options(encoding, date_order, decimal, sheet, column)
    assessment = casebayes.assess(
        reports, model, as_of=as_of, known_at=known_at, horizon=horizon, options=options
    )
    if output is Format.JSON and case in assessment and (error := assessment[case].error):
        print_json({"case": case, "error": error})
        raise typer.Exit(SOME_WITHOUT_RESULT)
    explanation = assessment.explain(case, since=since)
    if out:
        save(case_report(explanation, yardstick, known_at=assessment.known_at), out)
    if output is Format.JSON:
        print_json(explanation.to_dict() | {"summary": explanation.summary(yardstick)})
    elif out:
        print(f"Wrote the report to {out}.")
    else:
        print_document(case_report(explanation, yardstick, known_at=assessment.known_at, pictures=False))


def _caseload(outcome: "Outcome", yardstick: Yardstick | None) -> "Document":
    from casebayes.present.report import caseload_report

    question = outcome.question
    return caseload_report(
        outcome.results,
        question.engine.model,
        question.as_of,
        question.horizon,
        question.no_evidence_risk,
        yardstick,
        known_at=question.known_at,
        intervals=outcome.intervals or None,
    )


def _say_written(outcome: "Outcome", out: Path) -> None:
    from casebayes.present.wording import ILLUSTRATIVE, counted, day

    print(f"Wrote {counted(len(outcome.table), 'case')}, as of {day(outcome.question.as_of)}, to {out}.")
    if outcome.question.engine.model.illustrative:
        print(ILLUSTRATIVE)


def check_out(out: Path, endings: tuple[str, ...], inputs: tuple[Path, ...]) -> None:
    """Refuse before the work is done, and never let results replace what they came from."""
    if out.suffix.lower() not in endings:
        raise InputError(f"Cannot write {out}: the name must end in one of {', '.join(endings)}.")
    try:
        if out.exists() and any(source.exists() and out.samefile(source) for source in inputs):
            raise InputError(f"--out would overwrite the input file {out}. Give another name.")
    except OSError as error:
        raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from error
