"""Why one case has the figure it has."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl

from casebayes.assessment.caseload import AssessmentTerms, Caseload
from casebayes.assessment.findings import (
    CaseResult,
    Change,
    ChangeCause,
    CircumstanceSpan,
    Counting,
    ForecastStep,
    ReportEffect,
    RiskInterval,
)
from casebayes.assessment.intervals import intervals_of
from casebayes.assessment.red_flags import red_flag_positions
from casebayes.assessment.serialization import heading_to_dict, iso, result_to_dict
from casebayes.errors import NoResultError, quote
from casebayes.evidence import Histories
from casebayes.evidence.circumstances import Schedule, names_in
from casebayes.evidence.deduplication import DuplicateStatus
from casebayes.evidence.later_rows import later_places
from casebayes.evidence.rows import Kind, date_of, first_day_of, period_of
from casebayes.inference import Engine, engine_for, replay, schedule_for, smooth
from casebayes.inference.explanation import listed_rows, risks_without, task_probabilities
from casebayes.inference.forecast import forecast
from casebayes.kernels import Floats, Ints
from casebayes.model import Model
from casebayes.reporting.document import Document, to_html
from casebayes.reporting.result import Result

# Each point of the history is an exact replay, so a long history gets fewer.
_MOST_POINTS = 160
_FEWEST_POINTS = 12
_ROWS_REPLAYED_FOR_POINTS = 200_000

_COUNTING_BY_FATE = {
    DuplicateStatus.COUNTED: Counting.COUNTED,
    DuplicateStatus.RETOLD: Counting.RETOLD,
    DuplicateStatus.REPEATED: Counting.REPEATED,
}


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """One case's result with each row's effect, its past and its forecast."""

    model: Model
    as_of: date
    known_at: date | None
    horizon: int
    no_evidence_risk: float
    """The risk of a newly opened case with no evidence."""
    result: CaseResult
    reports: tuple[ReportEffect, ...]
    tasks: dict[str, float]
    """The chance that each task is under way in the current period."""
    change: Change | None
    history: pl.DataFrame
    """``date``, ``risk`` and ``state:NAME`` for each state: the figures as of each date.

    If the model has circumstances, also ``risk_at_large``, which is null while no restraint is in force.
    """
    hindsight: pl.DataFrame
    """``date`` and ``state:NAME``: the smoothed probabilities, given all the evidence."""
    forecast: pl.DataFrame
    """``days``, ``risk``, ``incident:NAME`` (the next incident is of that kind) and ``reach:NAME``."""
    interval: RiskInterval | None = None
    """``None`` if the model's numbers have no weights, or none was asked for."""
    forecast_steps: tuple[ForecastStep, ...] = ()
    """The dates at which the circumstances of the forecast change."""
    circumstance_spans: tuple[CircumstanceSpan, ...] = ()
    """When each circumstance has been in force, by its start."""
    later_rows: int = 0
    """How many of the case's rows were left out for being dated after ``as_of``."""
    red_flag_rows: frozenset[int] = frozenset()
    """The ``row`` of each report that is a red flag or an incident, however old."""
    change_cause: ChangeCause = ChangeCause.REPORTS

    def __repr__(self) -> str:
        return f"<Explanation of case {self.result.case!r} as of {self.as_of}>"

    def summary(self, yardstick: str | None = None) -> str:
        """Two or three sentences to read aloud, with ``"uk"`` or ``"us"`` yardstick words if wanted."""
        from casebayes.assessment.report.wording import summary

        return summary(self, yardstick)

    def to_dict(self) -> dict[str, Any]:
        """What ``casebayes explain --format json`` prints."""
        return {
            **heading_to_dict(self),
            **result_to_dict(self.result),
            "later_rows": self.later_rows,
            "interval": self.interval and asdict(self.interval),
            "summary": self.summary(),
            "reports": [{**asdict(report), "date": iso(report.date)} for report in self.reports],
            "change": self.change and {**asdict(self.change), "since": iso(self.change.since)},
            "tasks": self.tasks,
            "circumstance_spans": [
                {"name": span.name, "start": iso(span.start), "end": iso(span.end)}
                for span in self.circumstance_spans
            ],
            "forecast_steps": [
                {
                    **asdict(step),
                    "date": iso(step.date),
                    "started": list(step.started),
                    "ended": list(step.ended),
                }
                for step in self.forecast_steps
            ],
            **{
                name: getattr(self, name).with_columns(pl.selectors.date().cast(pl.String)).to_dicts()
                for name in ("history", "hindsight", "forecast")
            },
        }

    def to_polars(self) -> pl.DataFrame:
        """A row for each of ``reports``."""
        return pl.DataFrame(
            [asdict(report) for report in self.reports], schema_overrides={"risk_without": pl.Float64}
        )

    def to_document(self, yardstick: str | None = None, *, pictures: bool = True) -> Document:
        """The case's report. Without ``pictures``, tables stand in for the charts."""
        from casebayes.assessment.report.cases import case_report
        from casebayes.assessment.report.later_rows import with_later_rows

        return with_later_rows(case_report(self, yardstick, pictures), self.later_rows, self.as_of)

    def to_html(self, yardstick: str | None = None) -> str:
        """One self-contained page."""
        return to_html(self.to_document(yardstick))


def explain(caseload: Caseload, case: str, since: date | None, interval: bool = True) -> Explanation:
    question, history = caseload.question, caseload.history_of(case)
    engine, model, place = engine_for(question.engine, history), question.engine.model, caseload.places[case]
    own = slice(place, place + 1)
    (result,) = caseload.results(own)
    if result.error:
        raise NoResultError(f"Case {quote(case)} has no result: {result.error}")
    since = since or question.as_of - timedelta(model.flags.recent_days)
    belief, (outlook,) = caseload.figures.cases["belief"][place], history.circumstances.outlooks.distinct
    schedule = schedule_for(engine, belief, outlook, question.horizon)
    number = caseload.reports.number_of(case)
    first, end = caseload.reports.offsets[number : number + 2]
    change = caseload.changes(since, own).get(case)
    return Explanation(
        model=model,
        as_of=question.as_of,
        known_at=question.known_at,
        horizon=question.horizon,
        no_evidence_risk=question.no_evidence_risk,
        result=result,
        reports=_effects(engine, history, question.horizon),
        tasks=dict(zip(model.tasks, task_probabilities(engine, history.evidence()).tolist(), strict=True)),
        change=change,
        change_cause=caseload.cause_of_change(since, place) if change else ChangeCause.REPORTS,
        history=_as_of_each_date(question, history),
        hindsight=_hindsight(engine, history),
        forecast=_forecast(engine, belief, question.horizon, schedule),
        forecast_steps=_forecast_steps(engine, belief, result, question.as_of, schedule),
        circumstance_spans=_circumstance_spans(history),
        interval=intervals_of([(history.reports, history.views)], question.horizon).get(case)
        if interval
        else None,
        red_flag_rows=frozenset(history.reports.frame["line"].gather(red_flag_positions(history))),
        later_rows=len(later_places(caseload.reports.rows[first:end], question.as_of)),
    )


def _effects(engine: Engine, history: Histories, horizon: int) -> tuple[ReportEffect, ...]:
    if history.views["overtaken"][0]:
        views = history.views.copy()
        views["overtaken"] = False
        history = Histories(history.reports, views)
    rows, circumstances = listed_rows(history), history.circumstances
    fates = history.duplicates.status[history.rows["position"] >= 0].tolist()
    ignored = circumstances.rows["position"][circumstances.is_ignored].tolist()
    overruled = dict.fromkeys(ignored, Counting.NO_EVIDENCE)
    overruled |= dict.fromkeys(_over_limit(history), Counting.OVER_LIMIT)
    countings = [
        overruled.get(position) or _counting(kind, fate)
        for (kind, position), fate in zip_longest(rows[["kind", "position"]].tolist(), fates)
    ]
    cells = history.reports.frame[rows["position"]].select(
        "line", "date", "signal", pl.col("value").fill_null("")
    )
    risks = risks_without(engine, history, horizon)
    return tuple(
        ReportEffect(line, day, signal, value, credibility, counting, None if np.isnan(risk) else risk)
        for (line, day, signal, value), credibility, counting, risk in zip(
            cells.iter_rows(),
            rows["credibility"].tolist(),
            countings,
            risks.tolist(),
            strict=True,
        )
    )


def _over_limit(history: Histories) -> list[int]:
    """The positions of the event rows that their period's cap left no room for."""
    rows, evidence = history.rows, history.evidence()
    is_event = [one.kind == "event" for one in history.reports.model.signals.values()]
    dropped = (rows["kind"] == Kind.REPORT) & np.isin(rows["target"], np.flatnonzero(is_event))
    dropped &= history.duplicates.status == DuplicateStatus.COUNTED
    # An exposure is an observation of 0, and borrows a row that is not its source.
    dropped[evidence.sources["row"][evidence.distinct["value"][evidence.observed] > 0]] = False
    return list(rows["position"][dropped].tolist())


def _counting(kind: Kind, fate: DuplicateStatus) -> Counting:
    if kind == Kind.REPORT:
        return _COUNTING_BY_FATE[fate]
    return Counting.NO_EVIDENCE if kind in (Kind.NO_EVIDENCE, Kind.OPTION) else Counting.EVENT


def _as_of_each_date(question: AssessmentTerms, history: Histories) -> pl.DataFrame:
    """The figures on days with rows, on the eve of each, and evenly between."""
    engine, first, last = question.engine, history.first_day[0], history.views["as_of"][0]
    points = int(np.clip(_ROWS_REPLAYED_FOR_POINTS // len(history.rows), _FEWEST_POINTS, _MOST_POINTS)) // 3
    eventful = np.unique(history.rows["day"])
    eventful = eventful[np.linspace(len(eventful) - 1, 0, min(points, len(eventful))).astype(int)]
    days = np.unique(
        np.concatenate([eventful, eventful - 1, np.linspace(first, last, points).astype(np.int64)])
    )
    views = np.repeat(history.views, len(days := days[days >= first]))
    views["as_of"] = views["until"] = days
    beliefs, risks, at_large = replay(engine, history.reports, views, question.horizon)
    states = engine.cells.gather(beliefs.sum(axis=1))
    figures = _by_date(engine, days, states, risk=risks)
    if engine.model.circumstances:
        figures = figures.with_columns(pl.Series("risk_at_large", at_large, nan_to_null=True))
    return figures.filter(pl.col("risk").is_not_nan())


def _hindsight(engine: Engine, history: Histories) -> pl.DataFrame:
    """Smoothed probabilities at the end of each period with rows, and evenly between."""
    period_days, first, last = engine.model.period_days, history.first_day[0], history.views["as_of"][0]
    evidence = history.evidence(
        stride=(period_of(last, period_days) - period_of(first, period_days)) // _MOST_POINTS + 1
    )
    periods = evidence.steps["period"].astype(np.int64)
    ends_period = np.diff(periods, append=periods[-1] + 1) > 0
    days = np.minimum(first_day_of(periods[ends_period] + 1, period_days) - 1, last)
    return _by_date(engine, days, smooth(engine, evidence)[ends_period])


def _by_date(engine: Engine, days: Ints, states: Floats, **more: Floats) -> pl.DataFrame:
    by_state = {f"state:{name}": states[:, at] for at, name in enumerate(engine.model.states)}
    return pl.DataFrame({"date": days.astype("datetime64[D]"), **more, **by_state})


def _circumstance_spans(history: Histories) -> tuple[CircumstanceSpan, ...]:
    circumstances, model = history.circumstances, history.reports.model
    changes = circumstances.changes[circumstances.changes["day"] <= history.views["as_of"][0]]
    spans: list[CircumstanceSpan] = []
    since: dict[str, date] = {}
    for day, in_force in zip(changes["day"], circumstances.sets[changes["set"]].tolist(), strict=True):
        names = names_in(model, in_force)
        spans += [
            CircumstanceSpan(name, start, date_of(day)) for name, start in since.items() if name not in names
        ]
        since = {name: since.get(name, date_of(day)) for name in names}
    spans += [CircumstanceSpan(name, start, None) for name, start in since.items()]
    return tuple(sorted(spans, key=lambda span: span.start))


def _forecast_steps(
    engine: Engine, belief: Floats, result: CaseResult, as_of: date, schedule: Schedule
) -> tuple[ForecastStep, ...]:
    model, steps = engine.model, []
    holding = set(result.circumstances) - set(result.restraints_in_doubt)
    before = sum(1 << bit for bit, name in enumerate(model.circumstances) if name in holding)
    for passed, after in ({0: 0} | dict(schedule)).items():
        if after != before:
            daily = (float(engine.risk(belief, 1, ((0, each),))) for each in (before, after))
            started, ended = names_in(model, after & ~before), names_in(model, before & ~after)
            steps.append(ForecastStep(as_of + timedelta(passed + 1), started, ended, *daily))
        before = after
    return tuple(steps)


def _forecast(engine: Engine, belief: Floats, horizon: int, schedule: Schedule) -> pl.DataFrame:
    model, curves = engine.model, forecast(engine, belief, horizon, schedule)
    kinds = [*model.incident_states, *model.incident_events]
    return pl.DataFrame(
        {
            "days": curves.days,
            "risk": np.minimum(curves.incidents.sum(axis=1), 1),
            **{f"incident:{name}": curves.incidents[:, at] for at, name in enumerate(kinds)},
            **{f"reach:{name}": curves.reach[:, at] for at, name in enumerate(model.states)},
        }
    )
