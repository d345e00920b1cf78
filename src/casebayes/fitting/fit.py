"""From case histories to a fitted model."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from casebayes import checks
from casebayes.assessment.arguments import check_level
from casebayes.assessment.intervals import LEVEL
from casebayes.decision.policy import Policy
from casebayes.errors import InputError, quote, suggest
from casebayes.evidence import Reports
from casebayes.evidence.follow_up import spells_of
from casebayes.evidence.rows import day_of
from casebayes.evidence.splitting import reports_in_parts
from casebayes.fitting import estimation
from casebayes.fitting.optimiser import MAX_STEPS, one_blas_thread
from casebayes.fitting.report.fit import fit_report, fit_summary
from casebayes.fitting.settings import (
    as_json,
    last_date,
    listed_names,
    routine_options,
)
from casebayes.model import Model, model_text, parse_model
from casebayes.model.editing import edit_text
from casebayes.parts import cluster_at
from casebayes.progress import Progress, silent
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result
from casebayes.tables import ReadOptions, Source
from casebayes.uncertainty.parameters import Group, Sort, groups_of

LEARNED = (Sort.STAYS, Sort.NEXT, Sort.TASKS, Sort.SIGNALS, Sort.CONCEALABLE)
"""The sorts of number that a fit learns unless told otherwise."""


@dataclass(frozen=True, repr=False)
class Fit(estimation.Fitted, Result):
    """A fitted ``model``, with each number's ``estimates`` and what to be wary of."""

    _text: str | None = None

    def to_toml(self, text: str | None = None) -> str:
        """The fitted model's file, with the comments of the file that was fitted, or of ``text``."""
        text = self._text if text is None else text
        return tomlkit.dumps(self.model.to_dict()) if text is None else edit_text(text, self.changes)

    def summary(self) -> str:
        return fit_summary(self)

    def to_document(self) -> Document:
        return fit_report(self)

    def to_dict(self) -> dict[str, Any]:
        """What ``casebayes fit --format json`` prints."""
        fields = {name: value for name, value in vars(self).items() if name not in ("changes", "_text")}
        return {**as_json(fields | {"model": self.model.name}), "summary": self.summary()}

    def _rows(self) -> list[dict[str, Any]]:
        return [{"value_interval": row.pop("interval"), **row} for row in as_json(self.estimates)]


def fit(
    reports: "Source | Reports",
    model: Model | str | Path,
    *,
    as_of: date | str | None = None,
    max_likelihood: bool = False,
    learn: str | Collection[str] = (),
    hold: str | Collection[str] = (),
    routine: str | Collection[str] = (),
    policy: Policy | str | Path | None = None,
    keep_interventions: bool = False,
    level: float = LEVEL,
    max_steps: int = MAX_STEPS,
    options: ReadOptions | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Fit:
    """Learn a model's stays, moves, tasks and signals from case histories.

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
    """
    check_level(level)
    checks.whole("max_steps", max_steps, 1, 1_000_000)
    text = None
    if not isinstance(model, Model):
        model = parse_model(text := model_text(model), str(model))
    groups = _chosen(groups_of(model), listed_names(learn), listed_names(hold))
    harmless = routine_options(routine, policy, keep_interventions)
    with cluster_at(scheduler) as cluster, one_blas_thread():
        parts = reports_in_parts(reports, model, options, cluster)
        day = last_date(parts, as_of)
        spells = parts.map(partial(spells_of, as_of=day_of(day), routine=harmless))
        found = estimation.learn(model, spells, day, groups, max_likelihood, level, max_steps, progress)
    return Fit(**vars(found), _text=text)


def _chosen(groups: list[Group], learn: list[str], hold: list[str]) -> list[Group]:
    def names(group: Group) -> set[str]:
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
