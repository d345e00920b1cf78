"""The options shared by every command that reads a table."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from casebayes.errors import InputError, quote

if TYPE_CHECKING:
    from casebayes.tables import ReadOptions

EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="The file's encoding, if not UTF-8, UTF-16 or Windows-1252."
    ),
]
DateOrderOption = Annotated[
    str | None,
    typer.Option(
        "--date-order", metavar="dmy|mdy", help="How to read 03/04/2026, if the file leaves it open."
    ),
]
DecimalOption = Annotated[
    str | None,
    typer.Option("--decimal", metavar=".|,", help="The decimal mark, if the file leaves it open."),
]
SheetOption = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet to read, if several would fit.")
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="OURS=THEIRS", help="A column's heading in the file, as in case=Ref. Repeatable."
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
]


def read_options(
    encoding: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    columns: list[str] | None = None,
) -> "ReadOptions":
    """Gather the options' values. ReadOptions checks them."""
    from casebayes.tables import ReadOptions

    headings: dict[str, str] = {}
    for pair in columns or ():
        ours, equals, theirs = (part.strip() for part in pair.partition("="))
        if not (ours and equals):
            raise InputError(f"--column is {quote(pair)}; expected OURS=THEIRS, such as case=Ref.")
        if headings.setdefault(ours.lower(), theirs) != theirs:
            raise InputError(f"--column gives two headings for {quote(ours)}.")
    order: Any = date_order and date_order.lower()
    mark: Any = decimal
    return ReadOptions(encoding, order, mark, sheet, headings)
