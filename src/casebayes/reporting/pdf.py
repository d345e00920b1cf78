"""Typeset a laid-out document as PDF."""

import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import typst
import vl_convert

from casebayes.reporting.text import code_point

_MISSING_NOTE = (
    "A code such as [U+4E2D] stands for a character that no font on this computer has. "
    "Install a font for that script, or use the HTML version."
)
_SPECIMEN = b"#for character in json(bytes(sys.inputs.characters)) { par(character) }"
_NOT_DISPLAYED = re.compile(r'the text `"(.+?)"` (?:could not be displayed|contains)')
_ESCAPED = re.compile(r"\\u\{(\w+)\}")


def typeset(document: Mapping[str, Any]) -> bytes:
    """The PDF. Typst would draw a missing character as an empty box, so each is spelt out instead."""
    data = json.dumps(document, ensure_ascii=False)
    if missing := _missing_from_fonts(data):
        note = {"kind": "notice", "title": "Missing characters", "text": _MISSING_NOTE}
        data = json.dumps({**document, "blocks": [*document["blocks"], note]}, ensure_ascii=False)
        data = data.translate({ord(character): code_point(character) for character in missing})
    data = json.dumps(json.loads(data, object_hook=_with_drawing_set), ensure_ascii=False)
    layout = (files(__package__) / "layouts" / "document.typ").read_bytes()
    return typst.compile(layout, font_paths=_fonts(), sys_inputs={"document": data})


def _with_drawing_set(part: dict[str, Any]) -> dict[str, Any]:
    """Set a drawing in the font that it was measured in. Typst may lack it, and cut off wider letters."""
    if "svg" in part:
        part["pdf"] = list(vl_convert.svg_to_pdf(part.pop("svg")))
    return part


def _missing_from_fonts(text: str) -> set[str]:
    """Typst names every character that it cannot draw only when asked for archival PDF."""
    characters = json.dumps([character for character in set(text) if not character.isascii()])
    try:
        typst.compile(
            _SPECIMEN, font_paths=_fonts(), sys_inputs={"characters": characters}, pdf_standards="a-2b"
        )
    except typst.TypstError as error:
        named = "".join(_NOT_DISPLAYED.findall(error.diagnostic))
        return set(_ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), named))
    return set()


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts()
