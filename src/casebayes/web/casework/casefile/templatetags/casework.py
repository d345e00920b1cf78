"""A case's rows in words, and its tabs and action links: those whose routes admit the user."""

from django import template
from django.utils.html import format_html

from casebayes.assessment.findings import CaseResult, Flag
from casebayes.assessment.report import labels
from casebayes.assessment.report.wording import WEAKNESSES
from casebayes.model import Model
from casebayes.web.cases.models import Case, Estimate, Report
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.core.routing import address_for
from casebayes.web.core.site.templatetags.components import tab_link

register = template.Library()


def _open_to_user(context: template.RequestContext, route: str) -> str | None:
    return address_for(context.request.user, route, context["case"].pk)


@register.simple_tag(takes_context=True)
def case_tab(context: template.RequestContext, label: str, route: str, past: bool = False) -> str:
    """While a past day is on show, so are just the tabs that can show the ``past``."""
    url, on = _open_to_user(context, route), context.get("on")
    if not url or (on and not past):
        return ""
    # The assessment's address is the start of every other, so it is current only on its own page.
    path = context.request.path
    current = path == url or (route != "casework:case" and path.startswith(url))
    return tab_link(label, f"{url}?on={on}" if on else url, current)


@register.simple_tag(takes_context=True)
def case_action(context: template.RequestContext, label: str, route: str, css: str = "") -> str:
    url = _open_to_user(context, route)
    return format_html('<a class="{}" href="{}">{}</a>', css, url, label) if url else ""


@register.filter
def row_label(report: Report, model: Model) -> str:
    return labels.report_label(report, model)


@register.filter
def row_meaning(report: Report, model: Model) -> str:
    return labels.report_meaning(report, model)


@register.filter
def result_for(estimate: Estimate, case: Case) -> CaseResult:
    return estimate.as_result(case)


@register.filter
def withdrew(snapshot: CaseSnapshot, report: Report) -> bool:
    return snapshot.is_withdrawn(report)


@register.filter
def other_flags(result: CaseResult) -> list[Flag]:
    """The flags that ``{% risk %}`` does not already show."""
    return [flag for flag in result.flags if flag.kind not in WEAKNESSES]
