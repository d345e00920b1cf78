"""What this app adds to other apps' pages."""

from typing import Any

from django import template
from django.db.models import QuerySet

from casebayes.web.cases.models import Case, Disclosure, Report
from casebayes.web.casework.people.merge import merged_with
from casebayes.web.casework.supervision import closure, partners
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, visible_cases

register = template.Library()

_MOST = 20


@register.inclusion_tag("supervision/case_notices.html", takes_context=True)
def case_notices(context: template.RequestContext, case: Case) -> dict[str, Any]:
    user = context["user"]
    family = merged_with(case)
    was_briefed = Disclosure.objects.filter(case__in=family).exists()
    briefs = partners.to_tell(visible_cases(user).filter(pk__in=family), _MOST) if was_briefed else []
    return {
        "case": case,
        "escalations": case.escalations.filter(answered_at=None).select_related("author").order_by("pk"),
        "closure": closure.waiting_closure(case),
        "briefs": briefs,
        "model": live_version(case.model_id).definition if briefs else None,
        "may_change": CASEWORKERS.admits(user),
        "may_acknowledge": SUPERVISORS.admits(user),
        "csrf_token": context.get("csrf_token"),
    }


@register.simple_tag(takes_context=True)
def briefed_on(context: template.RequestContext, report: Report) -> QuerySet[Disclosure]:
    return partners.briefed_on(report).filter(case__in=visible_cases(context["user"]))
