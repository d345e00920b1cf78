"""Documents, each with the facts that were read in it."""

import datetime
from typing import Annotated, Any

from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import Field, StrictBool

from casebayes.web.api.lookups import logged_case
from casebayes.web.api.operations import operation
from casebayes.web.api.reports import Withdrawal, as_text
from casebayes.web.api.shapes import Day, Id, Page, Paging, RequestBody, ResponseBody, Text, inline_enum, page
from casebayes.web.cases.models import LONGEST_DOCUMENT, Handling, Nature, SourceDocument
from casebayes.web.cases.services import documents
from casebayes.web.casework.documents import services
from casebayes.web.casework.documents.facts import LONGEST_WHAT, MOST_FACTS, Fact
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, visible_case
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest

_DOCUMENTS = "/cases/{int:case_id}/documents"
_DOCUMENT = f"{_DOCUMENTS}/{{int:document_id}}"


class NewFact(RequestBody):
    signal: Text = Field(min_length=1, description="A signal, `task:NAME` or `circumstance:NAME`.")
    value: StrictBool | float | Text | None = None
    date: Day | None = Field(None, description="If it is not the document's.")
    origin: Text | None = Field(None, description="If the document only retells it from another.")
    release_on: Day | None = Field(None, description="With the start of a restraint, if it is known.")
    check_on: Day | None = Field(None, description="With the start of a restraint that has not ended.")
    what: Text = Field("", max_length=LONGEST_WHAT, description="What a key date is. It is the row's note.")


class NewFacts(RequestBody):
    facts: list[NewFact] = Field(min_length=1, max_length=MOST_FACTS)


class NewDocument(RequestBody):
    key: Text = Field(min_length=1, description="Your own id for the document. A case takes each key once.")
    date: Day
    origin: Text = Field(min_length=1, description="Its source, which is the origin of its reports.")
    grade: Text | None = None
    handling: Annotated[Handling, inline_enum(Handling)] = Handling.CONDITIONS
    nature: Annotated[Nature, inline_enum(Nature)] | None = None
    text: Text = Field("", max_length=LONGEST_DOCUMENT, description="Attach any files afterwards.")
    note_id: Id | None = Field(None, description="A note that is its original, such as a referral's.")
    facts: list[NewFact] = Field([], max_length=MOST_FACTS)


class DocumentSummaryOut(ResponseBody):
    id: int
    key: str
    date: datetime.date
    origin: str
    grade: str
    handling: str
    nature: str
    note_id: int | None
    created_at: datetime.datetime
    withdrawn: datetime.date | None
    withdrawal_reason: str


class DocumentOut(DocumentSummaryOut):
    text: str
    report_ids: list[int] = Field(description="Its rows on this case, withdrawn and corrected ones too.")


@operation("GET", _DOCUMENTS, CASE_READERS, Page[DocumentSummaryOut])
def list_documents(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """A case's documents in order of entry, withdrawn ones too."""
    return page(request, logged_case(request, case_id).documents.defer("text"), query, list)


@operation("POST", _DOCUMENTS, CASEWORKERS, DocumentOut, 201)
def enter_document(request: SignedInRequest, case_id: int, body: NewDocument) -> DocumentOut:
    """Keep a document and add a report for each fact: all, or none. Sending it again changes nothing."""
    case = visible_case(request.user, case_id)
    notes = services.notes_to_enter(request.user, case)
    document = services.enter_document(
        request.user,
        case,
        **body.model_dump(exclude={"note_id", "facts"}, exclude_none=True),
        note=None if body.note_id is None else get_object_or_404(notes, pk=body.note_id),
        facts=list(map(_fact, body.facts)),
    )
    return _shown(request, document)


@operation("GET", _DOCUMENT, CASE_READERS, DocumentOut)
def read_document(request: SignedInRequest, case_id: int, document_id: int) -> DocumentOut:
    """A document with its text and the ids of its rows. Its files are among the case's attachments."""
    return _shown(request, _document(request, case_id, document_id))


@operation("POST", f"{_DOCUMENT}/facts", CASEWORKERS, DocumentOut)
def add_facts(request: SignedInRequest, case_id: int, document_id: int, body: NewFacts) -> DocumentOut:
    """Add facts that were missed at first. Each sending adds rows, so read the document before a retry."""
    document = _document(request, case_id, document_id)
    services.add_facts(request.user, document, list(map(_fact, body.facts)))
    return _shown(request, document)


@operation("POST", f"{_DOCUMENT}/withdrawal", CASEWORKERS, DocumentOut)
def withdraw_document(
    request: SignedInRequest, case_id: int, document_id: int, body: Withdrawal
) -> DocumentOut:
    """End the effect of all its rows, and keep its history."""
    document = _document(request, case_id, document_id)
    if not document.withdrawn:
        documents.withdraw_document(request.user, document, body.reason)
        document.refresh_from_db()
    return _shown(request, document)


def _document(request: SignedInRequest, case_id: int, document_id: int) -> SourceDocument:
    return get_object_or_404(visible_case(request.user, case_id).documents, pk=document_id)


def _fact(fact: NewFact) -> Fact:
    return Fact(value=as_text(fact.value), **fact.model_dump(exclude={"value"}))


def _shown(request: SignedInRequest, document: SourceDocument) -> DocumentOut:
    record(request.user, "case.read", document.case_id)
    ids = document.reports.filter(case=document.case_id).order_by("pk").values_list("pk", flat=True)
    summary = DocumentSummaryOut.model_validate(document)
    return DocumentOut(**vars(summary), text=document.text, report_ids=list(ids))
