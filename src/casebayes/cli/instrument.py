"""``casebayes instrument``: start and check the file of a structured-judgement instrument."""

from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.model import ForceOption, write_file
from casebayes.cli.output import Format, FormatOption, print_json
from casebayes.errors import InputError

app = typer.Typer(help="Start and check structured-judgement instruments.", no_args_is_help=True)


@app.command()
def new(
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("instrument.toml"),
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
    from casebayes.present.quantities import counted

    try:
        instrument = parse_instrument(read_text(file), str(file))
    except InputError as error:
        if output is Format.JSON:
            listed = [{"key": fault.where, "problem": fault.problem} for fault in error.faults]
            print_json({"valid": False, "error": error.summary, "faults": listed})
        raise
    if output is Format.JSON:
        print_json({"valid": True, "faults": [], "name": instrument.name, "items": len(instrument.items)})
    else:
        print(f"No faults in {file}: {counted(len(instrument.items), 'item')}.")
