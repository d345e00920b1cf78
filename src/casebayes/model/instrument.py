"""The file that defines a structured-judgement instrument: items, and the scales they are rated on.

It has no weights or scores, so nothing can add an instrument up. The conclusion is the assessor's.
"""

from collections.abc import Iterator
from importlib.resources import files
from typing import Annotated

from pydantic import Field

from casebayes.errors import Fault
from casebayes.model.checks import protected_faults
from casebayes.model.names import name_faults, spaced, unknown_faults
from casebayes.model.tomlfile import (
    Draft,
    Format,
    Label,
    Prose,
    TomlTable,
    parse_toml,
    present,
    sections,
    validate,
)

MAX_ITEMS = 100
MAX_LEVELS = 12
# Every item can be left unknown, and that must never pass for a place on its scale.
_RESERVED_LEVELS = ("unknown", "not_known")


class Scale(TomlTable):
    """``levels`` run from the least of the thing rated to the most."""

    levels: Annotated[list[str], Field(min_length=2, max_length=MAX_LEVELS)]
    wording: dict[str, Label] = {}

    def words(self, level: str) -> str:
        return self.wording.get(level) or spaced(level).capitalize()


class Item(TomlTable):
    label: Annotated[Label, Field(min_length=1)]
    scale: str
    description: Prose = ""
    section: Label = ""
    protective: bool = False
    """More of it is a reason for less concern."""
    critical: bool = False
    """It is set before the reader in every case. An assessor can mark others in one case."""


class InstrumentDefinition(TomlTable):
    format: Format
    name: Annotated[Label, Field(min_length=1)]
    description: Prose = ""
    source: Prose = ""
    conclusion: str | None = None
    """The scale of the assessor's overall judgement, if one is asked for."""
    scales: Annotated[dict[str, Scale], Field(min_length=1, max_length=MAX_ITEMS)]
    items: Annotated[dict[str, Item], Field(min_length=1, max_length=MAX_ITEMS)]

    def scale_of(self, item: str) -> Scale:
        return self.scales[self.items[item].scale]


def parse_instrument(text: str, source: str = "The instrument") -> InstrumentDefinition:
    """Read an instrument from TOML text, or raise ``InputError`` with every fault and its key."""
    return validate(InstrumentDefinition, parse_toml(text, source), source, _faults)


def example_text() -> str:
    """A fictional instrument, to copy and edit."""
    return (files("casebayes") / "examples" / "instrument.toml").read_text(encoding="utf-8")


def _faults(draft: Draft) -> Iterator[Fault]:
    scales, items = sections(draft, "scales"), sections(draft, "items")
    if isinstance(name := draft.get("name"), str) and name.isspace():
        yield Fault("name", "is blank")
    yield from unknown_faults(("conclusion",), present([draft.get("conclusion")]), scales, "scale")
    for name, scale in scales.items():
        levels = present(scale.get("levels"))
        yield from name_faults(("scales", name, "levels"), levels, _RESERVED_LEVELS)
        yield from protected_faults(("scales", name, "levels"), levels)
        if levels:
            yield from unknown_faults(
                ("scales", name, "wording"), scale.get("wording") or (), levels, "level"
            )
    yield from name_faults(("items",), items)
    for name, item in items.items():
        yield from unknown_faults(("items", name, "scale"), present([item.get("scale")]), scales, "scale")
        yield from protected_faults(("items", name), [name, item.get("label")])
