"""Spells of follow-up as the steps that learning runs over, with looks taken at regular intervals."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from casebayes.kernels import Bools, Floats, Ints, Records, offsets_of, owners, take_ragged
from casebayes.learning.filter_gradient import TRAINING_STEP

LOOKS_PER_HORIZON = 2
HALF_LIFE_DAYS = 1_000
"""A step this much older counts half as much, since units and the people that they see change."""
_LONGEST_RUN = 16
"""The most periods between looks, which bounds the table of matrix powers."""


@dataclass(frozen=True)
class Contexts:
    """The distinct conditions under which a period can pass."""

    anchored: Bools
    exposed_days: Ints
    """The days on which silence is evidence."""
    in_force: Bools
    """(context, circumstance)."""


@dataclass(frozen=True)
class RecordTypes:
    """The distinct ways in which one record can count."""

    kind: Ints
    trust: Floats
    """The weight on the stage's own rate. The rest is on the mean rate."""
    context: Ints
    """-1 where the period is not exposed."""


@dataclass(frozen=True)
class Timelines:
    """Ragged histories. A step ends some periods of one context, and only the last of them has records."""

    offsets: Ints
    period: Ints
    context: Ints
    records: csr_array
    """(step, record type): how many."""
    contexts: Contexts
    types: RecordTypes


@dataclass(frozen=True)
class TrainingSet:
    """Steps for ``score_histories``, and what each entry of its tables stands for."""

    steps: Records
    offsets: Ints
    contexts: Contexts
    types: RecordTypes
    transitions: Ints
    """Rows of context and number of periods."""
    emissions: csr_array
    """(emission, record type): how many."""
    outcomes: Ints
    """Rows of context, periods that passed with no incident, and 1 if the next period had one."""
    is_incident: Bools
    """By kind."""
    period_days: int
    look_weight: float
    """Looks overlap. With this weight, each period's outcome counts once in all."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def only(self, histories: Ints) -> "TrainingSet":
        offsets, places = take_ragged(self.offsets, histories)
        return replace(self, steps=self.steps[places], offsets=offsets)

    @cached_property
    def emission_counts(self) -> Floats:
        """How many scored steps have each emission."""
        return np.bincount(self.steps["emission"], self.steps["scored"], self.emissions.shape[0]).astype(
            float
        )

    @cached_property
    def records_by_kind(self) -> Floats:
        """How many records of each kind fall in exposed periods."""
        by_type = self.emission_counts @ self.emissions
        return np.bincount(self.types.kind, by_type, len(self.is_incident)).astype(float)

    @cached_property
    def exposed_days(self) -> int:
        context, periods = self.transitions[self.steps["transition"]].T
        return int(periods @ self.contexts.exposed_days[context])


def training_set(
    timelines: Timelines,
    is_incident: Bools,
    period_days: int,
    horizon: int,
    half_life: float = HALF_LIFE_DAYS,
) -> TrainingSet:
    """Add a step for each look. Looks fall by the calendar, never by when records came."""
    reach = max(round(horizon / period_days), 1)
    every = min(max(reach // LOOKS_PER_HORIZON, 1), _LONGEST_RUN)
    own = _keys(owners(timelines.offsets), timelines.period)
    looks = _look_keys(timelines, every)
    keys = np.union1d(own, looks)
    source = np.searchsorted(own, keys)
    history, context = keys >> 32, timelines.context[source]
    is_first = np.diff(history, prepend=-1) != 0
    exposed = timelines.contexts.exposed_days[context]

    steps = np.empty(len(keys), TRAINING_STEP)
    steps["scored"] = exposed > 0
    period = keys - _keys(history, np.zeros_like(history))
    recency = 0.5 ** ((period.max() - period) * period_days / half_life)
    steps["weight"] = recency / recency.mean()
    transitions, steps["transition"] = distinct(context, np.where(is_first, 0, np.diff(keys, prepend=0)))
    emissions, emission = _distinct_rows(timelines.records)
    steps["emission"] = np.where(own[source] == keys, emission[source], 0)

    # A look is followed until the horizon, the first incident, or a change in the case's circumstances.
    run_ends = np.append(is_first[1:] | (context[1:] != context[:-1]), True)
    followed_to = keys[run_ends][np.cumsum(run_ends) - run_ends]
    at = np.searchsorted(keys, looks)
    at = at[~np.append(is_first[1:], True)[at]]
    at = at[exposed[at + 1] == period_days]
    struck = (emissions @ is_incident[timelines.types.kind].astype(float) > 0)[steps["emission"]]
    incidents = np.append(keys[struck], np.iinfo(np.int64).max)
    incident = incidents[np.searchsorted(incidents, keys[at], "right")]
    last = np.minimum(followed_to[at + 1], keys[at] + reach)
    steps["outcome"] = -1
    outcomes, steps["outcome"][at] = distinct(
        context[at + 1], np.minimum(incident - 1, last) - keys[at], incident <= last
    )
    return TrainingSet(
        steps,
        offsets_of(np.bincount(history)),
        timelines.contexts,
        timelines.types,
        transitions,
        emissions,
        outcomes,
        is_incident,
        period_days,
        every / reach,
    )


def _keys(history: Ints, period: Ints) -> Ints:
    """One number that sorts by history and then period."""
    return (history << 32) + period + 2**30


def _look_keys(timelines: Timelines, every: int) -> Ints:
    """Cases are staggered, so that no date has more weight than another."""
    first, last = timelines.period[timelines.offsets[:-1]], timelines.period[timelines.offsets[1:] - 1]
    start = first + (np.arange(len(first)) - first) % every
    offsets = offsets_of((last - start) // every + 1)
    history = owners(offsets)
    return _keys(history, start[history] + (np.arange(offsets[-1]) - offsets[history]) * every)


def distinct(*columns: Ints | Bools) -> tuple[Ints, Ints]:
    """The distinct rows that the columns make, and each row's place among them."""
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    codes, places = np.unique(np.ravel_multi_index(columns, sizes), return_inverse=True)
    return np.column_stack(np.unravel_index(codes, sizes)).astype(np.int64), places


def _distinct_rows(matrix: csr_array) -> tuple[csr_array, Ints]:
    """A sparse matrix's distinct rows, of which the first is empty, and each row's place among them."""
    salt = np.random.default_rng(0).integers(2**63, size=matrix.shape[1], dtype=np.uint64)
    hashes = np.append(np.uint64(0), matrix.astype(np.uint64) @ salt)
    _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    rest = matrix[firsts[1:] - 1]
    padded = csr_array((rest.data, rest.indices, np.append(0, rest.indptr)), (len(firsts), matrix.shape[1]))
    return padded, places[1:]
