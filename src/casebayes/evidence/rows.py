"""A report row as numbers, and the calendar that puts rows into periods."""

from datetime import date
from enum import IntEnum
from typing import TypeVar

import numpy as np

from casebayes.kernels import Ints, Records, inner

NEVER = np.iinfo(np.int32).max
"""The day of something that has not happened."""
LONG_AGO = np.iinfo(np.int32).min

_Whole = TypeVar("_Whole", int, Ints)

_EPOCH = date(1970, 1, 1).toordinal()
_FIRST_MONDAY = 4


class Kind(IntEnum):
    """What a row says. The comments give the meaning of its ``target`` and ``value``."""

    REPORT = 0  # a channel; 1 or 0, a number, or a row of the shares table
    NO_EVIDENCE = 1  # a channel; half of a lookup, or a report of no events
    OPTION = 2
    OPENED = 3
    CLOSED = 4
    WATCH_START = 5  # a channel
    WATCH_STOP = 6  # a channel
    INCIDENT = 7  # a state
    OVERRIDE = 8  # no target; a row of the shares table
    ADJUSTMENT = 9  # PRIOR and a row of the shares table, PACE and a factor, or a channel and its rate
    CIRCUMSTANCE = 10  # a circumstance; 1 for its start and 0 for its stop
    EARLIER_CIRCUMSTANCE = 11  # the same, carried into a later spell, whose history it does not begin


ROW = np.dtype(
    [
        ("value", np.float64),
        ("credibility", np.float64),
        ("coverage", np.float64),
        ("sequence", np.float64),
        ("origin", np.int32),  # a number for the text; 0 if blank
        ("position", np.int32),  # in the table that was read; -1 for an assumed opening
        ("day", np.int32),
        ("recorded", np.int32),
        ("withdrawn", np.int32),
        ("target", np.int32),
        ("kind", np.int8),
        ("flagged", np.bool_),  # a lookup answer that the model asks to have flagged
        ("has_recorded", np.bool_),  # the date of recording was given, and not assumed
    ],
    align=True,
)


def of_kind(rows: Records, kind: Kind) -> Ints:
    """The places of the rows of this kind."""
    # Compared with the member itself, NumPy would first widen every row's kind.
    places: Ints = (rows["kind"] == kind.value).nonzero()[0]
    return places


def day_of(when: date) -> int:
    """Days since 1970-01-01."""
    return when.toordinal() - _EPOCH


def date_of(day: int) -> date:
    return date.fromordinal(int(day) + _EPOCH)


def period_of(day: _Whole, period_days: int) -> _Whole:
    """Periods count from a Monday, so that weeks run Monday to Sunday."""
    return (day - _FIRST_MONDAY) // period_days


def first_day_of(period: _Whole, period_days: int) -> _Whole:
    return period * period_days + _FIRST_MONDAY


# The same two functions, for use inside kernels.
period_at = inner(period_of)
first_day_at = inner(first_day_of)
