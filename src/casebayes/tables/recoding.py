"""Replacing a unit's own words, and blanking codes for a missing value, before cells are typed."""

from collections.abc import Mapping, Sequence

import polars as pl

from casebayes.tables.cells import FEW, fold_label, spelt_out, tidy
from casebayes.tables.dates import possible_dates
from casebayes.tables.schema import Column

# How R, pandas, Stata, SAS, SPSS, databases and people write a missing value.
NA_WORDS = ("na", "n/a", "n.a.", "<na>", "null", "(null)", "#null!", "\\n", ".", "-", "–", "—")
_STATA_MISSING = tuple(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
NA_IN_CATEGORIES = frozenset({*NA_WORDS, *_STATA_MISSING, "nan"})
"""Not "none", which may well be a category."""
NA_IN_TYPED_COLUMNS = frozenset({*NA_WORDS, *_STATA_MISSING, "none", "nat"})


def word_key(text: str) -> str:
    """The spelling under which a cell is compared with a code or a word: 999.0 is 999."""
    folded = fold_label(tidy(text))
    whole, mark, decimals = folded.replace(",", ".").partition(".")
    return whole if mark and whole.lstrip("-").isdigit() and decimals in ("0", "00", "0000") else folded


def word_meanings(words: Mapping[str, str], missing: Sequence[str]) -> dict[str, str]:
    """From :func:`word_key` to what the word stands for. A missing value stands for ``""``."""
    return {word_key(word): meaning for word, meaning in (dict.fromkeys(missing, "") | dict(words)).items()}


def recoded(cells: pl.Series, column: Column, words: Mapping[str, str], missing: Sequence[str]) -> pl.Series:
    """The cells, unchanged unless some are among the words or the codes."""
    meanings = word_meanings(words, () if column.role == "reference" else missing)
    may_spell_na = column.role == "category" and not (cells.dtype.is_integer() or cells.dtype == pl.Boolean)
    if column.role == "verbatim" or not (meanings or may_spell_na):
        return cells
    # A placeholder is one date, however the file and the option spell it.
    blank_days = {day for code in missing for day in possible_dates(code)} if column.kind == "date" else set()

    def meaning(text: str) -> str | None:
        if meanings and (meant := meanings.get(word_key(text))) is not None:
            return meant
        if blank_days and not blank_days.isdisjoint(possible_dates(text)):
            return ""
        return "" if column.role == "category" and tidy(text).lower() in NA_IN_CATEGORIES else None

    text = spelt_out(cells)
    spellings = set((text if len(text) <= FEW else text.unique()).to_list()) - {None}
    changes = {spelling: found for spelling in spellings if (found := meaning(spelling)) is not None}
    if not changes:
        return cells
    meant = text.replace_strict(changes, default=None, return_dtype=pl.String)
    if not (meant != "").any():  # Typed cells keep their type.
        return cells.zip_with(meant.is_null(), cells.clear(len(cells)))
    return meant.fill_null(text).replace("", None)
