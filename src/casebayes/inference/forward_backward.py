"""The forward–backward algorithm of a hidden Markov model.

Regimes never mix, so each keeps a scale of its own.

Vectors over cells are padded with zeros to whole blocks, and numbers are encoded as ``logs`` says.
"""

from typing import Any, NamedTuple

import numpy as np

from casebayes.inference.arithmetic import (
    Logs,
    floor,
    from_plain,
    near_underflow,
    one,
    over,
    product,
    to_log,
    to_shares,
    zero,
)
from casebayes.inference.matrix_powers import advance
from casebayes.inference.simd import (
    block_of,
    blockwise,
    larger,
    load,
    padded,
    smaller,
    stay_compact,
    store,
)
from casebayes.inference.vectors import copy, dot, multiply, rescale, total_of
from casebayes.kernels import Floats, Ints, Records, inner

RESCALE_BELOW = 1e-20

LIKELIHOOD, PREDICTED, FILTERED, BACKWARD = range(4)
"""What a trace has for a step: the likelihood of its observations, the mass before and after them, and the
likelihood of all later steps."""


class Chain(NamedTuple):
    """Histories' steps under one model's numbers, ready for a pass."""

    steps: Records
    """Here a step's ``move`` is its place in ``powers``."""
    offsets: Ints
    bundle_offsets: Records
    bundles: Records
    """Places in the next two."""
    likelihood: Floats
    """``[bundles, regimes, cells]``"""
    log_scale: Floats
    powers: Floats
    """Powers of the no-incident transition, as in ``matrix_powers.fill_powers``."""
    resets: Ints
    """The steps with an incident or override: a rank-one transition, ``reset_from`` ⊗ ``reset_to``."""
    reset_from: Floats
    """``[resets, regimes, cells]``"""
    reset_to: Floats
    """``[resets, regimes, cells]``"""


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
    """Multiply, and rescale if little is left. Give the log of the scale, and if it may underflow."""
    if multiply(len(result), logs, vector, likelihood, result, from_plain(RESCALE_BELOW, logs)):
        return 0.0, False
    total = dot(vector, likelihood, logs)
    if total > zero(logs):
        rescale(result, over(one(logs), total, logs), logs, result)
    return to_log(total, logs), near_underflow(total, logs)


@inner
def reset_at(chain: Chain, step: int) -> int:
    low, high = 0, len(chain.resets)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if chain.resets[middle] <= step else (low, middle)
    return low


@blockwise
def _multiply_bundles(
    cell: int, lanes: Any, logs: Logs, chain: Chain, step: int, result: Floats, scale: Floats
) -> bool:
    # No factor is above 1, so one floor at the end will do. It sinks to zero with any factor.
    whole, least, log_scale = block_of(one(logs), lanes), block_of(floor(logs), lanes), 0.0
    for at in range(chain.bundle_offsets[np.uint64(step)], chain.bundle_offsets[np.uint64(step + 1)]):
        factor = load(chain.likelihood[chain.bundles[at]], cell, lanes)
        whole, least = product(whole, factor, logs), smaller(least, factor)
        log_scale += chain.log_scale[chain.bundles[at]]
    store(result, cell, larger(whole, least))
    scale[0] = log_scale
    return False


@inner
def multiply_emissions(chain: Chain, first: int, end: int, logs: Logs, trace: Trace) -> None:
    """Fill in the ``LIKELIHOOD`` of a stretch: for each step, the product of its bundles'."""
    _, regimes, width = chain.likelihood.shape
    for done in range(end - first):
        place = np.uint64(done + 1), LIKELIHOOD
        _multiply_bundles(
            regimes * width, logs, chain, first + done, trace.masses[place], trace.scales[place]
        )


@inner
def step_forward(chain: Chain, first: int, done: int, logs: Logs, trace: Trace) -> bool:
    """Fill in ``PREDICTED`` and ``FILTERED`` for a stretch's next step; say if it may underflow."""
    stay_compact()
    step, here, scales = chain.steps[np.uint64(first + done)], trace.masses[done + 1], trace.scales[done + 1]
    may_underflow = False
    for regime in range(here.shape[1]):
        predicted, own_powers = here[PREDICTED, regime], chain.powers[regime, step.move]
        may_underflow |= advance(
            trace.masses[done, FILTERED, regime], step.gap, own_powers, logs, trace.spare[0], predicted
        )
        if step.reset:
            reset = reset_at(chain, first + done)
            total = dot(predicted, chain.reset_from[reset, regime], logs)
            may_underflow |= rescale(chain.reset_to[reset, regime], total, logs, predicted)
        taken_out, too_much = _update(predicted, here[LIKELIHOOD, regime], logs, here[FILTERED, regime])
        may_underflow |= too_much
        scales[PREDICTED, regime] = log_scale = trace.scales[done, FILTERED, regime]
        scales[FILTERED, regime] = log_scale + taken_out + scales[LIKELIHOOD, 0]
    return may_underflow


@inner
def _step_back(chain: Chain, first: int, left: int, powers: Floats, logs: Logs, trace: Trace) -> bool:
    """Fill in ``BACKWARD`` at ``left`` from the next, by transposed ``powers``; say if it may underflow."""
    stay_compact()
    place, later = np.uint64(left), np.uint64(left + 1)
    step, there, scales = chain.steps[np.uint64(first + left)], trace.masses[later], trace.scales[later]
    weighed, may_underflow = trace.spare[1], False
    for regime in range(there.shape[1]):
        taken_out, too_much = _update(there[BACKWARD, regime], there[LIKELIHOOD, regime], logs, weighed)
        trace.scales[place, BACKWARD, regime] = scales[BACKWARD, regime] + taken_out + scales[LIKELIHOOD, 0]
        if step.reset:
            reset = reset_at(chain, first + left)
            total = dot(weighed, chain.reset_to[reset, regime], logs)
            may_underflow |= rescale(chain.reset_from[reset, regime], total, logs, weighed)
        own_powers, ahead = powers[regime, step.move], trace.masses[place, BACKWARD, regime]
        may_underflow |= too_much | advance(weighed, step.gap, own_powers, logs, trace.spare[0], ahead)
    return may_underflow


@inner
def regime_posterior(masses: Floats, scales: Floats, logs: Logs, probabilities: Floats) -> float:
    """Fill in each regime's share of ``masses[regimes, cells]`` (NaN if none has any); give the log total."""
    for regime in range(len(probabilities)):
        probabilities[regime] = to_log(total_of(masses[regime], logs), logs) + scales[regime]
    return to_shares(probabilities, probabilities)


class Boundaries(NamedTuple):
    """What both passes over a whole history need besides its chain."""

    start: Floats
    start_scale: Floats
    terminal: Floats
    terminal_scale: Floats
    powers: Floats
    """With the powers transposed."""


@inner
def forward_backward(
    chain: Chain, history: int, boundaries: Boundaries, logs: Logs, trace: Trace, probabilities: Floats
) -> tuple[float, bool]:
    """Trace a history; fill in the regimes' posterior. Give its log likelihood, and if it may underflow."""
    stay_compact()
    first, end = chain.offsets[history], chain.offsets[history + 1]
    start, start_scale = trace.masses[0, FILTERED], trace.scales[0, FILTERED]
    copy(boundaries.start, boundaries.start_scale, logs, start, start_scale)
    multiply_emissions(chain, first, end, logs, trace)
    may_underflow = copy(
        boundaries.terminal,
        boundaries.terminal_scale,
        logs,
        trace.masses[end - first, BACKWARD],
        trace.scales[end - first, BACKWARD],
    )
    # Each step of a pass waits for the last, so the processor is given both passes at once.
    for done in range(end - first):
        may_underflow |= step_forward(chain, first, done, logs, trace)
        left = end - first - 1 - done
        if left:
            may_underflow |= _step_back(chain, first, left, boundaries.powers, logs, trace)
    final, final_scale = trace.masses[end - first, FILTERED], trace.scales[end - first, FILTERED]
    return regime_posterior(final, final_scale, logs, probabilities), may_underflow
