"""A model made ready for inference: everything that does not depend on the reports."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from casebayes.evidence.adjustments import Adjustments
from casebayes.evidence.circumstances import Schedule
from casebayes.evidence.model_cache import derived
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.inference.arithmetic import Logs, encode, encode_scaled, log, pad
from casebayes.inference.densities import EmissionParameters
from casebayes.inference.dynamics import Dynamics
from casebayes.inference.elimination import plan_tasks
from casebayes.inference.emissions import TaskModel, task_priors
from casebayes.inference.events import EventSignals
from casebayes.inference.generator import Cells
from casebayes.inference.matrix_powers import empty_powers, fill_powers, places_for
from casebayes.inference.parameters import Parameters
from casebayes.inference.transitions import PLAIN_MOVES, MoveKinds, Transitions
from casebayes.kernels import Floats
from casebayes.model import Model

_MOST_POWERS_KEPT = 500_000


class Engine:
    """A model's structure with its own numbers, or with other ``parameters``."""

    def __init__(self, model: Model, parameters: Parameters | None = None) -> None:
        self.model = model
        self.parameters = parameters or Parameters.of(model)
        self.vocabulary = Vocabulary.of(model)
        self.cells = derived(model, Cells.of)
        self.plan = derived(model, plan_tasks)
        self.conceals = np.array([regime.conceals for regime in model.regimes.values()])
        self._unadjusted: Engine | None = None
        self._powers: dict[tuple[Logs, bool, bool], tuple[MoveKinds, Floats]] = {}
        self._encoded_priors: dict[Logs, tuple[Floats, Floats]] = {}
        self._tasks: dict[Logs, TaskModel] = {}
        self._last_risk: tuple[tuple[float, Schedule], Floats] | None = None
        self.dynamics = Dynamics(model, self.parameters)

    @staticmethod
    def of(model: Model) -> "Engine":
        return derived(model, Engine)

    def varied(self, **arrays: Floats) -> "Engine":
        """This engine with some of its parameters replaced."""
        return Engine(self.model, replace(self.parameters, **arrays))

    def adjusted(self, adjustments: Adjustments) -> "Engine":
        """The engine for a case with these adjustments, in place of any that this one has."""
        plain = self._unadjusted or self
        return plain if adjustments == Adjustments() else _adjust(plain, adjustments)

    @cached_property
    def prior(self) -> Floats:
        """``[regimes, cells]``: the initial distribution of the hidden state."""
        return self.parameters.regime_prior[:, None] * self.cells.spread(self.parameters.prior)

    @cached_property
    def log_prior(self) -> Floats:
        return log(self.prior)

    def encoded_prior(self, logs: Logs) -> tuple[Floats, Floats]:
        """The prior in the kernels' encoding, and the log of each regime's scale."""
        if logs not in self._encoded_priors:
            self._encoded_priors[logs] = encode_scaled(self.log_prior, logs)
        return self._encoded_priors[logs]

    @cached_property
    def signals(self) -> EmissionParameters:
        parameters = self.parameters
        return EmissionParameters(
            self.vocabulary.forms,
            self.plan.factor_of_channel,
            parameters.dispersion,
            parameters.prior,
            parameters.emission,
            parameters.concealable,
        )

    @cached_property
    def event_signals(self) -> EventSignals:
        vocabulary = self.vocabulary
        credibility = float(self.model.default_credibility)
        return EventSignals(
            vocabulary.is_complete, vocabulary.is_incident, credibility, self.parameters.scales
        )

    @cached_property
    def has_events(self) -> bool:
        """Whether the model has event signals, whose likelihoods differ by regime."""
        return len(self.vocabulary.event_channels) > 0

    def tasks(self, logs: Logs) -> TaskModel:
        if logs not in self._tasks:
            hides = self.conceals.repeat(len(self.cells.phases))
            manner = pad(encode(np.stack([~hides, hides]).astype(float), logs), logs)
            self._tasks[logs] = TaskModel(self.plan, task_priors(self.parameters.active, logs), manner)
        return self._tasks[logs]

    @cached_property
    def until_incident(self) -> Floats:
        """The generator, under no circumstances, in which each incident state is a sink."""
        return self.dynamics.generator(diverted=self.cells.incident)

    @cached_property
    def transitions(self) -> Transitions:
        return Transitions(self.dynamics, self.parameters.prior, self.dynamics.period())

    @cached_property
    def looks_on(self) -> Floats:
        """``[channels, regimes, states]``: the chance that a channel with tasks is on and not concealed."""
        parameters, tasks = self.parameters, list(self.model.tasks)
        on = np.zeros((len(self.vocabulary.channels), *parameters.active.shape[1:]))
        on[self.vocabulary.first_task : self.vocabulary.first_judgement] = parameters.active
        for channel, signal in enumerate(self.model.signals.values()):
            idle = 1 - parameters.active[[tasks.index(task) for task in signal.tasks]]
            on[channel] = 1 - idle.prod(axis=0)
        on *= 1 - parameters.concealable[:, None, None] * self.conceals[:, None]
        return on

    def powers(self, kinds: MoveKinds, longest_gap: int, logs: Logs, forwards: bool) -> Floats:
        """``[regimes, kinds, levels, digits, cells, cells]``: powers of each kind of move, for a pass."""
        key = (logs, forwards, kinds == PLAIN_MOVES)
        known = self._powers.get(key)
        if known is not None and known[0] == kinds and known[1].shape[2:4] >= places_for(longest_gap):
            return known[1]
        powers = empty_powers(len(self.conceals), len(kinds), len(self.cells), longest_gap, logs)
        moves = self.transitions.encoded(kinds, logs)
        if not forwards:
            moves = pad(moves[..., : len(self.cells)].swapaxes(2, 3), logs)
        fill_powers(moves, logs, powers)
        if kinds == PLAIN_MOVES or powers.size <= _MOST_POWERS_KEPT:
            self._powers[key] = kinds, powers
        return powers

    def risk_by_cell(self, horizon: float, schedule: Schedule = ()) -> Floats:
        """``[regimes, cells]``: the chance of an incident within ``horizon`` days, under a schedule."""
        known = self._last_risk
        if known is None or known[0] != (horizon, schedule):
            known = self._last_risk = (horizon, schedule), self.dynamics.risks_by_cell(horizon, [schedule])[0]
        return known[1]

    def risk(self, beliefs: Floats, horizon: float, schedule: Schedule = ()) -> Floats:
        """For normalised ``[..., regimes, cells]``. For cases' own circumstances, see ``risks_of``."""
        return np.asarray(np.minimum((beliefs * self.risk_by_cell(horizon, schedule)).sum(axis=(-2, -1)), 1))


@lru_cache(maxsize=32)
def _adjust(plain: Engine, adjustments: Adjustments) -> Engine:
    engine = Engine(plain.model, plain.parameters.adjusted(plain.model, adjustments))
    engine._unadjusted = plain
    return engine
