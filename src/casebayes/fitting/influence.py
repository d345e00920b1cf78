"""Single rows that a fit leans on, such as a count with a digit too many."""

from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np

from casebayes.evidence import Histories
from casebayes.evidence.follow_up import Spells
from casebayes.fitting.estimates import link_jacobian, standard_errors
from casebayes.fitting.gradient import log_likelihoods_of
from casebayes.fitting.optimiser import Objective, Optimum
from casebayes.inference import Engine, filter_histories
from casebayes.inference.arithmetic import normalise
from casebayes.uncertainty.parameters import Key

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


def dominant_rows(objective: Objective, optimum: Optimum) -> list[DominantRow]:
    """Look in the histories that pull hardest, at the periods that pull hardest, without each row in turn."""
    space, point = objective.space, optimum.evaluation.point
    slopes = link_jacobian(space, space.values(point))
    spread = standard_errors(optimum, slopes, objective.with_prior)
    named = np.flatnonzero(np.array([entry.key is not None for entry in space.entries], bool) & (spread > 0))
    if not len(named):
        return []
    directions = slopes[named] @ optimum.curvature.covariance / spread[named, None]
    pulls = np.abs(optimum.curvature.scores @ directions.T.astype(np.float32))
    hardest = pulls.max(axis=1)
    found: list[DominantRow] = []
    for history in np.argsort(-hardest)[:_HISTORIES_SEARCHED]:
        if hardest[history] < DOMINATES / 2:
            break
        number = int(pulls[history].argmax())
        direction = directions[number]
        nudge = _NUDGE / np.abs(direction).max()
        engines = [space.engine(point + side * nudge * direction) for side in (1, -1)]
        key = space.entries[named[number]].key or ()
        found += objective.training.with_history(int(history), partial(_dominant_in, engines, nudge, key))
    return sorted(found, key=lambda row: -abs(row.shift))


def _dominant_in(
    engines: list[Engine], nudge: float, key: Key, spells: Spells, history: int
) -> list[DominantRow]:
    """``engines`` lie a nudge either way along the direction that moves the number with this key."""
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
    positions = positions[positions >= 0]
    views = np.repeat(own, len(positions) + 1)
    views["without_row"][1:] = positions
    without = Histories(spells.reports, views).evidence()
    up, down = (log_likelihoods_of(engine, without) for engine in engines)
    with np.errstate(invalid="ignore"):
        pull = (up - down) / (2 * nudge)
    cells = spells.reports.frame[positions].select("line", "case", "date", "signal", "value")
    return [
        DominantRow(line, case, day, signal, value, key, shift)
        for (line, case, day, signal, value), shift in zip(
            cells.iter_rows(), (pull[0] - pull[1:]).tolist(), strict=True
        )
        if abs(shift) >= DOMINATES
    ]
