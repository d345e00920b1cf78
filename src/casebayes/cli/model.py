"""``casebayes model``: list, copy, draw, check, describe and compare models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli import accuracy
from casebayes.cli.output import Format, FormatOption, print_json
from casebayes.cli.progress import progress_bar
from casebayes.cli.reading import (
    ColumnOption,
    DateOrderOption,
    DecimalOption,
    EncodingOption,
    SheetOption,
    read_options,
)
from casebayes.cli.studies import Horizon, check_report
from casebayes.errors import InputError, quote

if TYPE_CHECKING:
    from casebayes.model import Model, Signal
    from casebayes.present.document import Document

app = typer.Typer(help="List, copy, draw, check, describe and compare models.", no_args_is_help=True)

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a template's name.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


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

    from casebayes.present.document import Document, Table
    from casebayes.present.terminal import print_document

    table = Table(["Template", "What it describes"], [[name, m.description] for name, m in templates.items()])
    footer = "Their numbers are illustrative. Copy one to edit with: casebayes model new TEMPLATE"
    print_document(Document("Templates", [table], footer=footer))


@app.command()
def show(model: ModelArgument, output: FormatOption = Format.TABLE) -> None:
    """Show a model's states, and everything that a report may say under it."""
    from casebayes.model import load_model

    loaded = load_model(model)
    if output is Format.JSON:
        print_json(loaded.model_dump())
        return

    from casebayes.present.terminal import print_document

    print_document(_sheet(loaded))


@app.command()
def new(
    template: Annotated[str, typer.Argument(help="The template to start from; see 'model list'.")],
    out: Annotated[Path | None, typer.Option(help="The file to write. Default: TEMPLATE.toml.")] = None,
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
    out: Annotated[Path | None, typer.Option(help="An .svg or .dot file. Default: print the SVG.")] = None,
    dropout: Annotated[bool, typer.Option("--dropout", help="Draw the drop-out state too.")] = False,
    force: ForceOption = False,
) -> None:
    """Draw a model's states and the moves between them."""
    from casebayes.model import load_model
    from casebayes.present.graph import graph_dot, graph_svg

    draw = {".svg": graph_svg, ".dot": graph_dot, ".gv": graph_dot}.get(out.suffix.lower() if out else ".svg")
    if draw is None:
        raise InputError(f"Cannot write a graph to {quote(out)}: the name must end in .svg or .dot.")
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

    try:
        loaded = load_model(model)
        from casebayes.inference import Engine

        # Only the engine knows whether tasks are too entangled to sum over.
        Engine(loaded)
    except InputError as error:
        if output is Format.JSON:
            faults = [{"key": fault.where, "problem": fault.problem} for fault in error.faults]
            print_json({"valid": False, "error": error.summary, "faults": faults})
        raise
    counts = {part: len(getattr(loaded, part)) for part in ("states", "tasks", "signals", "regimes")}
    if output is Format.JSON:
        print_json(
            {"valid": True, "faults": [], "name": loaded.name, "illustrative": loaded.illustrative, **counts}
        )
        return
    sizes = ", ".join(f"{count} {part[:-1] if count == 1 else part}" for part, count in counts.items())
    print(f"No faults in {model}: {sizes}.")
    if loaded.illustrative:
        print("Its numbers are marked as illustrative.")


@app.command()
def describe(
    model: ModelArgument,
    horizon: Horizon = 90,
    output: FormatOption = Format.TABLE,
    out: accuracy.ReportOption = None,
) -> None:
    """Read a model back as plain statements to dispute, with what they imply."""
    from casebayes.workflows.workshop.reading import describe_model

    accuracy.show(describe_model(model, horizon), output, out)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(help="A model file, or a template's name.")],
    new: Annotated[str, typer.Argument(help="The model to set against it.")],
    horizon: Horizon = 90,
    output: FormatOption = Format.TABLE,
    out: accuracy.ReportOption = None,
) -> None:
    """Say in plain words how one model differs from another."""
    from casebayes.workflows.workshop.reading import diff_models

    accuracy.show(diff_models(old, new, horizon), output, out)


@app.command()
def card(
    model: ModelArgument,
    reports: Annotated[Path | None, typer.Option(metavar="FILE", help="Past cases to backtest on.")] = None,
    version: Annotated[
        str | None, typer.Option(metavar="NAME", help="The version, to show on the card.")
    ] = None,
    cases: Annotated[int, typer.Option(help="Simulated cases for the stress test; 0 for none.")] = 2_000,
    horizon: Horizon = 90,
    output: FormatOption = Format.TABLE,
    out: accuracy.ReportOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    date_order: DateOrderOption = None,
    decimal: DecimalOption = None,
    sheet: SheetOption = None,
) -> None:
    """Run a model's checks, and write its card: purpose, sources, results and limits."""
    from casebayes.workflows.workshop.card import model_card

    check_report(out)
    with progress_bar("Checking") as progress:
        result = model_card(
            model,
            reports,
            details={"Version": version} if version else None,
            horizon=horizon,
            cases=cases,
            options=read_options(encoding, date_order, decimal, sheet, column),
            progress=progress,
        )
    accuracy.show(result, output, out)


def _sheet(model: "Model") -> "Document":
    from casebayes.present.document import Block, Document, Heading, Notice, Paragraph, Table
    from casebayes.present.wording import ILLUSTRATIVE, counted

    states = [
        [
            name,
            f"{state.label} (incident)" if state.incident else state.label,
            f"{state.prior:.3g}",
            f"{state.stay_days:,.6g}" if state.stay_days else "no end",
            ", ".join(f"{to}={chance:.3g}" for to, chance in state.next.items()),
        ]
        for name, state in model.states.items()
    ]
    signals = [[name, signal.label, _values(signal)] for name, signal in model.signals.items()]
    signals += [[f"task:{name}", task.label, "yes or no"] for name, task in model.tasks.items()]
    regimes = [
        [name, f"{kind.prior:.3g}", kind.description or kind.label] for name, kind in model.regimes.items()
    ]
    grades = [f"{grade}={credibility:g}" for grade, credibility in model.grades.items()]
    blocks: list[Block] = [Notice(ILLUSTRATIVE)] if model.illustrative else []
    blocks += [
        Table(["State", "Label", "Prior", "Stay (days)", "Leads to"], states, numeric=(2, 3)),
        Table(["Signal", "Label", "Values"], signals),
        Table(["Regime", "Prior", "Meaning"], regimes, numeric=(1,)),
        Heading("Credibility by grade"),
        Paragraph(", ".join([*grades, f"ungraded={model.default_credibility:g}"])),
    ]
    footer = (
        f"A period is {counted(model.period_days, 'day')}. A watch lasts {counted(model.watch_days, 'day')}."
    )
    return Document(model.name, blocks, subtitle=model.description, footer=footer)


def _values(signal: "Signal") -> str:
    if signal.kind != "category":
        return {"binary": "yes or no", "count": "a whole number", "measure": "a number"}[signal.kind]
    levels = ", ".join(signal.levels)
    if signal.lookup is None:
        return levels
    return (
        f"{levels}; or one of {', '.join(signal.lookup.rows)} with one of {', '.join(signal.lookup.columns)}"
    )


def write_file(path: Path, text: str, force: bool) -> None:
    try:
        with path.open("w" if force else "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} already exists. Choose another name, or replace it with --force.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
