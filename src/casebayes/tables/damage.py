"""Cells that a spreadsheet, or the wrong encoding, has damaged beyond repair."""

import re

from casebayes.decoding import NAME_ENCODING
from casebayes.errors import Parameter, Remedy, quote
from casebayes.tables.grid import Grid
from casebayes.tables.schema import Column

UNCALCULATED = "#FORMULA!"

# Each pattern is understood by both Python and Polars.
_SHEET_ERROR = r"^(?:#[¡¿]?[A-ZÀ-ÝА-Я][A-ZÀ-ÝА-Я/0_]+[!?]|#N/[ABD]|#NV|#GETTING_DATA|#{3,}|Err:[0-9]{3})$"
_ROUNDED = r"^[0-9](?:[.,][0-9]+)?[Ee]\+[0-9]{2}$"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_MADE_A_DATE = rf"^(?:[0-9]{{1,2}}-{_MONTH}|{_MONTH}-[0-9]{{2}})$"
_DATE_CELL = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$"
_CUT_TO_15_DIGITS = r"^[1-9][0-9]{14}0+$"
# What other alphabets turn into under Windows-1252, and no Western European word holds.
_GARBLED = (
    r"[À-ÿ]{4}|[A-Za-zÀ-ÿ][³¹¾¥¯¼¦¨±¸†‡ˆ‰ƒ˜][A-Za-zÀ-ÿ]|[a-z][ŸŽŠŒ]|[A-Z][ŸŽŠŒ][a-z]"
    r"|£[uó]|ø[íá]|[ŽŠ][A-Z][‘“”]"
)


def damage_pattern(column: Column, grid: Grid, trusted: bool) -> str:
    """Matches the cells of a text column that cannot be what was typed."""
    patterns = [_SHEET_ERROR, *[_GARBLED] * grid.encoding_assumed]
    if column.role == "reference" and grid.is_file and not trusted:
        patterns += [_ROUNDED, _MADE_A_DATE, *[_DATE_CELL, _CUT_TO_15_DIGITS] * (grid.sheet is not None)]
    return "|".join(patterns)


def sheet_error(text: str) -> str | None:
    """The problem with a cell that holds an error or an uncalculated formula."""
    if text == UNCALCULATED:
        return "is a formula with no saved result; open the workbook in a spreadsheet and save it again"
    if text.startswith("###") and not text.strip("#"):
        return f"holds {quote(text)}, as a spreadsheet shows a column that is too narrow; export it again"
    return f"holds the spreadsheet error {text}" if re.match(_SHEET_ERROR, text) else None


def text_damage(text: str, heading: str) -> tuple[str, Remedy]:
    """The problem with any other cell that :func:`damage_pattern` matches, and its remedy."""
    if re.search(_GARBLED, text):
        return f"{quote(text)} looks garbled, so the file is not Western European text", NAME_ENCODING
    change = "turned into a date" if re.match(f"{_MADE_A_DATE}|{_DATE_CELL}", text) else "rounded"
    return (
        f"{quote(text)} looks like a reference that a spreadsheet has {change}, which can give several "
        "people one reference; export the column again as text",
        Remedy("if it is right, use", Parameter("trust", heading)),
    )
