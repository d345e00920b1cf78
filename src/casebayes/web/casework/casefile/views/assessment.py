"""The case page: the figure in plain words, then everything behind it."""

from typing import NamedTuple

from django.http import HttpResponse

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.report import wording
from casebayes.assessment.report.cases import headline_figures
from casebayes.assessment.report.intervals import interval_sentence
from casebayes.assessment.report.sections import MOST_REPORTS_LISTED, SECTIONS, reports_table
from casebayes.errors import InputError
from casebayes.reporting.cautions import ILLUSTRATIVE
from casebayes.reporting.document import Chart
from casebayes.reporting.quantities import frequency
from casebayes.sensitivity.doubt import doubt
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.assessment import CaseAssessment
from casebayes.web.cases.services.estimates import current_estimate, mark_looked
from casebayes.web.cases.services.frames import FIRST_ROW, report_id
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.pages import Page, on_any_day, show
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.paging import page_of
from casebayes.web.panel.services.policies import live_policy

_PAST, _PRESENT = ("over_time", "states_over_time"), ("forecast", "states", "tasks")


class Effect(NamedTuple):
    report: Report
    without: str
    effect: str


@on_any_day
def case_page(request: SignedInRequest, snapshot: CaseSnapshot) -> Page:
    assessed = snapshot.assessed
    result, assessment = assessed.result, assessed.assessment
    context: dict[str, object] = {
        "result": result,
        "horizon": assessment.horizon,
        "at_closure": snapshot.figure_at_closure(),
        "illustrative": ILLUSTRATIVE if assessment.model.illustrative else "",
        **_since_last_look(request, snapshot),
    }
    try:
        explanation = assessed.explain()
    except InputError as error:
        return "case", context | {
            "summary": wording.risk_sentence(result, assessment.horizon, assessment.no_evidence_risk),
            "unexplained": "" if result.error else error.summary,
            **_numbered_rows(request, snapshot, assessed),
        }
    names = _PAST + _PRESENT if explanation.history["date"].n_unique() > 1 else _PRESENT
    sections = [SECTIONS[name](explanation, True) for name in names]
    return "case", context | {
        "summary": explanation.summary(),
        "headline": [headline_figures(explanation)],
        "interval": explanation.interval and interval_sentence(explanation.interval, explanation.result.risk),
        "sections": [block for section in sections for block in section],
        **_effects(snapshot, assessed, explanation),
    }


def assumptions(request: SignedInRequest, case: Case) -> HttpResponse:
    snapshot = CaseSnapshot(case)
    assessed = snapshot.assessed
    policy = live_policy(case.model_id)
    try:
        found = doubt(
            assessed.assessment, case.reference, policy=policy.definition if policy else None
        ).to_document()
        problem = ""
    except InputError as error:
        found, problem = None, error.summary
    model = assessed.version.definition
    return show(
        request,
        case,
        "assumptions",
        snapshot=snapshot,
        model=model,
        result=assessed.result,
        doubt=found,
        problem=problem,
    )


def _since_last_look(request: SignedInRequest, snapshot: CaseSnapshot) -> dict[str, object]:
    if snapshot.on or not CASEWORKERS.admits(request.user):
        return {}
    case = snapshot.case
    current_estimate(case)
    if not (look := mark_looked(request.user, case)):
        return {}
    arrived = case.reports.filter(created_at__gt=look.at).exclude(author=request.user).count()
    figures = {risk and frequency(risk) for risk in (look.risk, case.risk)}
    return {"look": look, "arrived": arrived} if arrived or len(figures) > 1 else {}


def _effects(snapshot: CaseSnapshot, assessed: CaseAssessment, explanation: Explanation) -> dict[str, object]:
    """The rows that matter most, newest first, each tied to its stored report."""
    ranked = {row.row: row for row in (*wording.by_influence(explanation), *reversed(explanation.reports))}
    listed = sorted(
        list(ranked.values())[:MOST_REPORTS_LISTED], key=lambda row: (row.date, row.row), reverse=True
    )
    ids = {row: report_id(assessed.frame, row.row) for row in listed}
    table, stored = reports_table(explanation, listed), snapshot.reports.in_bulk(ids.values())
    without, effect = table.column("risk_without"), table.column("effect")
    return {
        "effects_chart": [
            block for block in SECTIONS["reports"](explanation, True) if isinstance(block, Chart)
        ],
        "effects": [Effect(stored[ids[row]], without[str(row.row)], effect[str(row.row)]) for row in listed],
        "unlisted": len(ranked) - len(listed),
    }


def _numbered_rows(
    request: SignedInRequest, snapshot: CaseSnapshot, assessed: CaseAssessment
) -> dict[str, object]:
    """The standing rows, under the numbers that the library's error uses."""
    page = page_of(request, snapshot.standing.order_by("-pk"), MOST_REPORTS_LISTED)
    numbers = {pk: number for number, pk in enumerate(assessed.frame["sequence"], FIRST_ROW)}
    return {"page": page, "rows": [(numbers.get(report.pk), report) for report in page]}
