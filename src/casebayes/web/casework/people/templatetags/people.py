"""What this app adds to other apps' pages."""

from typing import Any

from django import template

from casebayes.web.cases.models import Case
from casebayes.web.core.access import visible_cases

register = template.Library()


@register.inclusion_tag("people/merge_notice.html", takes_context=True)
def merge_notice(context: template.RequestContext, case: Case) -> dict[str, Any]:
    visible = visible_cases(context["user"]).select_related("subject")
    kept = visible.filter(pk=case.merged_into_id).first() if case.merged_into_id else None
    return {"case": case, "kept": kept, "absorbed": visible.filter(merged_into=case)}
