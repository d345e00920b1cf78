"""Smoothing: where a case stood, given all that is now known."""

import numpy as np

from casebayes.evidence import Evidence
from casebayes.inference.arithmetic import (
    Logs,
    add_product,
    from_plain,
    near_underflow,
    over,
    times,
    to_plain,
    zero,
)
from casebayes.inference.batching import Sweep, sweep
from casebayes.inference.engine import Engine
from casebayes.inference.forward_backward import (
    BACKWARD,
    FILTERED,
    Boundaries,
    Chain,
    Trace,
    forward_backward,
)
from casebayes.inference.simd import block_of, block_width, load, store
from casebayes.inference.vectors import dot
from casebayes.kernels import Bools, Floats, Records, kernel, offsets_of


def smooth(engine: Engine, evidence: Evidence) -> Floats:
    """``[steps, states]``: the probabilities given the whole history; NaN in one that is impossible."""
    smoothed = np.empty((len(evidence.steps), len(engine.cells.phases)))
    sweep(engine, evidence, lambda swept: _run(swept, None, smoothed[swept.steps]))
    return smoothed


def backward_messages(engine: Engine, evidence: Evidence, terminal: Floats | None = None) -> Floats:
    """For one history, ``[steps, regimes, cells]``: log of the later steps' likelihood × ``terminal``."""
    assert len(evidence) == 1, "only the last history's trace is kept"

    def run(swept: Sweep) -> Floats:
        trace = _run(swept, terminal, np.empty((0, len(engine.cells.phases))))
        return swept.in_logs(trace.masses[1:, BACKWARD], trace.scales[1:, BACKWARD])

    return sweep(engine, evidence, run)[-1]


def _run(swept: Sweep, terminal: Floats | None, smoothed: Floats) -> Trace:
    """Fill ``smoothed`` by forward-backward, and return the trace of the last history."""
    trace, cells = swept.whole_trace(), offsets_of(swept.engine.cells.phases).astype(np.uint64)
    _smooth(swept.chain, swept.boundaries(terminal), cells, swept.logs, trace, smoothed, swept.may_underflow)
    return trace


@kernel
def _smooth(
    chain: Chain,
    boundaries: Boundaries,
    cell_offsets: Records,
    logs: Logs,
    trace: Trace,
    smoothed: Floats,
    may_underflow: Bools,
) -> None:
    """Trace each history and, unless it is empty, fill in ``smoothed[steps, states]``."""
    probabilities, joint = np.empty(len(boundaries.start)), trace.spare[0]
    for history in range(len(may_underflow)):
        first, end = chain.offsets[history], chain.offsets[history + 1]
        log_likelihood, unsafe = forward_backward(chain, history, boundaries, logs, trace, probabilities)
        for last in range(end - first if len(smoothed) else 0):
            for cell in range(0, len(joint), block_width(logs)):
                store(joint, cell, block_of(zero(logs) if log_likelihood > -np.inf else np.nan, logs))
            for regime in range(len(probabilities)):
                if not probabilities[regime] > 0:
                    continue
                filtered, ahead = (
                    trace.masses[last + 1, FILTERED, regime],
                    trace.masses[last + 1, BACKWARD, regime],
                )
                total = dot(filtered, ahead, logs)
                unsafe |= near_underflow(total, logs)
                factor = block_of(over(from_plain(probabilities[regime], logs), total, logs), logs)
                for cell in range(0, len(joint), block_width(logs)):
                    both = times(load(filtered, cell, logs), load(ahead, cell, logs), logs)
                    store(joint, cell, add_product(load(joint, cell, logs), both, factor, logs))
            by_state = smoothed[np.uint64(first + last)]
            if cell_offsets[-1] == len(by_state):
                for state in range(len(by_state)):
                    by_state[state] = to_plain(joint[state], logs)
                continue
            for state in range(len(by_state)):
                total = 0.0
                for cell in range(cell_offsets[state], cell_offsets[state + 1]):
                    total += to_plain(joint[cell], logs)
                by_state[state] = total
        may_underflow[history] = unsafe
