"""The files that commands write."""

import os
from collections.abc import Sequence
from pathlib import Path

from casebayes.errors import InputError, trying_to
from casebayes.files import replacing

REPORT = (".htm", ".html", ".pdf")
TABLE = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
TABLE_OR_REPORT = (*TABLE, *REPORT)


def is_table(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in TABLE


def check_out(out: Path | None, endings: Sequence[str], *inputs: str | Path | None) -> None:
    """Refuse a name before the work is done, and never let results replace what they came from."""
    if out is None:
        return
    if out.suffix.lower() not in endings:
        choices = " or ".join(filter(None, [", ".join(endings[:-1]), endings[-1]]))
        raise InputError(f"Cannot write {out}: the name must end in {choices}.")
    with trying_to(f"use {out}"):
        if not out.parent.is_dir():
            raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")
        if out.exists() and any(Path(one).exists() and out.samefile(one) for one in inputs if one):
            raise InputError(f"That would overwrite the input file {out}. Give another name.")


def write_file(path: Path, text: str, force: bool) -> None:
    if not force and os.path.lexists(path):
        raise InputError(f"{path} already exists. Choose another name, or replace it with --force.")
    with replacing(path) as file:
        file.write(text.encode())
