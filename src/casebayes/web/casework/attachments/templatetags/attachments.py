from collections import defaultdict
from typing import Any

from django import template
from django.urls import reverse

from casebayes.web.casework.attachments.models import Attachment, Holder, holder_field
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.core.extraction.stored import with_outcomes

register = template.Library()


@register.inclusion_tag("attachments/inline.html", takes_context=True)
def files_on(context: template.RequestContext, holder: Holder) -> dict[str, Any]:
    """A report's, note's or document's files. The case's are read once for the whole page."""
    page = vars(context.request)
    if "case_files" not in page:
        page["case_files"] = _by_holder(context["snapshot"])
    kind = holder_field(holder)
    add = context.get("may_change") and reverse(f"attachments:on-{kind}", args=[holder.case_id, holder.pk])
    return {"files": page["case_files"][kind, holder.pk], "add": add}


def _by_holder(snapshot: CaseSnapshot) -> dict[tuple[str, int], list[Attachment]]:
    files = list(with_outcomes(snapshot.known(snapshot.case.attachments.order_by("pk"))))
    # Files move to a correction, so on a past day they are shown on the version that stood then.
    since = snapshot.case.reports.filter(recorded__gt=snapshot.day, corrects__isnull=False)
    earlier = dict(since.values_list("pk", "corrects")) if files and snapshot.on else {}
    held = defaultdict(list)
    for each in files:
        report_id = each.report_id
        while report_id in earlier:
            report_id = earlier[report_id]
        for kind, pk in {"report": report_id, "note": each.note_id, "document": each.document_id}.items():
            if pk:
                held[kind, pk].append(each)
    return held
