"""When a case was open, and when each of its channels was watched."""

import numpy as np

from casebayes.evidence.deduplication import outranks
from casebayes.evidence.rows import NEVER, Kind, of_kind, period_at
from casebayes.kernels import Bools, Ints, Records, kernel

WATCH = np.dtype(
    [
        ("row", np.int64),  # its start row
        ("first", np.int64),  # the watched periods, inclusive; there may be none
        ("last", np.int64),
        ("lapsed", np.int64),  # the day, if it ran out with nothing to end or renew it; else NEVER
    ]
)


@kernel
def mark_open(rows: Records, offsets: Ints, open_at_start: Bools, is_open: Bools) -> None:
    """Fill in, by row, whether the case was open at the end of the row's day."""
    for view in range(len(offsets) - 1):
        now_open = open_at_start[view]
        start = offsets[view]
        while start < offsets[view + 1]:
            end, opened, closed = start, False, False
            while end < offsets[view + 1] and rows[end].day == rows[start].day:
                opened |= rows[end].kind == Kind.OPENED
                closed |= rows[end].kind == Kind.CLOSED
                end += 1
            if opened != closed:
                now_open = opened
            for at in range(start, end):
                is_open[at] = now_open
            start = end


def find_watches(
    rows: Records, offsets: Ints, view: Ints, as_of: Ints, period_days: int, watch_days: int
) -> tuple[Records, Ints]:
    """A record for each start of a watch, in date order within each view, and their offsets."""
    starts = of_kind(rows, Kind.WATCH_START)
    watches = np.empty(len(starts), WATCH)
    watches["row"] = starts
    _bound_watches(rows, offsets, view, as_of, period_days, watch_days, watches)
    return watches, np.searchsorted(starts, offsets)


@kernel
def _bound_watches(
    rows: Records, offsets: Ints, view: Ints, as_of: Ints, period_days: int, watch_days: int, watches: Records
) -> None:
    for watch in watches:
        start, own = rows[watch.row], view[watch.row]
        watch.first = period_at(start.day - 1, period_days) + 1
        watch.last = min(
            period_at(start.day + watch_days - 1, period_days), period_at(as_of[own], period_days) - 1
        )
        same_day = watch.row
        while same_day > offsets[own] and rows[same_day - 1].day == start.day:
            same_day -= 1
        ended = False
        for at in range(same_day, offsets[own + 1]):
            row = rows[at]
            period = period_at(row.day, period_days)
            if ended and period > watch.last:
                break
            same_channel, later = row.target == start.target, row.day > start.day
            if (row.kind == Kind.WATCH_STOP and same_channel) or (row.kind == Kind.CLOSED and later):
                ended, watch.last = True, min(watch.last, period - 1)
            elif (
                row.kind == Kind.WATCH_START
                and same_channel
                and (later or outranks(row, start) or (at < watch.row and not outranks(start, row)))
            ):
                ended, watch.last = True, min(watch.last, period_at(row.day - 1, period_days))
        runs_out = start.day + watch_days
        watch.lapsed = runs_out if not ended and runs_out <= as_of[own] else NEVER
