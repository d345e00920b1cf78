"""Text as dates, with one order of day and month for a whole file."""

import re
from collections.abc import Collection, Mapping
from datetime import date, timedelta
from functools import cache, partial
from typing import NamedTuple

import polars as pl

from casebayes.errors import InputError, Parameter, Remedy, quote
from casebayes.tables.cells import FEW, map_spellings, spelt_out, tidy
from casebayes.tables.grid import Grid
from casebayes.tables.schema import DateOrder

EARLIEST, LATEST = date(1900, 1, 1), date(2199, 12, 31)

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
}
# Understood by both Python and Polars. The date is taken as written, whatever the time zone.
_TIME = (
    r"(?i)(?:[T:_-]|,?\s+(?:at |- )?)(?P<hour>[01]?[0-9]|2[0-3])[:.](?P<minute>[0-5][0-9])"
    r"(?:[:.](?P<second>[0-6][0-9])(?:[.,:](?P<fraction>[0-9]+))?)?(?:\s?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:Z|UTC|[A-Z]{1,4}T)\b)?(?: ?(?P<sign>[+-])(?P<hours>[0-9][0-9]?)(?::?(?P<minutes>[0-9]{2}))?\b)?"
    r"(?: ?\[?[A-Z]+/[A-Z_/]+\]?| \([A-Z ]+\)| UTC)?"
)
_BASIC_TIMESTAMP = r"^([0-9]{8})T?([0-9]{2})([0-9]{2})([0-9]{2})Z?$"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_UNAMBIGUOUS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/. ])(?P<month>\d\d?|[a-z]+)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_WEEKDAY}{_DAY}[-/. ]*(?P<month>[a-z]+)[-/., ]*{_YEAR}",
        rf"{_WEEKDAY}(?P<month>[a-z]+)[-/. ]+{_DAY}[-/, ]+{_YEAR}",
    )
]
_DAY_AND_MONTH = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?{_YEAR}")
_ORDER = Parameter("date_order")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_SERIAL = r"^([0-9]{5})(?:[.,]([0-9]+))?$"
_DAY_ZERO = date(1899, 12, 30)
# 1990 to 2099. Today's day numbers in R, SAS and Stata are lower, and count from other years.
_SERIALS = range(32_874, 73_051)
_LONGEST_DATE = 90
_ROWS_SAMPLED = 200
_FIRST_SHORT_YEAR = 69  # As in POSIX, 69 is 1969 and 68 is 2068.


class _Readings(NamedTuple):
    """What one spelling means in each order. ``ymd`` is only for spellings such as 26/01/05."""

    dmy: date | None = None
    mdy: date | None = None
    ymd: date | None = None


def read_dates(
    grid: Grid, columns: Mapping[str, pl.Series], order: DateOrder | None, births: Collection[str] = ()
) -> dict[str, pl.Series]:
    """Read a file's text columns of dates together. A cell that is no date is null."""
    days, readings = _spellings(columns)
    settled = order or _settle(grid.name, readings, days, grid.lines)
    day_zero = date(1904, 1, 1) if grid.counts_from_1904 else _DAY_ZERO

    def meaning(text: str, is_birth: bool) -> date | None:
        day: date | None = getattr(readings[text], settled)
        if day is None and (serial := re.match(_SERIAL, tidy(text))):
            return day_zero + timedelta(int(serial[1])) if is_birth or int(serial[1]) in _SERIALS else None
        if is_birth and day and day > date.today() and str(day.year) not in text:
            return _date(str(day.year - 100), str(day.month), str(day.day))
        return day

    return {
        column: map_spellings(cells, cache(partial(meaning, is_birth=column in births)), pl.Date)
        for column, cells in days.items()
    }


def possible_dates(text: str) -> set[date]:
    """What a spelling may mean, under either order of day and month."""
    return {day for day in _readings(text)[:2] if day}


def half_swapped(text: pl.Series) -> pl.Series | None:
    """The cells whose day and month a spreadsheet seems to have swapped, if any.

    One that expects the other order makes date cells of those with a day up to 12, and text of the rest.
    """
    head = text.drop_nulls().head(_ROWS_SAMPLED)
    if len({bool(_ISO.match(cell) or re.match(_SERIAL, cell)) for cell in head}) < 2:
        return None
    days, swappable, left = _without_times(text), [], False
    for spelling in days.unique().drop_nulls():
        reading, serial = _readings(spelling), re.match(_SERIAL, spelling)
        day = _DAY_ZERO + timedelta(int(serial[1])) if serial else _ISO.match(spelling) and reading.dmy
        if day and day.day > 12:
            return None
        if day and day.day != day.month:
            swappable.append(spelling)
        elif not day and reading.dmy != reading.mdy:
            if reading.dmy and reading.mdy:
                return None
            left = True
    return days.is_in(swappable).fill_null(False) if left and swappable else None


def seconds_of_day(cells: pl.Series) -> pl.Series:
    """Each cell's time of day, less its offset from UTC, or null if it has none. Only the order matters."""
    text = spelt_out(cells).str.strip_chars().str.replace(_BASIC_TIMESTAMP, "$1 $2:$3:$4")
    parts = text.str.extract_groups(_TIME).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64)

    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "p"))
    offset = (number("hours") * 60 + number("minutes").fill_null(0)) * (1 - 2 * (pl.col("sign") == "-"))
    seconds = number("second").fill_null(0) + ("0." + pl.col("fraction")).cast(pl.Float64).fill_null(0)
    clock = parts.select((hour * 60 + number("minute") - offset.fill_null(0)) * 60 + seconds).to_series()
    return clock.fill_null(("0." + text.str.extract(_SERIAL, 2)).cast(pl.Float64) * 86_400)


def order_of(name: str, columns: Mapping[str, pl.Series], lines: pl.Series) -> DateOrder:
    """The order that these columns show, for a file that is then read a part at a time."""
    days, readings = _spellings(columns)
    return _settle(name, readings, days, lines)


def _spellings(columns: Mapping[str, pl.Series]) -> tuple[dict[str, pl.Series], dict[str, _Readings]]:
    days = {column: _without_times(text) for column, text in columns.items()}
    spellings = {text for cells in days.values() for text in _distinct(cells) if text is not None}
    return days, {text: _readings(text) for text in spellings}


def date_problem(cell: object) -> str:
    """Why a cell was not read as a date."""
    text = tidy(str(cell))
    if any(_readings(text)[:2]):
        return f"{quote(text)} has its day and month the other way round from the order given"
    if re.match(_SERIAL, text):
        return f"{quote(text)} could be a count of days from 1900, 1960 or 1970; format the column as dates"
    return f"{quote(text)} is not a date from {EARLIEST.year} to {LATEST.year}, such as 2026-03-31"


def _distinct(cells: pl.Series) -> list[str | None]:
    return (cells if len(cells) <= FEW else cells.unique()).to_list()


def _without_times(text: pl.Series) -> pl.Series:
    """Strip times of day, so that millions of distinct timestamps leave few distinct dates to parse."""
    if len(text) <= FEW or not (text.str.len_bytes() > len("2026-03-31")).any():
        return text
    return text.str.replace(_TIME, "")


def _readings(spelling: str) -> _Readings:
    if len(text := tidy(spelling)) > _LONGEST_DATE:
        return _Readings()
    text = re.sub(_TIME, "", re.sub(_BASIC_TIMESTAMP, r"\1", text), count=1)
    text = " ".join(text.lower().split())
    for pattern in _UNAMBIGUOUS:
        if found := pattern.fullmatch(text):
            day = _date(found["year"], found["month"], found["day"])
            return _Readings(day, day)
    if found := _DAY_AND_MONTH.fullmatch(text):
        first, _, second, last = found.groups()
        year_first = _date(first, second, last) if len(first) == len(last) == 2 else None
        return _Readings(_date(last, second, first), _date(last, first, second), year_first)
    return _Readings()


def _date(year: str, month: str, day: str) -> date | None:
    full_year = int(year)
    if len(year) == 2:
        full_year += 1900 if full_year >= _FIRST_SHORT_YEAR else 2000
    try:
        found = date(full_year, _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None
    return found if EARLIEST <= found <= LATEST else None


def _settle(
    name: str, readings: Mapping[str, _Readings], days: Mapping[str, pl.Series], lines: pl.Series
) -> DateOrder:
    def example(spellings: list[str]) -> str:
        position, column = min(
            (found[0], column)
            for column, cells in days.items()
            if len(found := cells.is_in(spellings).arg_true())
        )
        return f"{quote(days[column][position])} (row {lines[position]}, {column})"

    varying = {text: each for text, each in readings.items() if each.dmy != each.mdy}
    day_first = [text for text, each in varying.items() if each.mdy is None]
    month_first = [text for text, each in varying.items() if each.dmy is None]
    if day_first and month_first:
        raise InputError(
            f"{name} mixes date orders: {example(day_first)} has the day first and {example(month_first)} "
            "the month first. Write them all one way.",
            remedies=[Remedy("to list the rows that differ, use", _ORDER)],
        )
    if varying and not day_first and not month_first:
        raise InputError(
            f"{name}: {example(list(varying))} could have the day or the month first, and no other date "
            "settles it.",
            remedies=[Remedy("say which with", _ORDER)],
        )
    if day_first and _year_may_be_first(list(varying.values())):
        raise InputError(
            f"{name}: {example(day_first)} could have the day or the year first. Write the years in full.",
            remedies=[Remedy("if the day is first, use", Parameter("date_order", "dmy"))],
        )
    return "mdy" if month_first else "dmy"


def _year_may_be_first(readings: list[_Readings]) -> bool:
    """26/01/05 and 26/06/23 are likelier to be two days of 2026 than the 26th of a month twice."""
    if not all(each.ymd for each in readings):
        return False
    years_if_first = {each.ymd.year for each in readings if each.ymd}
    return len(years_if_first) <= len({each.dmy.year for each in readings if each.dmy})
