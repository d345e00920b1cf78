"""Score rival models on the same histories."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from casebayes.evidence.follow_up import Spells
from casebayes.fitting.estimation import ImpossibleRow, Used, objective_over, possible, require_histories
from casebayes.fitting.gradient import log_likelihoods_of
from casebayes.fitting.marginal_likelihood import Marginal, folds_of, held_out_scores, marginal_likelihood
from casebayes.fitting.one_sided import one_sided_parts, split_one_sided
from casebayes.fitting.optimiser import find_optimum
from casebayes.fitting.training_data import TrainingData
from casebayes.inference import Engine
from casebayes.kernels import Floats
from casebayes.progress import Progress, within
from casebayes.uncertainty.intervals import weighted_space

_TIE = 1e-6


@dataclass(frozen=True)
class Rival:
    """One model's scores, in natural logarithms. Higher is better."""

    name: str
    illustrative: bool
    free_numbers: int
    converged: bool
    log_likelihood: float
    """With its numbers as they are written."""
    marginal: Marginal
    log_bayes_factor: float
    """Against the model with the highest marginal likelihood."""
    log_bayes_factor_error: float
    held_out: float
    held_out_gap: float
    """Against the model with the highest held-out score."""
    held_out_gap_error: float | None
    """The standard error of that gap, from how it varies between cases."""
    cases_favouring: int
    impossible_histories: int
    impossible_rows: list[ImpossibleRow]


def score_rivals(
    rivals: Mapping[str, Spells],
    as_of: date,
    as_given: bool,
    folds: int,
    draws: int,
    seed: int,
    progress: Progress,
) -> tuple[list[Rival], int, Used, pl.DataFrame]:
    """The models' scores, best first; the number of folds; the histories used; and each case's scores.

    Each model's ``Spells`` must come from the same rows. A history that any rules out is used by none.
    """
    checked = {name: possible(spells) for name, spells in rivals.items()}
    allowed = np.logical_and.reduce([own for own, _ in checked.values()])
    impossible = [row for _, rows in checked.values() for row in rows]
    rivals = {name: spells.only(allowed) for name, spells in rivals.items()}
    first = next(iter(rivals.values()))
    used = Used.of(first, as_of, int((~allowed).sum()))
    require_histories(used, impossible)
    cases = first.reports.cases
    fold = folds_of(cases, folds, seed)

    found, held_out = [], []
    for at, (name, spells) in enumerate(rivals.items()):
        own, model = (
            within(progress, at / len(rivals), (at + 1) / len(rivals), f"{name}: "),
            spells.reports.model,
        )
        as_written = log_likelihoods_of(Engine.of(model), spells.evidence)
        total = float(as_written.sum())
        if as_given:
            held_out.append(as_written)
            found.append((name, model.illustrative, 0, True, total, Marginal.exactly(total)))
            continue
        training = TrainingData.of(spells)
        groups, _ = split_one_sided(weighted_space(model).groups, one_sided_parts(training))
        objective, _ = objective_over(training, groups, with_prior=True)
        optimum = find_optimum(objective, progress=within(own, 0, 0.6))
        marginal = marginal_likelihood(objective, optimum, draws, seed, within(own, 0.6, 0.85))
        held_out.append(held_out_scores(objective, optimum, spells, fold, within(own, 0.85, 1)))
        found.append(
            (name, model.illustrative, len(objective.space), optimum.problem is None, total, marginal)
        )

    names, case_of = np.unique(cases, return_inverse=True)
    scores = np.array([np.bincount(case_of, own) for own in held_out], float)
    table = _by_case(names.tolist(), list(rivals), scores)
    ruled_out = np.array([(~own).sum() for own, _ in checked.values()])
    order = sorted(range(len(found)), key=lambda at: (ruled_out[at], -found[at][-1].log_likelihood))
    best, best_held_out = found[order[0]][-1], scores[scores.sum(axis=1).argmax()]

    def rival(at: int) -> Rival:
        name, marginal, gaps = found[at][0], found[at][-1], scores[at] - best_held_out
        return Rival(
            *found[at],
            log_bayes_factor=marginal.log_likelihood - best.log_likelihood,
            log_bayes_factor_error=0.0 if marginal is best else float(np.hypot(marginal.error, best.error)),
            held_out=float(scores[at].sum()),
            held_out_gap=float(gaps.sum()),
            held_out_gap_error=float(gaps.std(ddof=1) * np.sqrt(len(gaps))) if len(gaps) > 1 else None,
            cases_favouring=int((table["favours"] == name).sum()),
            impossible_histories=int(ruled_out[at]),
            impossible_rows=checked[name][1],
        )

    return [rival(at) for at in order], int(fold.max()) + 1, used, table


def _by_case(cases: list[str], models: list[str], scores: Floats) -> pl.DataFrame:
    second, top = np.sort(scores, axis=0)[-2:]
    margin = top - second
    favours = [
        models[at] if lead > _TIE else None for at, lead in zip(scores.argmax(axis=0), margin, strict=True)
    ]
    columns = {f"held_out:{name}": own for name, own in zip(models, scores, strict=True)}
    table = pl.DataFrame(
        {"case": cases, "favours": pl.Series(favours, dtype=pl.String), "margin": margin, **columns}
    )
    return table.sort("margin", "case", descending=[True, False])
