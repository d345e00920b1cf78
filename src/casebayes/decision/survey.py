"""The threat landscape over a caseload."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from casebayes import checks
from casebayes.assessment.arguments import to_days
from casebayes.assessment.assess import Assessment
from casebayes.decision.allocate import Allocation
from casebayes.decision.cases import CaseBelief, cohorts_of, refuse_repeats
from casebayes.decision.inputs import gather, open_on, read_by_case
from casebayes.decision.landscape import Inflow, Snapshot, Survey, Surveyor, share_out
from casebayes.decision.report import landscape as report
from casebayes.decision.report.plan_wording import labels_of
from casebayes.decision.result import StoredResult
from casebayes.errors import InputError, quote, suggest
from casebayes.inference import Engine
from casebayes.model import Model
from casebayes.tables import Source

if TYPE_CHECKING:
    from casebayes.reporting.document import Document

MAX_INFLOW = 100_000
MAX_AREAS = 2_000
HISTORY_POINTS = 6


@dataclass(frozen=True, repr=False)
class Landscape(Survey, StoredResult):
    """How many cases are in each state and how many incidents to expect, as exact distributions."""

    def summary(self) -> str:
        return report.summary(self)

    def to_document(self) -> "Document":
        return report.landscape_report(self)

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
        labels, choices = labels_of(plan), plan.choices
        beliefs = [replace(case, option=labels[choices.get(case.case)]) for case in beliefs]

    models = {each.model.name: each.model for each in assessments} | {c.model.name: c.model for c in beliefs}
    inflows, surveyor = _inflows(inflow, models, beliefs), Surveyor(day, horizon)
    if past is None:
        assessed = {case for assessment in assessments for case in assessment.cases}
        can_replay = assessments and all(case.case in assessed for case in beliefs)
        past = _replayed(surveyor, assessments, history_days) if can_replay else ()
    survey = surveyor.survey(beliefs, cohorts_of(beliefs), past, inflows)
    return Landscape._of(survey, illustrative=any(model.illustrative for model in models.values()))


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
        inflow = share_out(inflow, cases) if cases else {name: inflow / len(models) for name in models}
    for name in inflow.keys() - models.keys():
        raise InputError(f"The inflow names the model {quote(name)}; {suggest(name, models)}")
    return [Inflow(Engine.of(models[name]), rate / 7) for name, rate in inflow.items() if rate]


def history_of(
    assessments: Sequence[Assessment], as_of: date, horizon: int, days: int = 180
) -> list[Snapshot]:
    """The caseload on earlier dates, to give to ``landscape`` as ``past``."""
    return _replayed(Surveyor(as_of, horizon), assessments, days)


def _replayed(surveyor: Surveyor, assessments: Sequence[Assessment], days: int) -> list[Snapshot]:
    gaps = {round(days * point / HISTORY_POINTS) for point in range(1, HISTORY_POINTS + 1)} - {0}
    snapshots = []
    for when in (surveyor.as_of - timedelta(gap) for gap in gaps if gap < surveyor.as_of.toordinal()):
        if cohorts := [cohort for assessment in assessments for cohort in open_on(assessment, when)]:
            snapshots.append(surveyor.snapshot(when, cohorts))
    return snapshots
