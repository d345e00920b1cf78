"""Filtering: where a case stands, given all that was known by then."""

from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.inference.arithmetic import Logs, encode_scaled
from casebayes.inference.batching import Sweep, sweep
from casebayes.inference.engine import Engine
from casebayes.inference.forward_backward import (
    FILTERED,
    PREDICTED,
    Chain,
    Trace,
    empty_trace,
    multiply_emissions,
    step_forward,
)
from casebayes.inference.simd import padded, stay_compact
from casebayes.inference.vectors import copy
from casebayes.kernels import Bools, Floats, Ints, kernel

STRETCH = 16
"""The steps whose emissions are worked out, and then filtered, at a time."""
_NO_STEPS = np.empty(0, np.int64)


class Filtered(NamedTuple):
    """Log masses ``[n, regimes, cells]``: joint with the evidence so far, so not normalised."""

    final: Floats
    """By history, at its last step; all -inf for one that is impossible or has no steps."""
    before: Floats
    """By kept step, before its observations."""
    after: Floats
    """By kept step, after them."""


def filter_histories(
    engine: Engine, evidence: Evidence, start: Floats | None = None, keep: Ints = _NO_STEPS
) -> Filtered:
    """Filter from the prior, or from log masses ``start``. ``keep`` lists, in order, steps to report on."""
    shape = engine.prior.shape
    final, at_kept = np.empty((len(evidence), *shape)), np.empty((2, len(keep), *shape))

    def run(swept: Sweep) -> None:
        logs, own = swept.logs, slice(*keep.searchsorted((swept.steps.start, swept.steps.stop)))
        kept, histories = keep[own] - swept.steps.start, len(swept.may_underflow)
        masses = padded(histories + 2 * len(kept), *shape)
        scales = np.empty(masses.shape[:2])
        masses[:histories], scales[:histories] = (
            engine.encoded_prior(logs) if start is None else encode_scaled(start[swept.histories], logs)
        )
        forward_pass(
            swept.chain, kept, logs, empty_trace(STRETCH, *shape), masses, scales, swept.may_underflow
        )
        found = swept.in_logs(masses, scales)
        final[swept.histories], at_kept[:, own] = found[:histories], found[histories:].reshape(2, -1, *shape)

    sweep(engine, evidence, run)
    final[evidence.step_offsets[1:] == evidence.step_offsets[:-1]] = -np.inf
    return Filtered(final, *at_kept)


@kernel
def forward_pass(
    chain: Chain, kept: Ints, logs: Logs, trace: Trace, masses: Floats, scales: Floats, may_underflow: Bools
) -> None:
    """Carry each history's ``masses[regimes, cells]`` and their log scales from start to end, in place.

    After the histories' come places to fill in for the ``kept`` steps: all before their observations, and
    then all after.
    """
    stay_compact()
    start, start_scale, done = trace.masses[0, FILTERED], trace.scales[0, FILTERED], 0
    for history in range(len(may_underflow)):
        copy(masses[history], scales[history], logs, start, start_scale)
        for first in range(chain.offsets[history], chain.offsets[history + 1], STRETCH):
            end = min(first + STRETCH, chain.offsets[history + 1])
            multiply_emissions(chain, first, end, logs, trace)
            for step in range(end - first):
                may_underflow[history] |= step_forward(chain, first, step, logs, trace)
            while done < len(kept) and kept[done] < end:
                for side, moment in enumerate((PREDICTED, FILTERED)):
                    place, into = (
                        (kept[done] - first + 1, moment),
                        len(may_underflow) + side * len(kept) + done,
                    )
                    copy(trace.masses[place], trace.scales[place], logs, masses[into], scales[into])
                done += 1
            copy(
                trace.masses[end - first, FILTERED],
                trace.scales[end - first, FILTERED],
                logs,
                start,
                start_scale,
            )
        may_underflow[history] |= copy(start, start_scale, logs, masses[history], scales[history])
