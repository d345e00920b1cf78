"""Converting cells to normalised text, and text to booleans."""

import unicodedata
from collections.abc import Callable
from datetime import datetime, time

import polars as pl

# Below this many cells, a Python loop beats the fixed cost of a Polars query.
FEW = 256

_BOOLEANS = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0", "0.0"), False
)
# Spaces of every width, with the invisible marks that pasted text and fixed-width exports leave.
_PADDING = (
    "\0\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u2060\u3000\ufeff\u200b\u200e\u200f"
    + "".join(map(chr, range(0x2000, 0x200B)))
)
_EXACT_INTEGERS = 2**53


def tidy(text: str) -> str:
    """Trim text, and normalise its accents (NFC) and no-break spaces."""
    trimmed = text.strip(_PADDING)
    return trimmed if trimmed.isascii() else unicodedata.normalize("NFC", trimmed).replace("\xa0", " ")


def fold_label(text: str) -> str:
    """The spelling under which free text is compared: case, width, spacing and a last stop do not count."""
    words = unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split()
    return " ".join(words).removesuffix(".") or text


def cell_text(value: object) -> str | None:
    """A Python value as its cell would show it: 7.0 is ``7``."""
    if value is None:
        return None
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT_INTEGERS:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def nulls(name: str, dtype: type[pl.DataType], count: int) -> pl.Series:
    return pl.Series(name, [None], dtype).new_from_index(0, count)


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return cells.is_null() | (cells.str.strip_chars() == "")


def as_text(cells: pl.Series, known_ascii: bool = False) -> pl.Series:
    """Tidy text, null where blank. ``known_ascii`` promises ASCII with no NUL, which needs only trimming."""
    if cells.dtype != pl.String:
        cells = spelt_out(cells)
    if cells.null_count() == len(cells):
        return cells
    if len(cells) <= FEW:
        if all(text is None or text == (tidy(text) or None) for text in set(cells.to_list())):
            return cells
        return map_spellings(cells, lambda text: tidy(text) or None, pl.String)
    if known_ascii:
        cells = cells.str.strip_chars()
        empty = cells == ""
        return cells.set(empty.fill_null(False), None) if empty.any() else cells
    spellings = cells.unique().drop_nulls()
    doubtful = spellings.filter(spellings.str.contains(r"^$|^[^!-~]|[^!-~]$|[^ -~]")).to_list()
    changes = {text: tidied for text in doubtful if (tidied := tidy(text) or None) != text}
    return cells.replace(changes) if changes else cells


def spelt_out(cells: pl.Series) -> pl.Series:
    """Cells of any type as text."""
    if cells.dtype.is_float() and len(cells) > FEW:
        return cells.cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_float():
        return pl.Series(
            cells.name, [text and text.removesuffix(".0") for text in cells.cast(pl.String)], pl.String
        )
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series(cells.name, [cell_text(value) for value in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def map_spellings(text: pl.Series, parse: Callable[[str], object], dtype: type[pl.DataType]) -> pl.Series:
    """Apply ``parse`` once to each distinct spelling."""
    if len(text) <= FEW:
        return pl.Series(text.name, [None if cell is None else parse(cell) for cell in text.to_list()], dtype)
    spellings = text.unique().drop_nulls()
    meanings = pl.Series([parse(spelling) for spelling in spellings.to_list()], dtype=dtype)
    return text.replace_strict(spellings, meanings, default=None, return_dtype=dtype)


def parse_boolean(text: str) -> bool | None:
    """Read yes/no, Y/N, true/false, T/F and 1/0 in any letter case."""
    return _BOOLEANS.get(tidy(text).lower())


def parse_booleans(cells: pl.Series) -> pl.Series:
    """As :func:`parse_boolean`, with null for anything else."""
    if cells.dtype == pl.Boolean:
        return cells
    if cells.dtype.is_numeric():
        return (cells == 1).set(((cells != 0) & (cells != 1)).fill_null(False), None)
    return map_spellings(spelt_out(cells), parse_boolean, pl.Boolean)
