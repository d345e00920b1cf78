"""What this app adds to other apps' pages."""

from typing import Any

from django import template
from django.db.models import QuerySet

from casebayes.web.cases.models import Case
from casebayes.web.casework.people.parties import coming_up
from casebayes.web.core.access import visible_cases
from casebayes.web.core.auditlog.pages import note_shown

register = template.Library()

_MOST_DATES = 50


@register.inclusion_tag("people/today.html", takes_context=True)
def key_dates(context: template.RequestContext, cases: QuerySet[Case]) -> dict[str, Any]:
    dates = coming_up(cases)
    shown = list(dates[:_MOST_DATES])
    note_shown(context, (each.case_id for each in shown))
    return {"dates": shown, "more": dates.count() - len(shown) if shown else 0}


@register.inclusion_tag("people/merge_notice.html", takes_context=True)
def merge_notice(context: template.RequestContext, case: Case) -> dict[str, Any]:
    visible = visible_cases(context["user"]).select_related("subject")
    kept = visible.filter(pk=case.merged_into_id).first() if case.merged_into_id else None
    return {"case": case, "kept": kept, "absorbed": visible.filter(merged_into=case)}
