"""Many versions of one model, which differ only in their numbers, filtered over the same evidence."""

from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.adjustments import Adjustments
from casebayes.inference import Engine, Parameters
from casebayes.inference.arithmetic import Logs, encode_scaled, log
from casebayes.inference.batching import HistoryBatch, with_few_moves
from casebayes.inference.dynamics import Dynamics
from casebayes.inference.emissions import task_priors
from casebayes.inference.simd import padded
from casebayes.inference.transitions import PLAIN_MOVES, MoveKinds, Transitions
from casebayes.kernels import Floats, Ints, batches, offsets_of, take_ragged
from casebayes.model import Model
from casebayes.uncertainty.ensemble_filter import rerun
from casebayes.uncertainty.lanes import LANES, Room, Structure, Versions

_ENTRIES_PER_BATCH = 12_000_000
"""Of the squares of transition matrices, and of the observations' likelihoods, where a batch can be split."""
_STACKED = [field.name for field in fields(Parameters) if field.name != "dispersion"]


class Reruns(NamedTuple):
    log_likelihoods: Floats
    """``[histories, versions]``"""
    expected: Floats
    """``[histories, versions, kinds]``; NaN where the history is impossible."""


class Ensemble:
    """``stack`` holds the versions along a leading axis, as ``ParameterSpace.parameters`` gives them."""

    def __init__(self, model: Model, stack: Parameters, dynamics: Dynamics | None = None) -> None:
        self.model, self.stack, self._engine = model, stack, Engine.of(model)
        self.dynamics = dynamics or Dynamics(model, stack)
        self._moves = Transitions(self.dynamics, stack.prior, self.dynamics.period())
        self._plain_moves: dict[Logs, Floats] = {}
        self._encoded: dict[Logs, tuple[Floats, Floats, Floats]] = {}

    def __len__(self) -> int:
        return len(self.stack.prior)

    def version(self, at: int | slice) -> Parameters:
        return replace(self.stack, **{name: getattr(self.stack, name)[at] for name in _STACKED})

    def part(self, versions: slice) -> "Ensemble":
        return self if versions == slice(0, len(self)) else Ensemble(self.model, self.version(versions))

    def adjusted(self, adjustments: Adjustments) -> "Ensemble":
        """With a case's own numbers laid over each version. Those numbers are not in doubt."""
        if adjustments == Adjustments():
            return self
        each = [self.version(at).adjusted(self.model, adjustments) for at in range(len(self))]
        changed = ("prior", "pace", "emission") if adjustments.innocent_rates else ("prior", "pace")
        stack = replace(
            self.stack, **{name: np.stack([getattr(one, name) for one in each]) for name in changed}
        )
        # The dynamics are the slow part, and only the pace changes them.
        return Ensemble(self.model, stack, self.dynamics if adjustments.pace == 1 else None)

    def run(self, evidence: Evidence, rewards: Floats, of_history: Ints | None = None) -> Reruns:
        """Filter histories that have steps, and average ``rewards[versions, regimes, cells, kinds]``.

        With ``of_history``, the rewards have one more leading axis, and it gives each history's place there.
        """
        if of_history is None:
            rewards, of_history = rewards[None], np.zeros(len(evidence), np.int64)
        rewards, places = np.ascontiguousarray(rewards), of_history
        shape = (len(evidence), len(self))
        reruns, due = Reruns(np.empty(shape), np.empty((*shape, rewards.shape[-1]))), np.ones(shape, bool)

        def run_batch(batch: HistoryBatch, structure: Structure, logs: Logs) -> None:
            own, room = batch.histories, _room(self._engine, structure, logs)
            results = reruns.log_likelihoods[own], reruns.expected[own], due[own]
            structure = structure._replace(
                signals=structure.signals._replace(dispersion=self.stack.dispersion)
            )
            rerun(self._versions(batch, logs), structure, rewards, places[own], logs, room, *results)

        for batch, structure in structures_of(self._engine, evidence):
            run_batch(batch, structure, None)
        for at in np.flatnonzero(due.any(axis=1)).tolist():
            alone = HistoryBatch.of(self._engine, evidence, slice(at, at + 1))
            run_batch(alone, _structure(self._engine, alone), True)
        return reruns

    def _no_incident(self, kinds: MoveKinds, logs: Logs) -> Floats:
        if kinds != PLAIN_MOVES:
            return self._moves.encoded(kinds, logs)
        if logs not in self._plain_moves:
            self._plain_moves[logs] = self._moves.encoded(kinds, logs)
        return self._plain_moves[logs]

    def _versions(self, batch: HistoryBatch, logs: Logs) -> Versions:
        stack = self.stack
        if logs not in self._encoded:
            start = stack.regime_prior[..., None] * self._engine.cells.spread(stack.prior)[:, None]
            masses, scales = encode_scaled(log(start), logs)
            self._encoded[logs] = task_priors(stack.active, logs), masses, np.ascontiguousarray(scales)
        return Versions(
            stack.prior,
            stack.emission,
            stack.concealable,
            stack.scales,
            self.dynamics.incident_multipliers(batch.evidence.sets),
            *self._encoded[logs],
            self._no_incident(batch.kinds, logs),
            *self._moves.resets(batch.evidence, batch.kinds, logs),
        )


def structures_of(engine: Engine, evidence: Evidence) -> list[tuple[HistoryBatch, Structure]]:
    """The batches that ``Ensemble.run`` uses. They are made once, and kept with the evidence."""
    key = ("ensemble", engine)
    if key not in evidence.worked_out:
        each = LANES * engine.prior.size * len(engine.cells) * max(evidence.longest_gap.bit_length(), 1)
        observations, slices = _ENTRIES_PER_BATCH // (LANES * _conditions(engine)), [slice(0, len(evidence))]
        if len(evidence.distinct) > observations:
            slices = batches(evidence.observation_offsets[evidence.step_offsets], observations)
        found = [
            batch
            for some in slices
            for batch in with_few_moves(engine, evidence, some, _ENTRIES_PER_BATCH // each)
        ]
        evidence.worked_out[key] = [(batch, _structure(engine, batch)) for batch in found]
    structures: list[tuple[HistoryBatch, Structure]] = evidence.worked_out[key]
    return structures


def _structure(engine: Engine, batch: HistoryBatch) -> Structure:
    steps, longest_gaps = batch.evidence.steps, np.ones(len(batch.kinds), np.int32)
    np.maximum.at(longest_gaps, steps["move"], steps["gap"])
    bundles = batch.bundles
    member_offsets, places = take_ragged(bundles.member_offsets, bundles.of_steps.astype(np.int64))
    return Structure(
        engine.signals,
        engine.event_signals,
        engine.has_events,
        engine.plan,
        engine.conceals,
        engine.cells.state,
        steps,
        batch.evidence.step_offsets,
        bundles._replace(member_offsets=member_offsets, members=bundles.members[places]),
        engine.plan.factor_of_channel[bundles.observations["channel"]],
        offsets_of(np.frexp(longest_gaps)[1].astype(np.int64)),
    )


def _conditions(engine: Engine) -> int:
    return max(3, len(engine.cells.phases) * (len(engine.conceals) if engine.has_events else 1))


def _room(engine: Engine, structure: Structure, logs: Logs) -> Room:
    (regimes, cells), states, plan = engine.prior.shape, len(engine.cells.phases), engine.plan
    shapes = (
        (len(structure.bundles.observations), _conditions(engine) + 1),
        (len(engine.model.tasks), 2, regimes * states),
        (structure.first_square[-1], regimes, cells, cells),
        (regimes, cells + 1),
        (regimes, cells + 1),
        (cells,),
        (regimes * states,),
        (len(plan.group_of_factor), 3),
        (np.diff(plan.edge_offsets).max(initial=0) + 1, regimes * states),
    )
    return Room._make(np.empty((*shape, 1)) if logs else padded(*shape, LANES) for shape in shapes)
