"""The studies' commands. Most print a report or write a model, and need no code of their own here."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

import casebayes
from casebayes.cli.files import REPORT, TABLE, write_file
from casebayes.cli.options import (
    AsOfOption,
    ForceOption,
    Format,
    FormatOption,
    HorizonOption,
    KnownAtOption,
    ModelOption,
    ReportOption,
    ReportsArgument,
    option,
)
from casebayes.cli.output import exit_if_failed, exit_without_result, note, print_json, show
from casebayes.cli.study_command import Call, command_for
from casebayes.errors import InputError
from casebayes.frontends.registry import STUDIES, Section

if TYPE_CHECKING:
    from casebayes import ReadOptions

ModelOut = Annotated[Path, option("FILE", "Where to write the model (.toml).")]


class StudyCommand(TyperCommand):
    """Imports its study only when it is run or described, so that the list of commands comes quickly."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        del self.params, self.callback

    @cached_property
    def _built(self) -> Any:
        name = str(self.name)
        study, app = STUDIES[name], typer.Typer(add_completion=False, rich_markup_mode=None)
        functions = [casebayes.learn_structure, study.function] if name == "stages" else [study.function]
        app.command()(command_for(functions, _BODIES.get(name, _model if study.makes_model else _report)))
        return typer.main.get_command(app)

    params = cached_property(lambda self: self._built.params)
    callback = cached_property(lambda self: self._built.callback)


def names_in(section: Section) -> list[str]:
    return [name for name, study in STUDIES.items() if study.section == section]


def add_study(app: typer.Typer, name: str, heading: str | None = None) -> None:
    app.command(name, cls=StudyCommand, help=STUDIES[name].help, rich_help_panel=heading)(lambda: None)


def _report(call: Call, output: FormatOption = Format.TABLE, out: ReportOption = None) -> Any:
    call.check_out(out, REPORT)
    show(result := call.run(), output, out)
    return result


def _model(
    call: Call, out: ModelOut, report: ReportOption = None, output: FormatOption = Format.TABLE
) -> Any:
    from casebayes.reporting.terminal import print_document

    call.check_out(out, [".toml"])
    call.check_out(report, REPORT)
    result = call.run()
    write_file(out, result.to_toml(), force=True)
    if report:
        result.save(report)
    if output is Format.JSON:
        print_json(result.to_dict())
    else:
        print_document(result.to_document())
    problem = getattr(result, "problem", None)
    note(f"Wrote {out}, but {problem}." if problem else f"Wrote {out}.")
    return result


def _fit(call: Call, out: ModelOut, report: ReportOption = None, output: FormatOption = Format.TABLE) -> None:
    _exit_if_left_out(_model(call, out, report, output).used.impossible_histories)


def _compare(call: Call, output: FormatOption = Format.TABLE, out: ReportOption = None) -> None:
    _exit_if_left_out(_report(call, output, out).used.impossible_histories)


def _exit_if_left_out(impossible: int) -> None:
    if impossible:
        exit_without_result(f"Histories left out as impossible: {impossible:,}.")


def _backtest(
    call: Call,
    looks: Annotated[Path | None, option("FILE", "Also write each look: CSV, xlsx or Parquet.")] = None,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    from casebayes.tables import write_table

    call.check_out(out, REPORT)
    call.check_out(looks, TABLE)
    result = call.run()
    if looks is not None:
        write_table(result.to_polars(), looks)
    show(result, output, out)


def _doubt(
    call: Call,
    reports: ReportsArgument,
    model: ModelOption,
    options: "ReadOptions",
    as_of: AsOfOption = None,
    known_at: KnownAtOption = None,
    horizon: HorizonOption = 90,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    call.check_out(out, REPORT, reports, model)
    assessment = casebayes.assess(
        reports, model, as_of=as_of, known_at=known_at, horizon=horizon, options=options
    )
    if "case" in call.arguments:
        exit_if_failed(assessment, call.arguments["case"], output)
    show(call.run(assessment=assessment), output, out)


def _stages(
    call: Call,
    model_out: Annotated[Path | None, option("FILE", "Histories: write the model file.")] = None,
    graph: Annotated[Path | None, option("FILE", "Write the graph as .svg.")] = None,
    force: ForceOption = False,
    output: FormatOption = Format.TABLE,
    out: ReportOption = None,
) -> None:
    from casebayes.structure.stays import holds_histories

    if out is not None and out.suffix.lower() == ".toml" and model_out is None:
        model_out, out = out, None
    call.check_out(out, REPORT)
    call.check_out(graph, [".svg"])
    call.check_out(model_out, [".toml"])
    given, options = call.arguments, call.arguments["options"]
    of_paths = any(map(given.get, ["weight", "steps", "across_variables"]))
    of_histories = any(map(given.get, ["incidents", "dropouts", "as_of"])) or model_out
    if of_paths and of_histories:
        raise InputError(
            "--weight, --step and --across-variables are for paths, while --incident, --dropout, --as-of and "
            "a model file are for state histories. Give one sort."
        )
    if of_paths or not (of_histories or options.columns or holds_histories(given["source"], options)):
        call = replace(call, function=casebayes.stages)
    result = call.run()
    if graph is not None:
        if (drawing := result.graph_svg()) is None:
            raise InputError("The graph is too large to draw legibly. Use fewer steps, or leave out --graph.")
        write_file(graph, drawing, force)
    if model_out is not None:
        write_file(model_out, result.to_toml(), force)
    show(result, output, out)
    for path in filter(None, (graph, model_out)):
        note(f"Wrote {path}.")


_BODIES: dict[str, Callable[..., Any]] = {
    "fit": _fit,
    "compare": _compare,
    "backtest": _backtest,
    "doubt": _doubt,
    "stages": _stages,
}
