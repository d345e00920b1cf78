"""The bundled models. Text that they share is kept once, in ``parts``, and pasted in on reading."""

import re
from pathlib import Path

from casebayes.errors import InputError, quote, suggest

_FOLDER = Path(__file__).parent
_INCLUDE = re.compile(r"^# include ([\w-]+)\n", re.MULTILINE)


def template_names() -> list[str]:
    """The names of the bundled models."""
    return ["lone-actor", "vehicle-attack", "targeted-violence", "stalking"]


def template_text(name: str) -> str:
    """A template as a complete, commented model file."""
    if name.casefold() not in template_names():
        raise InputError(f"There is no template {quote(name)}: {suggest(name, template_names())}")
    return _assemble(_FOLDER / f"{name.casefold()}.toml")


def _assemble(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda line: _assemble(_FOLDER / "parts" / f"{line[1]}.part"), text)


def policy_template_text(name: str) -> str:
    """A template's illustrative policy as a complete, commented policy file."""
    template_text(name)
    return _assemble(_FOLDER / f"{name.casefold()}.policy.toml")
