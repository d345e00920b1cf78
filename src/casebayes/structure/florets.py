"""Florets gathered into stages, with what the data say of each edge."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from casebayes.errors import InputError
from casebayes.progress import Progress, silent, within
from casebayes.structure.search import find_stages, log_marginal

MAX_RIVALS = 5_000
"""Situations with the same edges. The search compares every pair of them."""


class Floret(NamedTuple):
    """A situation's edges. Only florets of one ``kind`` may share a stage."""

    kind: Hashable
    prior: float
    """Split equally between the edges."""
    counts: Sequence[float]


class Chance(NamedTuple):
    """The posterior mean of an edge's probability, and its 95% credible interval."""

    seen: float
    probability: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Staging:
    """A partition of florets into stages, ordered by their first florets."""

    members: list[list[int]]
    chances: list[list[Chance]]
    log_marginal_likelihood: float
    unmerged: float
    """The score with every floret in a stage of its own."""


def stage_florets(florets: Sequence[Floret], progress: Progress = silent) -> Staging:
    kinds: dict[Hashable, list[int]] = {}
    for at, floret in enumerate(florets):
        kinds.setdefault(floret.kind, []).append(at)
    sizes = [len(rivals) if len(florets[rivals[0]].counts) > 1 else 1 for rivals in kinds.values()]
    if max(sizes, default=0) > MAX_RIVALS:
        raise InputError(
            f"{max(sizes):,} situations have the same possible next steps, and the limit is {MAX_RIVALS:,}. "
            "Use fewer columns, or group their values."
        )
    marks = np.cumsum([0, *np.square(sizes)]) / max(1, np.square(sizes).sum())
    found, score, unmerged = [], 0.0, 0.0
    for at, rivals in enumerate(kinds.values()):
        counts = np.array([florets[one].counts for one in rivals], float)
        prior = np.array([[florets[one].prior] for one in rivals]) / np.full(counts.shape, counts.shape[1])
        totals = np.stack([prior, prior + counts], axis=1)
        stage = find_stages(totals, within(progress, marks[at], marks[at + 1]))
        unmerged += float(log_marginal(totals).sum())
        for inside in stage == np.unique(stage)[:, None]:
            together = totals[inside].sum(axis=0)
            score += float(log_marginal(together))
            chances = _chances(counts[inside].sum(axis=0).tolist(), together[1].tolist())
            found.append((np.array(rivals)[inside].tolist(), chances))
    found.sort(key=lambda stage: stage[0][0])
    progress(1.0, "Merging stages")
    return Staging([members for members, _ in found], [chances for _, chances in found], score, unmerged)


def _chances(seen: list[float], posterior: list[float]) -> list[Chance]:
    if len(seen) == 1:
        return [Chance(seen[0], 1.0, (1.0, 1.0))]
    whole = sum(posterior)
    ends = (betaincinv(part, max(whole - part, 1e-300), [0.025, 0.975]).tolist() for part in posterior)
    return [
        Chance(count, part / whole, (low, high))
        for count, part, (low, high) in zip(seen, posterior, ends, strict=True)
    ]
