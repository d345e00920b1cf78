"""``casebayes instrument``: start and check the file of a structured-judgement instrument."""

from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.files import write_file
from casebayes.cli.menu import group
from casebayes.cli.options import (
    ForceOption,
    Format,
    FormatOption,
    option,
)
from casebayes.cli.output import listing_faults, print_json

app = group("instrument", "Start and check structured-judgement instruments.")


@app.command()
def new(
    out: Annotated[Path, option("FILE", "The file to write.")] = Path("instrument.toml"),
    force: ForceOption = False,
) -> None:
    """Write a fictional instrument to edit."""
    from casebayes.model.instrument import example_text

    write_file(out, example_text(), force)
    print(f"Wrote {out}. It is fictional. Edit it, then run: casebayes instrument check {out}")


@app.command()
def check(
    file: Annotated[Path, typer.Argument(help="An instrument file.")], output: FormatOption = Format.TABLE
) -> None:
    """List every fault in an instrument, each with its key. Exit status 2 if there are any."""
    from casebayes.model.instrument import parse_instrument
    from casebayes.model.tomlfile import read_text
    from casebayes.reporting.quantities import counted

    with listing_faults(output):
        instrument = parse_instrument(read_text(file), str(file))
    if output is Format.JSON:
        print_json({"valid": True, "faults": [], "name": instrument.name, "items": len(instrument.items)})
    else:
        print(f"No faults in {file}: {counted(len(instrument.items), 'item')}.")
