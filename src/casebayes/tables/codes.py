"""Dictionary encoding of text columns, so that each distinct value is normalised and parsed once."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl
from numpy.typing import NDArray

from casebayes.tables.cells import spelt_out, tidy

_FEW_FOR_A_DICT = 4_000


@dataclass(frozen=True)
class Codes:
    """Each row's index into ``texts``, which are in order of first appearance. A blank is ``""``."""

    numbers: NDArray[np.uint32]
    texts: list[str]

    def to_series(self, name: str, texts: list[str | None] | None = None) -> pl.Series:
        """The column, null where blank, or with other ``texts`` in place of its own."""
        return pl.Series(name, texts or [text or None for text in self.texts], pl.String).gather(self.numbers)

    def gather(self, rows: NDArray[np.integer]) -> "Codes":
        """These rows, without the texts that none of them has."""
        kept, firsts, numbers = np.unique(self.numbers[rows], return_index=True, return_inverse=True)
        order = firsts.argsort()
        return Codes(order.argsort().astype(np.uint32)[numbers], [self.texts[at] for at in kept[order]])


def encode(cells: pl.Series) -> Codes:
    cells = cells if cells.dtype == pl.String else spelt_out(cells)
    if len(cells) <= _FEW_FOR_A_DICT:
        each = cells.to_list()
        places: defaultdict[str | None, int] = defaultdict(count().__next__)
        numbers = np.fromiter(map(places.__getitem__, each), np.uint32, len(each))
        spellings = list(places)
    else:
        cells = cells.fill_null("") if cells.has_nulls() else cells
        coded = cells.cast(pl.Categorical(pl.Categories.random()))
        distinct = coded.unique(maintain_order=True)
        spellings = distinct.to_list()
        # Polars may number them in any order.
        codes = distinct.to_physical().to_numpy()
        renumbered = np.empty(codes.max() + 1, np.uint32)
        renumbered[codes] = np.arange(len(codes))
        numbers = renumbered[coded.to_physical().to_numpy()]
    texts: dict[str, int] = {}
    merged = [texts.setdefault(tidy(spelling or ""), len(texts)) for spelling in spellings]
    return Codes(
        numbers if len(texts) == len(spellings) else np.array(merged, np.uint32)[numbers], list(texts)
    )
