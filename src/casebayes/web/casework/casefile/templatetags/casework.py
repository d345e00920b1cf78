"""A case's rows in words, and its tabs and action links: those whose routes admit the user."""

from django import template
from django.utils.html import format_html

from casebayes.assessment.findings import CaseResult, Flag
from casebayes.assessment.report import labels
from casebayes.assessment.report.wording import WEAKNESSES
from casebayes.model import Model
from casebayes.reporting.cautions import provenance
from casebayes.reporting.document import Notice
from casebayes.web.cases.grades import meaning_of
from casebayes.web.cases.models import Case, Estimate, Report
from casebayes.web.cases.services.wording import report_words
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.tabs import TABS
from casebayes.web.core.access import figures_hidden
from casebayes.web.core.routing import address_for

register = template.Library()


def _open_to_user(context: template.RequestContext, route: str) -> str | None:
    return address_for(context.request.user, route, context["case"].pk)


@register.inclusion_tag("casework/parts/tabs.html", takes_context=True)
def case_tabs(context: template.RequestContext) -> dict[str, list[tuple[str, str, bool]]]:
    """The tabs, and the pages under the current one. On a past day, just those that can show it."""
    on, path, hidden = context.get("on"), context.request.path, figures_hidden(context.request.user)
    tabs, under_current = [], []
    for label, pages in TABS.items():
        links = [
            # The overview's address is the start of every other, so it is current only on its own page.
            (
                page.label,
                f"{url}?on={on}" if on else url,
                path == url or (page.route != "casework:case" and path.startswith(url)),
            )
            for page in pages
            if (url := _open_to_user(context, page.route))
            and (page.shows_past or not on)
            and not (page.needs_figures and hidden)
        ]
        is_current = any(current for *_, current in links)
        tabs += [(label, url, is_current) for _, url, _ in links[:1]]
        if is_current and len(links) > 1:
            under_current = links
    return {"tabs": tabs, "pages": under_current}


@register.simple_tag(takes_context=True)
def case_action(context: template.RequestContext, label: str, route: str, css: str = "") -> str:
    url = _open_to_user(context, route)
    return format_html('<a class="{}" href="{}">{}</a>', css, url, label) if url else ""


@register.filter
def row_label(report: Report, model: Model) -> str:
    return labels.report_label(report, model)


@register.filter
def row_words(report: Report, model: Model) -> str:
    return report_words(report.signal, report.value, model)


@register.filter
def row_meaning(report: Report, model: Model) -> str:
    return labels.report_meaning(report, model)


@register.filter
def grade_words(grade: str, model: Model) -> str:
    meaning = meaning_of(grade, model)
    return f"Grade {grade}: {str(meaning).lower()}" if meaning else f"Grade {grade}"


@register.filter
def result_for(estimate: Estimate, case: Case) -> CaseResult:
    return estimate.as_result(case)


@register.filter
def withdrew(snapshot: CaseSnapshot, report: Report) -> bool:
    return snapshot.is_withdrawn(report)


@register.filter
def other_flags(result: CaseResult) -> list[Flag]:
    """One flag of each kind that ``{% risk %}`` does not already show."""
    return list({flag.kind: flag for flag in result.flags if flag.kind not in WEAKNESSES}.values())


@register.filter
def note_of(snapshot: CaseSnapshot, report: Report) -> str:
    return snapshot.note_of(report)


@register.filter(name="provenance")
def provenance_notices(model: Model) -> list[Notice]:
    """Where the model's numbers came from, if a reader must be told."""
    return provenance(model)


@register.filter
def flag_subject(flag: Flag, model: Model) -> str:
    return labels.flag_subject(flag, model)
