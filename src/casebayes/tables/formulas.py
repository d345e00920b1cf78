"""Keeping text in a CSV file from running as a formula when a spreadsheet opens it."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that reading undoes exactly what writing did.
_RISKY = r"['\s]*[=+\-@]"
_PLAIN_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?$"


def guarded(text: pl.Series) -> pl.Series:
    """Put an apostrophe before anything that a spreadsheet would run."""
    risky = text.str.contains(f"^{_RISKY}")
    if not risky.any():
        return text
    return ("'" + text).zip_with(risky & ~text.str.contains(_PLAIN_NUMBER), text).alias(text.name)


def unguarded(text: pl.Series) -> pl.Series:
    """Undo :func:`guarded`, and the ``="007"`` with which some exports protect leading zeros."""
    if text.str.starts_with('="').any():
        text = text.str.replace(r'^="([^"]*)"$', "$1")
    if text.str.starts_with("'").any():
        text = text.str.replace(f"^'({_RISKY})", "$1")
    return text
