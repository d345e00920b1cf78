"""Run the passes over ragged histories: in batches, on all cores, and again in logarithms where fragile."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.steps import Event
from casebayes.inference import passes
from casebayes.inference.arithmetic import Logs, hold, hold_scaled, log
from casebayes.inference.densities import tabulate
from casebayes.inference.engine import Engine
from casebayes.inference.weighing import weigh
from casebayes.kernels import Floats, Records, batches, spread

_CELLS_PER_BATCH = 250_000


class Weights:
    """The likelihood of each distinct observation, and of each task's being idle or active."""

    def __init__(self, engine: Engine, evidence: Evidence, logs: Logs) -> None:
        parameters, distinct = engine.parameters, evidence.distinct
        self.logs = logs
        self.channel = distinct["channel"].copy()
        self.table = np.empty((len(distinct), max(3, len(parameters.prior))))
        self.log_scale = np.empty(len(distinct))
        self.task_odds = hold(np.stack([1 - parameters.active, parameters.active], axis=1), logs)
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


class Sweep:
    """The forward pass over a slice of the histories. Arrays are as ``passes.forward`` describes."""

    def __init__(
        self, engine: Engine, evidence: Evidence, histories: slice, start: Floats, weights: Weights
    ) -> None:
        self.engine, self.evidence, self.histories, self.logs = engine, evidence, histories, weights.logs
        self.weights = weights
        offsets = evidence.step_offsets[histories.start : histories.stop + 1]
        self.steps = slice(int(offsets[0]), int(offsets[-1]))
        steps = evidence.steps[self.steps]
        likelihood, log_scale = self._weigh(weights)
        self.chain = passes.Chain(
            steps, offsets - offsets[0], likelihood, log_scale, engine.cells.state, *self._events(steps)
        )
        shape = (len(steps), *engine.prior.shape)
        self.predicted, self.filtered, self.scale = np.empty(shape), np.empty(shape), np.empty(shape[:2])
        self.fragile = np.empty(len(offsets) - 1, bool)
        held, self.start_scale = hold_scaled(start[histories], self.logs)
        passes.forward(
            self.chain,
            engine.ladder(self._longest_gap, self.logs, forwards=True),
            held,
            self.start_scale,
            self.logs,
            self.predicted,
            self.filtered,
            self.scale,
            self.fragile,
        )

    def backward(self, worth: Floats | None = None) -> tuple[Floats, Floats]:
        """The backward pass and its scales, for a final ``worth[regimes, cells]`` of at most 1."""
        ahead, scale = np.empty_like(self.filtered), np.empty_like(self.scale)
        ladder = self.engine.ladder(self._longest_gap, self.logs, forwards=False)
        held = hold(np.ones_like(self.engine.prior) if worth is None else worth, self.logs)
        passes.backward(self.chain, ladder, held, self.logs, ahead, scale, self.fragile)
        return ahead, scale

    def in_logs(self, held: Floats, scale: Floats) -> Floats:
        """Scaled vectors as plain logarithms."""
        return (held if self.logs else log(held)) + scale[..., None]

    @cached_property
    def _longest_gap(self) -> int:
        return int(self.chain.steps["gap"].max(initial=0))

    def _weigh(self, weights: Weights) -> tuple[Floats, Floats]:
        engine = self.engine
        shape = (len(engine.conceals), len(engine.cells.phases))
        likelihood = np.empty((self.steps.stop - self.steps.start, *shape))
        log_scale = np.empty(len(likelihood))
        weigh(
            self.evidence.observation_offsets[self.steps.start : self.steps.stop + 1],
            self.evidence.observed,
            weights.channel,
            weights.table,
            weights.log_scale,
            engine.plan,
            weights.task_odds,
            engine.conceals,
            self.logs,
            np.empty((engine.plan.edges["target"].max(initial=0) + 1, *shape)),
            likelihood,
            log_scale,
        )
        return likelihood, log_scale

    def _events(self, steps: Records) -> tuple[Records, Floats, Floats]:
        engine, cells = self.engine, self.engine.cells
        eventful = np.flatnonzero(steps["event"])
        place = np.full(len(steps), -1)
        gathered, dealt = (
            np.ones((len(eventful), *engine.prior.shape)),
            np.zeros((len(eventful), *engine.prior.shape)),
        )
        if not len(eventful):
            return place, gathered, dealt
        place[eventful] = np.arange(len(eventful))
        events = steps[eventful]
        rows = self.evidence.rows[events["row"]]

        moved, overridden = events["event"] == Event.INCIDENT, events["event"] == Event.OVERRIDE
        gathered[moved] = engine.incident_move[rows["target"][moved], events["anchored"][moved]]
        dealt[~overridden, :, cells.first[rows["target"][~overridden]]] = 1
        if overridden.any():
            trust = rows["credibility"][overridden, None]
            shares = self.evidence.shares[rows["value"][overridden].astype(int), : len(cells.phases)]
            dealt[overridden] = cells.spread(trust * shares + (1 - trust) * engine.parameters.prior)[:, None]
        return place, hold(gathered, self.logs), hold(dealt, self.logs)


def sweep(
    engine: Engine, evidence: Evidence, collect: Callable[[Sweep], None], start: Floats | None = None
) -> None:
    """Call ``collect`` with sweeps that cover the histories, from the prior or from log masses ``start``.

    ``collect`` runs on several threads. A history that proves fragile, even during ``collect``, is collected
    again, so write results by position and let the later overwrite the earlier.
    """
    origin = (
        np.broadcast_to(engine.log_prior, (len(evidence), *engine.prior.shape)) if start is None else start
    )

    def run(histories: slice, weights: Weights) -> list[int]:
        swept = Sweep(engine, evidence, histories, origin, weights)
        with np.errstate(all="ignore"):
            collect(swept)
        return [histories.start + int(at) for at in np.flatnonzero(swept.fragile)]

    plain = Weights(engine, evidence, None)
    slices = batches(evidence.step_offsets, max(1, _CELLS_PER_BATCH // engine.prior.size))
    fragile = [history for found in spread(lambda part: run(part, plain), slices) for history in found]
    if fragile:
        exact = Weights(engine, evidence, True)
        spread(lambda history: run(slice(history, history + 1), exact), fragile)
