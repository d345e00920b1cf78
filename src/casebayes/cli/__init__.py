"""The command line: parse, call, print. Commands import heavy modules only when they run."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from casebayes.cli import (
    accuracy,
    assess,
    audit,
    backup,
    decision,
    demo,
    doubt,
    example,
    fit,
    instrument,
    model,
    policy,
    serve,
    simulate,
    stages,
    studies,
)
from casebayes.cli.menu import group
from casebayes.cli.output import BAD_INPUT, NO_RESULT, note
from casebayes.errors import InputError, NoResultError

_SECTIONS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Try it": [demo.demo, example.example],
    "Assess cases and decide": [
        assess.assess,
        assess.explain,
        doubt.doubt,
        decision.advise,
        decision.allocate,
        decision.landscape,
    ],
    "Judge accuracy": [accuracy.threshold, accuracy.adapt, accuracy.invert, audit.risk_groups, audit.audit],
    "Learn and test models": [
        simulate.simulate,
        fit.fit,
        fit.compare,
        stages.stages,
        studies.backtest,
        studies.stress,
    ],
    "Run the web app": [serve.serve, backup.backup, backup.restore, serve.recover, serve.log_app],
    "Write and check your own files": [model.app, policy.app, instrument.app],
}

_ALLOCATIONS_BETWEEN_SWEEPS = 100_000

app = group("casebayes", "Bayesian decision support for threat-assessment teams. It advises; people decide.")
for _heading, _commands in _SECTIONS.items():
    for _command in _commands:
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, rich_help_panel=_heading)
        else:
            app.command(rich_help_panel=_heading)(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"casebayes {version('casebayes')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line, turning bad input into a message and exit status 2."""
    # A third of a short run would go on sweeping the libraries' objects, and on idle BLAS threads.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_SWEEPS)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="casebayes")
    except InputError as error:
        note(f"Error: {error}")
        sys.exit(NO_RESULT if isinstance(error, NoResultError) else BAD_INPUT)
    except OSError as error:  # Such as a disk too full for the compiled engine.
        note(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        sys.exit(BAD_INPUT)
