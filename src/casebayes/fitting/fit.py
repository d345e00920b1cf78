"""From case histories to a fitted model."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from functools import partial, reduce
from operator import add, itemgetter
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import tomlkit

from casebayes import checks
from casebayes.assessment.arguments import check_level
from casebayes.assessment.intervals import LEVEL
from casebayes.assessment.report.later_rows import with_later_rows
from casebayes.decision.policy import Policy
from casebayes.errors import InputError, quote, suggest
from casebayes.evidence import Reports
from casebayes.evidence.follow_up import spells_of
from casebayes.evidence.rows import day_of
from casebayes.evidence.splitting import as_reports, reports_in_parts
from casebayes.fitting.estimates import (
    Basis,
    ParameterEstimate,
    Rate,
    covariance_root,
    estimates_of,
    prior_estimates,
    rates_of,
)
from casebayes.fitting.estimation import (
    IMPOSSIBLE_LISTED,
    ImpossibleRow,
    Used,
    drop_impossible,
    objective_over,
    require_histories,
)
from casebayes.fitting.influence import DominantRow, dominant_rows
from casebayes.fitting.model_changes import applied, changes_for, raised_caps, sources_for
from casebayes.fitting.one_sided import one_sided_parts, split_one_sided
from casebayes.fitting.optimiser import MAX_STEPS, find_optimum, one_blas_thread
from casebayes.fitting.overlap import fitted_cases, fitted_until
from casebayes.fitting.report.fit import estimates_text, fit_report, fit_summary
from casebayes.fitting.settings import as_json, end_of_follow_up, routine_options
from casebayes.fitting.training_data import TrainingData
from casebayes.frontends import params
from casebayes.frontends.params import Param, listed_names
from casebayes.inference import Engine
from casebayes.kernels import Floats
from casebayes.model import Model, build_model, model_text, parse_model
from casebayes.model.editing import edit_text
from casebayes.parts import Parts, cluster_at
from casebayes.progress import Progress, silent, within
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result
from casebayes.tables import ReadOptions, Source
from casebayes.uncertainty.parameters import Key, ParameterGroup, Sort, groups_of

LEARNED = (Sort.STAYS, Sort.NEXT, Sort.TASKS, Sort.SIGNALS, Sort.CONCEALABLE, Sort.SCALES, Sort.CIRCUMSTANCES)
"""The sorts of number that a fit learns unless told otherwise."""
_HOLD = Param(
    "WHAT",
    "Leave stays, next, tasks, signals, concealable or a key, such as signals.NAME, as it is. Repeatable.",
    params.NAMES,
).on_form("Numbers to leave as they are", "Such as: stays, signals.threat_made")


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """A fitted ``model``, with each number's ``estimates`` and what to be wary of.

    ``print(fit)`` gives a table of the estimates and their intervals. As a frame: a row for each estimate.
    """

    model: Model
    """With the fitted numbers, and the weights that they have earned."""
    max_likelihood: bool
    log_likelihood: float
    log_likelihood_before: float
    converged: bool
    problem: str | None
    """Why it has not converged."""
    remaining: float
    """The log likelihood that the curvature says is still to be gained."""
    steps: int
    level: float
    estimates: list[ParameterEstimate]
    rates: list[Rate]
    assumed_weights: int
    """The number of priors for which the file gave no weight."""
    one_sided: list[str]
    """The signals and tasks that were held, as ``signals.NAME``: they are only reported when they happen."""
    dominant_rows: list[DominantRow]
    impossible_rows: list[ImpossibleRow]
    used: Used
    later_rows: int
    """How many rows were left out for being dated after the end of follow-up."""
    changes: dict[Key, Any]
    """The keys of the model file that the fit sets."""
    _text: str | None
    _covariance_root: Floats = field(compare=False)

    @property
    def covariance(self) -> Floats:
        """The covariance matrix of the ``estimates``, in their order and units, by the delta method.

        The row and column of an estimate that has no standard error are NaN.
        """
        root = self._covariance_root
        matrix = np.pad(root @ root.T, (0, len(self.estimates) - len(root)))
        unknown = np.array([estimate.standard_error is None for estimate in self.estimates], bool)
        matrix[unknown] = matrix[:, unknown] = np.nan
        return matrix

    def __str__(self) -> str:
        return f"{self.summary()}\n\n{estimates_text(self)}"

    def to_toml(self, text: str | None = None) -> str:
        """The fitted model's file, with the comments of the file that was fitted, or of ``text``."""
        text = self._text if text is None else text
        return tomlkit.dumps(self.model.to_dict()) if text is None else edit_text(text, self.changes)

    summary = fit_summary

    def to_document(self) -> Document:
        return with_later_rows(fit_report(self), self.later_rows, self.used.as_of)

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "changes" and name[0] != "_"}
        return {**as_json(fields | {"model": self.model.name}), "summary": self.summary()}

    def _rows(self) -> list[dict[str, Any]]:
        return [{"value_interval": row.pop("interval"), **row} for row in as_json(self.estimates)]


def fit(
    reports: Annotated["Source | Reports", params.REPORTS],
    model: Annotated[Model | str | Path, params.MODEL],
    *,
    as_of: Annotated[date | str | None, params.FOLLOWED_TO] = None,
    max_likelihood: Annotated[
        bool,
        Param("", "Use the model's numbers only as a start, not as priors.").on_form(
            "Use the data alone", "Maximum likelihood. Otherwise the model’s numbers count as priors."
        ),
    ] = False,
    learn: Annotated[
        str | Collection[str],
        Param("WHAT", "Also learn prior, regimes (their priors) or pace. Repeatable.", params.NAMES).on_form(
            "More numbers to learn", "Any of: prior, regimes, pace"
        ),
    ] = (),
    hold: Annotated[str | Collection[str], _HOLD] = (),
    routine: Annotated[str | Collection[str], params.ROUTINE] = (),
    policy: Annotated[Policy | str | Path | None, params.ROUTINE_POLICY] = None,
    keep_interventions: Annotated[bool, params.KEEP_INTERVENTIONS] = False,
    level: Annotated[float, params.LEVEL] = LEVEL,
    max_steps: Annotated[int, Param("N", "Give up the search after this many steps.")] = MAX_STEPS,
    options: ReadOptions | None = None,
    scheduler: Annotated[str | None, params.SCHEDULER] = None,
    progress: Progress = silent,
) -> Fit:
    """Learn a model's stays, moves, tasks, signals and multipliers from case histories.

    A signal that is only ever reported when it happens cannot be learned, and is held: an event signal that
    is not a complete log, or a binary signal or count with no ``no`` or 0 and no watch.

    A model that was fitted to these cases already is refused, except for maximum likelihood.

    Parameters
    ----------
    as_of
        The day to which open cases were followed; by default, the latest date in the reports.
    max_likelihood
        Use the model's numbers only as a starting point, and not as priors.
    learn, hold
        More to learn, and what to leave as it is: sorts of number, as in a model's ``[weights]``, or the
        starts of keys, such as ``"signals.threat_made"``. ``hold`` wins.
    routine, policy, keep_interventions
        A history ends when an option begins, unless the option is named as routine, changes no rate in the
        policy, or interventions are to be kept.
    level
        Of the intervals.
    scheduler
        The address of a Dask cluster to run on.
    progress
        Called with the share done and what is being done.

    Examples
    --------
    >>> import casebayes
    >>> reports = casebayes.simulate("targeted-violence", 40, 364, 1, "2026-01-01").reports
    >>> fitted = casebayes.fit(reports, "targeted-violence", hold="tasks, signals")
    >>> fitted.converged, fitted.log_likelihood > fitted.log_likelihood_before
    (True, True)
    """
    check_level(level)
    checks.whole("max_steps", max_steps, 1, 1_000_000)
    text = None
    if not isinstance(model, Model):
        model = parse_model(text := model_text(model), str(model))
    groups = _chosen(groups_of(model, to_learn=True), listed_names(learn), listed_names(hold))
    harmless = routine_options(routine, policy, keep_interventions)
    with cluster_at(scheduler) as cluster, one_blas_thread():
        parts = reports_in_parts(reports, model, options, cluster)
        day, later_rows = end_of_follow_up(parts, as_of)
        if model.fitted_cases and not max_likelihood:
            _refuse_to_count_twice(model, parts)
        caps: dict[Key, int] = {}
        while True:
            training, used, impossible = _histories(model, parts, day, harmless)
            one_sided = one_sided_parts(training)
            learnable, held = split_one_sided(groups, one_sided)
            objective, uninformed = objective_over(training, learnable, with_prior=not max_likelihood)
            optimum = find_optimum(objective, max_steps, within(progress, 0, 0.95))
            estimates = list(estimates_of(objective, optimum, level))
            changes = changes_for(
                objective.space, objective.space.values(optimum.evaluation.point).tolist(), estimates
            )
            if not (raised := raised_caps(model, changes)):
                break
            # A cap that cut the counts short has biased the rates, so count and fit again under a higher one.
            caps |= raised
            model = build_model(applied(model.to_dict(), raised))
            parts = parts.map(partial(as_reports, model))
        changes |= caps
        progress(0.95, "Looking for rows that dominate")

        how = "by maximum likelihood" if max_likelihood else "with the earlier numbers as priors"
        caveat = " The fit did not converge." if optimum.problem else ""
        changes |= sources_for(
            model, changes, f"Fitted {how}. Cases: {used.cases:,}, followed to {day}.{caveat}"
        )
        if changes:
            changes["fitted_cases", day.isoformat()] = fitted_cases(parts, model, day)
        fitted = build_model(applied(model.to_dict(), changes), "The fitted model")
        return Fit(
            model=fitted,
            max_likelihood=max_likelihood,
            log_likelihood=float(training.log_likelihoods(Engine.of(fitted), as_assessed=True).sum()),
            log_likelihood_before=float(training.log_likelihoods(Engine.of(model), as_assessed=True).sum()),
            converged=optimum.problem is None,
            problem=optimum.problem,
            remaining=optimum.remaining,
            steps=optimum.steps,
            level=level,
            estimates=[
                *estimates,
                *(estimate for group in uninformed for estimate in prior_estimates(group, Basis.NO_DATA)),
                *(estimate for group in held for estimate in prior_estimates(group, Basis.ONE_SIDED)),
            ],
            rates=list(rates_of(objective, optimum, level)),
            assumed_weights=0
            if max_likelihood
            else sum(not group.weight for group in objective.space.groups),
            one_sided=[".".join(key) for key in one_sided if any(split_one_sided(held, [key])[1])],
            dominant_rows=dominant_rows(objective, optimum),
            impossible_rows=impossible,
            used=used,
            later_rows=later_rows,
            changes=changes,
            _text=text,
            _covariance_root=covariance_root(objective, optimum),
        )


def _refuse_to_count_twice(model: Model, parts: Parts[Reports]) -> None:
    if until := max(filter(None, parts.map(partial(fitted_until, model))), default=None):
        raise InputError(
            f"{quote(model.name)} has already learned from these cases, up to {until}. With its numbers as "
            "priors they would count twice, and the result would be too sure. Start from whatever that model "
            "started from, or give only new cases."
        )


def _histories(
    model: Model, parts: Parts[Reports], as_of: date, routine: list[str] | None
) -> tuple[TrainingData, Used, list[ImpossibleRow]]:
    """The spells that the model allows, an account of them, and the rows that rule out the rest."""
    spells = parts.map(partial(spells_of, as_of=day_of(as_of), routine=routine))
    sifted = spells.map(partial(drop_impossible, as_of)).held()
    accounts = list(sifted.map(itemgetter(1)))
    used: Used = reduce(add, (own for own, _ in accounts))
    impossible = [row for _, rows in accounts for row in rows][:IMPOSSIBLE_LISTED]
    require_histories(used, impossible)
    return TrainingData(model, sifted.map(itemgetter(0))), used, impossible


def _chosen(groups: list[ParameterGroup], learn: list[str], hold: list[str]) -> list[ParameterGroup]:
    def names(group: ParameterGroup) -> set[str]:
        # "regimes" alone is the sort, which is their priors.
        starts = range(
            1 if group.key[0] == "states" and group.sort is not Sort.PRIOR else 2, len(group.key) + 1
        )
        own = {".".join(group.key[:length]) for length in starts}
        return {group.sort.value, *own, *(["signals"] if group.sort is Sort.CONCEALABLE else [])}

    known = dict.fromkeys(
        [*(sort.value for sort in Sort), *sorted(name for group in groups for name in names(group))]
    )
    for name in (*learn, *hold):
        if name not in known:
            raise InputError(f"{quote(name)} names no number that can be learned; {suggest(name, known)}")
    return [
        group
        for group in groups
        if (group.sort in LEARNED or names(group) & set(learn)) and not names(group) & set(hold)
    ]
