"""Reading options kept in a TOML file, so that a unit says once how its spreadsheets are laid out."""

import tomllib
from dataclasses import asdict, fields
from pathlib import Path

import tomlkit
from pydantic import TypeAdapter, ValidationError

from casebayes.decoding import as_utf8
from casebayes.errors import Fault, InputError, quote, suggest, trying_to
from casebayes.tables import limits
from casebayes.tables.schema import ReadOptions


def mapping_text(options: ReadOptions) -> str:
    """All but ``trust``, which vouches for the values of one file and not for those of the next."""
    return tomlkit.dumps({key: value for key, value in asdict(options).items() if value and key != "trust"})


def load_mapping(path: Path) -> ReadOptions:
    with trying_to(f"read {path}"), path.open("rb") as file:
        data = file.read(limits.MAPPING_BYTES + 1)
    limits.check_limit(str(path), len(data), limits.MAPPING_BYTES, "bytes or more")
    return parse_mapping(as_utf8(str(path), data, None).decode(), str(path), path.stem)


def parse_mapping(text: str, source: str, name: str) -> ReadOptions:
    """``source`` names it in messages, and ``name`` is for a mapping that gives none."""
    try:
        given = {"name": name} | tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from error
    known = [field.name for field in fields(ReadOptions)]
    if unknown := next((key for key in given if key not in known), None):
        raise InputError(f"{source} has the unknown key {quote(unknown)}; {suggest(unknown, known)}")
    try:
        return TypeAdapter(ReadOptions).validate_python(given)
    except ValidationError as error:
        faults = [Fault(".".join(map(str, each["loc"])), each["msg"]) for each in error.errors()]
        raise InputError(f"{source} is not a mapping that can be used.", faults) from error
