"""A case's first screen, and the pages that explain its figure."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from django.http import HttpResponse

from casebayes.assessment.explanation import Explanation
from casebayes.assessment.findings import FlagKind, ReportEffect
from casebayes.assessment.report import wording
from casebayes.assessment.report.cases import headline_figures
from casebayes.assessment.report.charts import risk_chart, risk_description
from casebayes.assessment.report.intervals import interval_sentence
from casebayes.assessment.report.sections import MOST_REPORTS_LISTED, SECTIONS, reports_table
from casebayes.errors import InputError
from casebayes.reporting.document import Chart
from casebayes.reporting.quantities import frequency, one_total
from casebayes.sensitivity.doubt import doubt
from casebayes.web.cases.attention import dealt_with, reasons_of
from casebayes.web.cases.models import Case, ReasonKind, Report
from casebayes.web.cases.services.assessment import CaseAssessment
from casebayes.web.cases.services.estimates import current_estimate, mark_looked
from casebayes.web.cases.services.frames import FIRST_ROW, report_id
from casebayes.web.cases.shadow import shows_figures
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.pages import Page, on_any_day, show
from casebayes.web.core.access import CASEWORKERS, figures_hidden
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.paging import page_of

_PAST, _PRESENT = ("over_time", "states_over_time"), ("forecast", "states", "tasks")
_SHOWN_AS_FACTS = (FlagKind.RED_FLAG, FlagKind.PROMPT)
_REASONS_IN_SIGHT = 3
_MAIN_REASONS = 3
_TREND_WIDTH = 540


class Effect(NamedTuple):
    report: Report
    without: str
    effect: str


@on_any_day
def case_page(request: SignedInRequest, snapshot: CaseSnapshot) -> Page:
    """The people and the facts first. The figure comes after them, unless shadow mode hides it."""
    current_estimate(snapshot.case)
    result = snapshot.assessed.result
    context = {
        "result": result,
        "prompts": [flag for flag in result.flags if flag.kind == FlagKind.PROMPT],
        "reports_since_summary": _reports_since_summary(snapshot),
        **_attention(request, snapshot),
        **_since_last_look(request, snapshot),
    }
    if figures_hidden(request.user):
        return "case", context
    figure, explanation = _figure(snapshot, interval=False)
    if explanation:
        figure["main_reasons"] = _tied(
            snapshot, explanation, wording.main_reasons(explanation)[:_MAIN_REASONS]
        )
        if _has_past(explanation):
            figure["trend"] = [Chart(risk_chart(explanation, _TREND_WIDTH), risk_description(explanation))]
    return "case", context | figure


@shows_figures
@on_any_day
def figure_page(request: SignedInRequest, snapshot: CaseSnapshot) -> Page:
    context, explanation = _figure(snapshot, interval=True)
    context["red_flags"] = wording.red_flag_sentence(snapshot.assessed.result, snapshot.version.definition)
    if not explanation:
        return "figure", context | _numbered_rows(request, snapshot, snapshot.assessed)
    names = _PAST + _PRESENT if _has_past(explanation) else _PRESENT
    return "figure", context | {
        "interval": explanation.interval and interval_sentence(explanation.interval, explanation.result.risk),
        "sections": [block for name in names for block in SECTIONS[name](explanation, True)],
        **_effects(snapshot, explanation),
    }


def _figure(snapshot: CaseSnapshot, *, interval: bool) -> tuple[dict[str, object], Explanation | None]:
    """The figure in words and numbers, and its explanation if it can be given."""
    result, assessment = snapshot.assessed.result, snapshot.assessed.assessment
    context: dict[str, object] = {
        "result": result,
        "horizon": assessment.horizon,
        "at_closure": snapshot.figure_at_closure(),
        "summary": wording.risk_sentence(result, assessment.horizon, assessment.no_evidence_risk),
        "cautions": [flag for flag in result.flags if flag.kind not in _SHOWN_AS_FACTS],
    }
    try:
        explanation = snapshot.assessed.explain(interval=interval)
    except InputError as error:
        return context | {"unexplained": "" if result.error else error.summary}, None
    return context | {"headline": [headline_figures(explanation)]}, explanation


def _has_past(explanation: Explanation) -> bool:
    return explanation.history["date"].n_unique() > 1


def _attention(request: SignedInRequest, snapshot: CaseSnapshot) -> dict[str, object]:
    """The first reason of each of the most urgent kinds, and the rest apart. An escalation has a banner."""
    found = [] if snapshot.on else reasons_of(request.user, snapshot.case)
    listed = [each for each in found if each.kind != ReasonKind.ESCALATION]
    first = [next(alike) for _, alike in groupby(listed, lambda each: each.kind)][:_REASONS_IN_SIGHT]
    return {
        "reasons": first,
        "more_reasons": [each for each in listed if each not in first],
        "reviewed": 0
        if snapshot.on
        else sum(each.kind == ReasonKind.RED_FLAG for each in dealt_with(request.user, snapshot.case)),
        "unreviewed": [each for each in found if each.kind == ReasonKind.RED_FLAG],
    }


def _reports_since_summary(snapshot: CaseSnapshot) -> int:
    summary = snapshot.summaries.first()
    return snapshot.standing.filter(created_at__gt=summary.created_at).count() if summary else 0


@shows_figures
def assumptions(request: SignedInRequest, case: Case) -> HttpResponse:
    snapshot = CaseSnapshot(case)
    assessed = snapshot.assessed
    try:
        with one_total(case.risk, case.risk_at_large):
            found = doubt(assessed.assessment, case.reference, policy=case.model.policy).to_document()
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
    if not (look := mark_looked(request.user, case)):
        return {}
    arrived = case.reports.filter(created_at__gt=look.at).exclude(author=request.user).count()
    figures = {risk and frequency(risk) for risk in (look.risk, case.risk)}
    return {"look": look, "arrived": arrived, "figure_moved": len(figures) > 1}


def _effects(snapshot: CaseSnapshot, explanation: Explanation) -> dict[str, object]:
    """The rows that matter most, newest first, each tied to its stored report."""
    ranked = {row.row: row for row in (*wording.by_influence(explanation), *reversed(explanation.reports))}
    listed = sorted(
        list(ranked.values())[:MOST_REPORTS_LISTED], key=lambda row: (row.date, row.row), reverse=True
    )
    return {
        "effects_chart": [
            block for block in SECTIONS["reports"](explanation, True) if isinstance(block, Chart)
        ],
        "effects": _tied(snapshot, explanation, listed),
        "unlisted": len(ranked) - len(listed),
    }


def _tied(snapshot: CaseSnapshot, explanation: Explanation, rows: Sequence[ReportEffect]) -> list[Effect]:
    ids = {row: report_id(snapshot.assessed.frame, row.row) for row in rows}
    table, stored = reports_table(explanation, rows), snapshot.reports.in_bulk(ids.values())
    without, effect = table.column("risk_without"), table.column("effect")
    return [Effect(stored[ids[row]], without[str(row.row)], effect[str(row.row)]) for row in rows]


def _numbered_rows(
    request: SignedInRequest, snapshot: CaseSnapshot, assessed: CaseAssessment
) -> dict[str, object]:
    """The standing rows, under the numbers that the library's error uses."""
    page = page_of(request, snapshot.standing.order_by("-pk"), MOST_REPORTS_LISTED)
    numbers = {pk: number for number, pk in enumerate(assessed.frame["sequence"], FIRST_ROW)}
    return {"page": page, "rows": [(numbers.get(report.pk), report) for report in page]}
