"""Run the passes over ragged histories: in batches, on all cores, and in logarithms if need be."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from casebayes.errors import InputError
from casebayes.evidence import Evidence
from casebayes.evidence.interning import intern_columns
from casebayes.evidence.steps import ANCHORED, OPEN, WAYS
from casebayes.inference.arithmetic import Logs, encode, log, pad
from casebayes.inference.bundles import Bundles, bundle
from casebayes.inference.densities import tabulate
from casebayes.inference.emissions import emission_likelihoods
from casebayes.inference.engine import Engine
from casebayes.inference.events import tabulate_events
from casebayes.inference.forward_backward import Boundaries, Chain, Trace, empty_trace
from casebayes.inference.matrix_powers import places_for
from casebayes.inference.simd import padded
from casebayes.inference.transitions import PLAIN_MOVES, MoveKinds
from casebayes.kernels import Floats, batches, parallel_map

_CELLS_PER_BATCH = 24_000_000
"""Over its steps and observations, any of which may need a likelihood of its own."""
_POWERS_PER_BATCH, MOST_POWERS = 4_000_000, 150_000_000
"""Entries of the stored matrix powers: for a batch that can be split, and for a single history."""
_FEWEST_KINDS_TO_SPLIT = 6
_Result = TypeVar("_Result")


class HistoryBatch(NamedTuple):
    """Some consecutive histories. No parameter of the model is in it."""

    histories: slice
    steps: slice
    evidence: Evidence
    """Here a step's ``move`` is its place in ``kinds``."""
    bundles: Bundles
    kinds: MoveKinds

    @staticmethod
    def of(engine: Engine, evidence: Evidence, histories: slice) -> "HistoryBatch":
        offsets = evidence.step_offsets[histories.start : histories.stop + 1]
        own, kinds = _renumber_moves(engine, evidence.part(offsets))
        steps = slice(int(offsets[0]), int(offsets[-1]))
        return HistoryBatch(histories, steps, own, bundle(own, engine.plan.group_of_channel), kinds)


def _renumber_moves(engine: Engine, evidence: Evidence) -> tuple[Evidence, MoveKinds]:
    """Number just the kinds of move that are used, since each needs matrix powers of its own."""
    if len(evidence.sets) == 1 and not engine.has_events:
        return evidence, PLAIN_MOVES
    steps, moves = evidence.steps.copy(), np.append([OPEN, ANCHORED], evidence.steps["move"])
    numbers, firsts = intern_columns(moves)
    steps["move"], (sets, ways) = numbers[2:], np.divmod(moves[firsts], WAYS)
    return replace(evidence, steps=steps), tuple(
        zip(evidence.sets[sets].tolist(), ways.tolist(), strict=True)
    )


class Sweep:
    """A batch under an engine's numbers. Whatever runs a pass over ``chain`` must set ``may_underflow``."""

    def __init__(self, engine: Engine, batch: HistoryBatch, logs: Logs) -> None:
        self.engine, self.logs = engine, logs
        self.histories, self.steps, evidence, bundles, self.kinds = batch
        self.evidence, self.bundles = evidence, bundles
        columns = len(engine.cells.phases) * (len(engine.conceals) if engine.has_events else 1)
        self.table = np.empty((len(bundles.observations), max(3, columns)))
        table_scale = np.empty(len(self.table))
        tabulate(bundles, engine.signals, logs, self.table, table_scale)
        if engine.has_events:
            multipliers = engine.dynamics.incident_multipliers(evidence.sets)
            tabulate_events(
                bundles.observations,
                engine.signals,
                engine.event_signals,
                multipliers,
                logs,
                self.table,
                table_scale,
            )
        likelihood = padded(len(bundles.member_offsets) - 1, *engine.prior.shape)
        log_scale = np.empty(len(likelihood))
        emission_likelihoods(
            bundles,
            self.table,
            table_scale,
            engine.tasks(logs),
            engine.cells.state,
            engine.has_events,
            logs,
            likelihood,
            log_scale,
        )
        self.chain = Chain(
            evidence.steps,
            evidence.step_offsets,
            bundles.step_offsets,
            bundles.of_steps,
            likelihood,
            log_scale,
            engine.powers(self.kinds, evidence.longest_gap, logs, forwards=True),
            evidence.resets,
            *engine.transitions.resets(evidence, self.kinds, logs),
        )
        self.may_underflow = np.zeros(len(evidence), bool)

    def whole_trace(self) -> Trace:
        """An empty trace of forward messages, with room for the longest history."""
        return empty_trace(int(np.diff(self.chain.offsets).max(initial=0)), *self.engine.prior.shape)

    def boundaries(self, terminal: Floats | None = None) -> Boundaries:
        """From the prior to a final ``terminal[regimes, cells]`` of at most 1."""
        engine, logs = self.engine, self.logs
        encoded = pad(encode(np.ones_like(engine.prior) if terminal is None else terminal, logs), logs)
        return Boundaries(
            *engine.encoded_prior(logs),
            encoded,
            np.zeros(len(encoded)),
            engine.powers(self.kinds, self.evidence.longest_gap, logs, forwards=False),
        )

    def in_logs(self, encoded: Floats, scale: Floats) -> Floats:
        """Scaled and padded vectors as plain logarithms."""
        encoded = encoded[..., : len(self.engine.cells)]
        return (encoded if self.logs else log(encoded)) + scale[..., None]


def sweep(engine: Engine, evidence: Evidence, run: Callable[[Sweep], _Result]) -> list[_Result]:
    """Call ``run``, on several threads, with sweeps that cover the histories, and give its results in order.

    Each history that may underflow is then run again, alone and in logarithms. So let its second
    result overwrite the first, or leave it out of sums until then.
    """

    def run_all(some: list[HistoryBatch], logs: Logs) -> tuple[list[_Result], list[int]]:
        def run_one(batch: HistoryBatch) -> tuple[_Result, list[int]]:
            swept = Sweep(engine, batch, logs)
            with np.errstate(all="ignore"):
                return run(swept), (swept.may_underflow.nonzero()[0] + batch.histories.start).tolist()

        done = parallel_map(run_one, some)
        return [result for result, _ in done], [
            history for _, may_underflow in done for history in may_underflow
        ]

    results, may_underflow = run_all(_batches(engine, evidence), None)
    if may_underflow:
        results += run_all(
            [HistoryBatch.of(engine, evidence, slice(at, at + 1)) for at in may_underflow], True
        )[0]
    return results


def _batches(engine: Engine, evidence: Evidence) -> list[HistoryBatch]:
    size = max(1, _CELLS_PER_BATCH // engine.encoded_prior(None)[0].size)
    key = (engine.plan.group_of_channel.tobytes(), size)
    if key not in evidence.worked_out:
        work = evidence.step_offsets + evidence.observation_offsets[evidence.step_offsets]
        split = parallel_map(lambda some: with_few_moves(engine, evidence, some), batches(work, size))
        evidence.worked_out[key] = [batch for some in split for batch in some]
    found: list[HistoryBatch] = evidence.worked_out[key]
    return found


def with_few_moves(
    engine: Engine, evidence: Evidence, histories: slice, most_kinds: int | None = None
) -> list[HistoryBatch]:
    """The histories as one batch or, if their circumstances would need too many matrix powers, as several."""
    batch = HistoryBatch.of(engine, evidence, histories)
    if batch.kinds == PLAIN_MOVES:
        return [batch]
    each = (
        engine.encoded_prior(None)[0].size
        * len(engine.cells)
        * math.prod(places_for(batch.evidence.longest_gap))
    )
    first, end = histories.start, histories.stop
    most = _POWERS_PER_BATCH // each if most_kinds is None else most_kinds
    if end - first > 1 and len(batch.kinds) > max(most, _FEWEST_KINDS_TO_SPLIT):
        halves = slice(first, (first + end) // 2), slice((first + end) // 2, end)
        return [batch for half in halves for batch in with_few_moves(engine, evidence, half, most_kinds)]
    if len(batch.kinds) > MOST_POWERS // each:
        raise InputError(
            f"A case's circumstances combine in {len(batch.kinds):,} ways; the limit for this model "
            f"is {MOST_POWERS // each:,}. Give the model fewer phases, regimes or circumstances."
        )
    return [batch]
