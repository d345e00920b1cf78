"""The threat landscape over a caseload."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from casebayes import checks
from casebayes.assessment.arguments import to_days
from casebayes.assessment.assess import Assessment
from casebayes.decision.cases import CaseBelief, cohorts_of, provenance_of, refuse_repeats
from casebayes.decision.counts import CaseGroup, CaseloadCounter, IncidentKind, Inflow, Snapshot, StateCount
from casebayes.decision.inputs import gather, read_by_case
from casebayes.decision.plan import Allocation
from casebayes.decision.poisson_binomial import Count
from casebayes.decision.replay import cohorts_in
from casebayes.decision.result import StoredResult
from casebayes.errors import InputError, quote, suggest
from casebayes.evidence.rows import day_of
from casebayes.inference import Engine
from casebayes.model import Model
from casebayes.reporting.document import Document, Notice
from casebayes.tables import Source

MAX_INFLOW = 100_000
MAX_AREAS = 2_000
HISTORY_POINTS = FORECAST_POINTS = 6


@dataclass(frozen=True, repr=False)
class Landscape(StoredResult):
    """How many cases are in each state and how many incidents to expect, as exact distributions.

    Cases are treated as independent, and as left to their course under their own circumstances.
    Only ``forecast`` includes referrals.
    """

    as_of: date
    horizon_days: int
    illustrative: bool
    cases: int
    no_result: tuple[str, ...]
    """Open cases that no figure includes."""
    incidents: Count
    states: tuple[StateCount, ...]
    by_area: tuple[CaseGroup, ...]
    by_model: tuple[CaseGroup, ...]
    by_kind: tuple[IncidentKind, ...]
    by_option: tuple[CaseGroup, ...]
    history: tuple[Snapshot, ...]
    """Oldest first, ending with the as-of date."""
    referrals_per_week: dict[str, float]
    forecast: tuple[Snapshot, ...]
    held: int = 0
    """How many of the people are held. Their incidents are forecast under the restraint until its end."""
    provenance: tuple[Notice, ...] = ()
    """How each model that was learned from records did in its check."""

    def summary(self) -> str:
        from casebayes.decision.report.landscape import summary

        return summary(self)

    def to_document(self) -> Document:
        from casebayes.decision.report.landscape import landscape_report

        return landscape_report(self)

    def _rows(self) -> list[dict[str, Any]]:
        groups = {"area": self.by_area, "model": self.by_model, "option": self.by_option}
        counts = [
            ("incidents", "all", "", self.incidents),
            *(("incidents", "kind", kind.state, kind.incidents) for kind in self.by_kind),
            *(("incidents", by, each.name, each.incidents) for by, own in groups.items() for each in own),
            *(("harmless", "option", each.name, each.harmless) for each in self.by_option if each.harmless),
            *((f"state:{state.state}", "model", state.model, state.cases) for state in self.states),
        ]
        return [
            {"count": what, "by": by, "name": name, "expected": n.expected, "low": n.low, "high": n.high}
            for what, by, name, n in counts
        ]


def landscape(
    cases: Assessment | Iterable[Assessment | CaseBelief],
    *,
    horizon: int | None = None,
    areas: "Mapping[str, str] | Source | None" = None,
    plan: Allocation | None = None,
    inflow: float | Mapping[str, float] = 0.0,
    history_days: int = 180,
    past: Iterable[Snapshot] | None = None,
    as_of: date | str | None = None,
) -> Landscape:
    """Count the open cases in each state, and the incidents to expect, treating cases as independent.

    Parameters
    ----------
    cases
        An assessment, or any mix of assessments and stored beliefs, under any models.
    horizon
        How many days ahead to count incidents. Default: the assessment's, or 90.
    areas
        Each case's area, or a table of ``case`` and ``area``.
    plan
        Count the harmless under this plan's options, and not under those in force.
    inflow
        New referrals a week for the forecast: by model's name, or in all, shared as the open cases are.
    history_days
        How far back to assess again, where every case comes from an assessment.
    past
        Instead of that, snapshots kept from the ``history`` of earlier landscapes with this horizon.
    as_of
        The date of the beliefs, where no assessment gives one. Default: today.

    Examples
    --------
    >>> import casebayes
    >>> reports = casebayes.simulate("lone-actor", cases=20, days=90, seed=1, as_of="2026-06-30").reports
    >>> found = casebayes.landscape(casebayes.assess(reports, "lone-actor", as_of="2026-06-30"))
    >>> round(sum(state.cases.expected for state in found.states))
    20
    """
    assessments, beliefs, day = gather(cases, as_of)
    day = day or date.today()
    horizon = (assessments[0].horizon if assessments else 90) if horizon is None else horizon
    horizon, history_days = to_days(horizon, "horizon"), to_days(history_days, "history", least=0)
    refuse_repeats([case.case for case in beliefs])
    if areas is not None:
        beliefs = _with_areas(beliefs, areas if isinstance(areas, Mapping) else read_by_case(areas, "area"))
    if len({case.area for case in beliefs}) > MAX_AREAS:
        raise InputError(f"There are more than {MAX_AREAS:,} areas, which is the limit. Use larger ones.")
    if plan is not None:
        labels, choices = plan.labels, plan.choices
        beliefs = [replace(case, option=labels[choices.get(case.case)]) for case in beliefs]

    models = {each.model.name: each.model for each in assessments} | {c.model.name: c.model for c in beliefs}
    inflows = _inflows(inflow, models, beliefs)
    if past is None:
        assessed = {case for assessment in assessments for case in assessment.cases}
        can_replay = assessments and all(case.case in assessed for case in beliefs)
        past = history_of(assessments, day, horizon, history_days) if can_replay else ()
    counter = CaseloadCounter(day, horizon, cohorts_of(beliefs, lambda _: horizon))
    now, earlier = counter.snapshot(), [snapshot for snapshot in past if snapshot.date < day]
    steps = sorted({round(point * (horizon / FORECAST_POINTS)) for point in range(FORECAST_POINTS + 1)} - {0})
    places, options = [case.area for case in beliefs], [case.option for case in beliefs]
    return Landscape(
        as_of=day,
        horizon_days=horizon,
        illustrative=any(model.illustrative for model in models.values()),
        provenance=provenance_of(models.values()),
        cases=int(now.cases),
        no_result=tuple(case.case for case in beliefs if case.belief is None),
        incidents=now.incidents,
        states=now.states,
        by_area=counter.groups(places, with_states=True) if any(places) else (),
        by_model=counter.groups([case.model.name for case in beliefs]),
        by_kind=counter.kinds(),
        by_option=counter.groups(options, with_harmless=True) if any(options) else (),
        history=(*sorted(earlier, key=lambda snapshot: snapshot.date), now),
        referrals_per_week={each.engine.model.name: 7 * each.per_day for each in inflows},
        forecast=tuple(counter.forecast(inflows, days) for days in steps),
        held=sum(case.outlook.restrained for case in beliefs),
    )


def _with_areas(cases: Sequence[CaseBelief], areas: Mapping[str, str]) -> list[CaseBelief]:
    if cases and not any(case.case in areas for case in cases):
        raise InputError(f"No open case has an area; expected references such as {quote(cases[0].case)}.")
    # As typed, "North" and "north " are one place.
    spellings: dict[str, str] = {}
    spelt = {
        area: spellings.setdefault(" ".join(area.casefold().split()), area)
        for area in dict.fromkeys(areas.values())
    }
    named = (spelt[areas[case.case]] if case.case in areas else case.area for case in cases)
    return [
        case if area == case.area else replace(case, area=area)
        for case, area in zip(cases, named, strict=True)
    ]


def _inflows(
    inflow: float | Mapping[str, float], models: Mapping[str, Model], cases: Sequence[CaseBelief]
) -> list[Inflow]:
    for rate in inflow.values() if isinstance(inflow, Mapping) else [inflow]:
        checks.within("inflow", rate, 0, MAX_INFLOW, " referrals a week")
    if not isinstance(inflow, Mapping):
        sizes = Counter([case.model.name for case in cases] or list(models))
        inflow = {name: inflow * size / sizes.total() for name, size in sizes.items()}
    for name in inflow.keys() - models.keys():
        raise InputError(f"The inflow names the model {quote(name)}; {suggest(name, models)}")
    return [Inflow(Engine.of(models[name]), rate / 7) for name, rate in inflow.items() if rate]


def history_of(
    assessments: Sequence[Assessment], as_of: date, horizon: int, days: int = 180
) -> list[Snapshot]:
    """The caseload on earlier dates, to give to ``landscape`` as ``past``."""
    gaps = {round(days * point / HISTORY_POINTS) for point in range(1, HISTORY_POINTS + 1)} - {0}
    snapshots = []
    for when in (as_of - timedelta(gap) for gap in gaps if gap < as_of.toordinal()):
        cohorts = []
        for assessment in assessments:
            for reports, views in assessment.views():
                views["as_of"] = views["until"] = day_of(when)
                cohorts += cohorts_in(reports, views, horizon)
        if cohorts:
            snapshots.append(CaseloadCounter(when, horizon, cohorts).snapshot())
    return snapshots
