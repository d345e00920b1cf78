"""Changing keys in a TOML file's text, keeping its comments and layout."""

import re
from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Table

from casebayes.errors import InputError
from casebayes.model.tomlfile import key_text, parse_toml

_NOTE = re.compile(r"\s*(#(?!.*(\"{3}|'{3})).*)?\s*")
"""A blank line or a comment, and not the last line of a long string."""
_HEADED_DEPTH = 2
"""New tables this deep or less get a heading, as in ``[states.NAME]``. Deeper ones are written inline."""


def edit_text(text: str, changes: Mapping[tuple[str, ...], Any], source: str = "model") -> str:
    """``text`` with each key set to its value, or removed where the value is ``None``.

    Missing tables are made. A table given as a value replaces the one there, key by key, so comments on
    the keys that stay are kept. The result is not checked as a model: pass it to ``parse_model``.

    >>> edit_text("[states.a]\\nprior = 0.5  # a guess\\n", {("states", "a", "prior"): 0.25})
    '[states.a]\\nprior = 0.25  # a guess\\n'
    """
    parse_toml(text, source)
    try:
        document = tomlkit.parse(text.removeprefix("\ufeff"))
        for key, value in changes.items():
            adds_or_removes = (value_at(document, key) is None) != (value is None)
            before = tomlkit.dumps(document) if adds_or_removes else None
            _change(document, key, 0, value, source)
            if before and (mended := _with_notes_in_place(before, tomlkit.dumps(document))):
                document = tomlkit.parse(mended)
    except TOMLKitError as error:
        raise InputError(f"{source} cannot be edited: {error}.") from None
    return tomlkit.dumps(document)


def value_at(tables: Any, key: tuple[str | int, ...]) -> Any:
    """The value at a key, or ``None`` if there is none. A whole number is a place in a list."""
    for step in key:
        if isinstance(tables, list) and isinstance(step, int):
            tables = tables[step] if step < len(tables) else None
        else:
            tables = tables.get(step) if isinstance(tables, Mapping) else None
    return tables


def to_figures(number: float, figures: int = 8) -> float:
    return float(f"{number:.{figures}g}")


def as_written(number: float) -> float:
    """A number as a person would put it in a file: 7, and not 7.0."""
    return int(number) if float(number).is_integer() and abs(number) < 2**53 else number


def _with_notes_in_place(before: str, after: str) -> str | None:
    """Mend ``after``, if it needs it.

    tomlkit takes the comments above a heading for the end of the table before. So it removes them with
    that table, and adds to that table below them.
    """
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    at = next((at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), None)
    if at is None:
        return None
    size = abs(len(new) - len(old))
    if old[at + size :] == new[at:] and (notes := _closing_notes(old[at : at + size])):
        return "".join([*new[:at], *notes[1:], *new[at:]])
    if new[at + size :] == old[at:] and (notes := _closing_notes(old[:at])):
        added = "".join(new[at : at + size]).strip("\r\n") + "\n"
        gap = notes[0] if added.startswith("[") else ""
        return "".join([*old[: at - len(notes)], gap, added, *notes, *old[at:]])
    return None


def _closing_notes(lines: list[str]) -> list[str]:
    """The comments at the end that a blank line sets apart, from that line on."""
    start = len(lines)
    while start and _NOTE.fullmatch(lines[start - 1]):
        start -= 1
    while start < len(lines) and lines[start].strip():
        start += 1
    return lines[start:] if any(line.strip() for line in lines[start:]) else []


def _change(table: Any, key: tuple[str, ...], depth: int, value: Any, source: str) -> None:
    name, last = key[depth], depth == len(key) - 1
    if name not in table:
        if value is not None:
            for inner in reversed(key[depth + 1 :]):
                value = {inner: value}
            _add(table, name, _item(value, key[: depth + 1], inline=isinstance(table, InlineTable)))
    elif not last:
        if not isinstance(table[name], Mapping):
            raise InputError(
                f"{source}: cannot set {key_text(*key)}, as {key_text(*key[: depth + 1])} is not a table."
            )
        _change(table[name], key, depth + 1, value, source)
    elif value is None:
        del table[name]
    elif isinstance(value, Mapping) and isinstance(table[name], Mapping) and value:
        dropped = {old: None for old in table[name] if old not in value}
        for inner, entry in {**value, **dropped}.items():
            _change(table[name], (*key, inner), depth + 1, entry, source)
    elif table[name] != value or isinstance(table[name], bool) != isinstance(value, bool):
        table[name] = _item(value, key, inline=True)


def _add(table: Any, name: str, item: Any) -> None:
    """Put a new key above the comments that end its table, since those introduce the next one."""
    body, trailing = table.value.body if isinstance(table, Table) else [], []
    while body and body[-1][0] is None:
        trailing.append(body.pop())
    table[name] = item
    body.extend(reversed(trailing))


def _item(value: Any, key: tuple[str, ...], *, inline: bool) -> Any:
    if not isinstance(value, Mapping):
        return value
    inline = inline or len(key) > (1 if key[0] in ("weights", "grades", "flags") else _HEADED_DEPTH)
    table = tomlkit.inline_table() if inline else tomlkit.table()
    for name, entry in value.items():
        if entry is not None:
            table[name] = _item(entry, (*key, name), inline=inline)
    return tomlkit.value(f"{{ {table.as_string()[1:-1]} }}") if inline and table else table
