"""Counted rows to steps: silences on watched channels, pooled counts, periods split by overrides."""

from enum import IntEnum

import numpy as np

from casebayes.evidence.deduplication import Fate
from casebayes.evidence.rows import LONG_AGO, Kind, first_day_at, period_at
from casebayes.kernels import Bools, Ints, Records, inner, kernel

WINDOW = np.dtype(
    [
        ("first_row", np.int64),
        ("end_row", np.int64),
        ("first_watch", np.int64),
        ("end_watch", np.int64),
        ("after", np.int64),  # the period to go on from, or LONG_AGO to begin at the first row
        ("until", np.int64),  # the period of the last step
        ("as_of", np.int64),  # a day
        ("without", np.int64),  # a report to leave out, or -1
        ("stand_in", np.int64),  # a retelling to count in its place, or -1
        ("was_open", np.bool_),  # before the first row
    ],
    align=True,
)
"""A stretch of one history to turn into steps."""


class Event(IntEnum):
    NONE = 0
    INCIDENT = 1
    FIRST_INCIDENT = 2  # in a history's first period, where nothing moves
    OVERRIDE = 3


STEP = np.dtype(
    [
        ("period", np.int32),
        ("gap", np.int32),  # periods that pass with no incident before the event
        ("row", np.int32),  # the event's
        ("event", np.int8),
        ("anchored", np.int8),  # 1 if the case was not open while they passed
    ],
    align=True,
)
"""Time passes, then there may be an event, then the step's observations are weighed."""

OBSERVATION = np.dtype(
    [("channel", np.int64), ("value", np.float64), ("credibility", np.float64), ("coverage", np.float64)]
)
SOURCE = np.dtype([("row", np.int32), ("day", np.int32)])
"""The row behind an observation (a watch's start, for a silence) and the last day that it speaks of."""


@kernel
def measure(rows: Records, watches: Records, windows: Records, period_days: int, stride: int) -> int:
    """A bound on the number of steps, and of observations, in the windows."""
    bound = 0
    for window in windows:
        bound += 2 * (window.end_row - window.first_row) + 1
        after = window.after
        if after == LONG_AGO:
            if window.first_row == window.end_row:
                continue
            after = period_at(rows[window.first_row].day, period_days) - 1
        bound += (window.until - after) // stride
        for watch in watches[window.first_watch : window.end_watch]:
            bound += max(0, min(watch.last, window.until) - max(watch.first - 1, after))
    return bound


@inner
def _observe(
    observations: Records, sources: Records, at: int, rows: Records, row: int, value: float, day: int
) -> None:
    observation = observations[at]
    observation.channel, observation.value = rows[row].target, value
    observation.credibility, observation.coverage = rows[row].credibility, rows[row].coverage
    sources[at].row, sources[at].day = row, day


@inner
def _pool(observations: Records, sources: Records, at: int, rows: Records, row: int) -> None:
    pool, count = observations[at], rows[row]
    if pool.value == 0 and count.value > 0:
        pool.credibility, sources[at].row = count.credibility, row
    elif pool.value == 0:
        pool.credibility = max(pool.credibility, count.credibility)
    else:
        pool.credibility += (count.credibility - pool.credibility) * count.value / (pool.value + count.value)
    pool.value += count.value
    pool.coverage += count.coverage
    sources[at].day = count.day


@inner
def _begin_step(step: np.void, period: int, gap: int, is_open: bool, event: Event, row: int) -> None:
    step["period"], step["gap"], step["anchored"] = period, gap, 0 if is_open else 1
    step["event"], step["row"] = event.value, row


@kernel
def assemble(
    rows: Records,
    fate: Records,
    is_open: Bools,
    watches: Records,
    windows: Records,
    is_count: Bools,
    period_days: int,
    stride: int,
    steps: Records,
    step_offsets: Ints,
    observations: Records,
    sources: Records,
    observation_offsets: Ints,
) -> None:
    """Fill in the last five arrays: a step for each period with news, and one at least every stride."""
    reported_in = np.full(len(is_count), -1)  # by channel: the first step of the last period with a row
    pooled_at = np.full(len(is_count), -1)
    step = made = 0
    for number, window in enumerate(windows):
        start, live, previous, now_open = window.first_row, window.first_watch, window.after, window.was_open
        is_first = previous == LONG_AGO
        if is_first:
            previous = period_at(rows[start].day, period_days) - 1 if start < window.end_row else window.until
        while previous < window.until:
            period = min(window.until, previous + stride)
            if start < window.end_row:
                period = min(period, period_at(rows[start].day, period_days))
            while live < window.end_watch and watches[live].last <= previous:
                live += 1
            end_live = live
            while end_live < window.end_watch and watches[end_live].first <= period:
                due = max(watches[end_live].first, previous + 1)
                if due <= watches[end_live].last:
                    period = min(period, due)
                end_live += 1
            last_day = first_day_at(period + 1, period_days) - 1
            begun = min(1.0, (window.as_of - last_day + period_days) / period_days)

            end, incident = start, -1
            while end < window.end_row and rows[end].day <= last_day:
                if rows[end].kind == Kind.INCIDENT:
                    incident = end
                elif rows[end].kind == Kind.REPORT and end != window.without:
                    reported_in[rows[end].target] = step
                end += 1
            gap = 0 if is_first else period - previous
            if incident < 0:
                _begin_step(steps[step], period, gap, now_open, Event.NONE, -1)
            else:
                event = Event.FIRST_INCIDENT if is_first else Event.INCIDENT
                _begin_step(steps[step], period, max(gap - 1, 0), now_open, event, incident)

            # Overrides come last in their day, and silences are dated on the period's last day.
            first_step, silences_due = step, True
            for at in range(start, end + 1):
                splits = (
                    at < end
                    and rows[at].kind == Kind.OVERRIDE
                    and (incident < 0 or rows[at].day > rows[incident].day)
                )
                if silences_due and (at == end or (splits and rows[at].day == last_day)):
                    silences_due = False
                    for watch in watches[live:end_live]:
                        channel = rows[watch.row].target
                        if watch.first <= period <= watch.last and reported_in[channel] != first_step:
                            _observe(observations, sources, made, rows, watch.row, 0.0, last_day)
                            made += 1
                if splits or at == end:
                    step += 1
                    observation_offsets[step] = made
                    if splits:
                        _begin_step(steps[step], period, 0, now_open, Event.OVERRIDE, at)
                elif rows[at].kind == Kind.REPORT and (
                    at == window.stand_in or (fate[at] == Fate.COUNTED and at != window.without)
                ):
                    channel = rows[at].target
                    if is_count[channel] and pooled_at[channel] >= observation_offsets[step]:
                        _pool(observations, sources, pooled_at[channel], rows, at)
                    else:
                        _observe(observations, sources, made, rows, at, rows[at].value, rows[at].day)
                        pooled_at[channel] = made
                        made += 1
                    pool = observations[pooled_at[channel]]
                    pool.coverage = min(pool.coverage, begun)
            if end > start:
                now_open = is_open[end - 1]
            start, previous, is_first = end, period, False
        step_offsets[number + 1] = step
