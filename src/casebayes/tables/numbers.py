"""Text as numbers: decimal points and commas, thousands marks and percentages."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from casebayes.errors import InputError, Parameter, Remedy, quote
from casebayes.tables.cells import as_text, nulls
from casebayes.tables.schema import LINE, DecimalMark

_SUFFIX = r"(?:[eE][+-]?[0-9]+| ?%)?$"
AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3} ?%?$"


def _pattern(decimal: str, thousands: str) -> str:
    groups = "|".join(rf"(?:[{mark}][0-9]{{3}})+" for mark in (thousands, " ", "'’"))
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}))"
    return rf"^[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){_SUFFIX}"


_WITH_POINT = _pattern(".", ",")
_WITH_COMMA = _pattern(",", ".")

Locator = Callable[[], pl.DataFrame]


@dataclass(frozen=True)
class NumberReader:
    """Reads the numbers of one file.

    Most spellings show their own decimal mark. ``1.234`` and ``1,234`` do not: they take the ``stated``
    mark, or else the one mark that the file's other numbers show, or else the format's ``usual`` mark.
    """

    name: str
    stated: DecimalMark | None
    usual: DecimalMark | None
    stored: frozenset[str]
    others: Callable[[], Iterable[pl.Series]]

    def read(self, cells: pl.Series, located: Locator | None = None) -> pl.Series:
        """Finite numbers, null wherever a cell holds anything else.

        ``located`` gives the whole column and its lines, so that a refusal can name a row.
        """
        if cells.dtype.is_numeric():
            # Widening 0.1 from single precision would give 0.10000000149.
            return _finite((cells.cast(pl.String) if cells.dtype == pl.Float32 else cells).cast(pl.Float64))
        if cells.null_count() == len(cells):
            return nulls(cells.name, pl.Float64, len(cells))
        text = cells if cells.dtype == pl.String else as_text(cells)
        plain = text.cast(pl.Float64, strict=False)
        doubtful = text.clear()
        if plain.null_count() > text.null_count():
            doubtful = text.filter(plain.is_null()).drop_nulls().unique()
        if self.stated != ".":  # Polars took the point of 1.234 to be decimal.
            suspects = text.filter(plain.abs() >= 1)
            doubtful = pl.concat([doubtful, ambiguous_spellings(suspects)])
        if doubtful.is_empty():
            return _finite(plain)
        meanings = self._meanings(doubtful, text, located)
        return _finite(text.replace_strict(doubtful, meanings, default=plain, return_dtype=pl.Float64))

    def _meanings(self, spellings: pl.Series, text: pl.Series, located: Locator | None) -> pl.Series:
        clean = _cleaned(spellings)
        by_point, by_comma = _parse(clean, _WITH_POINT, ","), _parse(clean, _WITH_COMMA, ".")
        ambiguous = clean.str.contains(AMBIGUOUS) & ~spellings.is_in(list(self.stored))
        if ambiguous.any() and self._mark(spellings.filter(ambiguous), text, located) == ",":
            by_point = by_point.set(ambiguous, None)
        return by_point.fill_null(by_comma)

    def _mark(self, ambiguous: pl.Series, text: pl.Series, located: Locator | None) -> DecimalMark:
        if self.stated:
            return self.stated
        shown = set().union(*(_marks_shown(cells) for cells in (text, *self.others())))
        if self.stored:
            shown.discard(".")  # Stored numbers have a point whatever the author's habit.
        if len(shown) == 1:
            return shown.pop()
        if not shown and self.usual == "." and not ambiguous.str.contains(",", literal=True).any():
            return "."
        spelling = text.filter(text.is_in(ambiguous.to_list()))[0]
        where = f"column {text.name}"
        if located and len(found := located().filter(pl.col(text.name).cast(pl.String) == spelling)):
            where = f"row {found[LINE][0]}, {text.name}"
        raise InputError(
            f"{self.name}, {where}: {quote(spelling)} could be a decimal or a number of thousands, and "
            "the other numbers do not settle it.",
            remedies=[Remedy("say whether a point or a comma is decimal with", Parameter("decimal"))],
        )


def ambiguous_spellings(text: pl.Series) -> pl.Series:
    """The distinct spellings, such as 1.234, whose mark could be of either kind."""
    short = text.filter(text.str.len_bytes().is_between(len("1.234"), len("-123.456 %"))).unique()
    return short.filter(short.str.contains(AMBIGUOUS))


def _cleaned(spellings: pl.Series) -> pl.Series:
    return as_text(spellings).str.normalize("NFKC").str.replace("−", "-", literal=True).fill_null("")


def _parse(spellings: pl.Series, pattern: str, thousands: str) -> pl.Series:
    digits = spellings.str.replace_all(f"[{thousands} '’]", "").str.replace(",", ".", literal=True)
    # An exponent keeps 7% exactly equal to 0.07, which dividing by 100 would not always do.
    numbers = digits.str.replace("%", "e-2", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~spellings.str.contains(pattern), None)


def _marks_shown(cells: pl.Series) -> set[DecimalMark]:
    if cells.dtype != pl.String:
        return set()
    spellings = cells.unique().drop_nulls().str.strip_chars()
    point, comma = spellings.str.contains(_WITH_POINT), spellings.str.contains(_WITH_COMMA)
    shown: dict[DecimalMark, pl.Series] = {".": point & ~comma, ",": comma & ~point}
    return {mark for mark, only in shown.items() if only.any()}


def _finite(numbers: pl.Series) -> pl.Series:
    if math.isfinite(numbers.sum()):
        return numbers
    return numbers.set((~numbers.is_finite()).fill_null(False), None)
