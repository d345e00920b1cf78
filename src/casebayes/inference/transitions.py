"""What a period does to the mass: quiet moves, incidents and overrides, with the anchor applied."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebayes.evidence import Evidence
from casebayes.evidence.steps import Event
from casebayes.inference.arithmetic import Logs, hold, pad
from casebayes.inference.generator import Cells
from casebayes.kernels import Floats


@dataclass(frozen=True)
class Moves:
    """The arrays may share leading axes, to hold many versions of a model at once."""

    cells: Cells
    prior: Floats
    """``[..., states]``"""
    period: Floats
    """``[..., regimes, cells, cells and then sinks]``: one period, before any anchoring."""

    @cached_property
    def _anchors(self) -> Floats:
        """``[..., regimes, anchored, cells]``: the factors that keep the prior from decaying."""
        prior = self.cells.spread(self.prior)[..., None, None, :]
        moved = prior @ self.period[..., : len(self.cells)]
        anchors = np.ones((*moved.shape[:-2], 2, len(self.cells)))
        np.divide(prior, moved, out=anchors[..., 1:, :], where=(prior > 0) & (moved > 0))
        return anchors

    @cached_property
    def quiet(self) -> Floats:
        """``[..., regimes, anchored, from, to]``: one period with no incident."""
        return self.period[..., None, :, : len(self.cells)] * self._anchors[..., None, :]

    def events(self, evidence: Evidence, logs: Logs) -> tuple[Floats, Floats]:
        """``[..., events, regimes, cells]``: what each event gathers, and where it deals it."""
        cells, (*versions, regimes, size, _) = self.cells, self.period.shape
        shape = (*versions, len(evidence.eventful), regimes, size)
        gathered, dealt = np.ones(shape), np.zeros(shape)
        if not len(evidence.eventful):
            return gathered, dealt
        events = evidence.steps[evidence.eventful]
        rows = evidence.rows[events["row"]]

        moved, overridden = events["event"] == Event.INCIDENT, events["event"] == Event.OVERRIDE
        state = rows["target"][moved]
        sunk = np.moveaxis(self.period[..., cells.sink[state]], -1, -3)
        anchor = np.moveaxis(self._anchors[..., events["anchored"][moved], cells.first[state]], -1, -2)
        gathered[..., moved, :, :] = sunk * anchor[..., None]
        dealt[..., ~overridden, :, :] = np.eye(size)[cells.first[rows["target"][~overridden]], None]
        if overridden.any():
            trust = rows["credibility"][overridden, None]
            shares = evidence.shares[rows["value"][overridden].astype(int), : len(cells.phases)]
            dealt[..., overridden, :, :] = cells.spread(
                trust * shares + (1 - trust) * self.prior[..., None, :]
            )[..., None, :]
        return pad(hold(gathered, logs), logs), pad(hold(dealt, logs), logs)
