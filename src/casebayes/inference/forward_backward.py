"""The forward and backward passes. Regimes never mix, so each keeps a scale of its own.

Vectors over cells are padded with zeros to whole blocks, and numbers are held as ``logs`` says.
"""

from typing import NamedTuple

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    floor,
    from_plain,
    is_fragile,
    one,
    over,
    product,
    times,
    to_log,
    to_shares,
    zero,
)
from casebayes.inference.matrix_powers import wait
from casebayes.inference.simd import (
    any_above,
    block_of,
    block_width,
    larger,
    load,
    padded,
    smaller,
    stay_compact,
    store,
)
from casebayes.inference.vectors import copy, dot, rescale, total_of
from casebayes.kernels import Floats, Ints, Records, inner

_RESCALE_BELOW = 1e-20

LIKELIHOOD, PREDICTED, FILTERED, AHEAD = range(4)
"""What a trace has for a step: the likelihood of its observations, the mass before and after them, and the
likelihood of all later steps."""


class Chain(NamedTuple):
    """Histories' steps under one model's numbers, ready for a pass."""

    steps: Records
    """Here a step's ``move`` is its place in the ladder."""
    offsets: Ints
    bundle_offsets: Records
    bundles: Records
    """Places in the next two."""
    likelihood: Floats
    """``[bundles, regimes, cells]``"""
    log_scale: Floats
    ladder: Floats
    """Powers of the quiet move, as in ``ladder.climb``."""
    eventful: Ints
    """The steps that have an event, which gathers the mass and deals it out anew."""
    gathered: Floats
    """``[events, regimes, cells]``"""
    dealt: Floats
    """``[events, regimes, cells]``"""


class Trace(NamedTuple):
    """Room for a stretch of one history, used again for the next so that it stays near the processor.

    The stretch's first step has place 1. Place 0 has the mass to start from, as ``FILTERED``.
    """

    masses: Floats
    """``[places, 4, regimes, cells]``"""
    scales: Floats
    """``[places, 4, regimes]``: the log of what was taken out of each. A likelihood's is in regime 0."""
    spare: Floats
    """``[2, cells]``"""


def empty_trace(steps: int, regimes: int, cells: int) -> Trace:
    return Trace(padded(steps + 1, 4, regimes, cells), np.empty((steps + 1, 4, regimes)), padded(2, cells))


@inner
def _update(vector: Floats, likelihood: Floats, logs: Logs, result: Floats) -> tuple[float, bool]:
    """Weigh, and rescale if that leaves little. Give the log of the scale, and if it is fragile."""
    is_large = False
    for at in range(0, len(result), block_width(logs)):
        block = times(load(vector, at, logs), load(likelihood, at, logs), logs)
        store(result, at, block)
        is_large |= any_above(block, from_plain(_RESCALE_BELOW, logs))
    if is_large:
        return 0.0, False
    total = dot(vector, likelihood, logs)
    if total > zero(logs):
        rescale(result, over(one(logs), total, logs), logs, result)
    return to_log(total, logs), is_fragile(total, logs)


@inner
def event_at(chain: Chain, step: int) -> int:
    low, high = 0, len(chain.eventful)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if chain.eventful[middle] <= step else (low, middle)
    return low


@inner
def weigh_steps(chain: Chain, first: int, end: int, logs: Logs, trace: Trace) -> None:
    """Fill in the ``LIKELIHOOD`` of a stretch: for each step, the product of its bundles'."""
    _, regimes, width = chain.likelihood.shape
    for place in range(1, end - first + 1):
        step = np.uint64(first + place)
        own = range(chain.bundle_offsets[step - np.uint64(1)], chain.bundle_offsets[step])
        log_scale = 0.0
        for cell in range(0, regimes * width, block_width(logs)):
            # No factor is above 1, so one floor at the end will do. It sinks to zero with any factor.
            whole, least, log_scale = block_of(one(logs), logs), block_of(floor(logs), logs), 0.0
            for at in own:
                factor = load(chain.likelihood[chain.bundles[at]], cell, logs)
                whole, least = product(whole, factor, logs), smaller(least, factor)
                log_scale += chain.log_scale[chain.bundles[at]]
            store(trace.masses[place, LIKELIHOOD], cell, larger(whole, least))
        trace.scales[place, LIKELIHOOD, 0] = log_scale


@inner
def step_forward(chain: Chain, first: int, done: int, logs: Logs, trace: Trace) -> bool:
    """Fill in ``PREDICTED`` and ``FILTERED`` for the next step of a weighed stretch; say if it is fragile."""
    stay_compact()
    step, here, scales = chain.steps[np.uint64(first + done)], trace.masses[done + 1], trace.scales[done + 1]
    fragile = False
    for regime in range(here.shape[1]):
        predicted, powers = here[PREDICTED, regime], chain.ladder[regime, step.move]
        fragile |= wait(
            trace.masses[done, FILTERED, regime], step.gap, powers, logs, trace.spare[0], predicted
        )
        if step.event:
            event = event_at(chain, first + done)
            gathered = dot(predicted, chain.gathered[event, regime], logs)
            fragile |= rescale(chain.dealt[event, regime], gathered, logs, predicted)
        taken_out, too_much = _update(predicted, here[LIKELIHOOD, regime], logs, here[FILTERED, regime])
        fragile |= too_much
        scales[PREDICTED, regime] = log_scale = trace.scales[done, FILTERED, regime]
        scales[FILTERED, regime] = log_scale + taken_out + scales[LIKELIHOOD, 0]
    return fragile


@inner
def _step_back(chain: Chain, first: int, left: int, ladder: Floats, logs: Logs, trace: Trace) -> bool:
    """Fill in ``AHEAD`` at place ``left`` from the next; say if it is fragile. ``ladder`` is transposed."""
    stay_compact()
    place, later = np.uint64(left), np.uint64(left + 1)
    step, there, scales = chain.steps[np.uint64(first + left)], trace.masses[later], trace.scales[later]
    weighed, fragile = trace.spare[1], False
    for regime in range(there.shape[1]):
        taken_out, too_much = _update(there[AHEAD, regime], there[LIKELIHOOD, regime], logs, weighed)
        trace.scales[place, AHEAD, regime] = scales[AHEAD, regime] + taken_out + scales[LIKELIHOOD, 0]
        if step.event:
            event = event_at(chain, first + left)
            dealt = dot(weighed, chain.dealt[event, regime], logs)
            fragile |= rescale(chain.gathered[event, regime], dealt, logs, weighed)
        powers, ahead = ladder[regime, step.move], trace.masses[place, AHEAD, regime]
        fragile |= too_much | wait(weighed, step.gap, powers, logs, trace.spare[0], ahead)
    return fragile


@inner
def regime_odds(masses: Floats, scales: Floats, logs: Logs, odds: Floats) -> float:
    """Fill in each regime's share of ``masses[regimes, cells]`` (NaN if none has any); give the log total."""
    for regime in range(len(odds)):
        odds[regime] = to_log(total_of(masses[regime], logs), logs) + scales[regime]
    return to_shares(odds, odds)


class Ends(NamedTuple):
    """What both passes over a whole history need besides its chain."""

    start: Floats
    start_scale: Floats
    worth: Floats
    worth_scale: Floats
    ladder: Floats
    """With the powers transposed."""


@inner
def both_ways(
    chain: Chain, history: int, ends: Ends, logs: Logs, trace: Trace, odds: Floats
) -> tuple[float, bool]:
    """Trace a whole history, and fill in the regimes' posterior. Give its log likelihood, and if fragile."""
    stay_compact()
    first, end = chain.offsets[history], chain.offsets[history + 1]
    start, start_scale = trace.masses[0, FILTERED], trace.scales[0, FILTERED]
    copy(ends.start, ends.start_scale, logs, start, start_scale)
    weigh_steps(chain, first, end, logs, trace)
    fragile = copy(
        ends.worth, ends.worth_scale, logs, trace.masses[end - first, AHEAD], trace.scales[end - first, AHEAD]
    )
    # Each step of a pass waits for the last, so the processor is given both passes at once.
    for done in range(end - first):
        fragile |= step_forward(chain, first, done, logs, trace)
        left = end - first - 1 - done
        if left:
            fragile |= _step_back(chain, first, left, ends.ladder, logs, trace)
    final, final_scale = trace.masses[end - first, FILTERED], trace.scales[end - first, FILTERED]
    return regime_odds(final, final_scale, logs, odds), fragile
