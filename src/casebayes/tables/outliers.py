"""Dates and numbers that can be read but can hardly have been meant.

Each check adds faults that name the rows. ``ReadOptions.trust`` switches off those that could be wrong.
Frames are left alone, since a program made them.
"""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import polars as pl

from casebayes.errors import Parameter, Remedy
from casebayes.tables.faults import RowFaults
from casebayes.tables.reading import TypedTable

# Day 0 or 1 of spreadsheets, SQL Server, SAS and Unix, and the usual ways to write "never".
_PLACEHOLDERS = [
    *(date(1900, 1, 1), date(1900, 1, 2), date(1901, 1, 1), date(1904, 1, 1), date(1960, 1, 1)),
    *(date(1969, 12, 31), date(1970, 1, 1), date(2079, 6, 6), date(2099, 12, 31), date(2100, 1, 1)),
]
_YEAR = 365
_FAR, _ABSURD = 5 * _YEAR, 50 * _YEAR
_SLACK = timedelta(60)
_MISSING_CODES = [
    *(9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 8888, 9998, 9999, 99_999, 999_999, 99.9, 999.9),
    *(-1, -7, -8, -9, -77, -88, -98, -99, -999, -9999),
]


def check_dates(
    table: TypedTable, columns: Sequence[str], faults: RowFaults, may_be_old: pl.Series | None = None
) -> None:
    """Placeholders, and years mistyped far before the rest. Rows that ``may_be_old`` are background."""
    for name in columns:
        if name not in table.found or not table.doubts(name):
            continue
        days = table.series(name)
        early = {} if check_placeholders(table, name, faults) else _early_strays(days)
        if early:
            strays = days.is_in(list(early))
            if may_be_old is not None:
                strays &= ~may_be_old | days.is_in([day for day, gap in early.items() if gap > _ABSURD])
            _add(table, name, strays, "is years before the other dates, so its year looks mistyped", faults)


def check_placeholders(table: TypedTable, name: str, faults: RowFaults, before: date = date.max) -> bool:
    """Whether a column has placeholders, of those ``before`` a date: 1 January 1970 may be a birthday."""
    days = table.series(name)
    found = days.filter(days.is_in([day for day in _PLACEHOLDERS if day < before])).unique()
    for day in found if table.doubts(name) else ():
        blank = Remedy("to read it as blank, use", Parameter("missing", str(day)))
        _add(table, name, days == day, "is a placeholder for a missing date", faults, blank)
    return not found.is_empty()


def check_not_future(
    table: TypedTable, columns: Sequence[str], faults: RowFaults, as_of: date | None = None
) -> None:
    """Dates after both tomorrow and ``as_of``. Tomorrow is today somewhere."""
    latest = max(date.today() + timedelta(1), as_of or date.min)
    for name in columns:
        if name in table.found and table.doubts(name):
            _add(table, name, table.series(name) > latest, "is in the future", faults)


def last_followed(dated: pl.DataFrame) -> date:
    """The latest date, as the end of everyone's follow-up, unless a few rows lie long after all the rest.

    Each row of ``dated`` has a ``line``, a ``date`` and the number of ``rows`` that it stands for.
    """
    by_date = dated.group_by("date").agg(pl.col("rows").sum()).sort("date")
    days, total = by_date["date"], int(by_date["rows"].sum())
    gaps = np.diff(days.to_physical().to_numpy())
    few = total - by_date["rows"].cum_sum().to_numpy()[:-1] <= max(2, total // 100)
    cuts = np.flatnonzero(
        few & (gaps > max(_YEAR // 2, 3 * gaps[~few].max(initial=0), gaps[~few].sum() // 10))
    )
    if len(cuts) and total >= 20 and len(days) >= 4:
        end, faults = days[int(cuts[0])], RowFaults()
        faults.add(
            dated.filter(pl.col("date") > end),
            lambda row: f"{row['date']} is long after the other dates, which end on {end}; correct it",
            "date",
            Remedy("or give the day to which cases were followed with", Parameter("as_of")),
        )
        faults.raise_any("A stray date would stretch every open case's follow-up.")
    latest: date = days[-1]
    return latest


def check_missing_codes(table: TypedTable, name: str, numbers: pl.Series, faults: RowFaults) -> None:
    """Numbers such as 999 or -9, where they lie far outside the rest. ``numbers`` is by row."""
    if not table.doubts(name):
        return
    coded = numbers.is_in([float(code) for code in _MISSING_CODES]).fill_null(False)
    if not coded.any():
        return
    usual = numbers.filter(~coded | (numbers == 9)).drop_nulls().to_numpy()
    for code, count in numbers.filter(coded).value_counts().sort(numbers.name).iter_rows():
        rest = usual[usual != code]
        if len(rest) >= 3 and _is_outside(code, count, rest.min(), rest.max()):
            problem = f"lies far outside the other numbers ({rest.min():g} to {rest.max():g}), like a code"
            blank = Remedy("if it means a missing value, use", Parameter("missing", f"{code:g}"))
            _add(table, name, numbers == code, problem, faults, blank, shown=f"{code:g}")


def _is_outside(code: float, count: int, low: float, high: float) -> bool:
    if code < 0:  # -1 may be a step of a scale that passes through 0.
        return low >= (1 if code == -1 else 0) or low - code > 2 * (high - low)
    return code - high > 1.5 * max(high - low, 1) and code > 2 * high and (code > 9 or count > 1)


def _early_strays(days: pl.Series) -> dict[date, int]:
    """Dates that a wide gap cuts off from most rows, each with its distance in days from those."""
    counted = days.filter(days <= date.today() + timedelta(1)).alias("day").value_counts().sort("day")
    distinct, before = counted["day"].to_list(), counted["count"].cum_sum().to_list()
    cuts = [
        at
        for at in range(1, len(distinct))
        if (distinct[at] - distinct[at - 1]).days > _FAR and 2 * before[at - 1] <= before[-1]
    ]
    if not cuts:
        return {}
    first, last = distinct[cuts[-1]], distinct[-1]
    are_few = 3 * before[cuts[-1] - 1] <= before[-1]
    return {
        day: (first - day).days
        for day in distinct[: cuts[-1]]
        if (first - day).days > _ABSURD or (are_few and _one_slip_from(day, first - _SLACK, last + _SLACK))
    }


def _one_slip_from(day: date, first: date, last: date) -> bool:
    """Whether changing one digit of its year, or swapping two, would put a date in this span."""
    for year in range(first.year, last.year + 1):
        typed, meant = str(day.year), str(year)
        is_slip = sum(map(str.__ne__, typed, meant)) == 1 or sorted(typed) == sorted(meant)
        if is_slip and first <= date(year, day.month, min(day.day, 28)) <= last:
            return True
    return False


def _add(
    table: TypedTable,
    name: str,
    faulty: pl.Series,
    problem: str,
    faults: RowFaults,
    *remedies: Remedy,
    shown: str | None = None,
) -> None:
    rows = pl.DataFrame([table.lines, table.series(name).alias("cell")]).filter(faulty)
    keep = Remedy("if it is right, use", Parameter("trust", table.found.get(name, name)))
    faults.add(rows, lambda row: f"{shown or row['cell']} {problem}", name, *remedies, keep)
