"""A document's original, as it is shown beside its facts."""

from typing import NamedTuple

from django.urls import reverse

from casebayes.web.cases.models import Note, SourceDocument
from casebayes.web.core.extraction import Outcome


class OriginalPart(NamedTuple):
    """Some pasted text, or the text of a file, which then has a name and an address."""

    text: str
    name: str = ""
    url: str = ""
    problem: str = ""


def parts_of(holder: SourceDocument | Note) -> list[OriginalPart]:
    parts = parts_of(holder.note) if isinstance(holder, SourceDocument) and holder.note else []
    parts += [OriginalPart(holder.text)] if holder.text else []
    files = holder.attachments.order_by("pk").values_list(
        "case", "pk", "name", "extracted__outcome", "extracted__text"
    )
    for case_id, pk, name, outcome, text in files:
        problem = (
            Outcome(outcome).problem
            if outcome
            else "Its text will be here in a moment, if you reload the page."
        )
        parts.append(
            OriginalPart(text or "", name, reverse("attachments:download", args=[case_id, pk]), problem)
        )
    return parts
