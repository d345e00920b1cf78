"""The ROC curve as running totals, from which every other figure of an audit is read."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from casebayes.accuracy import kernels
from casebayes.accuracy.intervals import IntervalEstimate, normal_interval
from casebayes.accuracy.thresholds.detection import upper_tail
from casebayes.kernels import Bools, Floats, Ints, parallel_map

_LONG = 200_000

Kind = TypeVar("Kind", bound=np.generic)


@dataclass(frozen=True)
class Roc:
    """``hits[i]`` and ``alarms[i]`` count those with and without the outcome who score ``scores[i]`` or more.

    ``scores`` holds +∞, which flags nobody, and then each distinct score in descending order.
    """

    scores: Floats
    hits: Floats
    alarms: Floats

    @classmethod
    def of(cls, scores: Floats, outcomes: Bools, weights: Floats | None = None) -> "Roc":
        """From finite scores and, if given, positive weights that count as that many people."""
        if weights is None:
            return cls._of_few(scores, outcomes) or cls._of_rows(scores, outcomes)
        order = np.argsort(scores)[::-1]
        ranked = np.concatenate(([np.inf], scores[order]))
        had, people = outcomes[order], weights[order]
        ends = np.append(ranked[1:] != ranked[:-1], True)
        hits, alarms = (np.cumulative_sum(people * side, include_initial=True)[ends] for side in (had, ~had))
        return cls(ranked[ends], hits, alarms)

    @classmethod
    def _of_few(cls, scores: Floats, outcomes: Bools) -> "Roc | None":
        """Most instruments give few distinct scores, and counting those needs no sort."""
        if len(scores) < _LONG:
            return None
        keys, counts = np.zeros(kernels.FEW_SLOTS, np.int64), np.zeros((kernels.FEW_SLOTS, 2), np.int64)
        if not kernels.count_few(_fixed(scores).view(np.int64), _fixed(outcomes), keys, counts):
            return None
        slots, had = np.nonzero(counts)
        return cls.of(keys[slots].view(np.float64), had == 1, counts[slots, had].astype(np.float64))

    @classmethod
    def _of_rows(cls, scores: Floats, outcomes: Bools) -> "Roc":
        # Sorting each side's values and merging is several times faster than sorting indices.
        distinct, hits, alarms = np.empty((3, len(scores) + 1))
        parted = distinct[1:]
        had, had_not = np.split(parted, [kernels.split_by_outcome(_fixed(scores), _fixed(outcomes), parted)])
        if len(scores) < _LONG:
            had.sort()
            had_not.sort()
        else:
            parallel_map(np.ndarray.sort, (had, had_not))
        used = kernels.merge_sorted(had.copy(), distinct, hits, alarms)
        return cls(distinct[:used], hits[:used], alarms[:used])

    @property
    def with_outcome(self) -> float:
        return float(self.hits[-1])

    @property
    def without_outcome(self) -> float:
        return float(self.alarms[-1])

    @property
    def people(self) -> float:
        return self.with_outcome + self.without_outcome

    @property
    def has_both_outcomes(self) -> bool:
        return self.with_outcome > 0 and self.without_outcome > 0

    @cached_property
    def auc(self) -> IntervalEstimate:
        return _area(self.hits, self.alarms)

    @cached_property
    def hull(self) -> Ints:
        return kernels.upper_hull(self.hits, self.alarms)

    @property
    def average_precision(self) -> float | None:
        if not self.with_outcome:
            return None
        return kernels.precision_total(self.hits, self.alarms) / self.with_outcome

    def levels(self, thresholds: Floats | list[float]) -> Ints:
        """Where to read the totals of those who score at or above each threshold."""
        return len(self.scores) - 1 - np.searchsorted(self.scores[::-1], thresholds)

    def best_level(self, beta: float) -> int:
        """The level with the least beta × false-alarm rate + miss rate; the strictest, if several tie."""
        alarm_rates = self.alarms[self.hull] / self.without_outcome
        miss_rates = (self.with_outcome - self.hits[self.hull]) / self.with_outcome
        return int(self.hull[np.argmin(beta * alarm_rates + miss_rates)])

    def outline(self, steps: int) -> Ints:
        """Every level, or if there are many, enough that no rate moves unseen by more than 1 / steps."""
        if len(self.scores) <= 2 * steps:
            return np.arange(len(self.scores))
        shares = np.linspace(0, 1, steps + 1)
        reached = np.concatenate(
            [np.searchsorted(side, shares * side[-1]) for side in (self.hits, self.alarms)]
        )
        return np.unique(np.concatenate([reached, np.maximum(reached - 1, 0), [len(self.scores) - 1]]))


def membership_auc(members: Roc, everyone: Roc) -> IntervalEstimate:
    """How well the score tells the members of a group from everyone else, whatever their outcomes."""
    # Outsiders between two members' scores all rank alike, so the work grows only with the group.
    at = everyone.levels(members.scores[1:])
    levels = np.concatenate(([0], np.column_stack((at - 1, at)).ravel(), [len(everyone.scores) - 1]))
    inside = np.repeat(members.hits + members.alarms, 2)
    return _area(inside, everyone.hits[levels] + everyone.alarms[levels] - inside)


def placements(scores: Floats, outcomes: Bools, roc: Roc) -> Floats:
    """For each row, the share of those with the other outcome that the score ranks rightly against it."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order]
    above = np.cumulative_sum(ranked[1:] != ranked[:-1], include_initial=True)
    outranks = 1 - (roc.alarms[1:] + roc.alarms[:-1]) / (2 * roc.without_outcome)
    outranked = (roc.hits[1:] + roc.hits[:-1]) / (2 * roc.with_outcome)
    placed = np.empty(len(scores))
    placed[order] = np.where(outcomes[order], outranks[above], outranked[above])
    return placed


def paired_difference(
    gaps: Floats, outcomes: Bools, weights: Floats | None
) -> tuple[IntervalEstimate, float | None]:
    """DeLong's difference between two AUCs and its p-value, from the differences of their placements."""
    people = np.ones(len(gaps)) if weights is None else weights
    sides = people * outcomes, people * ~outcomes
    sizes = [float(side.sum()) for side in sides]
    gap = float(sides[0] @ gaps) / sizes[0]
    if min(sizes) < 2:
        return IntervalEstimate(gap, None), None
    squares = (gaps - gap) ** 2
    variance = sum(
        float(side @ squares) / (size * (size - 1)) for side, size in zip(sides, sizes, strict=True)
    )
    p_value = 2 * upper_tail(abs(gap) / math.sqrt(variance)) if variance > 0 else None
    return IntervalEstimate(gap, normal_interval(gap, variance, -1, 1)), p_value


def _area(hits: Floats, alarms: Floats) -> IntervalEstimate:
    had, had_not = float(hits[-1]), float(alarms[-1])
    # Fractional weights can leave a trace where a difference of totals should be 0.
    if min(had, had_not) <= 1e-15 * (had + had_not):
        return IntervalEstimate(None, None)
    auc, scatter_had, scatter_had_not = kernels.area_and_scatter(hits, alarms)
    auc = min(auc, 1.0)
    if min(had, had_not) < 2:
        return IntervalEstimate(auc, None)
    variance = scatter_had / (had * (had - 1)) + scatter_had_not / (had_not * (had_not - 1))
    return IntervalEstimate(auc, normal_interval(auc, max(variance, 0), 0.0, 1.0))


def _fixed(values: NDArray[Kind]) -> NDArray[Kind]:
    """A contiguous, read-only view, so that the kernel is compiled for one kind of array only."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
