"""A model made ready for inference: everything that does not depend on the reports."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from casebayes.evidence.adjustments import Adjustments
from casebayes.evidence.derived import derived
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.inference import passes
from casebayes.inference.arithmetic import Logs, hold, log
from casebayes.inference.dynamics import Cells, generator, transition
from casebayes.inference.joins import plan_tasks
from casebayes.inference.parameters import Parameters
from casebayes.kernels import Floats
from casebayes.model import Model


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
        self._ladders: dict[tuple[Logs, bool], Floats] = {}
        self._last_risk: tuple[float, Floats] | None = None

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
        """``[regimes, cells]``"""
        return self.parameters.regime_prior[:, None] * self.cells.spread(self.parameters.prior)

    @cached_property
    def log_prior(self) -> Floats:
        return log(self.prior)

    @cached_property
    def until_incident(self) -> Floats:
        """The generator in which the next incident ends the story, in a sink for its kind."""
        return generator(self.cells, self.parameters.rates, self.parameters.pace, self.cells.incident)

    @cached_property
    def period(self) -> Floats:
        """``[regimes, cells, cells and then sinks]``: one period, before any anchoring."""
        return transition(self.until_incident, self.model.period_days)[:, : len(self.cells)]

    @cached_property
    def _anchors(self) -> Floats:
        """``[regimes, anchored, cells]``: what a move is multiplied by, so that a prior does not decay."""
        prior = self.cells.spread(self.parameters.prior)
        moved = prior @ self.period[:, :, : len(self.cells)]
        anchor = np.divide(prior, moved, out=np.ones_like(moved), where=(prior > 0) & (moved > 0))
        return np.stack([np.ones_like(anchor), anchor], axis=1)

    @cached_property
    def quiet_move(self) -> Floats:
        """``[regimes, anchored, from, to]``: one period with no incident."""
        return self.period[:, None, :, : len(self.cells)] * self._anchors[:, :, None, :]

    @cached_property
    def incident_move(self) -> Floats:
        """``[states, anchored, regimes, from]``: one period that ends on an incident state's first phase."""
        incident = self.cells.incident
        move = np.zeros((len(incident), 2, *self.prior.shape))
        sinks, anchors = (
            self.period[:, :, len(self.cells) :],
            self._anchors[:, :, self.cells.first[incident]],
        )
        move[incident] = np.einsum("rcx,rax->xarc", sinks, anchors)
        return move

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

    def ladder(self, longest_gap: int, logs: Logs, forwards: bool) -> Floats:
        """``[regimes, anchored, levels, RUNGS, cells, cells]``: powers of the quiet move, for a pass."""
        ladder = self._ladders.get((logs, forwards))
        if ladder is None or passes.RUNGS ** ladder.shape[2] <= longest_gap:
            levels = 1
            while passes.RUNGS**levels <= longest_gap:
                levels += 1
            regimes, cells = self.prior.shape
            ladder = np.empty((regimes, 2, levels, passes.RUNGS, cells, cells))
            ladder[:, :, 0, 0] = hold(np.eye(cells), logs)
            ladder[:, :, 0, 1] = hold(self.quiet_move.swapaxes(2, 3) if forwards else self.quiet_move, logs)
            passes.climb(logs, ladder.reshape(-1, *ladder.shape[2:]))
            self._ladders[logs, forwards] = ladder
        return ladder

    def risk_by_cell(self, horizon: float) -> Floats:
        """``[regimes, cells]``: the chance of an incident within ``horizon`` days."""
        known = self._last_risk
        if known is None or known[0] != horizon:
            cells = len(self.cells)
            risk = transition(self.until_incident, horizon)[:, :cells, cells:].sum(axis=2)
            known = self._last_risk = horizon, np.minimum(risk, 1)
        return known[1]

    def risk(self, beliefs: Floats, horizon: float) -> Floats:
        """For normalised ``[..., regimes, cells]``."""
        return np.asarray(np.minimum((beliefs * self.risk_by_cell(horizon)).sum(axis=(-2, -1)), 1))


@lru_cache(maxsize=32)
def _adjust(plain: Engine, adjustments: Adjustments) -> Engine:
    engine = Engine(plain.model, plain.parameters.adjusted(plain.model, adjustments))
    engine._unadjusted = plain
    return engine
