"""From a unit's log to a checked model."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from casebayes import checks
from casebayes.accuracy.audits.audit import Audit
from casebayes.assessment.arguments import to_days
from casebayes.assessment.report.later_rows import with_later_rows
from casebayes.errors import InputError, first_few, quote
from casebayes.evidence import Reports, read_reports
from casebayes.evidence.follow_up import LeftOut
from casebayes.evidence.rows import NEVER, date_of, day_of
from casebayes.evidence.splitting import as_reports
from casebayes.fitting.optimiser import one_blas_thread
from casebayes.fitting.overlap import fitted_cases
from casebayes.fitting.settings import end_of_follow_up, routine_options
from casebayes.frontends import params
from casebayes.frontends.params import Param
from casebayes.learning.check import (
    audit_by_group,
    known_on,
    look_gap,
    read_groups,
    record_of,
    split_day,
    undo_import,
)
from casebayes.learning.from_template import CAN_BE_LOGGED, widened
from casebayes.learning.kinds import chosen, survey
from casebayes.learning.learners import Learner, NoIncidentsError, from_nothing, from_template
from casebayes.learning.model_file import with_keys
from casebayes.learning.outline import outline, paced
from casebayes.learning.report import learned_document, learned_summary
from casebayes.learning.training import Trial
from casebayes.learning.worth import KindWorth, kinds_worth
from casebayes.model import Model, load_model, parse_model
from casebayes.model.provenance import Provenance
from casebayes.parts import Parts
from casebayes.progress import Progress, silent, within
from casebayes.reporting.document import Document
from casebayes.reporting.result import Result, plain
from casebayes.tables import ReadOptions, Source
from casebayes.validation.backtest import Backtest, backtest
from casebayes.validation.backtest_scores import NothingToJudgeError
from casebayes.validation.record_counts import incident_rows, records_in

_LOG = Param(
    "LOG",
    "A table with a case, a date and a kind (signal) for each record.",
    Path,
    positional=True,
    main=True,
).on_form("Our log", "A row for each record, with columns for the case, the date and the kind of record.")
_INCIDENT = Param("SIGNAL", "The kind of record to predict. Repeatable.", params.NAMES, main=True).on_form(
    "Kinds of record to predict", "As the log spells them, such as Assault. Put commas between several."
)
_RED_FLAGS = Param(
    "SIGNAL",
    "A kind of record that must get attention whatever the figure, such as a threat. Repeatable.",
    params.NAMES,
    flag="--red-flag",
).on_form(
    "Which other records are red flags?",
    "Tick those that must reach Today whatever the figure, such as threats. Incidents always do.",
)
_RESTRAINT = Param(
    "NAME", "A circumstance in which a person is held, besides custody. Repeatable.", params.NAMES
).on_form("Circumstances in which a person is held", "Custody is one already.")
_GROUPS = Param("FILE", "A table of case and group, to audit the check by group.", Path).on_form(
    "Groups to audit by", "A table with the columns case and group. It never enters the model."
)
_UNTIL = Param("DATE", "Use the rows recorded by this day. Default: all.", str).on_form(
    "Use rows recorded by"
)


@dataclass(frozen=True, repr=False)
class LearnedModel(Result):
    """A ``model`` learned from a log, and how it did on a later stretch. As a frame: each kind's worth.

    ``check`` is the backtest of the model learned from the earlier stretch alone, or ``None`` if the log is
    too short for one. ``trials`` are the sizes of model that were tried.
    """

    model: Model
    record: Provenance
    check: Backtest | None
    quiet_risk: float
    kinds: list[KindWorth]
    trials: list[Trial]
    shrinkage: float | None
    """The prior standard deviation of a log rate around the plain ladder. A template has its own weights."""
    audit: Audit | None
    later_rows: int
    """How many rows were left out for being dated after the end of follow-up."""
    left_out: LeftOut
    """The rows that were not learned from, such as those after a closing or an intervention."""
    imported: date | None
    """The day on which old rows were loaded in bulk. They were taken as known on their own dates."""
    _text: str = field(compare=False)

    def to_toml(self) -> str:
        """The model file, with comments."""
        return self._text

    def summary(self) -> str:
        return learned_summary(self)

    def to_document(self) -> Document:
        until = date.fromisoformat(self.record.until)
        return with_later_rows(learned_document(self), self.later_rows, until)

    def to_dict(self) -> dict[str, Any]:
        """What ``casebayes learn --format json`` prints."""
        record, model = self.record, self.model
        tested = self.check.to_dict() if self.check else {}
        figures = (
            "auc",
            "auc_interval",
            "log_loss",
            "expected_over_observed",
            "expected_over_observed_interval",
        )
        return {
            "model": model.name,
            "summary": self.summary(),
            **record.model_dump(include={"cases", "records", "incidents", "until", "horizon_days"}),
            "later_rows": self.later_rows,
            "left_out": plain(self.left_out),
            "imported": self.imported and self.imported.isoformat(),
            "period_days": model.period_days,
            "stages": list(model.states),
            "regimes": list(model.regimes),
            "check": {
                **record.model_dump(include={"verdict", "checked_from", "drifted"}),
                "model": {name: tested.get(name) for name in figures},
                "count": tested.get("count", {"auc": None}),
                **{
                    name: tested.get(name)
                    for name in ("looks", "cases_with_outcome", "calibration", "warning")
                },
            },
            **{name: plain(getattr(self, name)) for name in ("shrinkage", "trials", "quiet_risk", "kinds")},
            "audit": self.audit and self.audit.to_dict(),
        }

    def _rows(self) -> list[dict[str, Any]]:
        return [plain(kind) for kind in self.kinds]


def learn(
    reports: Annotated[Source, _LOG],
    incident: Annotated[str | Collection[str], _INCIDENT],
    *,
    horizon: Annotated[int, params.HORIZON] = 90,
    as_of: Annotated[date | str | None, _UNTIL] = None,
    name: Annotated[str, Param("TEXT", "The model's name.").on_form("Name for the model")] = "Learned model",
    template: Annotated[
        Model | str | Path | None, Param("M", "Start from this model or template, as a prior.", str)
    ] = None,
    red_flags: Annotated[str | Collection[str], _RED_FLAGS] = (),
    restraint: Annotated[str | Collection[str], _RESTRAINT] = (),
    groups: Annotated[Source | None, _GROUPS] = None,
    routine: Annotated[str | Collection[str], params.ROUTINE] = (),
    keep_interventions: Annotated[bool, params.KEEP_INTERVENTIONS] = False,
    options: ReadOptions | None = None,
    progress: Progress = silent,
) -> LearnedModel:
    """Learn a model from a log, and check it on a later stretch of time, beside a count of recent records.

    Parameters
    ----------
    reports
        The log. It needs only ``case``, ``date`` and ``signal``, which is the kind of record in any words.
    incident
        The kinds of record to predict.
    horizon
        The days ahead that the model is tuned for and checked on.
    as_of
        Only the rows recorded by this day are used.
    template
        A model to start from. Its stages are kept, and its numbers act as priors.
    red_flags
        The kinds of record that must get attention whatever the figure. A template also keeps its own.
    restraint
        Circumstances in which a person is held, so that silence says nothing. ``custody`` is always one.
    groups
        A table of ``case`` and ``group``, for an audit of the check. It never reaches the model.
    routine, keep_interventions
        As for ``fit``: an option ends a history unless it is routine, or interventions are kept.

    Examples
    --------
    >>> import casebayes
    >>> from casebayes.learning.example import example_log
    >>> learned = casebayes.learn(example_log(), "Assault")
    >>> learned.model.incident_events, learned.check.auc > learned.check.count.auc
    (['assault'], True)
    """
    horizon, wanted = to_days(horizon, "horizon"), _listed(incident)
    if not wanted:
        checks.refuse("incident", "is blank; expected the kind of record to predict")
    progress(0, "Reading the log")
    found, inert = survey(reports, options), routine_options(routine, None, keep_interventions)
    learner: Learner
    if template is None:
        reader, learner = outline(found, wanted, _listed(restraint)), partial(from_nothing, horizon, inert)
    else:
        start = load_model(template)
        reader, incidents = widened(start, found, wanted)
        learner = partial(from_template, start, incidents, inert)
    kinds = {name: one.label for name, one in reader.signals.items() if one.kind in CAN_BE_LOGGED}
    urgent = chosen(_listed(red_flags), kinds, "red_flags", "kind of record")
    log = read_reports(found.grid, reader, options)
    grouped = None if groups is None else read_groups(groups, log.cases)
    until, later_rows = end_of_follow_up(Parts([log]), as_of)
    end = day_of(until)
    if as_of is not None:
        log = known_on(log, end)
    log, imported = undo_import(log)
    if template is None:
        log = as_reports(paced(log, horizon), log)

    check, lesson, split = None, None, split_day(log, end, horizon)
    with one_blas_thread():
        if split is not None:
            with suppress(NoIncidentsError, NothingToJudgeError):
                lesson = learner(known_on(log, split), split, None, within(progress, 0.02, 0.6))
                check = backtest(
                    log,
                    parse_model(lesson.text),
                    horizon=horizon,
                    every=look_gap(horizon),
                    since=date_of(split),
                    as_of=until,
                    routine=routine,
                    keep_interventions=keep_interventions,
                    progress=within(progress, 0.6, 0.7),
                )
        try:
            lesson = learner(log, end, lesson, within(progress, 0.7, 0.98))
        except NoIncidentsError:
            raise InputError(
                f"{found.name} has no {first_few(map(quote, wanted), 5)} by {until} in a case that was "
                "already open, so there is nothing to learn from. A record that opens a case does not count. "
                "Choose a commoner kind, add opened rows, or use a longer log."
            ) from None

    unsigned = parse_model(lesson.text)
    log = as_reports(unsigned, log)
    record = Provenance(
        **_sizes(log),
        until=until.isoformat(),
        horizon_days=horizon,
        **record_of(check, split),
        fingerprint=unsigned.fingerprint(),
    )
    keys = {
        "name": name,
        "source": "Learned from a log" + ("." if template is None else f", starting from “{reader.name}”."),
        "learned": record.model_dump(exclude_none=True),
        "fitted_cases": {record.until: fitted_cases(Parts([log]), unsigned, until)},
    }
    text = with_keys(lesson.text, keys, urgent)
    model = parse_model(text, "The learned model")
    return LearnedModel(
        model,
        record,
        check,
        *kinds_worth(model, log, until, horizon),
        lesson.trials,
        lesson.trained.ladder.design.freedom if lesson.trained else None,
        audit_by_group(check, grouped) if check and grouped is not None else None,
        later_rows,
        lesson.left_out,
        imported,
        text,
    )


def _sizes(log: Reports) -> dict[str, Any]:
    records = records_in(log) * (log.rows["withdrawn"] == NEVER)
    return {
        "cases": len(log.cases),
        "records": int(records.sum()),
        "incidents": int(records @ incident_rows(log)),
    }


def _listed(names: str | Collection[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
