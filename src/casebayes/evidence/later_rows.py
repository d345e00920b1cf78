"""Rows dated after the as-of date, which are counted if they are past and refused if they are future."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from casebayes.evidence.reports import Reports
from casebayes.evidence.rows import NEVER, Kind, date_of, day_of
from casebayes.kernels import Ints, Records
from casebayes.tables import RowFaults

_LATE_BOOKKEEPING_DAYS = 365
"""A simulation may record a row a little after its last day."""


def later_places(rows: Records, as_of: date) -> Ints:
    """Where the rows are that this date leaves out. Plans and withdrawn rows are not among them."""
    later = np.flatnonzero(rows["day"] > day_of(as_of))
    kept = (rows["kind"][later] != Kind.CIRCUMSTANCE.value) & (rows["withdrawn"][later] == NEVER)
    return np.asarray(later[kept])


def count_later_rows(reports: Reports, as_of: date) -> int:
    """How many rows this date leaves out.

    Raises
    ------
    InputError
        If any is also after tomorrow, since its year or month must have been mistyped.
    """
    rows, latest = reports.rows, day_of(max(as_of, date.today() + timedelta(1)))
    later, struck = later_places(rows, as_of), rows["withdrawn"]
    future = {
        "date": ("day", later[rows["day"][later] > latest]),
        "withdrawn": (
            "withdrawn",
            np.flatnonzero((struck > latest + _LATE_BOOKKEEPING_DAYS) & (struck != NEVER)),
        ),
        "recorded": (
            "recorded",
            np.flatnonzero(rows["has_recorded"] & (rows["recorded"] > latest + _LATE_BOOKKEEPING_DAYS)),
        ),
    }
    faults = RowFaults()
    for column, (field, places) in future.items():
        if len(places):
            lines = reports.lines.gather(rows["position"][places])
            found = pl.DataFrame([lines, pl.Series("day", rows[field][places])]).unique()
            faults.add(
                found, lambda row: f"{date_of(row['day'])} is in the future, so it looks mistyped", column
            )
    faults.raise_any(
        "The reports have dates that cannot be meant. Only a planned circumstance may lie ahead."
    )
    return len(later)


def dates_followed(reports: Reports) -> pl.DataFrame:
    """Each ``date`` on which something happened, with its number of ``rows`` and the first one's ``line``."""
    count_later_rows(reports, date.today())
    rows = reports.rows
    kept = np.flatnonzero(rows["kind"] != Kind.CIRCUMSTANCE.value)
    dated = [reports.lines.gather(rows["position"][kept]), pl.Series("date", rows["day"][kept]).cast(pl.Date)]
    return pl.DataFrame(dated).group_by("date").agg(pl.col("line").min(), rows=pl.len())
