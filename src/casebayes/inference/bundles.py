"""Sort each step's observations into bundles, whose likelihoods multiply.

A bundle is one observation of the state, or all that a step has on one group of tasks. However varied the
steps are, the same few bundles come again and again, so each one's likelihood is worked out once.
"""

from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.interning import intern, intern_ragged
from casebayes.kernels import Floats, Ints, Records, kernel, take_ragged

_MOST_ALONE = 16
"""A step's further observations of the state share a bundle, so that a flood of them takes little room."""


class Bundles(NamedTuple):
    step_offsets: Records
    """By step, and one more. Unsigned, like ``of_steps``, which spares the passes a test of each index."""
    of_steps: Records
    member_offsets: Ints
    """By distinct bundle, and one more."""
    members: Ints
    """Places in ``observations``."""
    observations: Records
    """The distinct ones."""
    shares: Floats
    """As in ``Evidence``, like the next."""
    layers: Records


def bundle(evidence: Evidence, group_of_channel: Ints) -> Bundles:
    """``group_of_channel`` is -1 for a channel that depends on the state directly."""
    step_offsets, offsets, entries = _sort(
        evidence.observation_offsets, evidence.observed, evidence.distinct, group_of_channel
    )
    numbers, firsts = intern_ragged(entries, offsets)
    member_offsets, used = take_ragged(offsets, firsts)
    used = entries[used]
    members, examples = intern(used[:, None])
    observations = evidence.distinct[used[examples]]
    return Bundles(
        step_offsets,
        numbers.astype(np.uint32),
        member_offsets,
        members,
        observations,
        evidence.shares,
        evidence.layers,
    )


@kernel
def _sort(
    observation_offsets: Ints, observed: Ints, distinct: Records, group_of_channel: Ints
) -> tuple[Records, Ints, Ints]:
    """Where each step's bundles start, where each bundle's observations start, and those observations."""
    step_offsets = np.empty(len(observation_offsets), np.uint64)
    owner, entries = np.empty(len(observed), np.int64), np.empty(len(observed), np.int64)
    offsets = np.empty(len(observed) + 2, np.int64)
    latest = np.empty(len(group_of_channel) + 1, np.int64)  # By group; last, for the state.
    for group in range(len(latest)):
        latest[group] = -1
    made = step_offsets[0] = offsets[0] = offsets[1] = 0
    for step in range(len(observation_offsets) - 1):
        before, alone = made, 0
        for at in range(observation_offsets[step], observation_offsets[step + 1]):
            group = group_of_channel[distinct[observed[at]].channel]
            alone += group < 0
            if latest[group] >= before and (group >= 0 or alone > _MOST_ALONE):
                owner[at] = latest[group]
            else:
                owner[at], latest[group], offsets[made + 2] = made, made, 0
                made += 1
            offsets[owner[at] + 2] += 1
        step_offsets[step + 1] = made
    # A counting sort: each bundle's start stands one place on, and moves to its end as it is filled.
    for number in range(made):
        offsets[number + 2] += offsets[number + 1]
    for at in range(len(observed)):
        entries[offsets[owner[at] + 1]] = observed[at]
        offsets[owner[at] + 1] += 1
    return step_offsets, offsets[: made + 1], entries
