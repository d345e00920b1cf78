"""The two ways to get a model's text from a log: from nothing, and from a template."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import numpy as np

from casebayes.evidence import Reports
from casebayes.evidence.follow_up import LeftOut, Spells, spells_of
from casebayes.evidence.rows import date_of, period_of
from casebayes.evidence.splitting import as_reports
from casebayes.fitting.fit import fit
from casebayes.kernels import owners
from casebayes.learning.from_template import as_logs
from casebayes.learning.model_file import model_file
from casebayes.learning.timelines import timelines_of
from casebayes.learning.training import Trained, Trial, choose_design, train
from casebayes.learning.training_set import training_set
from casebayes.model import Model
from casebayes.progress import Progress, within
from casebayes.validation.record_counts import incident_rows


class NoIncidentsError(Exception):
    """No incident happened during follow-up."""


def _require_incidents(reports: Reports, end: int, routine: Collection[str] | None) -> Spells:
    spells = spells_of(reports, end, routine) if len(reports.rows) else None
    if spells is not None:
        own, period_days = spells.reports, reports.model.period_days
        opened = period_of(spells.opened, period_days)[owners(own.offsets)]
        if (incident_rows(own) & (period_of(own.rows["day"], period_days) > opened)).any():
            return spells
    raise NoIncidentsError


@dataclass(frozen=True)
class Lesson:
    """A model's text, the rows that it was not learned from, and the choices made on the way to it."""

    text: str
    left_out: LeftOut
    trials: list[Trial] = field(default_factory=list)
    trained: Trained | None = None


Learner = Callable[[Reports, int, Lesson | None, Progress], Lesson]
"""From a log, the day that it ends, and the lesson of an earlier stretch of it, if there was one."""


def from_nothing(
    horizon: int,
    routine: Collection[str] | None,
    reports: Reports,
    end: int,
    earlier: Lesson | None,
    progress: Progress,
) -> Lesson:
    """Keeps the size of model that the earlier lesson chose, since that is the one that was checked."""
    outline = reports.model
    spells = _require_incidents(reports, end, routine)
    is_incident = np.array([signal.incident for signal in outline.signals.values()])
    restrains = np.array([one.restrains for one in outline.circumstances.values()], bool)
    data = training_set(timelines_of(spells), is_incident, outline.period_days, horizon)
    if earlier is not None and earlier.trained is not None:
        trials, trained = (
            earlier.trials,
            train(earlier.trained.ladder.design, data, restrains, earlier.trained, progress),
        )
    else:
        case = np.unique(spells.reports.cases, return_inverse=True)[1]
        design, trials = choose_design(data, case, restrains, within(progress, 0, 0.5))
        trained = train(design, data, restrains, progress=within(progress, 0.5, 1))
    return Lesson(model_file(outline, trained.numbers, data), spells.left_out, trials, trained)


def from_template(
    template: Model,
    incidents: Collection[str],
    routine: Collection[str] | None,
    reports: Reports,
    end: int,
    earlier: Lesson | None,
    progress: Progress,
) -> Lesson:
    """Learn by fitting a template's numbers to a log, keeping its period, stages and regimes."""
    start = as_logs(template, reports, incidents, end)
    reports = as_reports(start, reports)
    spells = _require_incidents(reports, end, routine)
    fitted = fit(
        reports,
        start,
        as_of=date_of(end),
        routine=routine or (),
        keep_interventions=routine is None,
        progress=progress,
    )
    return Lesson(fitted.to_toml(), spells.left_out)
