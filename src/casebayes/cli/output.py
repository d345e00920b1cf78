"""What commands print, and how they exit."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from casebayes.cli.options import Format
from casebayes.errors import InputError
from casebayes.reporting.serialisation import to_json
from casebayes.reporting.text import printable

if TYPE_CHECKING:
    from casebayes import Assessment
    from casebayes.reporting.result import Result

NO_RESULT = 1
BAD_INPUT = 2


def print_json(document: Mapping[str, object]) -> None:
    print(to_json(document))


def note(text: str) -> None:
    """Say something that is no part of the result."""
    print(printable(text), file=sys.stderr)


def show(result: "Result", output: Format, out: Path | None) -> None:
    """Print a result, and write its report if one was asked for."""
    if out is not None:
        result.save(out)
    if output is Format.JSON:
        print_json(result.to_dict())
        return
    from casebayes.reporting.terminal import print_document

    print_document(result.to_document())
    note(f"Wrote {out}." if out else "For the charts, add --out report.html or --out report.pdf")


def exit_without_result(reason: str) -> NoReturn:
    note(reason)
    raise typer.Exit(NO_RESULT)


def exit_if_failed(assessment: "Assessment", case: str, output: Format) -> None:
    """Give a script the JSON that ``assess`` gives for a case with no result."""
    if output is Format.JSON and case in assessment and (error := assessment[case].error):
        print_json({"case": case, "error": error})
        exit_without_result(error)


@contextmanager
def listing_faults(output: Format) -> Iterator[None]:
    """For the commands that check a file, whose faults are their result."""
    try:
        yield
    except InputError as error:
        if output is Format.JSON:
            faults = [{"key": fault.where, "problem": fault.problem} for fault in error.faults]
            print_json({"valid": False, "error": error.summary, "faults": faults})
        raise
