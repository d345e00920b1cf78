"""Fitting a ladder to a log, and choosing how flexible a one the log can support."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count, product
from operator import attrgetter

import numpy as np
from scipy.optimize import minimize

from casebayes.kernels import Bools, Floats, Ints
from casebayes.learning.ladder import Design, Ladder
from casebayes.learning.objective import LIKELIHOOD_WEIGHT, Numbers, evaluate
from casebayes.learning.training_set import TrainingSet
from casebayes.progress import Progress, silent

SMALL, LARGE = Design(5, 3, 0.12), Design(8, 3, 0.15)
"""The usual designs for a small log and a large one."""
DESIGNS = (Design(3, 1, 0.15), Design(3, 1, 0.6), SMALL, LARGE, Design(8, 3, 0.4))
_STARTS, _ROUNDS_TO_SHORTLIST, _ROUNDS_TO_FINISH = 3, 35, 65
_ROUNDS_TO_CHOOSE = 50
_STANDARD_ERRORS_TO_WIN = 1.5
_FOLDS = 3
_LARGE_FROM = 1_000
"""With this many cases a log is large, and one held-out third is enough to choose by."""
_MOST_CASES_TO_CHOOSE = 9_000
_FEWEST_INCIDENTS_TO_CHOOSE = 15


@dataclass(frozen=True)
class Trained:
    """The best point found for a ladder."""

    ladder: Ladder
    point: Floats
    loss: float

    @property
    def numbers(self) -> Numbers:
        return self.ladder.numbers(self.point)[0]


def train(
    design: Design,
    data: TrainingSet,
    restrains: Bools,
    earlier: Trained | None = None,
    progress: Progress = silent,
) -> Trained:
    """Search a little from several starts, one of them any ``earlier`` fit, and finish from the best."""
    ladder, done = Ladder(design, data, restrains), count(1)
    rounds = _STARTS * _ROUNDS_TO_SHORTLIST + _ROUNDS_TO_FINISH
    search = partial(_search, ladder, data, each_round=lambda: progress(next(done) / rounds, "Fitting"))
    starts = [ladder.start(seed) for seed in range(_STARTS)]
    if earlier is not None:
        starts[0] = ladder.carried_over(earlier.ladder, earlier.point)
    best = min((search(start, _ROUNDS_TO_SHORTLIST) for start in starts), key=attrgetter("loss"))
    return search(best.point, _ROUNDS_TO_FINISH)


def _search(
    ladder: Ladder,
    data: TrainingSet,
    start: Floats,
    rounds: int,
    each_round: Callable[[], None] = lambda: None,
) -> Trained:
    """L-BFGS on the penalised score. It need not converge: further rounds barely change the forecasts."""

    def loss(point: Floats) -> tuple[float, Floats]:
        numbers, pull = ladder.numbers(point)
        (scores, gradient), (prior, d_prior) = evaluate(numbers, data), ladder.log_prior(point)
        return -LIKELIHOOD_WEIGHT * scores.total - prior, -LIKELIHOOD_WEIGHT * pull(gradient) - d_prior

    found = minimize(
        loss,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=ladder.bounds(),
        callback=lambda _: each_round(),
        options={"maxiter": rounds, "maxcor": 20, "ftol": 1e-8},
    )
    return Trained(ladder, found.x, found.fun)


@dataclass(frozen=True)
class Trial:
    """How a design foretold the incidents of cases that it was not fitted to, against the usual design."""

    design: Design
    gain: float
    """In log chance."""
    standard_error: float


def choose_design(
    data: TrainingSet, case: Ints, restrains: Bools, progress: Progress = silent
) -> tuple[Design, list[Trial]]:
    """The usual design, unless another clearly beats it in a cross-validation over the histories' cases.

    There are no trials if incidents are too few to tell designs apart.
    """
    numbers, case = np.unique(case, return_inverse=True)
    usual, folds = (LARGE, 1) if len(numbers) >= _LARGE_FROM else (SMALL, _FOLDS)
    if data.records_by_kind @ data.is_incident < _FEWEST_INCIDENTS_TO_CHOOSE or len(numbers) < _FOLDS:
        return usual, []
    rank = np.random.default_rng(0).permutation(len(numbers))[case]
    used = np.flatnonzero(rank < _MOST_CASES_TO_CHOOSE)
    forecasts = {design: np.zeros(len(data)) for design in DESIGNS}
    for done, (fold, design) in enumerate(product(range(folds), DESIGNS)):
        progress(done / folds / len(DESIGNS), "Choosing the number of stages")
        held_out = rank[used] % _FOLDS == fold
        own = data.only(used[~held_out])
        ladder = Ladder(design, own, restrains)
        fitted = _search(ladder, own, ladder.start(0), _ROUNDS_TO_CHOOSE).numbers
        forecasts[design][used[held_out]] = evaluate(fitted, data.only(used[held_out]))[0].forecast
    gains = {design: np.bincount(case, forecasts[design] - forecasts[usual]) for design in DESIGNS}
    trials = [Trial(design, float(gain.sum()), float(np.linalg.norm(gain))) for design, gain in gains.items()]
    # The usual design's own lead is exactly 0.
    return max(trials, key=lambda one: one.gain - _STANDARD_ERRORS_TO_WIN * one.standard_error).design, trials
