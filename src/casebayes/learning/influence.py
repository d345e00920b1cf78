"""Single rows that a fit leans on, such as a count with a digit too many."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from casebayes.evidence import Histories
from casebayes.inference import filter_histories
from casebayes.inference.arithmetic import normalise
from casebayes.kernels import Floats, Ints
from casebayes.learning.estimates import links, spreads
from casebayes.learning.numbers import Key
from casebayes.learning.optimising import Peak, Surface
from casebayes.learning.spells import Spells
from casebayes.learning.step import log_likelihoods_of

DOMINATES = 1.0
"""A row dominates if leaving it out would move a number by this many standard errors."""

_HISTORIES_SEARCHED = 12
_STEPS_SEARCHED = 8
_ROWS_SEARCHED = 60
_NUDGE = 1e-6


@dataclass(frozen=True)
class DominantRow:
    row: int
    case: str
    date: date
    signal: str
    value: str
    key: Key
    """The number that it moves most."""
    shift: float
    """How far it pushes that number up, in standard errors, by one Newton step."""


def dominant_rows(surface: Surface, peak: Peak, spells: Spells) -> list[DominantRow]:
    """Look in the histories that pull hardest, at the periods that pull hardest, without each row in turn."""
    space, point = surface.space, peak.height.point
    slopes = links(space, space.values(point))
    spread = spreads(peak, slopes, surface.with_prior)
    named = np.flatnonzero(np.array([entry.key is not None for entry in space.entries], bool) & (spread > 0))
    if not len(named):
        return []
    directions = slopes[named] @ peak.curvature.covariance / spread[named, None]
    pulls = np.abs(peak.curvature.scores @ directions.T.astype(np.float32))
    hardest = pulls.max(axis=1)
    found = []
    for history in np.argsort(-hardest)[:_HISTORIES_SEARCHED]:
        if hardest[history] < DOMINATES / 2:
            break
        number = int(pulls[history].argmax())
        positions, shifts = _shifts(surface, point, directions[number], spells, history)
        for position, shift in zip(positions.tolist(), shifts.tolist(), strict=True):
            if abs(shift) >= DOMINATES:
                cells = spells.reports.frame.select("line", "case", "date", "signal", "value").row(position)
                found.append(DominantRow(*cells, space.entries[named[number]].key or (), shift))  # type: ignore[call-arg]
    return sorted(found, key=lambda row: -abs(row.shift))


def _shifts(
    surface: Surface, point: Floats, direction: Floats, spells: Spells, history: int
) -> tuple[Ints, Floats]:
    nudge = _NUDGE / np.abs(direction).max()
    engines = [surface.space.engine(point + side * nudge * direction) for side in (1, -1)]
    own = spells.views[history : history + 1]
    evidence = Histories(spells.reports, own).evidence()
    steps = np.arange(len(evidence.steps))
    up, down = (normalise(filter_histories(engine, evidence, keep=steps).after)[1] for engine in engines)
    telling = np.argsort(-np.abs(np.diff(up - down, prepend=0)))[:_STEPS_SEARCHED]

    offsets = evidence.observation_offsets
    rows = np.concatenate(
        [
            [evidence.steps["row"][at], *evidence.sources["row"][offsets[at] : offsets[at + 1]]]
            for at in telling
        ]
    )
    positions = np.unique(evidence.rows["position"][rows[rows >= 0][:_ROWS_SEARCHED]]).astype(np.int64)
    views = np.repeat(own, len(positions) + 1)
    views["without_row"][1:] = positions
    without = Histories(spells.reports, views).evidence()
    up, down = (log_likelihoods_of(engine, without) for engine in engines)
    with np.errstate(invalid="ignore"):
        pull = (up - down) / (2 * nudge)
    return positions, pull[0] - pull[1:]
