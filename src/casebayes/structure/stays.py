"""Dated state histories as stays, each ended by a move or cut short by the end of follow-up."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from casebayes.errors import InputError, quote
from casebayes.evidence.reading import REPORT_COLUMNS
from casebayes.kernels import Records
from casebayes.model.schema import MAX_STATES
from casebayes.structure.paths import one_spelling
from casebayes.structure.rdceg import CENSORED, SEEN_STAY
from casebayes.tables import Column, ReadOptions, RowFaults, Source, preview_table, raise_faults, read_table
from casebayes.tables.outliers import check_dates, check_not_future, last_followed

CLOSED = "closed"
HISTORY_COLUMNS = (replace(REPORT_COLUMNS[0], role="reference"), Column("date", "date"), Column("state"))


class Stays(NamedTuple):
    """The stays read from a table of state histories."""

    source: str
    as_of: date
    cases: int
    states: list[str]
    """Earliest in a history first, on average."""
    stays: Records


def read_stays(source: Source, as_of: date | None, options: ReadOptions | None) -> Stays:
    """A row says that the case is in the state from its date. A repeat of the state changes nothing."""
    table = read_table(source, HISTORY_COLUMNS, options)
    if table.frame.is_empty():
        raise InputError(f"{table.name} has no rows under its headings.")
    faults = RowFaults()
    check_dates(table, ["date"], faults)
    check_not_future(table, ["date"], faults, as_of)
    faults.raise_any(f"{table.name} has dates that can hardly be meant.")
    as_of = as_of or last_followed(table.frame.with_columns(rows=1))
    states = one_spelling(table.frame["state"], table.found["state"], MAX_STATES, "Group them.")
    rows = table.frame.with_columns(states, pl.col("case").str.to_lowercase(), time=table.times("date"))
    rows = rows.filter(pl.col("date") <= as_of)
    day, state = pl.col("date"), pl.col("state")
    same_case, closed = (pl.col("case") == pl.col("case").shift()).fill_null(False), pl.col("closed")
    rows = rows.with_columns(closed=state.str.to_lowercase() == CLOSED).sort("case", "line")
    in_order = not rows.select((same_case & (day < day.shift())).any()).item()
    timed = pl.col("time").is_not_null().all().over("case", "date")
    rows = rows.with_columns(time=pl.when(timed).then("time"))
    if in_order:
        rows = rows.sort("case", "date", "time", "line")
    else:
        rows = rows.sort("case", "date", "time", "closed", "line")
        tied = same_case & (day == day.shift()) & pl.col("time").eq_missing(pl.col("time").shift())
        raise_faults(
            f"{table.name} is not in date order, so the order of two states on one date cannot be told.",
            rows.filter(tied & (state != state.shift()) & ~closed),
            lambda row: f"{quote(row['state'])} shares {row['date']} with another state; sort oldest first",
        )
    goes_on = same_case.shift(-1, fill_value=False)
    seen = (
        rows.filter(~same_case | (state != state.shift()))
        .with_columns(
            first=~same_case | closed.shift(fill_value=True),
            days=(pl.when(goes_on).then(day.shift(-1)).otherwise(pl.lit(as_of)) - day).dt.total_days(),
            next=pl.when(goes_on & ~closed.shift(-1)).then(state.shift(-1)),
            place=pl.int_range(pl.len()).over("case"),
        )
        .filter(~closed)
    )
    if seen["next"].null_count() == seen.height:
        raise InputError(f"No case in {table.name} changes state by {as_of}, so there is nothing to learn.")
    firsts = seen.group_by("case", "state").agg(pl.col("place").min())
    names = firsts.group_by("state").agg(pl.col("place").mean()).sort("place", "state")["state"].to_list()
    stays = np.empty(seen.height, SEEN_STAY)
    for column in ("state", "next"):
        stays[column] = seen[column].cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(CENSORED)
    stays["days"], stays["first"] = seen["days"], seen["first"]
    return Stays(table.name, as_of, seen["case"].n_unique(), names, stays)


def holds_histories(source: Source, options: ReadOptions | None = None) -> bool:
    """Whether a table is of dated states, and not of paths. Two of the three headings are enough to say."""
    return len(preview_table(source, HISTORY_COLUMNS, options, rows=1).found) >= 2
