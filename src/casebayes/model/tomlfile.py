"""From a TOML file to a checked object, or to every fault with its key. Serves any of our TOML formats."""

import copy
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

import tomli
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from casebayes.errors import Fault, InputError, quote, suggest, trying_to

MAX_BYTES = 2_000_000
MAX_LABEL = 200
FAULTS_LISTED = 200
FORMAT = 1
_DEEPEST = 100

Key = tuple[str | int, ...]
Draft = dict[str, Any]
"""A file's contents with ``None`` for each value of the wrong type, so that the rest can be checked."""

_SHAPES = ("<number>", "<list>", "<table>")
_BARE_KEY = re.compile(r"[\w-]{1,80}")
# The parser takes quadratic time and memory over a key of thousands of parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "a table",
    "finite_number": "a finite number",
    "float_type": "a number",
    "greater_than": "more than {gt:,g}",
    "greater_than_equal": "at least {ge:,g}",
    "int_type": "a whole number",
    "less_than": "less than {lt:,g}",
    "less_than_equal": "at most {le:,g}",
    "list_type": "a list in square brackets",
    "literal_error": "{expected}",
    "model_type": "a table",
    "string_too_long": "at most {max_length:,} characters",
    "string_too_short": "some text",
    "string_type": "text in quotes",
    "value_error": "{error}",
}


def _printable(text: str) -> str:
    if _CONTROL.search(text):
        raise ValueError("text without control characters")
    return text


def _known_format(number: int) -> int:
    if number != FORMAT:
        raise ValueError(f"{FORMAT}, the only format that this version reads")
    return number


Format = Annotated[int, AfterValidator(_known_format)]
Probability = Annotated[float, Field(ge=0, le=1)]
Label = Annotated[str, Field(max_length=MAX_LABEL), AfterValidator(_printable)]
Prose = Annotated[str, Field(max_length=4000), AfterValidator(_printable)]


class TomlTable(BaseModel):
    """A TOML table with fixed keys. Nothing is coerced, and an unknown key is a fault."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)


Schema = TypeVar("Schema", bound=TomlTable)
Value = TypeVar("Value")


def read_text(path: str | Path) -> str:
    """The text of a TOML file."""
    with trying_to(f"read {path}"), Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    return decode(data, str(path))


def decode(data: bytes, source: str) -> str:
    """The text of an uploaded TOML file."""
    _refuse_oversize(len(data), source)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source} is not UTF-8 text (line {line}). Save it as UTF-8, as TOML needs."
        ) from None


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """The tables in TOML text. A syntax fault is reported with its line."""
    _refuse_oversize(len(text), source)
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"{source} has a key on line {line} that is deeper than the limit of 32 parts.")
    fault = Fault("syntax", f"lists or tables are nested too deeply; the limit is {_DEEPEST}")
    try:
        with suppress(RecursionError):
            if _is_within(tables := tomli.loads(text.removeprefix("\ufeff")), _DEEPEST):
                return tables
    except tomli.TOMLDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        fault = Fault(place if error.pos < len(error.doc) else "end of document", error.msg)
    except ValueError:
        fault = Fault("syntax", "a number is too long")
    raise InputError(f"{source} is not valid TOML.", [fault])


def validate(
    schema: type[Schema],
    data: Mapping[str, Any],
    source: str,
    cross_check: Callable[[Draft], Iterable[Fault]] = lambda draft: (),
) -> Schema:
    """Check ``data`` against ``schema`` and ``cross_check``, and raise one error with all their faults."""
    draft = dict(data)
    faults: Iterable[Fault]
    try:
        checked = schema.model_validate(draft)
        faults = cross_check(draft)
    except ValidationError as error:
        details = error.errors(include_url=False)
        faults = itertools.chain(
            (key_fault(_key_of(detail), _problem(schema, detail), _code(detail)) for detail in details),
            cross_check(_blank_out(draft, [_key_of(detail) for detail in details])),
        )
    # Each did-you-mean takes time, so a file of nothing but faults is cut short.
    if listed := list(itertools.islice(faults, FAULTS_LISTED)):
        count = "1 fault" if len(listed) == 1 else f"{len(listed)} faults"
        more = " or more" if len(listed) == FAULTS_LISTED else ""
        listed.sort(key=lambda fault: fault.where)
        raise InputError(f"{source} has {count}{more}.", listed, shown=FAULTS_LISTED)
    return checked


def sections(draft: Draft, key: str) -> dict[str, Draft]:
    """The named sections under ``key``. One that is not a table keeps its name, with nothing in it."""
    return {name: section or {} for name, section in (draft.get(key) or {}).items()}


def present(values: Iterable[Value | None] | None) -> list[Value]:
    """The values in a draft's list that are of the right type."""
    return [value for value in values or () if value is not None]


def key_text(*key: str | int) -> str:
    """A key as TOML spells it. Places in a list count from 1."""
    text = ""
    for part in key:
        if isinstance(part, int):
            text += f"[{part + 1}]"
        else:
            text += "." + (part if _BARE_KEY.fullmatch(part) else json.dumps(part[:80]))
    return text.removeprefix(".")


def key_fault(key: Key, problem: str, code: str | None = None, found: float | None = None) -> Fault:
    """The ``code`` is ``missing`` where a value is needed, and ``sum`` where shares add up to ``found``."""
    return Fault(key_text(*key), problem, key=key, code=code, found=found)


def _code(detail: ErrorDetails) -> str:
    return "missing" if detail["type"] == "too_short" and not detail["input"] else detail["type"]


def _refuse_oversize(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")


def _is_within(nest: dict[str, Any] | list[Any], depth: int) -> bool:
    values = nest.values() if isinstance(nest, dict) else nest
    return depth > 0 and all(_is_within(one, depth - 1) for one in values if isinstance(one, dict | list))


def _key_of(detail: ErrorDetails) -> Key:
    """An error's place, without the tags that name the branches of a union."""
    return tuple(part for part in detail["loc"] if part not in _SHAPES)


def _problem(schema: type[TomlTable], detail: ErrorDetails) -> str:
    kind, limits, key = detail["type"], detail.get("ctx", {}), _key_of(detail)
    if kind == "missing":
        return "is required"
    if kind == "extra_forbidden":
        return f"unknown key; {suggest(str(key[-1]), _keys_at(schema, key[:-1]))}"
    if kind == "too_long":
        return f"has {len(detail['input']):,} entries; the limit is {limits['max_length']:,}"
    if kind == "too_short":
        return "cannot be empty" if not detail["input"] else f"needs at least {limits['min_length']} entries"
    expected = "expected " + _EXPECTED[kind].format(**limits) if kind in _EXPECTED else detail["msg"]
    return f"is {_shown(detail['input'])}; {expected}"


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return quote(value) if isinstance(value, str) else quote(value).strip("'").lower()


def _keys_at(schema: type[TomlTable], key: Key) -> list[str]:
    """The keys allowed in the section at ``key``."""
    while key:
        schema, depth = next(_sections_in(schema.model_fields[str(key[0])].annotation))
        key = key[1 + depth :]
    return list(schema.model_fields)


def _sections_in(annotation: Any, depth: int = 0) -> Iterator[tuple[type[TomlTable], int]]:
    """The sections that a field may hold, each with the number of tables or lists around it."""
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, TomlTable):
        yield annotation, depth
    for inner in get_args(annotation):
        yield from _sections_in(inner, depth + (get_origin(annotation) in (dict, list)))


def _blank_out(value: Any, keys: list[Key]) -> Any:
    """A copy of ``value`` with ``None`` at each key."""
    below = defaultdict(list)
    for key in keys:
        below[key[0]].append(key[1:])
    blanked = copy.copy(value)
    for part, rest in below.items():
        blanked[part] = None if () in rest else _blank_out(value[part], rest)
    return blanked
