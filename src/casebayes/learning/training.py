"""Fitting a ladder to a log, and choosing how flexible a one the log can support."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize

from casebayes.kernels import Bools, Floats, Ints, parallel_map
from casebayes.learning.ladder import Design, Ladder
from casebayes.learning.objective import LIKELIHOOD_WEIGHT, Numbers, evaluate
from casebayes.learning.training_set import TrainingSet
from casebayes.progress import Progress, silent

USUAL = Design(5, 3, 0.12)
DESIGNS = (Design(3, 1, 0.15), Design(3, 1, 0.6), USUAL, Design(8, 3, 0.15), Design(8, 3, 0.4))
"""From the simplest."""
ROUNDS = 120
_ROUNDS_TO_CHOOSE = 60
_FOLDS = 3
_ONE_FOLD_FROM = 1_500
"""With this many cases, one held-out third is enough to choose by."""
_MOST_CASES_TO_CHOOSE = 9_000
_FEWEST_INCIDENTS_TO_CHOOSE = 15


@dataclass(frozen=True)
class Trained:
    """The best point found for a ladder."""

    ladder: Ladder
    point: Floats

    @property
    def numbers(self) -> Numbers:
        return self.ladder.numbers(self.point)[0]


def train(
    design: Design,
    data: TrainingSet,
    restrains: Bools,
    start: Trained | None = None,
    rounds: int = ROUNDS,
    progress: Progress = silent,
) -> Trained:
    """Maximise the penalised score by L-BFGS. Later ``rounds`` change the forecasts too little to matter."""
    ladder, done = Ladder(design, data, restrains), iter(range(1, rounds + 1))

    def loss(point: Floats) -> tuple[float, Floats]:
        numbers, pull = ladder.numbers(point)
        (scores, gradient), (prior, d_prior) = evaluate(numbers, data), ladder.log_prior(point)
        return -LIKELIHOOD_WEIGHT * scores.total - prior, -LIKELIHOOD_WEIGHT * pull(gradient) - d_prior

    found = minimize(
        loss,
        ladder.start() if start is None else ladder.carried_over(start.ladder, start.point),
        jac=True,
        method="L-BFGS-B",
        bounds=ladder.bounds(),
        callback=lambda _: progress(next(done) / rounds, "Fitting"),
        options={"maxiter": rounds, "maxcor": 20, "ftol": 1e-8},
    )
    return Trained(ladder, found.x)


@dataclass(frozen=True)
class Trial:
    """How a design foretold the incidents of cases that it was not fitted to, against the usual design."""

    design: Design
    gain: float
    """In log chance."""
    standard_error: float


def try_designs(data: TrainingSet, case: Ints, restrains: Bools, progress: Progress = silent) -> list[Trial]:
    """Cross-validation that keeps each ``case``'s histories together. Empty if incidents are too few."""
    if (
        data.records_by_kind @ data.is_incident < _FEWEST_INCIDENTS_TO_CHOOSE
        or len(set(case.tolist())) < _FOLDS
    ):
        return []
    numbers, case = np.unique(case, return_inverse=True)
    rank = np.random.default_rng(0).permutation(len(numbers))[case]
    used = np.flatnonzero(rank < _MOST_CASES_TO_CHOOSE)
    folds = range(1 if len(numbers) >= _ONE_FOLD_FROM else _FOLDS)
    jobs, forecasts = list(product(DESIGNS[::-1], folds)), {design: np.zeros(len(data)) for design in DESIGNS}
    done = iter(range(1, len(jobs) + 1))

    def run(job: tuple[Design, int]) -> None:
        design, fold = job
        held_out = rank[used] % _FOLDS == fold
        trained = train(design, data.only(used[~held_out]), restrains, rounds=_ROUNDS_TO_CHOOSE)
        forecasts[design][used[held_out]] = evaluate(trained.numbers, data.only(used[held_out]))[0].forecast
        progress(next(done) / len(jobs), "Choosing the number of stages")

    parallel_map(run, jobs)
    gains = {design: np.bincount(case, forecasts[design] - forecasts[USUAL]) for design in DESIGNS}
    return [Trial(design, float(gain.sum()), float(np.linalg.norm(gain))) for design, gain in gains.items()]


def choose_design(trials: Sequence[Trial]) -> Design:
    """The usual design, unless another beats it by more than a standard error; then the one most ahead."""
    best = max(trials, key=lambda trial: trial.gain - trial.standard_error, default=None)
    return best.design if best and best.gain > best.standard_error else USUAL
