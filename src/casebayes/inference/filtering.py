"""Filtering and smoothing: where a case stands now, and where it stood given all that is now known."""

from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.inference import passes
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
        np.full((len(evidence), *shape), -np.inf),
        np.empty((len(keep), *shape)),
        np.empty((len(keep), *shape)),
    )

    def collect(swept: Sweep) -> None:
        offsets = swept.chain.offsets
        has_steps = offsets[1:] > offsets[:-1]
        last = offsets[1:][has_steps] - 1
        result.final[swept.histories][has_steps] = swept.in_logs(swept.filtered[last], swept.scale[last])

        low, high = np.searchsorted(keep, (swept.steps.start, swept.steps.stop))
        if high > low:
            kept = keep[low:high] - swept.steps.start
            history = np.searchsorted(offsets, kept, "right") - 1
            is_first = (offsets[history] == kept)[:, None]
            scale_before = np.where(is_first, swept.start_scale[history], swept.scale[kept - 1])
            result.before[low:high] = swept.in_logs(swept.predicted[kept], scale_before)
            result.after[low:high] = swept.in_logs(swept.filtered[kept], swept.scale[kept])

    sweep(engine, evidence, collect, start)
    return result


def smooth(engine: Engine, evidence: Evidence) -> Floats:
    """``[steps, states]``: the probabilities given the whole history; NaN in one that is impossible."""
    smoothed = np.empty((len(evidence.steps), len(engine.cells.phases)))

    def collect(swept: Sweep) -> None:
        ahead, scale = swept.backward()
        scale += swept.scale
        passes.combine(
            swept.chain, swept.filtered, ahead, scale, swept.logs, smoothed[swept.steps], swept.fragile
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
