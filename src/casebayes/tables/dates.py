"""Text as dates, with one order of day and month for a whole file."""

import re
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import polars as pl

from casebayes.errors import InputError, Parameter, Remedy, quote
from casebayes.tables.cells import FEW, map_spellings, tidy
from casebayes.tables.schema import DateOrder

EARLIEST, LATEST = date(1900, 1, 1), date(2199, 12, 31)

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
}
# Understood by both Python and Polars. The date is taken as written, whatever the time zone.
_TIME = (
    r"(?i)(?:T|,? +(?:at )?)(?:[01]?[0-9]|2[0-3]):[0-5][0-9](?::[0-6][0-9](?:[.,][0-9]+)?)?(?: ?[ap]m)?"
    r"(?: ?(?:Z|UTC|GMT|[A-Z]{1,3}T))?(?: ?[+-][0-9]{2}(?::?[0-9]{2})?)?\s*$"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_UNAMBIGUOUS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?|[a-z]+)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_WEEKDAY}{_DAY}[-/. ]*(?P<month>[a-z]+)[-/., ]*{_YEAR}",
        rf"{_WEEKDAY}(?P<month>[a-z]+)[-/. ]+{_DAY}[-/, ]+{_YEAR}",
    )
]
_DAY_AND_MONTH = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?{_YEAR}")
_ORDER = Parameter("date_order")
_LONGEST_DATE = 60
_FIRST_SHORT_YEAR = 69  # As in POSIX, 69 is 1969 and 68 is 2068.


class _Readings(NamedTuple):
    """What one spelling means in each order. ``ymd`` is only for spellings such as 26/01/05."""

    dmy: date | None = None
    mdy: date | None = None
    ymd: date | None = None


def read_dates(
    name: str, columns: Mapping[str, pl.Series], lines: pl.Series, order: DateOrder | None
) -> dict[str, pl.Series]:
    """Read a file's text columns of dates together. A cell that is no date is null."""
    days, readings = _spellings(columns)
    settled = order or _settle(name, readings, days, lines)
    meanings = {text: getattr(reading, settled) for text, reading in readings.items()}
    return {column: map_spellings(cells, meanings.get, pl.Date) for column, cells in days.items()}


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
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return f"{quote(text)} looks like a spreadsheet's serial number; format the column as dates"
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
    if ":" in text:
        text = re.sub(_TIME, "", text)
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
