"""Which situations share their probabilities: Bayesian agglomerative search, then single moves.

A situation is a row of ``totals[situations, 2, edges]``: its Dirichlet prior, then its posterior.
A stage's totals are the sum of its situations'.
"""

import numpy as np
from scipy.special import gammaln

from casebayes.kernels import Floats, Ints
from casebayes.progress import Progress, silent

_ROUNDING = 1e-13


def log_marginal(totals: Floats) -> Floats:
    """The log marginal likelihood of each stage in ``[..., 2, edges]``."""
    log_beta = gammaln(totals).sum(axis=-1) - gammaln(totals.sum(axis=-1))
    return np.asarray(log_beta[..., 1] - log_beta[..., 0])


def find_stages(totals: Floats, progress: Progress = silent) -> Ints:
    """Each situation's stage. No merger of two stages, and no move of one situation, scores higher."""
    if totals.shape[-1] == 1:
        return np.zeros(len(totals), np.int64)
    # A gain within rounding error of the log-gammas could make the moves go round for ever.
    least_gain = _ROUNDING * (1 + float(np.abs(gammaln(totals.sum(axis=0))).sum()))
    stage = _merge(totals, least_gain, progress)
    while _move(totals, stage, least_gain):
        stage = np.unique(stage, return_inverse=True)[1]
        stage = _merge(pooled(totals, stage), least_gain, silent)[stage]
    return stage


def pooled(totals: Floats, stage: Ints) -> Floats:
    """Each stage's totals."""
    sums = np.zeros((stage.max() + 1, *totals.shape[1:]))
    np.add.at(sums, stage, totals)
    return sums


def _merge(totals: Floats, least_gain: float, progress: Progress) -> Ints:
    """Merge the best pair until no merger gains.

    Each stage remembers only its best partner. If that partner has since changed, the remembered gain
    still bounds every pair not covered by a newer stage, so it is worked out again only on coming top.
    """
    count = len(totals)
    totals, scores = totals.copy(), log_marginal(totals)
    stage, alive = np.arange(count), np.ones(count, bool)
    gain, partner, stale = np.full(count, -np.inf), np.full(count, -1), np.zeros(count, bool)

    def look(one: int, others: Ints) -> None:
        gain[one], stale[one] = -np.inf, False
        if len(others):
            gains = log_marginal(totals[others] + totals[one]) - scores[others] - scores[one]
            gain[one], partner[one] = gains.max(), others[gains.argmax()]

    for one in range(count):
        look(one, stage[one + 1 :])
        progress(0.3 * one / count, "Comparing situations")
    while gain[best := int(gain.argmax())] > least_gain:
        if not stale[best]:
            gone = partner[best]
            totals[best] += totals[gone]
            scores[best] = log_marginal(totals[best])
            stage[stage == gone], alive[gone], gain[gone] = best, False, -np.inf
            stale |= (partner == best) | (partner == gone)
            progress(1 - 0.7 * alive.mean(), "Merging stages")
        others = np.flatnonzero(alive)
        look(best, others[others != best])
    return np.unique(stage, return_inverse=True)[1]


def _move(totals: Floats, stage: Ints, least_gain: float) -> bool:
    """Move each situation, in place, to the stage where it scores best. Greedy merging cannot undo."""
    sums, moved = pooled(totals, stage), False
    for situation, own in enumerate(totals):
        home = stage[situation]
        others = np.flatnonzero(stage == home)
        if len(others) == 1:
            continue
        sums[home] = totals[others[others != situation]].sum(axis=0)
        gains = np.append(log_marginal(sums + own) - log_marginal(sums), log_marginal(own))
        best = int(gains.argmax())
        if gains[best] > gains[home] + least_gain:
            stage[situation], moved = best, True
        if stage[situation] == len(sums):
            sums = np.concatenate([sums, own[None]])
        else:
            sums[stage[situation]] += own
    return moved
