"""What documents add to the timeline."""

from django import template

from casebayes.web.cases.models import Note, Report, SourceDocument

register = template.Library()


@register.simple_tag(takes_context=True)
def document_behind(context: template.RequestContext, record: Report | Note) -> int | None:
    """The id of the document that a row was read in, or that a note is the original of.

    The case's documents are read once for the whole page.
    """
    page, documents = vars(context.request), SourceDocument.objects.filter(case=record.case_id)
    if "documents_behind" not in page:
        links = documents.order_by("pk").values_list("pk", "reports", "note", "withdrawn")
        known = page["documents_behind"] = dict[tuple[type, int | None], int]()
        for pk, report_id, note_id, withdrawn in links:
            known[Report, report_id] = pk
            known[Note, None if withdrawn else note_id] = pk
    found: int | None = page["documents_behind"].get((type(record), record.pk))
    return found
