"""Run the passes over ragged histories: in batches, on all cores, and again in logarithms where fragile."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from casebayes.errors import InputError
from casebayes.evidence import Evidence
from casebayes.evidence.interning import intern_columns
from casebayes.evidence.steps import ANCHORED, OPEN, WAYS
from casebayes.inference.arithmetic import Logs, hold, log, pad
from casebayes.inference.bundles import Bundles, bundle
from casebayes.inference.densities import tabulate
from casebayes.inference.emissions import weigh
from casebayes.inference.engine import Engine
from casebayes.inference.events import tabulate_events
from casebayes.inference.forward_backward import Chain, Ends, Trace, empty_trace
from casebayes.inference.matrix_powers import RUNGS, levels_for
from casebayes.inference.simd import padded
from casebayes.inference.transitions import PLAIN_MOVES, MoveKinds
from casebayes.kernels import Floats, batches, spread

_CELLS_PER_BATCH = 12_000_000
"""Over its steps and observations, any of which may need a likelihood of its own."""
_POWERS_PER_BATCH, MOST_POWERS = 4_000_000, 150_000_000
"""Entries of the stored matrix powers: for a batch that can be split, and for a single history."""
_FEWEST_KINDS_TO_SPLIT = 6
_Result = TypeVar("_Result")


class Batch(NamedTuple):
    """Some consecutive histories. No parameter of the model is in it."""

    histories: slice
    steps: slice
    evidence: Evidence
    """Here a step's ``move`` is its place in ``kinds``."""
    bundles: Bundles
    kinds: MoveKinds

    @staticmethod
    def of(engine: Engine, evidence: Evidence, histories: slice) -> "Batch":
        offsets = evidence.step_offsets[histories.start : histories.stop + 1]
        own, kinds = _renumber_moves(engine, evidence.part(offsets))
        steps = slice(int(offsets[0]), int(offsets[-1]))
        return Batch(histories, steps, own, bundle(own, engine.plan.group_of_channel), kinds)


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
    """A batch under an engine's numbers. Whatever runs a pass over ``chain`` must fill in ``fragile``."""

    def __init__(self, engine: Engine, batch: Batch, logs: Logs) -> None:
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
        weigh(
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
            engine.ladder(self.kinds, evidence.longest_gap, logs, forwards=True),
            evidence.eventful,
            *engine.moves.events(evidence, self.kinds, logs),
        )
        self.fragile = np.zeros(len(evidence), bool)

    def whole_trace(self) -> Trace:
        """Room for the longest history."""
        return empty_trace(int(np.diff(self.chain.offsets).max(initial=0)), *self.engine.prior.shape)

    def ends(self, worth: Floats | None = None) -> Ends:
        """From the prior to a final ``worth[regimes, cells]`` of at most 1."""
        engine, logs = self.engine, self.logs
        held = pad(hold(np.ones_like(engine.prior) if worth is None else worth, logs), logs)
        return Ends(
            *engine.held_prior(logs),
            held,
            np.zeros(len(held)),
            engine.ladder(self.kinds, self.evidence.longest_gap, logs, forwards=False),
        )

    def in_logs(self, held: Floats, scale: Floats) -> Floats:
        """Scaled and padded vectors as plain logarithms."""
        held = held[..., : len(self.engine.cells)]
        return (held if self.logs else log(held)) + scale[..., None]


def sweep(engine: Engine, evidence: Evidence, run: Callable[[Sweep], _Result]) -> list[_Result]:
    """Call ``run``, on several threads, with sweeps that cover the histories, and give its results in order.

    Each history that proves fragile is then run again, alone and in logarithms. So let its second
    result overwrite the first, or leave it out of sums until then.
    """

    def run_all(some: list[Batch], logs: Logs) -> tuple[list[_Result], list[int]]:
        def run_one(batch: Batch) -> tuple[_Result, list[int]]:
            swept = Sweep(engine, batch, logs)
            with np.errstate(all="ignore"):
                return run(swept), (swept.fragile.nonzero()[0] + batch.histories.start).tolist()

        done = spread(run_one, some)
        return [result for result, _ in done], [history for _, fragile in done for history in fragile]

    results, fragile = run_all(_batches(engine, evidence), None)
    if fragile:
        results += run_all([Batch.of(engine, evidence, slice(at, at + 1)) for at in fragile], True)[0]
    return results


def _batches(engine: Engine, evidence: Evidence) -> list[Batch]:
    size = max(1, _CELLS_PER_BATCH // engine.held_prior(None)[0].size)
    key = (engine.plan.group_of_channel.tobytes(), size)
    if key not in evidence.worked_out:
        work = evidence.step_offsets + evidence.observation_offsets[evidence.step_offsets]
        split = spread(lambda some: _with_few_moves(engine, evidence, some), batches(work, size))
        evidence.worked_out[key] = [batch for some in split for batch in some]
    found: list[Batch] = evidence.worked_out[key]
    return found


def _with_few_moves(engine: Engine, evidence: Evidence, histories: slice) -> list[Batch]:
    """The histories as one batch or, if their circumstances would need too many matrix powers, as several."""
    batch = Batch.of(engine, evidence, histories)
    if batch.kinds == PLAIN_MOVES:
        return [batch]
    each = (
        engine.held_prior(None)[0].size * len(engine.cells) * RUNGS * levels_for(batch.evidence.longest_gap)
    )
    first, end = histories.start, histories.stop
    if end - first > 1 and len(batch.kinds) > max(_POWERS_PER_BATCH // each, _FEWEST_KINDS_TO_SPLIT):
        halves = slice(first, (first + end) // 2), slice((first + end) // 2, end)
        return [batch for half in halves for batch in _with_few_moves(engine, evidence, half)]
    if len(batch.kinds) > MOST_POWERS // each:
        raise InputError(
            f"A case's circumstances combine in {len(batch.kinds):,} ways; the limit for this model "
            f"is {MOST_POWERS // each:,}. Give the model fewer phases, regimes or circumstances."
        )
    return [batch]
