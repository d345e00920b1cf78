"""The command line: parse, call, print. Commands import heavy modules only when they run."""

import atexit
import gc
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from casebayes.cli import (
    assess,
    backup,
    decision,
    demo,
    example,
    instrument,
    model,
    policy,
    serve,
    simulate,
    studies,
)
from casebayes.cli.menu import group
from casebayes.cli.output import BAD_INPUT, NO_RESULT, note
from casebayes.errors import InputError, NoResultError, Parameter, trying_to

_SECTIONS: dict[str, list[Callable[..., None] | typer.Typer | str]] = {
    "Try it": [demo.demo, example.example],
    "Assess cases and decide": [
        assess.assess,
        assess.explain,
        *studies.names_in("cases"),
        decision.advise,
        decision.allocate,
        decision.landscape,
    ],
    "Judge accuracy": [*studies.names_in("accuracy")],
    "Learn and test models": [simulate.simulate, *studies.names_in("models")],
    "Run the web app": [serve.serve, backup.backup, backup.restore, serve.recover, serve.log_app],
    "Write and check your own files": [model.app, policy.app, instrument.app],
}

# Options that are not spelt like the library's parameter.
_OPTIONS = {
    "columns": "column",
    "groups": "group",
    "horizon_days": "horizon",
    "steps": "step",
    "words": "word",
}
_ALLOCATIONS_BETWEEN_SWEEPS = 100_000

app = group("casebayes", "Bayesian decision support for threat-assessment teams. It advises; people decide.")
for _heading, _commands in _SECTIONS.items():
    for _command in _commands:
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, rich_help_panel=_heading)
        elif isinstance(_command, str):
            studies.add_study(app, _command, _heading)
        else:
            app.command(rich_help_panel=_heading)(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from casebayes.version import __version__

        print(f"casebayes {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _option_name(parameter: Parameter) -> str | None:
    """Such as ``--column case=Ref``, if the command that was run has the option."""
    command: Any = typer.main.get_command(app)
    for word in sys.argv[1:3]:
        command = getattr(command, "commands", {}).get(word, command)
    offered = {option for each in command.params for option in each.opts}
    names = (parameter.name, _OPTIONS.get(parameter.name, parameter.name))
    option = next(filter(offered.__contains__, (f"--{name.replace('_', '-')}" for name in names)), None)
    if option is None or (value := parameter.value) is None:
        return option
    return " ".join(f"{option} {shlex.quote(each)}" for each in _as_typed(value))


def _as_typed(value: str | Mapping[str, Any]) -> list[str]:
    """Such as ``case=Ref``, or ``grade:High=1A`` for a mapping within a mapping."""
    if isinstance(value, str):
        return [value]
    return [
        f"{key}{'=' if isinstance(inner, str) else ':'}{each}"
        for key, inner in value.items()
        for each in _as_typed(inner)
    ]


def main() -> None:
    """Run the command line, turning bad input into a message and exit status 2."""
    # A third of a short run would go on sweeping the libraries' objects, and on idle BLAS threads.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_SWEEPS)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with trying_to("go on"):  # As when the disk is too full for the compiled engine.
            app(prog_name="casebayes")
    except InputError as error:
        note(f"Error: {error.worded(_option_name)}")
        sys.exit(NO_RESULT if isinstance(error, NoResultError) else BAD_INPUT)
