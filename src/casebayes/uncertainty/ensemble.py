"""Many versions of one model, which differ only in their numbers, filtered over the same evidence."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.adjustments import Adjustments
from casebayes.evidence.interning import intern
from casebayes.inference import Engine, Parameters
from casebayes.inference.arithmetic import Logs, hold, hold_scaled, log, pad
from casebayes.inference.batching import Sweep, sweep
from casebayes.inference.emissions import task_odds
from casebayes.inference.filtering import STRETCH
from casebayes.inference.forward_backward import empty_trace
from casebayes.inference.generator import generator, transition
from casebayes.inference.matrix_powers import empty_ladder
from casebayes.inference.transitions import Moves
from casebayes.kernels import Floats
from casebayes.model import Model
from casebayes.uncertainty.ensemble_filter import Versions, rerun

_STACKED = ("prior", "rates", "regime_prior", "pace", "active", "given", "concealable")
_ENTRIES_AT_ONCE = 12_000


class Reruns(NamedTuple):
    log_likelihoods: Floats
    """``[histories, versions]``"""
    expected: Floats
    """``[histories, versions, kinds]``; NaN where the history is impossible."""


class _Motion:
    """What rests on the rates and paces alone. It is the slow part, so adjustments share it if they can."""

    def __init__(self, engine: Engine, stack: Parameters) -> None:
        self._cells, self._rates, self._pace = engine.cells, stack.rates, stack.pace
        speeds = np.concatenate(
            [
                np.repeat(stack.rates.reshape(len(stack.rates), -1), stack.pace.shape[1], 0),
                stack.pace.reshape(-1, 1),
            ],
            axis=1,
        )
        self._alike, self._firsts = intern(speeds.view(np.int64))
        self._last_risk: tuple[int, Floats] | None = None
        self.period = self._spread(list(self._transitions(engine.model.period_days)))

    def risk(self, horizon: int) -> Floats:
        known = self._last_risk
        if known is None or known[0] != horizon:
            sunk = [
                moves[..., len(self._cells) :].sum(-1, keepdims=True) for moves in self._transitions(horizon)
            ]
            known = self._last_risk = horizon, np.minimum(self._spread(sunk), 1)
        return known[1]

    def _transitions(self, days: int) -> Iterator[Floats]:
        cells, regimes = self._cells, self._pace.shape[1]
        size = max(1, _ENTRIES_AT_ONCE // len(cells) ** 2)
        for start in range(0, len(self._firsts), size):
            version, regime = np.divmod(self._firsts[start : start + size], regimes)
            distinct, place = np.unique(version, return_inverse=True)
            plain = np.concatenate(
                [generator(cells, self._rates[at], np.ones(1), cells.incident) for at in distinct]
            )
            yield transition(plain[place] * self._pace[version, regime, None, None], days)[:, : len(cells)]

    def _spread(self, parts: list[Floats]) -> Floats:
        return np.concatenate(parts)[self._alike.reshape(self._pace.shape)]


class Ensemble:
    """``stack`` holds the versions along a leading axis, as ``Space.parameters`` gives them."""

    def __init__(self, model: Model, stack: Parameters, motion: _Motion | None = None) -> None:
        self.model, self.stack, self._engine = model, stack, Engine.of(model)
        self._motion = motion or _Motion(self._engine, stack)
        self._moves = Moves(self._engine.cells, stack.prior, self._motion.period)
        self._held: dict[Logs, Versions] = {}

    def __len__(self) -> int:
        return len(self.stack.prior)

    def version(self, at: int) -> Parameters:
        return replace(self.stack, **{name: getattr(self.stack, name)[at] for name in _STACKED})

    def adjusted(self, adjustments: Adjustments) -> "Ensemble":
        """With a case's own numbers laid over each version. Those numbers are not in doubt."""
        if adjustments == Adjustments():
            return self
        each = [self.version(at).adjusted(self.model, adjustments) for at in range(len(self))]
        changed = ("prior", "pace", "given") if adjustments.innocent_rates else ("prior", "pace")
        stack = replace(
            self.stack, **{name: np.stack([getattr(one, name) for one in each]) for name in changed}
        )
        return Ensemble(self.model, stack, self._motion if adjustments.pace == 1 else None)

    def risk_by_cell(self, horizon: int) -> Floats:
        """``[versions, regimes, cells, 1]``"""
        return self._motion.risk(horizon)

    def run(self, evidence: Evidence, rewards: Floats) -> Reruns:
        """Filter histories that have steps, and average ``rewards[versions, regimes, cells, kinds]``."""
        shape = (len(evidence), len(self))
        reruns, engine = Reruns(np.empty(shape), np.empty((*shape, rewards.shape[-1]))), self._engine
        due = np.ones(shape, bool)

        def run_all(swept: Sweep) -> None:
            own, logs, (regimes, cells) = swept.evidence, swept.logs, engine.prior.shape
            gathered, dealt = self._moves.events(own, logs)
            rerun(
                self._versions(logs),
                gathered,
                dealt,
                rewards,
                engine.signals._replace(dispersion=self.stack.dispersion),
                engine.tasks(logs),
                engine.cells.state,
                swept.bundles,
                swept.table,
                swept.chain._replace(ladder=empty_ladder(regimes, cells, own.longest_gap, logs)),
                empty_trace(STRETCH, regimes, cells),
                logs,
                reruns.log_likelihoods[swept.histories],
                reruns.expected[swept.histories],
                due[swept.histories],
            )
            swept.fragile[:] = due[swept.histories].any(axis=1)

        sweep(engine, evidence, run_all)
        return reruns

    def _versions(self, logs: Logs) -> Versions:
        if logs not in self._held:
            stack = self.stack
            start = stack.regime_prior[..., None] * self._engine.cells.spread(stack.prior)[:, None]
            held = (
                task_odds(stack.active, logs),
                *hold_scaled(log(start), logs),
                pad(hold(self._moves.quiet, logs), logs),
            )
            self._held[logs] = Versions(
                stack.prior, stack.given, stack.concealable, *map(np.ascontiguousarray, held)
            )
        return self._held[logs]
