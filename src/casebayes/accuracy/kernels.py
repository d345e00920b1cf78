"""Single passes over long arrays of scores.

``hits`` and ``alarms`` are running totals of the people with and without the outcome, from the highest
score down, and both start at 0.
"""

import numpy as np

from casebayes.kernels import Bools, Floats, Ints, kernel

FEW_SLOTS = 2**15
_GOLDEN = -0x61C8864680B583EB  # 2⁶⁴ over the golden ratio, which scatters regular keys.


@kernel
def count_few(bits: Ints, outcomes: Bools, keys: Ints, counts: Ints) -> bool:
    """Count each score's rows by outcome in a hash table of ``FEW_SLOTS``, giving up if it gets crowded."""
    collisions = 0
    for row in range(len(bits)):
        key = bits[row]
        slot = ((key ^ (key >> 32)) * _GOLDEN >> 40) & (FEW_SLOTS - 1)
        while keys[slot] != key:
            if counts[slot, 0] + counts[slot, 1] == 0:
                keys[slot] = key
            else:
                slot = (slot + 1) & (FEW_SLOTS - 1)
                collisions += 1
                if collisions > row + 100:
                    return False
        counts[slot, np.int64(outcomes[row])] += 1
    return True


@kernel
def split_by_outcome(scores: Floats, outcomes: Bools, into: Floats) -> int:
    """Negate the scores, those with the outcome to the front of ``into``; return how many had it."""
    front, back = 0, len(scores) - 1
    for row in range(len(scores)):
        # Writing to both ends avoids a branch that the processor cannot predict.
        into[front] = into[back] = -scores[row]
        front += outcomes[row]
        back -= 1 - outcomes[row]
    return front


@kernel
def merge_sorted(had: Floats, scores: Floats, hits: Floats, alarms: Floats) -> int:
    """Merge two sorted runs of negated scores into totals at each distinct score; return the length used.

    One run is ``had``. The other fills the end of ``scores``, which is overwritten as it is read.
    """
    had_not = scores[1 + len(had) :]
    left, right, level, last = 0, 0, 0, -np.inf
    scores[0], hits[0], alarms[0] = np.inf, 0.0, 0.0
    for _ in range(len(scores) - 1):
        one = had[left] if left < len(had) else np.inf
        other = had_not[right] if right < len(had_not) else np.inf
        negated = min(one, other)
        left += one <= other
        right += one > other
        level += negated != last
        scores[level], hits[level], alarms[level] = -negated, left, right
        last = negated
    return level + 1


@kernel
def area_and_scatter(hits: Floats, alarms: Floats) -> tuple[float, float, float]:
    """The AUC, and each side's sum of squared deviations of DeLong's placements from it."""
    twice_area = 0.0
    for level in range(len(hits) - 1):
        twice_area += (alarms[level + 1] - alarms[level]) * (hits[level + 1] + hits[level])
    auc = twice_area / (2 * hits[-1] * alarms[-1])
    per_hit, per_alarm = 0.5 / hits[-1], 0.5 / alarms[-1]
    scatter_had = scatter_had_not = 0.0
    for level in range(len(hits) - 1):
        outranks = 1 - (alarms[level + 1] + alarms[level]) * per_alarm
        outranked = (hits[level + 1] + hits[level]) * per_hit
        scatter_had += (hits[level + 1] - hits[level]) * (outranks - auc) ** 2
        scatter_had_not += (alarms[level + 1] - alarms[level]) * (outranked - auc) ** 2
    return auc, scatter_had, scatter_had_not


@kernel
def precision_total(hits: Floats, alarms: Floats) -> float:
    """The sum, over people with the outcome, of the precision at their own score."""
    total = 0.0
    for level in range(len(hits) - 1):
        total += (hits[level + 1] - hits[level]) * hits[level + 1] / (hits[level + 1] + alarms[level + 1])
    return total


@kernel
def forecast_totals(scores: Floats, hits: Floats, alarms: Floats) -> tuple[float, float]:
    """The sums over people of the score and of its squared error, read as a probability."""
    expected = squared_error = 0.0
    for level in range(len(hits) - 1):
        score = scores[level + 1]
        had, had_not = hits[level + 1] - hits[level], alarms[level + 1] - alarms[level]
        expected += score * (had + had_not)
        squared_error += had * (1 - score) ** 2 + had_not * score**2
    return expected, squared_error


@kernel
def upper_hull(hits: Floats, alarms: Floats) -> Ints:
    """The corners of the ROC curve's convex hull: the only cut-offs that can be best at any costs."""
    corners = np.empty(len(hits), np.int64)
    size = 0
    for level in range(len(hits)):
        if 0 < level < len(hits) - 1 and (
            hits[level] == hits[level - 1] or alarms[level] == alarms[level + 1]
        ):
            continue
        while size >= 2:
            first, second = corners[size - 2], corners[size - 1]
            rise, run = hits[second] - hits[first], alarms[second] - alarms[first]
            if rise * (alarms[level] - alarms[first]) > run * (hits[level] - hits[first]):
                break
            size -= 1
        corners[size] = level
        size += 1
    return corners[:size].copy()
