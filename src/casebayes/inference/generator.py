"""How a case moves between states in continuous time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casebayes.kernels import Bools, Floats, Ints, offsets_of, owners
from casebayes.model import Model


@dataclass(frozen=True)
class Cells:
    """The layout of the (state, phase) cells: each state's phases in turn."""

    phases: Ints
    """``[states]``"""
    incident: Bools
    """``[states]``"""

    @staticmethod
    def of(model: Model) -> "Cells":
        states = model.states.values()
        return Cells(
            np.array([state.phases for state in states]), np.array([state.incident for state in states])
        )

    def __len__(self) -> int:
        return len(self.state)

    @cached_property
    def state(self) -> Ints:
        """``[cells]``: the state of which each cell is a phase."""
        return owners(offsets_of(self.phases))

    @cached_property
    def first(self) -> Ints:
        """``[states]``: the cell of each state's first phase."""
        return offsets_of(self.phases)[:-1]

    @cached_property
    def last(self) -> Ints:
        """``[states]``: the cell of each state's last phase."""
        return self.first + self.phases - 1

    @cached_property
    def sink(self) -> Ints:
        """``[states]``: for an incident state, the place of its sink, after the cells."""
        return len(self) + np.cumsum(self.incident) - 1

    def spread(self, shares: Floats) -> Floats:
        """``[..., states]`` to ``[..., cells]``, evenly over each state's phases."""
        return (shares / self.phases)[..., self.state]

    def gather(self, masses: Floats) -> Floats:
        """Sum over each state's phases: ``[..., cells]`` to ``[..., states]``."""
        return np.add.reduceat(masses, self.first, axis=-1)


def generator(
    cells: Cells, rates: Floats, pace: Floats, diverted: Bools | None = None, factors: Floats | None = None
) -> Floats:
    """The rates a day, ``[..., regimes, n, n]``, over the cells and then a sink for each ``diverted`` state.

    Entries into a diverted state go to its sink instead. ``factors[..., from, to]`` multiplies the rate from
    the last phase of one state to another, as a circumstance or an intervention does.
    """
    size = len(cells)
    entrances = cells.first.copy()
    if diverted is not None:
        entrances[diverted] = np.arange(size, size := size + int(diverted.sum()))
    onward = cells.phases[:, None] * rates * (1 if factors is None else factors)
    matrix, diagonal = np.zeros((*onward.shape[:-2], size, size)), np.arange(size)
    inside = np.flatnonzero(cells.state[:-1] == cells.state[1:])
    matrix[..., inside, inside + 1] = (cells.phases * rates.sum(axis=-1))[..., cells.state[inside]]
    matrix[..., cells.last[:, None], entrances] = onward
    matrix[..., diagonal, diagonal] = 0
    matrix[..., diagonal, diagonal] = -matrix.sum(axis=-1)
    return pace[..., None, None] * matrix[..., None, :, :]
