"""Joining two people's edits of one TOML file."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from casebayes.errors import InputError
from casebayes.model.editing import edit_text, value_at
from casebayes.model.tomlfile import parse_toml

Changes = dict[tuple[str, ...], Any]
"""New values by key, with ``None`` for a key that has gone."""


class Merged(NamedTuple):
    """Where the two clash, ``text`` has my side, and ``clashes`` says what theirs was."""

    text: str
    clashes: Changes
    comments_clash: bool = False


def changes_between(old: Mapping[str, Any], new: Mapping[str, Any], key: tuple[str, ...] = ()) -> Changes:
    changes: Changes = {}
    for name, value in new.items():
        before = old.get(name)
        if isinstance(value, dict) and (isinstance(before, dict) or (before is None and value)):
            changes |= changes_between(before or {}, value, (*key, name))
        elif value != before:
            changes[*key, name] = value
    return changes | {(*key, name): None for name in old if name not in new}


def merge(base: str, mine: str, theirs: str) -> Merged:
    """Both edits of ``base``. Lines are joined only where that gives the same keys as joining by key."""
    before, my_data, their_data = (parse_toml(text, "The file") for text in (base, mine, theirs))
    my_changes, their_changes = changes_between(before, my_data), changes_between(before, their_data)
    clashes = {key: value for key, value in their_changes.items() if _clashes(key, value, my_changes)}
    by_key = edit_text(mine, {key: value for key, value in their_changes.items() if key not in clashes})
    by_line = _merge_lines(base, mine, theirs)
    if by_line is not None and _means_the_same(by_line, by_key):
        return Merged(by_line, clashes)
    if _only_keys_changed(base, their_changes, theirs):
        return Merged(by_key, clashes)
    if _only_keys_changed(base, my_changes, mine):
        my_side = {key: value_at(my_data, key) for key in clashes}
        return Merged(edit_text(theirs, my_side | my_changes), clashes)
    return Merged(by_key, clashes, comments_clash=True)


def _clashes(key: tuple[str, ...], value: object, others: Changes) -> bool:
    return any(
        key[: len(other)] == other[: len(key)] and (key, value) != (other, other_value)
        for other, other_value in others.items()
    )


def _only_keys_changed(base: str, changes: Changes, text: str) -> bool:
    return edit_text(base, changes).split() == text.split()


def _means_the_same(text: str, other: str) -> bool:
    try:
        return parse_toml(text, "") == parse_toml(other, "")
    except InputError:
        return False


def _merge_lines(base: str, *edited: str) -> str | None:
    """Merge edits of a text line by line. The result is ``None`` if two changed the same line."""
    lines, merged, done = base.split("\n"), [], 0
    for start, end, new in sorted({hunk for text in edited for hunk in _hunks(lines, text.split("\n"))}):
        if start < done:
            return None
        merged += [*lines[done:start], *new]
        done = end
    return "\n".join([*merged, *lines[done:]])


def _hunks(old: list[str], new: list[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield start, end, tuple(new[first:last])
