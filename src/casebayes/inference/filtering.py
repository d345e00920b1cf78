"""Filtering and smoothing: where a case stands now, and where it stood given all that is now known."""

from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.inference import passes
from casebayes.inference.arithmetic import normalise
from casebayes.inference.engine import Engine
from casebayes.inference.sweeps import Sweep, sweep
from casebayes.kernels import Floats, Ints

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
    result = Filtered(
        np.empty((len(evidence), *shape)),
        np.empty((len(keep), *shape)),
        np.empty((len(keep), *shape)),
    )

    def collect(swept: Sweep) -> None:
        result.final[swept.histories] = swept.final
        if len(swept.filtered):
            result.before[swept.kept] = swept.in_logs(swept.predicted, swept.predicted_scale)
            result.after[swept.kept] = swept.in_logs(swept.filtered, swept.scale)

    sweep(engine, evidence, collect, start, keep)
    return result


def smooth(engine: Engine, evidence: Evidence) -> Floats:
    """``[steps, states]``: the probabilities given the whole history; NaN in one that is impossible."""
    smoothed = np.empty((len(evidence.steps), len(engine.cells.phases)))
    cell_state = engine.cells.state.astype(np.uint64)

    def collect(swept: Sweep) -> None:
        ahead, _ = swept.backward()
        regime_share = normalise(swept.final)[0].sum(axis=2)
        passes.combine(
            swept.offsets,
            swept.filtered,
            ahead,
            regime_share,
            cell_state,
            swept.logs,
            smoothed[swept.steps],
            swept.fragile,
        )

    sweep(engine, evidence, collect)
    return smoothed


def look_ahead(engine: Engine, evidence: Evidence, worth: Floats | None = None) -> Floats:
    """``[steps, regimes, cells]``: the log likelihood of all later steps, times a final ``worth``."""
    result = np.empty((len(evidence.steps), *engine.prior.shape))

    def collect(swept: Sweep) -> None:
        result[swept.steps] = swept.in_logs(*swept.backward(worth))

    sweep(engine, evidence, collect)
    return result
