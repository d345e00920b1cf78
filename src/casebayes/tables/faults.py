"""Errors that point at rows."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from casebayes.errors import Fault, InputError, Remedy
from casebayes.tables.schema import LINE

FAULTS_KEPT = 1_000


def row_fault(line: int, problem: str, column: str | None = None, *remedies: Remedy) -> Fault:
    return Fault("", problem, remedies=remedies).at_row(line, column)


class RowFaults:
    """Gathers the faults of several checks, so that one error reports them all in row order."""

    def __init__(self) -> None:
        self._faults: list[Fault] = []
        self._total = 0

    def add(
        self,
        rows: pl.DataFrame,
        describe: Callable[[dict[str, Any]], str],
        column: str | None = None,
        *remedies: Remedy,
    ) -> None:
        """Note a fault in each of ``rows``, which has a ``line`` column. ``describe`` words one row's."""
        if rows.height:
            first = rows.bottom_k(FAULTS_KEPT, by=LINE).iter_rows(named=True)
            self.extend(
                (row_fault(row[LINE], describe(row), column, *remedies) for row in first), rows.height
            )

    def extend(self, faults: Iterable[Fault], total: int) -> None:
        self._faults.extend(faults)
        self._total += total

    def raise_any(self, summary: str) -> None:
        if self._total:
            self._faults.sort(key=lambda fault: fault.row or 0)
            raise InputError(summary, self._faults[:FAULTS_KEPT], self._total)


def raise_faults(
    summary: str, rows: pl.DataFrame, describe: Callable[[dict[str, Any]], str], column: str | None = None
) -> None:
    """Raise an InputError with a fault for each of ``rows``, or return if there are none."""
    faults = RowFaults()
    faults.add(rows, describe, column)
    faults.raise_any(summary)
