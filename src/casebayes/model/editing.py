"""Changing keys in a TOML file's text, keeping its comments and layout."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Table

from casebayes.errors import InputError
from casebayes.model.tomlfile import key_text, parse_toml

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
            _change(document, key, 0, value, source)
    except TOMLKitError as error:
        raise InputError(f"{source} cannot be edited: {error}.") from None
    return tomlkit.dumps(document)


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
