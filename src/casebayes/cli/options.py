"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from casebayes.frontends import params


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def option(metavar: str, text: str) -> Any:
    """An option that is named after its parameter."""
    return typer.Option(metavar=metavar, help=text)


MODEL_HELP = params.MODEL.help
POLICY_HELP = "A policy file, or a template's name."

# What to read.
ReportsArgument = Annotated[Path, typer.Argument(metavar="REPORTS", help=params.REPORTS.help)]
ModelOption = Annotated[str, option("M", MODEL_HELP)]

# When.
AsOfOption = Annotated[str | None, option("DATE", "Assess on this date (YYYY-MM-DD). Default: today.")]
KnownAtOption = Annotated[
    str | None, option("DATE", "Use only the rows recorded, and not withdrawn, by then.")
]
HorizonOption = Annotated[int, option("DAYS", params.HORIZON.help)]


# How to work.
SeedOption = Annotated[int, option("S", params.SEED.help)]
SchedulerOption = Annotated[str | None, option("ADDRESS", params.SCHEDULER.help)]
PortOption = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port to listen on.")]

# What to write.
FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="A readable table, or one JSON object.")
]
ReportOption = Annotated[Path | None, option("FILE", "Write the report, with its charts, as .html or .pdf.")]
TableOrReportOption = Annotated[
    Path | None, option("FILE", "Write a table (.csv, .xlsx, .parquet) or a report (.html, .pdf).")
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
