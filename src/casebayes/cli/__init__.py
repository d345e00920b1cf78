"""The command line: parse, call, print. Commands import heavy modules only when they run."""

import sys

import typer

from casebayes.cli import (
    accuracy,
    assess,
    audit,
    backup,
    decide,
    demo,
    doubt,
    example,
    fit,
    instrument,
    landscape,
    model,
    serve,
    simulate,
    stages,
    studies,
)
from casebayes.errors import InputError, NoResultError

NO_RESULT = 1
BAD_INPUT = 2

app = typer.Typer(
    help="Bayesian decision support for threat-assessment teams. It advises; people decide.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with local variables would print case data.
    pretty_exceptions_enable=False,
)
app.command()(assess.assess)
app.command()(assess.explain)
app.command()(doubt.doubt)
app.command()(decide.advise)
app.command()(decide.allocate)
app.command()(landscape.landscape)
app.command()(example.example)
app.add_typer(model.app, name="model")
app.add_typer(instrument.app, name="instrument")
app.add_typer(decide.policy_app, name="policy")
app.command()(accuracy.threshold)
app.command()(accuracy.adapt)
app.command()(accuracy.invert)
app.command()(audit.risk_groups)
app.command()(audit.audit)
app.command()(simulate.simulate)
app.command()(fit.fit)
app.command()(fit.compare)
app.command()(stages.stages)
app.command()(studies.backtest)
app.command()(studies.stress)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(serve.recover)
app.add_typer(serve.log_app, name="log")


def main() -> None:
    """Run the command line, turning bad input into a message and exit status 2."""
    try:
        app(prog_name="casebayes")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(NO_RESULT if isinstance(error, NoResultError) else BAD_INPUT)
