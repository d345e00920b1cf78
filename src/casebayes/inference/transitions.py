"""One period's transition matrices: with no incident, anchored or not, and for incidents and overrides."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.steps import ANCHORED, OPEN, SILENT, Reset
from casebayes.inference.arithmetic import Logs, encode, encode_logarithms, log, pad
from casebayes.inference.dynamics import Dynamics
from casebayes.inference.generator import Cells
from casebayes.kernels import Floats

MoveKinds = tuple[tuple[int, int], ...]
"""Ways for a period to pass: each a set of circumstances and one of ``OPEN``, ``ANCHORED``, ``SILENT``."""

PLAIN_MOVES: MoveKinds = ((0, OPEN), (0, ANCHORED))
"""All that a case needs without circumstances or complete logs. Every list of kinds begins with these."""


@dataclass(frozen=True)
class Transitions:
    """The arrays may share leading axes, to hold many versions of a model at once."""

    dynamics: Dynamics
    prior: Floats
    """``[..., states]``"""
    period: Floats
    """``[..., regimes, cells, cells and then sinks]``: one period under no circumstances, not anchored."""

    @property
    def cells(self) -> Cells:
        return self.dynamics.cells

    def period_under(self, circumstances: int) -> Floats:
        return self.dynamics.period(circumstances) if circumstances else self.period

    @cached_property
    def _anchors(self) -> Floats:
        """``[..., regimes, anchored, cells]``: the factors that keep the prior from decaying."""
        prior = self.cells.spread(self.prior)[..., None, None, :]
        moved = prior @ self.period[..., : len(self.cells)]
        anchors = np.ones((*moved.shape[:-2], 2, len(self.cells)))
        np.divide(prior, moved, out=anchors[..., 1:, :], where=(prior > 0) & (moved > 0))
        return anchors

    @cached_property
    def no_incident(self) -> Floats:
        """``[..., regimes, anchored, from, to]``: one period with no incident."""
        return self.period[..., None, :, : len(self.cells)] * self._anchors[..., None, :]

    def encoded(self, kinds: MoveKinds, logs: Logs) -> Floats:
        """``[..., regimes, kinds, from, to]``: one period with no incident, encoded and padded."""
        plain = pad(encode(self.no_incident, logs), logs)
        if kinds == PLAIN_MOVES:
            return plain
        others = self.dynamics.remembered(
            ("move", logs), kinds[len(PLAIN_MOVES) :], partial(self._encode, logs)
        )
        return np.concatenate([plain, *others], axis=-3)

    def _encode(self, logs: Logs, kinds: list[tuple[int, int]]) -> Floats:
        """``[kinds, ..., regimes, 1, from, to]``, for kinds that are not plain, and so have no anchor."""
        (sets, ways), size = np.array(kinds).T, len(self.cells)
        matrices = np.array(self.dynamics.periods(sets.tolist()))[..., :size]
        encoded, silent = encode(matrices, logs), ways == SILENT
        if silent.any():
            events = self.dynamics.logged_events(sets[silent])[..., None, :]
            encoded[silent] = encode_logarithms(log(matrices[silent]) - events, logs)
        return pad(encoded, logs)[..., None, :, :]

    def resets(self, evidence: Evidence, kinds: MoveKinds, logs: Logs) -> tuple[Floats, Floats]:
        """``[..., resets, regimes, cells]``: the two factors of each reset's rank-one transition.

        Each step's ``move`` is its place in ``kinds``.
        """
        cells, (*versions, regimes, size, _) = self.cells, self.period.shape
        shape = (*versions, len(evidence.resets), regimes, size)
        reset_from, reset_to = np.ones(shape), np.zeros(shape)
        if not len(evidence.resets):
            return reset_from, reset_to
        steps = evidence.steps[evidence.resets]
        rows = evidence.rows[steps["row"]]

        moved, overridden = steps["reset"] == Reset.INCIDENT, steps["reset"] == Reset.OVERRIDE
        for kind in set(steps["move"][moved].tolist()):
            (circumstances, way), own = kinds[kind], moved & (steps["move"] == kind)
            state = rows["target"][own]
            sunk = np.moveaxis(self.period_under(circumstances)[..., cells.sink[state]], -1, -3)
            anchor = np.moveaxis(self._anchors[..., int(way == ANCHORED), cells.first[state]], -1, -2)
            reset_from[..., own, :, :] = sunk * anchor[..., None]
        reset_to[..., ~overridden, :, :] = np.eye(size)[cells.first[rows["target"][~overridden]], None]
        if overridden.any():
            trust = rows["credibility"][overridden, None]
            shares = evidence.shares[rows["value"][overridden].astype(int), : len(cells.phases)]
            reset_to[..., overridden, :, :] = cells.spread(
                trust * shares + (1 - trust) * self.prior[..., None, :]
            )[..., None, :]
        return pad(encode(reset_from, logs), logs), pad(encode(reset_to, logs), logs)
