"""Run the passes over ragged histories: in batches, on all cores, and again in logarithms where fragile."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from casebayes.evidence import Evidence
from casebayes.inference import passes
from casebayes.inference.arithmetic import Logs, hold, hold_scaled, log, pad
from casebayes.inference.densities import tabulate
from casebayes.inference.engine import Engine
from casebayes.inference.lanes import padded
from casebayes.inference.weighing import weigh
from casebayes.kernels import Floats, Ints, batches, spread

_TRACED_CELLS_PER_BATCH = 300_000
_STEPS_PER_BATCH = 100_000
_PATTERNS_PER_BATCH = 50_000


class Weights:
    """Evidence under an engine's parameters: the likelihood of each distinct observation and pattern.

    Given ``patterns``, only those are worked out.
    """

    def __init__(self, engine: Engine, evidence: Evidence, logs: Logs, patterns: Ints | None = None) -> None:
        parameters, distinct, cells = engine.parameters, evidence.distinct, engine.cells
        self.engine, self.evidence, self.logs = engine, evidence, logs
        self.factor_of = engine.plan.factor_of_channel[distinct["channel"]]
        self.table = padded(len(distinct), len(parameters.prior))
        self.log_scale = np.empty(len(distinct))
        self.task_odds = hold(engine.task_odds, logs)
        tabulate(
            distinct,
            evidence.shares,
            engine.vocabulary.forms,
            engine.plan.factor_of_channel,
            parameters.prior,
            parameters.given,
            parameters.dispersion,
            parameters.concealable,
            logs,
            self.table,
            self.log_scale,
        )
        pattern, examples = evidence.patterns
        likelihood, log_scale = padded(len(examples), *engine.prior.shape), np.empty(len(examples))
        wanted = np.arange(len(examples)) if patterns is None else patterns

        def weigh_some(some: Ints) -> None:
            weigh(
                some,
                examples,
                evidence.observation_offsets,
                evidence.observed,
                self.factor_of,
                self.table,
                self.log_scale,
                engine.plan,
                self.task_odds,
                engine.conceals,
                cells.state,
                logs,
                engine.empty_nodes(),
                likelihood,
                log_scale,
            )

        spread(
            weigh_some,
            [wanted[at : at + _PATTERNS_PER_BATCH] for at in range(0, len(wanted), _PATTERNS_PER_BATCH)],
        )
        self.chain = passes.Chain(
            evidence.steps,
            evidence.step_offsets,
            pattern,
            likelihood,
            log_scale,
            evidence.eventful,
            *engine.moves.events(evidence, logs),
        )


class Sweep:
    """The forward pass over a slice of the histories.

    Arrays are as ``passes.forward`` describes: padded, and by step or history within the slice.
    """

    def __init__(self, weights: Weights, histories: slice, start: Floats | None, keep: Ints | None) -> None:
        engine, evidence, logs = weights.engine, weights.evidence, weights.logs
        self.weights, self.engine, self.histories, self.logs = weights, engine, histories, logs
        offsets = evidence.step_offsets[histories.start : histories.stop + 1]
        self.steps = slice(int(offsets[0]), int(offsets[-1]))
        self.offsets = offsets - offsets[0]

        held, held_scale = engine.held_prior(logs) if start is None else hold_scaled(start[histories], logs)
        self.belief = padded(len(offsets) - 1, *engine.prior.shape)
        self.belief_scale = np.empty(self.belief.shape[:2])
        self.belief[:], self.belief_scale[:] = held, held_scale

        self.kept = (
            self.steps if keep is None else slice(*keep.searchsorted((self.steps.start, self.steps.stop)))
        )
        kept = np.arange(self.steps.start, self.steps.stop) if keep is None else keep[self.kept]
        masses = padded(2, len(kept) + 1, *engine.prior.shape)
        scales = np.empty(masses.shape[:3])
        (self.predicted, self.filtered), (self.predicted_scale, self.scale) = masses[:, :-1], scales[:, :-1]
        self.fragile = np.empty(len(self.belief), bool)
        passes.forward(
            weights.chain,
            histories.start,
            engine.ladder(evidence.longest_gap, logs, forwards=True),
            logs,
            self.belief,
            self.belief_scale,
            kept,
            masses,
            scales,
            self.fragile,
        )

    @cached_property
    def final(self) -> Floats:
        """``[histories, regimes, cells]``: the log masses at the end; -inf where there are no steps."""
        final = self.in_logs(self.belief, self.belief_scale)
        final[self.offsets[1:] == self.offsets[:-1]] = -np.inf
        return final

    def backward(self, worth: Floats | None = None) -> tuple[Floats, Floats]:
        """The backward pass and its scales, for a final ``worth[regimes, cells]`` of at most 1."""
        engine, logs = self.engine, self.logs
        ahead, scale = padded(*self.filtered.shape), np.empty_like(self.scale)
        ladder = engine.ladder(self.weights.evidence.longest_gap, logs, forwards=False)
        held = pad(hold(np.ones_like(engine.prior) if worth is None else worth, logs), logs)
        passes.backward(
            self.weights.chain, self.histories.start, ladder, held, logs, ahead, scale, self.fragile
        )
        return ahead, scale

    def in_logs(self, held: Floats, scale: Floats) -> Floats:
        """Scaled and padded vectors as plain logarithms."""
        held = held[..., : len(self.engine.cells)]
        return (held if self.logs else log(held)) + scale[..., None]


def sweep(
    engine: Engine,
    evidence: Evidence,
    collect: Callable[[Sweep], None],
    start: Floats | None = None,
    keep: Ints | None = None,
) -> None:
    """Call ``collect`` with sweeps that cover the histories, from the prior or from log masses ``start``.

    ``collect`` runs on several threads. A history that proves fragile, even during ``collect``, is collected
    again, so write results by position and let the later overwrite the earlier. Sweeps hold the masses of
    the steps to ``keep``, in order; by default all, which a backward pass needs.
    """

    def run(histories: slice, weights: Weights) -> list[int]:
        swept = Sweep(weights, histories, start, keep)
        with np.errstate(all="ignore"):
            collect(swept)
        return [histories.start + at for at in swept.fragile.nonzero()[0].tolist()]

    plain, offsets = Weights(engine, evidence, None), evidence.step_offsets
    size = max(1, _TRACED_CELLS_PER_BATCH // engine.prior.size) if keep is None else _STEPS_PER_BATCH
    fragile = [
        history
        for found in spread(lambda part: run(part, plain), batches(offsets, size))
        for history in found
    ]
    if fragile:
        needed = np.concatenate(
            [plain.chain.pattern[offsets[history] : offsets[history + 1]] for history in fragile]
        )
        exact = Weights(engine, evidence, True, np.unique(needed).astype(np.int64))
        spread(lambda history: run(slice(history, history + 1), exact), fragile)
