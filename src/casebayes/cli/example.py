"""The ``example`` command: a fictional caseload to learn on."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from casebayes.errors import InputError, trying_to
from casebayes.files import replacing

MODEL = "vehicle-attack"
AS_OF = "2026-06-30"


def example(
    out: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it.")] = Path("caseload.csv"),
    log: Annotated[bool, typer.Option("--log", help="Write a simulated log for learn instead.")] = False,
) -> None:
    """Write a fictional caseload to try the other commands on."""
    caseload = _log() if log else (files("casebayes") / "examples" / "caseload.csv").read_bytes()
    if out.suffix.lower() != ".csv":
        raise InputError(f"Cannot write the example to {out}: the name must end in .csv.")
    with trying_to(f"write {out}"):
        if out.exists() and out.read_bytes() != caseload:
            raise InputError(f"{out} already holds something else. Give another name, or move it.")
    with replacing(out) as file:
        file.write(caseload)
    if log:
        print(f"Wrote a simulated log to {out}. Try:\n")
        print(f"  casebayes learn {shlex.quote(str(out))} --incident Assault --out ours.toml")
        return
    arguments = f"{shlex.quote(str(out))} --model {MODEL} --as-of {AS_OF}"
    print(f"Wrote a fictional caseload to {out}. Try:\n")
    print(f"  casebayes assess {arguments}")
    print(f"  casebayes explain {arguments} --case Alder")


def _log() -> bytes:
    from casebayes.learning.example import example_log

    return example_log().write_csv().encode()
