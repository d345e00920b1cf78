"""Cases cut into the histories that fitting and comparing use: one for each spell of follow-up."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from casebayes.evidence import Evidence, Histories, Reports, views_of
from casebayes.evidence.rows import LONG_AGO, NEVER, Kind, period_of
from casebayes.kernels import Bools, Ints, Records, offsets_of, owners
from casebayes.model.names import fold

ROUTINE_OPTIONS = ("routine", "routine_review", "none", "no_action", "do_nothing")
"""The options that are taken to change nothing, unless others are named."""


@dataclass(frozen=True)
class LeftOut:
    """Counts of what was left out of the histories that are used for fitting, by cause."""

    opinions: int
    """Overrides, judgements and cases' own adjustments."""
    outside_spells: int
    """Rows after a case's last closing, or before an incident that came before its opening."""
    under_intervention: int
    """Rows after an intervention began."""
    days_under_intervention: int
    interventions: dict[str, int]
    """Each option that ended a history, and how many it ended."""

    def __add__(self, other: "LeftOut") -> "LeftOut":
        return LeftOut(
            self.opinions + other.opinions,
            self.outside_spells + other.outside_spells,
            self.under_intervention + other.under_intervention,
            self.days_under_intervention + other.days_under_intervention,
            dict(sorted((Counter(self.interventions) + Counter(other.interventions)).items())),
        )


@dataclass(frozen=True)
class Spells:
    """Histories, each with at least one row. In ``reports`` each stands as a case, under its case's name."""

    reports: Reports
    opened: Ints
    ended: Ints
    left_out: LeftOut

    def __len__(self) -> int:
        return len(self.ended)

    @cached_property
    def views(self) -> Records:
        views = views_of(np.arange(len(self)), self.ended)
        # Assumed openings are already among the rows, at position -1, and must show.
        views["without_row"] = -2
        return views

    @cached_property
    def evidence(self) -> Evidence:
        return Histories(self.reports, self.views).evidence()

    def only(self, kept: Bools) -> "Spells":
        if kept.all():
            return self
        reports, lengths = self.reports, np.diff(self.reports.offsets)
        cases = [case for case, keep in zip(reports.cases, kept.tolist(), strict=True) if keep]
        rows, offsets = reports.rows.compress(kept.repeat(lengths)), offsets_of(lengths[kept])
        own = replace(reports, cases=cases, rows=rows, offsets=offsets)
        return Spells(own, self.opened[kept], self.ended[kept], self.left_out)


def spells_of(reports: Reports, as_of: int, routine: Collection[str] | None = ROUTINE_OPTIONS) -> Spells:
    """A spell runs from its opening to its closing or ``as_of``, with the unused rows before it as its past.

    Its first option that is not ``routine`` ends it early, since an intervention changes all that follows;
    with ``None``, no option does.
    """
    cases = Histories(reports, views_of(np.arange(len(reports.cases)), as_of))
    rows, case, is_open = cases.rows, cases.view_of_row, cases.is_open
    day = rows["day"].astype(np.int64)
    new_case = np.diff(case, prepend=-1) != 0
    # A case recorded before the date of its first row is open from the start.
    was_open = np.where(new_case, cases.assumed_opening[case] < day, np.roll(is_open, 1))
    new_day = new_case | (np.diff(day, prepend=0) != 0)
    # A case that is opened and closed on one date was followed for that day.
    opens = (
        np.logical_or.reduceat(rows["kind"] == Kind.OPENED, np.flatnonzero(new_day)) if len(rows) else new_day
    )
    closes = ((was_open[new_day] | opens) & ~is_open[new_day])[np.cumsum(new_day) - 1]
    begins = new_case | (new_day & np.roll(closes, 1))
    spell, firsts = np.cumsum(begins) - 1, np.flatnonzero(begins)

    def earliest(chosen: Bools) -> Ints:
        return np.minimum.reduceat(np.where(chosen, day, NEVER), firsts)

    opened, closed = earliest(is_open | closes), np.minimum(earliest(closes), as_of)
    intervening = _intervening(reports, rows, routine)
    ended = np.minimum(closed, earliest(intervening))

    # An incident that led to the opening was sure to be there, so it says nothing of how often they happen.
    period = period_of(day, reports.model.period_days)
    led_to_it = (rows["kind"] == Kind.INCIDENT) & (
        period <= period_of(opened, reports.model.period_days)[spell]
    )
    from_period = np.maximum.reduceat(np.where(led_to_it, period, LONG_AGO), firsts)

    is_opinion = np.isin(rows["kind"], (Kind.OVERRIDE, Kind.ADJUSTMENT)) | (
        (rows["kind"] == Kind.REPORT) & (rows["target"] >= reports.vocabulary.first_judgement)
    )
    outside = (opened == NEVER)[spell] | (period < from_period[spell])
    treated = ~outside & ((day > ended[spell]) | (ended < opened)[spell])
    kept = ~(is_opinion | outside | treated)
    lengths = np.bincount(spell[kept], minlength=len(firsts))
    is_circumstance = rows["kind"] == Kind.CIRCUMSTANCE
    used, written = lengths > 0, (rows["position"] >= 0) & ~is_opinion & ~is_circumstance

    cutting = np.flatnonzero(intervening & (day == ended[spell]) & (ended < closed)[spell] & ~outside)
    cutting = cutting[np.unique(spell[cutting], return_index=True)[1]]
    options = reports.frame["value"].gather(rows["position"][cutting])
    left_out = LeftOut(
        opinions=int(is_opinion.sum()),
        outside_spells=int((outside & written).sum()),
        under_intervention=int((treated & written).sum()),
        days_under_intervention=int(np.maximum(closed - np.maximum(ended, opened), 0).sum()),
        interventions=dict(sorted(options.value_counts().iter_rows())),
    )
    names = [reports.cases[number] for number in case[firsts[used]].tolist()]
    own = replace(reports, cases=names, rows=rows.compress(kept), offsets=offsets_of(lengths[used]))
    if is_circumstance.any():
        first_kept = np.flatnonzero(kept)[own.offsets[:-1]]
        own = _with_earlier_circumstances(own, cases, np.flatnonzero(is_circumstance), first_kept)
    return Spells(own, opened[used], ended[used], left_out)


def _with_earlier_circumstances(spells: Reports, cases: Histories, places: Ints, first_rows: Ints) -> Reports:
    """Put before each spell its case's earlier circumstance rows: a weapon outlasts the closing of a file.

    ``places`` are those of all circumstance rows in ``cases.rows``, and ``first_rows`` of each spell's first.
    """
    first, end = places.searchsorted([cases.offsets[cases.view_of_row[first_rows]], first_rows])
    offsets = offsets_of(end - first)
    spell = owners(offsets)
    earlier = cases.rows[places[np.arange(len(spell)) - offsets[spell] + first[spell]]]
    earlier["kind"] = Kind.EARLIER_CIRCUMSTANCE
    rows = np.insert(spells.rows, spells.offsets[spell], earlier)
    return replace(spells, rows=rows, offsets=spells.offsets + offsets)


def _intervening(reports: Reports, rows: Records, routine: Collection[str] | None) -> Bools:
    chosen: Bools = (rows["kind"] == Kind.OPTION) & (routine is not None)
    if routine and chosen.any():
        names = reports.frame["value"].gather(rows["position"][chosen]).fill_null("")
        harmless = [name for name in names.unique() if fold(name) in {"", *map(fold, routine)}]
        chosen[chosen] = ~names.is_in(pl.Series(harmless, dtype=pl.String).implode()).to_numpy()
    return chosen
