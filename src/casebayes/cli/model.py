"""``casebayes model``: list, copy, draw, check, describe and compare models."""

from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.files import check_out, write_file
from casebayes.cli.menu import group
from casebayes.cli.options import (
    MODEL_HELP,
    ForceOption,
    Format,
    FormatOption,
    option,
)
from casebayes.cli.output import listing_faults, print_json
from casebayes.cli.studies import add_study, names_in

app = group("model", "List, copy, draw, check, describe and compare models.")

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)]


@app.command("list")
def list_templates(output: FormatOption = Format.TABLE) -> None:
    """List the bundled templates."""
    from casebayes.model import parse_model, template_names, template_text

    templates = {name: parse_model(template_text(name)) for name in template_names()}
    if output is Format.JSON:
        about = {"name", "description", "illustrative"}
        entries = [{"template": name, **model.model_dump(include=about)} for name, model in templates.items()]
        print_json({"templates": entries})
        return

    from casebayes.reporting.document import Document, Table
    from casebayes.reporting.terminal import print_document

    table = Table(["Template", "What it describes"], [[name, m.description] for name, m in templates.items()])
    footer = "Their numbers are illustrative. Copy one to edit with: casebayes model new TEMPLATE"
    print_document(Document("Templates", [table], footer=footer))


@app.command("show")
def show_model(model: ModelArgument, output: FormatOption = Format.TABLE) -> None:
    """Show a model's states, and everything that a report may say under it."""
    from casebayes.model import load_model

    loaded = load_model(model)
    if output is Format.JSON:
        print_json(loaded.model_dump())
        return

    from casebayes.reporting.terminal import print_document
    from casebayes.validation.report.sheet import model_sheet

    print_document(model_sheet(loaded))


@app.command()
def new(
    template: Annotated[str, typer.Argument(help="The template to start from; see 'model list'.")],
    out: Annotated[Path | None, option("FILE", "The file to write. Default: TEMPLATE.toml.")] = None,
    force: ForceOption = False,
) -> None:
    """Copy a template to a commented file of your own."""
    from casebayes.model import template_text

    text = template_text(template)
    out = out or Path(f"{template.casefold()}.toml")
    write_file(out, text, force)
    print(f"Wrote {out}. Its numbers are illustrative. Edit it, then run: casebayes model check {out}")


@app.command()
def graph(
    model: ModelArgument,
    out: Annotated[Path | None, option("FILE", "An .svg or .dot file. Default: print the SVG.")] = None,
    dropout: Annotated[bool, typer.Option("--dropout", help="Draw the drop-out state too.")] = False,
    force: ForceOption = False,
) -> None:
    """Draw a model's states and the moves between them."""
    from casebayes.model import load_model
    from casebayes.reporting.graph import graph_dot, graph_svg

    check_out(out, [".svg", ".dot", ".gv"], model)
    draw = graph_svg if out is None or out.suffix.lower() == ".svg" else graph_dot
    drawing = draw(load_model(model), show_dropout=dropout)
    if out is None:
        print(drawing)
    else:
        write_file(out, drawing, force)
        print(f"Wrote {out}.")


@app.command()
def check(model: ModelArgument, output: FormatOption = Format.TABLE) -> None:
    """List every fault in a model, each with its key. Exit status 2 if there are any."""
    from casebayes.model import load_model
    from casebayes.reporting.cautions import provenance_text
    from casebayes.reporting.quantities import counted

    with listing_faults(output):
        loaded = load_model(model)
        from casebayes.inference import Engine

        # Only the engine knows whether tasks are too entangled to sum over.
        Engine(loaded)
    counts = {part: len(getattr(loaded, part)) for part in ("states", "tasks", "signals", "regimes")}
    if output is Format.JSON:
        about = {
            "name": loaded.name,
            "illustrative": loaded.illustrative,
            "provenance": provenance_text(loaded),
        }
        print_json({"valid": True, "faults": [], **about, **counts})
        return
    sizes = ", ".join(counted(count, part.removesuffix("s")) for part, count in counts.items())
    print(f"No faults in {model}: {sizes}.")
    if loaded.learned:
        print(provenance_text(loaded))
    elif loaded.illustrative:
        print("Its numbers are marked as illustrative.")


for _name in names_in("model"):
    add_study(app, _name)
