"""What this app adds to other apps' pages."""

from typing import Any

from django import template
from django.db.models import QuerySet

from casebayes.web.cases.models import Case, Disclosure, Report
from casebayes.web.casework.people.merge import merged_with
from casebayes.web.casework.supervision import closure, escalation, handover, partners
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, visible_cases
from casebayes.web.core.auditlog.pages import note_shown

register = template.Library()

_MOST = 20


@register.inclusion_tag("supervision/urgent.html", takes_context=True)
def urgent_escalations(context: template.RequestContext) -> dict[str, Any]:
    """Whichever cases the page is about, it shows every escalation that the user may see."""
    waiting = escalation.waiting_escalations(context["user"])
    shown = list(waiting[:_MOST])
    note_shown(context, (each.case_id for each in shown))
    more = waiting.count() - _MOST if len(shown) == _MOST else 0
    return {"escalations": shown, "more": more, "may_acknowledge": SUPERVISORS.admits(context["user"])}


@register.inclusion_tag("supervision/waiting.html", takes_context=True)
def waiting_for_you(context: template.RequestContext, cases: QuerySet[Case]) -> dict[str, Any]:
    user = context["user"]
    closures, handovers = (
        list(closure.closures_to_sign(user)[:_MOST]),
        list(handover.unread_handovers(user)[:_MOST]),
    )
    briefs = partners.to_tell(cases, _MOST)
    note_shown(context, (each.case_id for each in (*closures, *handovers, *(b.disclosure for b in briefs))))
    is_cut_short = _MOST in (len(closures), len(handovers), len(briefs))
    return {"closures": closures, "handovers": handovers, "briefs": briefs, "is_cut_short": is_cut_short}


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
