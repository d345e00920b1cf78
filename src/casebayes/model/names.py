"""Rules for names, shared by the model file and the files that refer to it."""

import re
from collections.abc import Collection, Iterable, Iterator

from casebayes.errors import Fault, quote, suggest
from casebayes.model.tomlfile import Key, key_fault

MAX_NAME = 80

# Reports spell values as "a5=0.5 v4" and signals as "task:NAME", so these marks cannot be part of a name.
_SEPARATOR = re.compile(r"[\s:=,;]")


def fold(name: str) -> str:
    """The spelling under which names are compared: letter case, hyphens and spacing do not count."""
    return "_".join(name.casefold().replace("-", " ").split())


def spaced(name: str) -> str:
    """A name as it reads where it has no label."""
    return name.replace("_", " ")


def name_from(label: str) -> str:
    """A name for a new part. It is empty if the label has no letter or digit."""
    return "_".join(re.findall(r"\w+", label.lower()))[:MAX_NAME]


def name_faults(key: Key, names: Iterable[str], reserved: Collection[str] = ()) -> Iterator[Fault]:
    """Faults in the names defined under ``key``: those that a report could not spell or tell apart."""
    names = list(names)
    for name in names:
        if not name or len(name) > MAX_NAME or not name.isprintable():
            problem = f"must be 1 to {MAX_NAME} printable characters"
        elif _SEPARATOR.search(name):
            problem = "cannot hold a space, colon, comma, semicolon or '='; use underscores"
        elif fold(name) in reserved:
            problem = "is a reserved word; choose another"
        else:
            continue
        yield key_fault(key, f"the name {quote(name)} {problem}")
    yield from repeat_faults(key, names)


def repeat_faults(key: Key, names: Iterable[str]) -> Iterator[Fault]:
    """Names that are the same once folded, as they are in reports."""
    seen: dict[str, str] = {}
    for name in names:
        folded = fold(name)
        if folded not in seen:
            seen[folded] = name
        elif seen[folded] == name:
            yield key_fault(key, f"{quote(name)} is listed twice")
        else:
            pair = f"{quote(seen[folded])} and {quote(name)}"
            yield key_fault(key, f"{pair} differ only in letter case or punctuation, which reports ignore")


def unknown_faults(key: Key, names: Iterable[str], known: Collection[str], noun: str) -> Iterator[Fault]:
    """Names used under ``key`` that are not among the ``known`` ones."""
    for name in names:
        if name not in known:
            yield key_fault(key, f"unknown {noun} {quote(name)}; {suggest(name, known)}")
