"""A table of reports that has been checked against a model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from casebayes.errors import InputError, quote, suggest
from casebayes.evidence.rows import Kind
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Bools, Floats, Ints, Records
from casebayes.model import Model

_MOST_CASES_TO_SUGGEST_FROM = 5_000


@dataclass(frozen=True)
class Reports:
    """A table of reports, checked against a model and held as arrays. ``read_reports`` makes one."""

    model: Model
    cases: list[str]
    """In order of first appearance."""
    rows: Records
    """By case, then date, with overrides last in their day, then as in the table."""
    offsets: Ints
    """By case, and one more."""
    shares: Floats
    lines: pl.Series
    """By position in the table."""
    spell_out: Callable[[], pl.DataFrame]

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The typed table in its own order, with each signal, value and grade in its canonical spelling."""
        return self.spell_out()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.model)

    @cached_property
    def adjusting(self) -> tuple[Records, Ints]:
        """Just the rows that adjust the model, and their offsets by case."""
        return self._only(np.flatnonzero(self._kinds == Kind.ADJUSTMENT.value))

    @cached_property
    def circumstance_rows(self) -> tuple[Records, Ints]:
        """Just the rows that start or stop a circumstance, and their offsets by case."""
        return self._only(np.flatnonzero(self._kinds >= Kind.CIRCUMSTANCE.value))

    @cached_property
    def has_override(self) -> Bools:
        """Whether each case has an override among its rows."""
        before = (self._kinds == Kind.OVERRIDE.value).nonzero()[0].searchsorted(self.offsets)
        return np.asarray(before[1:] > before[:-1])

    @cached_property
    def _kinds(self) -> Records:
        """A compact copy, which is much quicker to search than the rows."""
        return self.rows["kind"].copy()

    def _only(self, places: Ints) -> tuple[Records, Ints]:
        return self.rows[places], np.searchsorted(places, self.offsets)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {case: number for number, case in enumerate(self.cases)}

    def __contains__(self, case: str) -> bool:
        return case in self._numbers

    def number_of(self, case: str) -> int:
        if case not in self:
            hint = (
                f"; {suggest(case, self.cases)}" if 0 < len(self.cases) <= _MOST_CASES_TO_SUGGEST_FROM else ""
            )
            raise InputError(f"The reports have no case {quote(case)}{hint}")
        return self._numbers[case]

    def frame_of(self, case: str) -> pl.DataFrame:
        """One case's rows of ``frame``, by date."""
        number = self.number_of(case)
        return self.frame[self.rows["position"][self.offsets[number] : self.offsets[number + 1]]]
