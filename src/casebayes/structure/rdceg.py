"""From stays in named states to a reduced dynamic chain event graph with holding times."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from casebayes.kernels import Records
from casebayes.model.schema import MAX_PHASES
from casebayes.progress import Progress, silent
from casebayes.structure.florets import Chance, Floret, stage_florets
from casebayes.structure.holding_times import STAY, Holding, fit_holding

SEEN_STAY = np.dtype([("state", np.int64), ("next", np.int64), ("days", np.float64), ("first", np.bool_)])
"""``next`` is ``CENSORED`` if follow-up ended first. ``first`` marks the first stay of a spell."""
CENSORED = -1
MOST_PHASES = 8
_SHORTEST_STAY = 0.25
"""Days, for a stay that began and ended on one date."""


@dataclass(frozen=True)
class LearnedState:
    """A state that nobody was seen to leave has no stage, no stay and no ``next``."""

    prior: float
    ended: int
    censored: int
    days_seen: float
    stage: int | None
    next: dict[str, Chance]
    stay: Holding | None


@dataclass(frozen=True)
class Rdceg:
    """A reduced dynamic chain event graph. States in one stage share their transition probabilities."""

    alpha: float
    spells: int
    states: dict[str, LearnedState]
    stages: list[list[str]]
    first_stays_under_way: bool
    log_marginal_likelihood: float


def learn_rdceg(
    names: Sequence[str],
    stays: Records,
    alpha: float,
    incidents: Collection[str] = (),
    progress: Progress = silent,
) -> Rdceg:
    """``alpha`` is split equally between the states, and the starting state has as much as each."""
    size, ended = len(names), stays["next"] != CENSORED
    moves = np.zeros((size, size))
    np.add.at(moves, (stays["state"][ended], stays["next"][ended]), 1)
    left = np.flatnonzero(moves.any(axis=1)).tolist()
    targets = [np.flatnonzero(row).tolist() for row in moves]
    starts = np.bincount(stays["state"][stays["first"]], minlength=size)
    # With a prior of 0, a new case could never be reported to be in the state.
    can_start = (starts > 0) | np.array([name not in incidents for name in names])
    florets = [Floret(tuple(targets[at]), alpha / size, moves[at, targets[at]].tolist()) for at in left]
    staging = stage_florets([*florets, Floret("start", alpha / size, starts[can_start].tolist())])
    stage_of = {left[one]: stage for stage, members in enumerate(staging.members[:-1]) for one in members}
    priors = np.zeros(size)
    priors[can_start] = [chance.probability for chance in staging.chances[-1]]

    holdings, under_way = _holdings(stays, left, min(MOST_PHASES, MAX_PHASES // size), progress)
    states = {}
    for at, name in enumerate(names):
        own, stage = stays["state"] == at, stage_of.get(at)
        chances = [] if stage is None else staging.chances[stage]
        states[name] = LearnedState(
            prior=float(priors[at]),
            ended=int((own & ended).sum()),
            censored=int((own & ~ended).sum()),
            days_seen=float(stays["days"][own].sum()),
            stage=stage,
            next={names[to]: chance for to, chance in zip(targets[at], chances, strict=True)},
            stay=holdings.get(at),
        )
    stages = [[names[left[one]] for one in members] for members in staging.members[:-1]]
    score = staging.log_marginal_likelihood + _score(holdings)
    return Rdceg(alpha, int(starts.sum()), states, stages, under_way, score)


def _score(holdings: dict[int, Holding]) -> float:
    return sum(holding.log_marginal_likelihood for holding in holdings.values())


def _holdings(
    seen: Records, states: list[int], most_phases: int, progress: Progress
) -> tuple[dict[int, Holding], bool]:
    """A first row may date the entry to a state, or only its discovery. The data choose between the two."""
    stays = np.zeros(len(seen), STAY)
    stays["ended"] = seen["next"] != CENSORED
    stays["days"] = np.maximum(seen["days"], _SHORTEST_STAY * stays["ended"])
    typical = stays["days"][np.isin(seen["state"], states)].sum() / stays["ended"].sum()
    readings: list[dict[int, Holding]] = [{}, {}]
    for under_way, holdings in enumerate(readings):
        stays["under_way"] = seen["first"] & bool(under_way)
        for done, state in enumerate(states, 1):
            holdings[state] = fit_holding(stays[seen["state"] == state], typical, most_phases)
            progress((under_way + done / len(states)) / 2, "Fitting stays")
    was_under_way = _score(readings[1]) > _score(readings[0]) + 1e-6
    return readings[was_under_way], was_under_way
