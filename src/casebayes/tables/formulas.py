"""Keeping text in a CSV file from running as a formula when a spreadsheet opens it."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that reading undoes exactly what writing did.
_RISKY = r"""['" ]*[=+\-@]"""
# A spreadsheet set to another separator starts a new cell at any of these, whatever the quoting.
_CELL_START = r"^|[;,\t\r\n]"
_PLAIN_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?$"


def guarded(text: pl.Series) -> pl.Series:
    """Put an apostrophe before anything that a spreadsheet would run."""
    if not text.str.contains(f"(?:{_CELL_START}){_RISKY}").any():
        return text
    safe = text.str.replace_all(f"({_CELL_START})({_RISKY})", "$1'$2")
    return text.zip_with(text.str.contains(_PLAIN_NUMBER), safe)


def unguarded(text: pl.Series) -> pl.Series:
    """Undo :func:`guarded`, and the ``="007"`` with which some exports protect leading zeros."""
    if text.str.starts_with('="').any():
        text = text.str.replace(r'^="([^"]*)"$', "$1")
    if text.str.contains("'", literal=True).any():
        text = text.str.replace_all(f"({_CELL_START})'({_RISKY})", "$1$2")
    return text
