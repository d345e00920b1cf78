"""Which circumstances are in force on each day: in a case's past, and in its forecast.

A *set* of circumstances is a bit mask, with bit ``i`` for the model's ``i``-th circumstance.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from casebayes.evidence.interning import intern_columns, intern_ragged
from casebayes.evidence.reports import Reports
from casebayes.evidence.rows import LONG_AGO, NEVER, ROW
from casebayes.evidence.views import select_circumstances
from casebayes.kernels import Bools, Ints, Records, kernel, offsets_of, owners
from casebayes.model import Model

Schedule = tuple[tuple[int, int], ...]
"""The circumstances of a forecast: how many of its days have passed at each change, and the set from then on.

It begins with no circumstances, so ``()`` has none throughout and ``((0, 1), (10, 0))`` has the first for ten
days.
"""

CHANGE = np.dtype([("day", np.int64), ("set", np.int64), ("restrained", np.bool_)], align=True)
"""From this day, this set is in force. ``set`` is a place in ``Circumstances.sets``."""

_NO_ROWS, _NO_CHANGES, _JUST_THE_EMPTY_SET = np.empty(0, ROW), np.empty(0, CHANGE), np.zeros(1, np.int64)


class Outlook(NamedTuple):
    """The circumstances ahead of one case, for any horizon. A restraint that is in doubt is left out."""

    planned: Schedule = ()
    unplanned: Schedule = ()
    """If no plan comes about. A risk is the higher of the two."""
    restrained: bool = False
    """A restraint is in force on the day of the result."""

    def at_large(self, restraints: int) -> "Outlook":
        """With every restraint in the set ``restraints`` left out."""
        return Outlook(*(_tidy([(day, on & ~restraints) for day, on in each]) for each in self[:2]))  # type: ignore[arg-type]


class Outlooks(NamedTuple):
    """The outlooks of many views, of which most are alike."""

    distinct: list[Outlook]
    of_view: Ints


class Timeline(NamedTuple):
    """For each view, the days on which the set in force changes, and the set from each."""

    offsets: Ints
    days: Ints
    sets: Ints

    def on(self, days: Ints) -> Ints:
        """By view: the set in force on its day."""
        view = owners(self.offsets)
        passed = np.bincount(view[self.days <= days[view]], minlength=len(days))
        return np.where(passed > 0, np.append(0, self.sets)[self.offsets[:-1] + passed], 0)


def names_in(model: Model, circumstances: int) -> tuple[str, ...]:
    """The names of a set's members, in file order."""
    return tuple(name for bit, name in enumerate(model.circumstances) if circumstances >> bit & 1)


def members_of(sets: Ints, count: int) -> Bools:
    """``[sets, count]``: whether each set holds each of a model's ``count`` circumstances."""
    return np.asarray(sets[:, None] >> np.arange(count) & 1, bool)


def within(schedule: Schedule, horizon: float) -> Schedule:
    """Just the changes that fall within the horizon."""
    return tuple(change for change in schedule if change[0] < horizon)


class Circumstances:
    """The circumstance rows of some views, plans included, and what follows from them."""

    def __init__(
        self, reports: Reports, views: Records, history_rows: Records, history_offsets: Ints
    ) -> None:
        self._vocabulary, self._views = reports.vocabulary, views
        self._history_rows, self._history_offsets = history_rows, history_offsets
        self.rows, self.offsets = _NO_ROWS, np.zeros(len(views) + 1, np.int64)
        if reports.model.circumstances and len(reports.circumstance_rows[0]):
            self.rows, self.offsets = select_circumstances(*reports.circumstance_rows, views)

        self.sets, self.changes, self.change_offsets = _JUST_THE_EMPTY_SET, _NO_CHANGES, self.offsets
        if len(self.rows):
            known = self._unplanned
            sets = np.append(0, known.sets)
            numbers, firsts = intern_columns(sets)
            self.sets, self.change_offsets = sets[firsts], known.offsets
            self.changes = np.empty(len(known.days), CHANGE)
            self.changes["day"], self.changes["set"] = known.days, numbers[1:]
            self.changes["restrained"] = known.sets & self._vocabulary.restraints

    @cached_property
    def is_ignored(self) -> Bools:
        """By row: it starts a restraint that is not known to hold."""
        rows = self.rows
        unsure = (rows["recorded"] < rows["day"]) | (
            rows["credibility"] < self._vocabulary.model.default_credibility
        )
        return self._starts_restraint & (unsure | self._is_later)

    @cached_property
    def is_plan(self) -> Bools:
        """By row: it is dated after the as-of date, and may shape the forecast."""
        return self._is_later & ~self.is_ignored

    @cached_property
    def in_force(self) -> Ints:
        """By view: the set in force on the day of its result."""
        return self._unplanned.on(self._views["until"])

    @cached_property
    def last_incident(self) -> Ints:
        """By view: the day of its latest incident or incident event, or ``LONG_AGO``."""
        rows, last = self._history_rows, np.full(len(self._views), LONG_AGO)
        incidents = np.flatnonzero(self._vocabulary.are_incidents(rows))
        np.maximum.at(
            last, self._history_offsets.searchsorted(incidents, "right") - 1, rows["day"][incidents]
        )
        return last

    @cached_property
    def in_doubt(self) -> Ints:
        """By view: the set of restraints in force whose latest start has an incident after it."""
        starts = np.flatnonzero(self._starts_restraint & ~self.is_ignored)
        view, rows = self._view_of_row[starts], self.rows[starts]
        since, unbroken = rows["day"] >= self.last_incident[view], np.zeros(len(self._views), np.int64)
        np.bitwise_or.at(unbroken, view[since], np.int64(1) << rows["target"][since])
        return self.in_force & self._vocabulary.restraints & ~unbroken

    @cached_property
    def release(self) -> Ints:
        """By view: if it is restrained, the first day on which it is due not to be; otherwise ``NEVER``."""
        timeline, restraints = self._planned, self._vocabulary.restraints
        view, release = owners(timeline.offsets), np.full(len(self._views), NEVER)
        free = (timeline.days > self._views["until"][view]) & (timeline.sets & restraints == 0)
        np.minimum.at(release, view[free], timeline.days[free])
        return np.where(self.in_force & restraints, release, NEVER)

    @cached_property
    def outlooks(self) -> Outlooks:
        """The schedule of circumstances that each view's forecast assumes."""
        if not len(self.rows):
            return Outlooks([Outlook()], np.zeros(len(self._views), np.int64))
        unplanned, of_unplanned = self._schedules(self._unplanned)
        planned, of_planned = (
            self._schedules(self._planned) if self.is_plan.any() else (unplanned, of_unplanned)
        )
        restrained = self.in_force & self._vocabulary.restraints != 0
        of_view, firsts = intern_columns(of_planned, of_unplanned, restrained)
        chosen = zip(*(each[firsts].tolist() for each in (of_planned, of_unplanned, restrained)), strict=True)
        return Outlooks(
            [Outlook(planned[one], unplanned[other], held) for one, other, held in chosen], of_view
        )

    @cached_property
    def _view_of_row(self) -> Ints:
        return owners(self.offsets)

    @cached_property
    def _is_later(self) -> Bools:
        return np.asarray(self.rows["day"] > self._views["as_of"][self._view_of_row])

    @cached_property
    def _starts_restraint(self) -> Bools:
        restrains = np.int64(self._vocabulary.restraints) >> self.rows["target"] & 1
        return np.asarray((self.rows["value"] > 0) & (restrains > 0))

    @cached_property
    def _unplanned(self) -> Timeline:
        return self._timeline(~self.is_ignored & ~self.is_plan)

    @cached_property
    def _planned(self) -> Timeline:
        return self._timeline(~self.is_ignored) if self.is_plan.any() else self._unplanned

    def _timeline(self, kept: Bools) -> Timeline:
        vocabulary, offsets = self._vocabulary, offsets_of(kept.astype(np.int64))[self.offsets]
        return Timeline(*_trace(self.rows[kept], offsets, vocabulary.lasts_days, vocabulary.restraints))

    def _schedules(self, timeline: Timeline) -> tuple[list[Schedule], Ints]:
        """The distinct schedules from the day after each result, and each view's place among them."""
        view = owners(timeline.offsets)
        passed = np.maximum(timeline.days - self._views["until"][view] - 1, 0)
        kept = (np.diff(view, append=-1) != 0) | (np.diff(passed, append=0) != 0)
        changes = np.stack([passed, timeline.sets & ~self.in_doubt[view]], axis=1)[kept]
        offsets = offsets_of(kept.astype(np.int64))[timeline.offsets]
        numbers, firsts = intern_ragged(changes.ravel(), 2 * offsets)
        return [_tidy(changes[offsets[at] : offsets[at + 1]].tolist()) for at in firsts.tolist()], numbers


def _tidy(changes: Sequence[Sequence[int]]) -> Schedule:
    """Without the changes that change nothing, so that like schedules are equal."""
    before = (0, *(on for _, on in changes))
    return tuple((day, on) for (day, on), last in zip(changes, before, strict=False) if on != last)


@kernel
def _trace(rows: Records, offsets: Ints, lasts_days: Ints, restraints: int) -> tuple[Ints, Ints, Ints]:
    """The fields of a ``Timeline``. Each row makes at most two changes: its own, and its running out."""
    ends = np.zeros(len(offsets), np.int64)
    days, sets = np.empty(2 * len(rows), np.int64), np.empty(2 * len(rows), np.int64)
    runs_out = np.empty(len(lasts_days), np.int64)
    made = 0
    for view in range(len(offsets) - 1):
        at, end, current = offsets[view], offsets[view + 1], 0
        while True:
            day = np.int64(rows[at].day if at < end else NEVER)
            for bit in range(len(runs_out)):
                if current >> bit & 1:
                    day = min(day, runs_out[bit])
            if day >= NEVER:
                break
            started = stopped = expired = 0
            while at < end and rows[at].day == day:
                if rows[at].value:
                    started |= 1 << rows[at].target
                    runs_out[rows[at].target] = min(day + lasts_days[rows[at].target], NEVER)
                else:
                    stopped |= 1 << rows[at].target
                at += 1
            for bit in range(len(runs_out)):
                if current >> bit & 1 and runs_out[bit] <= day:
                    expired |= 1 << bit
            # On one date the more worrying row wins: a restraint's stop, and any other's start.
            now = (current & ~stopped & ~expired | started) & ~(stopped & restraints)
            if now != current:
                days[made], sets[made], current = day, now, now
                made += 1
        ends[view + 1] = made
    return ends, days[:made], sets[:made]
