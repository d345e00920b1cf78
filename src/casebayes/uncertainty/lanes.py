"""The arrays of the pass over many versions of a model, in which a block's lanes lie across the versions.

The engine's own pass puts them across the cells. This way a step's rows are looked up once for a whole block
of versions, and no lane is wasted on padding.
"""

from typing import NamedTuple

from casebayes.inference.arithmetic import (
    Logs,
)
from casebayes.inference.bundles import Bundles
from casebayes.inference.densities import EmissionParameters
from casebayes.inference.elimination import EliminationPlan
from casebayes.inference.events import EventSignals
from casebayes.inference.simd import (
    WIDTH,
    block_of,
    block_width,
    load,
    paired,
    store,
)
from casebayes.kernels import Bools, Floats, Ints, Records, inner

LANES = 2 * WIDTH
"""The versions in a block of plain numbers."""


class Versions(NamedTuple):
    """Each array leads with the versions. Those from ``task_priors`` on are encoded as ``logs`` says."""

    prior: Floats
    emission: Floats
    concealable: Floats
    scales: Floats
    incident_multipliers: Floats
    task_priors: Floats
    """``[versions, tasks, idle or active, regimes and states]``"""
    start: Floats
    """``[versions, regimes, cells]``"""
    start_scale: Floats
    no_incident: Floats
    """``[versions, regimes, kinds, from, to]``"""
    reset_from: Floats
    """``[versions, resets, regimes, cells]``, as is the next."""
    reset_to: Floats


class Structure(NamedTuple):
    """What the versions share. Of ``signals`` and ``events``, the numbers that vary are not read."""

    signals: EmissionParameters
    events: EventSignals
    has_events: bool
    plan: EliminationPlan
    conceals: Bools
    cell_state: Ints
    steps: Records
    step_offsets: Ints
    bundles: Bundles
    """Written out again for each use, in the order of the steps, so that the pass reads straight on."""
    factor_of_observation: Ints
    first_square: Ints
    """By kind of move, and one more: the place of its matrix, which its successive squares follow."""


class Room(NamedTuple):
    """The last axis of each array is one block of versions."""

    table: Floats
    """``[observations, conditions and then the log scale]``"""
    task_priors: Floats
    squares: Floats
    """``[places, regimes, to, from]``"""
    start: Floats
    """``[regimes, cells and then the log scale]``, as is the next."""
    belief: Floats
    spare: Floats
    """``[cells]``"""
    likelihood: Floats
    """``[regimes and states]``"""
    factors: Floats
    """``[factors, conditions]``"""
    nodes: Floats
    """``[nodes, regimes and states]``"""


@inner
def in_every_lane(encoded: float, logs: Logs) -> float:
    block: float = block_of(encoded, paired(logs))
    return block


@inner
def block_at(blocks: Floats, at: int, logs: Logs) -> float:
    """The block at a flat place in a contiguous array of them."""
    block: float = load(blocks, at * block_width(paired(logs)), paired(logs))
    return block


@inner
def put_block(blocks: Floats, at: int, block: float, logs: Logs) -> None:
    store(blocks, at * block_width(paired(logs)), block)
