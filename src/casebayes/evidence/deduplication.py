"""Counting once: a retold report, and a standing fact reported again."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from casebayes.evidence.interning import intern_columns
from casebayes.evidence.rows import LONG_AGO, Kind, of_kind
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Bools, Ints, Records, inner, kernel


class DuplicateStatus(IntEnum):
    """Whether a report counts, or another telling of it or report of its standing fact does instead."""

    COUNTED = 0
    RETOLD = 1
    REPEATED = 2


class Duplicates(NamedTuple):
    """What deduplication made of each row. Every array is by row."""

    status: Records
    stand_in: Ints
    """The telling that would count if this one were withdrawn, or -1."""
    pivotal: Bools
    """Withdrawing it could change which reports of a standing fact count."""
    echoed: Bools
    """It counts, and so does a report of the same value and origin from an earlier date."""


def count_once(rows: Records, view: Ints, vocabulary: Vocabulary) -> Duplicates:
    """Decide which reports count. ``view`` says, by row, which history the row belongs to."""
    size = len(rows)
    duplicates = Duplicates(
        np.zeros(size, np.int8), np.full(size, -1), np.zeros(size, bool), np.zeros(size, bool)
    )
    reports = of_kind(rows, Kind.REPORT)
    channel, value = rows["target"], rows["value"]

    told = reports[rows["origin"][reports] != 0]
    told = told[~(vocabulary.is_count[channel[told]] & (value[told] == 1))]
    if len(told):
        story, _ = intern_columns(view[told], channel[told], value[told], rows["origin"][told])
        telling, firsts = intern_columns(story, rows["day"][told])
        best, second = _best_two(rows, told, telling, len(firsts))
        duplicates.status[told] = DuplicateStatus.RETOLD
        duplicates.status[best] = DuplicateStatus.COUNTED
        duplicates.stand_in[best] = second

    window = vocabulary.once_per_days
    standing = reports[window[channel[reports]] > 0] if window.any() else reports[:0]
    standing = standing[duplicates.status[standing] == DuplicateStatus.COUNTED]
    if len(standing):
        fact, firsts = intern_columns(view[standing], channel[standing], value[standing])
        run, firsts = _runs(rows["day"][standing], window[channel[standing]], fact, len(firsts))
        best, second = _best_two(rows, standing, run, len(firsts))
        duplicates.status[standing] = DuplicateStatus.REPEATED
        duplicates.status[best] = DuplicateStatus.COUNTED
        duplicates.pivotal[standing] = duplicates.stand_in[standing] >= 0
        duplicates.pivotal[best[second >= 0]] = duplicates.pivotal[standing[firsts[second >= 0]]] = True

    if len(told):
        counts = duplicates.status[told] == DuplicateStatus.COUNTED
        _, firsts = intern_columns(story[counts])
        duplicates.echoed[np.delete(told[counts], firsts)] = True
    return duplicates


@inner
def outranks(row: np.void, other: np.void) -> bool:
    """The more credible wins, then the later, then the better covered."""
    if row["credibility"] != other["credibility"]:
        return bool(row["credibility"] > other["credibility"])
    if row["day"] != other["day"]:
        return bool(row["day"] > other["day"])
    return bool(row["coverage"] > other["coverage"])


@kernel
def _best_two(rows: Records, members: Ints, group: Ints, groups: int) -> tuple[Ints, Ints]:
    best, second = np.full(groups, -1), np.full(groups, -1)
    for at, row in enumerate(members):
        own = group[at]
        if best[own] < 0 or outranks(rows[row], rows[best[own]]):
            best[own], second[own] = row, best[own]
        elif second[own] < 0 or outranks(rows[row], rows[second[own]]):
            second[own] = row
    return best, second


@kernel
def _runs(day: Records, window: Ints, fact: Ints, facts: int) -> tuple[Ints, Ints]:
    """Each report's run, and each run's first report. A fact's reports are in date order."""
    latest_run, began = np.full(facts, -1), np.full(facts, LONG_AGO)
    run, firsts = np.full(len(day), -1), np.full(len(day), -1)
    runs = 0
    for at, own in enumerate(fact):
        if day[at] - began[own] >= window[at]:
            latest_run[own], began[own], firsts[runs] = runs, day[at], at
            runs += 1
        run[at] = latest_run[own]
    return run, firsts[:runs]
