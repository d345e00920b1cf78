"""Counted rows to the steps of a hidden Markov chain: one for each period with news.

This adds silences on watched channels and the exposure of complete logs, and splits periods at overrides.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from casebayes.evidence.deduplication import DuplicateStatus
from casebayes.evidence.pooling import OBSERVATION as OBSERVATION
from casebayes.evidence.pooling import observe, pool, rank, write_events, write_layers
from casebayes.evidence.rows import LONG_AGO, NEVER, Kind, first_day_at, period_at
from casebayes.evidence.vocabulary import Form
from casebayes.kernels import Bools, Ints, Records, inner, kernel

WINDOW = np.dtype(
    [
        ("first_row", np.int64),
        ("end_row", np.int64),
        ("first_watch", np.int64),
        ("end_watch", np.int64),
        ("first_change", np.int64),  # of the circumstances in force
        ("end_change", np.int64),
        ("after", np.int64),  # the period to go on from, or LONG_AGO to begin at the first row
        ("until", np.int64),  # the period of the last step
        ("as_of", np.int64),  # a day
        ("without", np.int64),  # a report to leave out, or -1
        ("stand_in", np.int64),  # a retelling to count in its place, or -1
        ("assumed_opening", np.int64),  # a day, or NEVER
        ("was_open", np.bool_),  # before the first row
    ],
    align=True,
)
"""A stretch of one history to turn into steps."""


class Reset(IntEnum):
    """What replaces the state distribution in a step: an incident, or an override."""

    NONE = 0
    INCIDENT = 1
    FIRST_INCIDENT = 2  # in a history's first period, where nothing moves
    OVERRIDE = 3


OPEN, ANCHORED, SILENT, WAYS = range(4)
"""The ways in which a period can pass: with the case open, not open, or open and every complete log empty."""

STEP = np.dtype(
    [
        ("period", np.int32),
        ("gap", np.int32),  # periods that pass with no incident before the reset
        ("row", np.int32),  # the reset's
        ("move", np.uint32),  # how they pass: the way, plus WAYS × the circumstances' place in Evidence.sets
        ("reset", np.int8),
    ],
    align=True,
)
"""Time passes, then there may be a reset, then the step's observations are weighed.

A run of exposed periods with no news is one ``SILENT`` step. The period after it has a step of its own, with
its exposure as an observation.
"""


class CountingRules(NamedTuple):
    """What a model says about counting. The arrays are by channel."""

    forms: Ints
    most_per_period: Ints
    is_complete: Bools
    first_log: int
    """The channel that exposure is observed on: that of the first complete log, or -1 if there is none."""
    period_days: int


class StepArrays(NamedTuple):
    """Room for what ``assemble`` writes. The fields are those of ``Evidence``."""

    steps: Records
    step_offsets: Ints
    observations: Records
    sources: Records
    observation_offsets: Ints
    layers: Records


@kernel
def measure(rows: Records, watches: Records, windows: Records, period_days: int, stride: int) -> int:
    """A bound on the number of steps, and of observations, in the windows. Complete logs can double it."""
    bound = 0
    for window in windows:
        bound += 2 * (window.end_row - window.first_row) + window.end_change - window.first_change + 2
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
def _begin_step(step: np.void, period: int, gap: int, move: int, reset: Reset, row: int) -> None:
    step["period"], step["gap"], step["move"] = period, gap, move
    step["reset"], step["row"] = reset.value, row


@inner
def _count_together(
    members: Ints,
    rows: Records,
    rules: CountingRules,
    pooled_at: Ints,
    begun: float,
    exposed_under: int,
    out: StepArrays,
    made: int,
    layers_made: int,
) -> tuple[int, int]:
    """Write the events and the layers of a step's counts and events. Gives the two new totals."""
    rank(members, rows)
    first = 0
    while first < len(members):
        channel, end = rows[members[first]].target, first
        while end < len(members) and rows[members[end]].target == channel:
            end += 1
        own = members[first:end]
        if rules.forms[channel] == Form.EVENT:
            most, is_complete = rules.most_per_period, rules.is_complete
            made = write_events(
                own, rows, most, is_complete, exposed_under, out.observations, out.sources, made
            )
        elif rows[own[0]].credibility != rows[own[-1]].credibility:
            out.observations[pooled_at[channel]].detail = layers_made
            layers_made = write_layers(own, rows, begun, out.layers, layers_made)
        first = end
    return made, layers_made


@kernel
def assemble(
    rows: Records,
    status: Records,
    is_open: Bools,
    watches: Records,
    changes: Records,
    windows: Records,
    rules: CountingRules,
    stride: int,
    out: StepArrays,
) -> int:
    """Fill in ``out``: a step for each period with news, and one at least every ``stride`` periods.

    Gives the number of places used in ``out.layers``, of which the first stays empty.
    """
    steps, observations, sources, period_days = out.steps, out.observations, out.sources, rules.period_days
    reported_in = np.full(len(rules.forms), -1)  # by channel: the first step of the last period with a row
    pooled_at, members = np.full(len(rules.forms), -1), np.empty(len(rows), np.int64)
    step = made = 0
    layers_made = 1
    for number, window in enumerate(windows):
        start, live, previous, now_open = window.first_row, window.first_watch, window.after, window.was_open
        change, in_force, restrained = window.first_change, 0, False
        is_first = previous == LONG_AGO
        if is_first:
            previous = period_at(rows[start].day, period_days) - 1 if start < window.end_row else window.until
        logged_until = period_at(window.as_of, period_days) if rules.first_log >= 0 else LONG_AGO
        while previous < window.until:
            period = min(window.until, previous + stride)
            if start < window.end_row:
                period = min(period, period_at(rows[start].day, period_days))
            while change < window.end_change and changes[change].day < first_day_at(
                previous + 1, period_days
            ):
                in_force, restrained = changes[change].set, changes[change].restrained
                change += 1
            if change < window.end_change:
                period = min(period, period_at(changes[change].day, period_days))
            is_exposed = previous < logged_until and not restrained
            is_exposed &= window.assumed_opening < first_day_at(period, period_days) if is_first else now_open
            if is_exposed:
                period = min(period, logged_until)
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
            restrained_from = LONG_AGO if restrained else NEVER
            for coming in range(change, window.end_change):
                if changes[coming].day > last_day:
                    break
                if changes[coming].restrained:
                    restrained_from = min(restrained_from, changes[coming].day)

            move = WAYS * in_force + OPEN if now_open else ANCHORED
            exposed_under = in_force + 1 if is_exposed else 0
            if is_exposed:
                if period > previous + 1:
                    silent = WAYS * in_force + SILENT
                    _begin_step(steps[step], period - 1, period - 1 - previous, silent, Reset.NONE, -1)
                    step, previous = step + 1, period - 1
                    out.observation_offsets[step] = made
                exposed_to, exposure = min(last_day, window.as_of, restrained_from), observations[made]
                observe(observations, sources, made, rows, window.first_row, 0.0, exposed_to)
                exposure.channel, exposure.detail, exposure.credibility = rules.first_log, exposed_under, 0.0
                exposure.coverage = exposed_to - last_day + period_days
                made += 1

            end, incident = start, -1
            while end < window.end_row and rows[end].day <= last_day:
                if rows[end].kind == Kind.INCIDENT:
                    incident = end
                elif rows[end].kind == Kind.REPORT and end != window.without:
                    reported_in[rows[end].target] = step
                end += 1
            gap = 0 if is_first else period - previous
            if incident < 0:
                _begin_step(steps[step], period, gap, move, Reset.NONE, -1)
            else:
                reset = Reset.FIRST_INCIDENT if is_first else Reset.INCIDENT
                _begin_step(steps[step], period, max(gap - 1, 0), move, reset, incident)

            # Overrides come last in their day, and silences are dated on the period's last day.
            first_step, silences_due = step, restrained_from == NEVER
            held, needs_ranking = 0, False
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
                            observe(observations, sources, made, rows, watch.row, 0.0, last_day)
                            made += 1
                if splits or at == end:
                    if needs_ranking:
                        made, layers_made = _count_together(
                            members[:held],
                            rows,
                            rules,
                            pooled_at,
                            begun,
                            exposed_under,
                            out,
                            made,
                            layers_made,
                        )
                    step, held, needs_ranking = step + 1, 0, False
                    out.observation_offsets[step] = made
                    if splits:
                        _begin_step(steps[step], period, 0, move, Reset.OVERRIDE, at)
                elif rows[at].kind == Kind.REPORT and (
                    at == window.stand_in or (status[at] == DuplicateStatus.COUNTED and at != window.without)
                ):
                    channel = rows[at].target
                    form = rules.forms[channel]
                    if form in (Form.COUNT.value, Form.EVENT.value):
                        members[held] = at
                        held += 1
                    if form == Form.EVENT:
                        needs_ranking = True
                        continue
                    if form == Form.COUNT and pooled_at[channel] >= out.observation_offsets[step]:
                        needs_ranking |= pool(observations, sources, pooled_at[channel], rows, at)
                    else:
                        observe(observations, sources, made, rows, at, rows[at].value, rows[at].day)
                        pooled_at[channel] = made
                        made += 1
                    pooled = observations[pooled_at[channel]]
                    pooled.coverage = min(pooled.coverage, begun)
            if end > start:
                now_open = is_open[end - 1]
            start, previous, is_first = end, period, False
        out.step_offsets[number + 1] = step
    return layers_made
