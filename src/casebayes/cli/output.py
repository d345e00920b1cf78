"""What every reporting command shares: the --format option and JSON on standard output."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="A readable table, or one JSON object.")
]


def print_json(document: Mapping[str, object]) -> None:
    """Print one JSON object. Undefined figures must already be ``None``; dates become ISO text."""
    print(json.dumps(document, allow_nan=False, default=str))
