from collections import defaultdict
from typing import Any

from django import template
from django.urls import reverse

from casebayes.web.cases.models import Note, Report

register = template.Library()


@register.inclusion_tag("attachments/inline.html", takes_context=True)
def files_on(context: template.RequestContext, holder: Report | Note) -> dict[str, Any]:
    """A report's or a note's files. The case's are read once for the whole page."""
    page = vars(context.request)
    if "case_files" not in page:
        page["case_files"] = defaultdict(list)
        for each in context["snapshot"].known(context["case"].attachments.order_by("pk")):
            page["case_files"][
                ("report", each.report_id) if each.report_id else ("note", each.note_id)
            ].append(each)
    kind = "report" if isinstance(holder, Report) else "note"
    add = context.get("may_change") and reverse(f"attachments:on-{kind}", args=[holder.case_id, holder.pk])
    return {"files": page["case_files"][kind, holder.pk], "add": add}
