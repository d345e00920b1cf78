"""``casebayes policy``: copy and check policies."""

from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.files import write_file
from casebayes.cli.menu import group
from casebayes.cli.options import (
    POLICY_HELP,
    ForceOption,
    Format,
    FormatOption,
    option,
)
from casebayes.cli.output import listing_faults, print_json

app = group("policy", "Copy and check policies: options, costs and budgets.")


@app.command()
def new(
    template: Annotated[str, typer.Argument(help="The template whose policy to copy; see 'model list'.")],
    out: Annotated[Path | None, option("FILE", "The file to write. Default: TEMPLATE.policy.toml.")] = None,
    force: ForceOption = False,
) -> None:
    """Copy a template's policy to a commented file of your own."""
    from casebayes.model.templates import policy_template_text

    text, name = policy_template_text(template), template.casefold()
    out = out or Path(f"{name}.policy.toml")
    write_file(out, text, force)
    print(f"Wrote {out}. Its numbers are illustrative.")
    print(f"Edit it, then run: casebayes policy check {out} --model {name}")


@app.command()
def check(
    policy: Annotated[str, typer.Argument(metavar="POLICY", help=POLICY_HELP)],
    model: Annotated[str | None, option("M", "Also check its states and signals against this model.")] = None,
    output: FormatOption = Format.TABLE,
) -> None:
    """List every fault in a policy, each with its key. Exit status 2 if there are any."""
    from casebayes.decision.policy import load_policy
    from casebayes.model import load_model

    with listing_faults(output):
        loaded = load_policy(policy, load_model(model) if model else None)
    counts = {part: len(getattr(loaded, part)) for part in ("options", "resources", "enquiries")}
    if output is Format.JSON:
        print_json({"valid": True, "faults": [], "checked_against_model": bool(model), **counts})
        return
    print(f"{policy} is valid ({', '.join(f'{part}: {count}' for part, count in counts.items())}).")
    if not model:
        print("Its states and signals were not checked; give --model for that.")
