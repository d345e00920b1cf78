"""Many versions of one model, which differ only in their numbers, filtered over the same evidence."""

from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.adjustments import Adjustments
from casebayes.evidence.circumstances import Outlooks
from casebayes.inference import Engine, Parameters
from casebayes.inference.arithmetic import Logs, encode_scaled, log, pad
from casebayes.inference.batching import Sweep, sweep
from casebayes.inference.dynamics import Dynamics
from casebayes.inference.emissions import task_priors
from casebayes.inference.filtering import STRETCH
from casebayes.inference.forecast import risk_tables
from casebayes.inference.forward_backward import empty_trace
from casebayes.inference.matrix_powers import empty_powers
from casebayes.inference.transitions import PLAIN_MOVES, MoveKinds, Transitions
from casebayes.kernels import Floats, Ints
from casebayes.model import Model
from casebayes.uncertainty.ensemble_filter import Versions, rerun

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
        self._encoded: dict[Logs, Versions] = {}

    def __len__(self) -> int:
        return len(self.stack.prior)

    def version(self, at: int) -> Parameters:
        return replace(self.stack, **{name: getattr(self.stack, name)[at] for name in _STACKED})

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

    def risks(self, evidence: Evidence, outlooks: Outlooks, horizon: int) -> tuple[Floats, Floats]:
        """``[histories, versions]``: the log likelihood, and the risk under each history's circumstances."""
        reruns = self.run(evidence, risk_tables(self.dynamics, outlooks.distinct, horizon), outlooks.of_view)
        return reruns.log_likelihoods, reruns.expected.max(axis=-1)

    def run(self, evidence: Evidence, rewards: Floats, of_history: Ints | None = None) -> Reruns:
        """Filter histories that have steps, and average ``rewards[versions, regimes, cells, kinds]``.

        With ``of_history``, the rewards have one more leading axis, and it gives each history's place there.
        """
        if of_history is None:
            rewards, of_history = rewards[None], np.zeros(len(evidence), np.int64)
        rewards, places = np.ascontiguousarray(rewards), of_history
        shape = (len(evidence), len(self))
        reruns, engine = Reruns(np.empty(shape), np.empty((*shape, rewards.shape[-1]))), self._engine
        due = np.ones(shape, bool)

        def run_all(swept: Sweep) -> None:
            own, logs, (regimes, cells) = swept.evidence, swept.logs, engine.prior.shape
            reset_from, reset_to = self._moves.resets(own, swept.kinds, logs)
            rerun(
                self._versions(logs),
                self._no_incident(swept.kinds, logs),
                self.dynamics.incident_multipliers(own.sets),
                reset_from,
                reset_to,
                rewards,
                places[swept.histories],
                engine.signals._replace(dispersion=self.stack.dispersion),
                engine.event_signals,
                engine.has_events,
                engine.tasks(logs),
                engine.cells.state,
                swept.bundles,
                swept.table,
                swept.chain._replace(
                    powers=empty_powers(regimes, len(swept.kinds), cells, own.longest_gap, logs)
                ),
                empty_trace(STRETCH, regimes, cells),
                logs,
                reruns.log_likelihoods[swept.histories],
                reruns.expected[swept.histories],
                due[swept.histories],
            )
            swept.may_underflow[:] = due[swept.histories].any(axis=1)

        sweep(engine, evidence, run_all)
        return reruns

    def _no_incident(self, kinds: MoveKinds, logs: Logs) -> Floats:
        if kinds != PLAIN_MOVES:
            return pad(self._moves.encoded(kinds, logs), logs)
        if logs not in self._plain_moves:
            self._plain_moves[logs] = pad(self._moves.encoded(kinds, logs), logs)
        return self._plain_moves[logs]

    def _versions(self, logs: Logs) -> Versions:
        if logs not in self._encoded:
            stack = self.stack
            start = stack.regime_prior[..., None] * self._engine.cells.spread(stack.prior)[:, None]
            encoded = (
                task_priors(stack.active, logs),
                *encode_scaled(log(start), logs),
            )
            self._encoded[logs] = Versions(
                stack.prior,
                stack.emission,
                stack.concealable,
                stack.scales,
                *map(np.ascontiguousarray, encoded),
            )
        return self._encoded[logs]
