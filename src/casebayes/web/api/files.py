"""Attachments, and full-text search."""

import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import BaseModel, Field, field_validator

from casebayes.errors import InputError
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Id, Page, Paging, ResponseBody, Text, page
from casebayes.web.casework.attachments import services
from casebayes.web.casework.attachments.models import Attachment
from casebayes.web.casework.search.query import search
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, visible_case
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.extraction import Outcome
from casebayes.web.core.extraction.stored import with_outcomes
from casebayes.web.core.routing import SignedInRequest

_FILES = "/cases/{int:case_id}/attachments"
_BYTES: dict[str, Any] = {"content": {"application/octet-stream": {}}}


class AttachmentOut(ResponseBody):
    id: int
    name: str
    size: int
    sha256: str
    report_id: int | None
    note_id: int | None
    document_id: int | None
    created_at: datetime.datetime
    outcome: Outcome | None = Field(None, description="What came of reading its text. Null until it is read.")

    @field_validator("outcome", mode="before")
    @classmethod
    def _null_while_waiting(cls, outcome: str | None) -> str | None:
        return outcome or None


class Destination(BaseModel):
    name: Text = Field(description="The file's name.")
    report_id: Id | None = None
    note_id: Id | None = None
    document_id: Id | None = None


class Words(BaseModel):
    q: Text = Field(max_length=200, description="Words that a case must hold. Quote a phrase.")
    page: int = Field(1, ge=1)


class ExcerptOut(ResponseBody):
    kind: str
    text: str
    withdrawn: bool
    file: str = Field(description="The name of the file that holds the text, if one does.")


class HitOut(ResponseBody):
    case_id: int
    reference: str
    excerpts: list[ExcerptOut]


class ReferralHitOut(ResponseBody):
    referral_id: int
    status: str
    excerpts: list[ExcerptOut]


class FoundOut(Page[HitOut]):
    referrals: list[ReferralHitOut] = Field(
        description="Those waiting or declined. They follow the last case."
    )
    referral_count: int
    unindexed: int = Field(
        description="How many cases and referrals have changes that cannot be searched yet."
    )
    files_waiting: int = Field(description="How many of their files have not been read yet.")
    files_unreadable: int = Field(description="How many could not be read in full.")


@operation("GET", _FILES, CASE_READERS, Page[AttachmentOut])
def list_attachments(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """The files on a case's reports, notes and documents."""
    record(request.user, "case.read", case := visible_case(request.user, case_id))
    return page(request, with_outcomes(case.attachments.all()), query, list)


@operation("POST", _FILES, CASEWORKERS, AttachmentOut, 201, requestBody=_BYTES)
def attach_file(request: SignedInRequest, case_id: int, query: Query[Destination]) -> Attachment:
    """Attach the body, of up to 20 MB, to a report, note or document. A repeat adds nothing."""
    case = visible_case(request.user, case_id)
    named: list[tuple[Any, int | None]] = [
        (case.reports, query.report_id),
        (case.notes, query.note_id),
        (case.documents, query.document_id),
    ]
    given = [(records, pk) for records, pk in named if pk is not None]
    if len(given) != 1:
        raise InputError("Give just one of report_id, note_id and document_id.")
    ((records, pk),) = given
    holder = get_object_or_404(records, pk=pk)
    attachment = services.attach(request.user, holder, query.name, request.read(services.MOST_BYTES + 1))
    return get_object_or_404(with_outcomes(case.attachments.all()), pk=attachment.pk)


@operation("GET", f"{_FILES}/{{int:file_id}}", CASE_READERS, None, responses={200: _BYTES})
def download_file(request: SignedInRequest, case_id: int, file_id: int) -> HttpResponse:
    """The file, as it was sent."""
    attachments = visible_case(request.user, case_id).attachments
    return services.download(request.user, get_object_or_404(attachments, pk=file_id))


@operation("POST", f"{_FILES}/{{int:file_id}}/deletion", CASEWORKERS, AttachmentOut)
def delete_file(request: SignedInRequest, case_id: int, file_id: int) -> Attachment:
    """Delete a file. Only whoever attached it, or a supervisor, may."""
    attachment = get_object_or_404(
        with_outcomes(visible_case(request.user, case_id).attachments.all()), pk=file_id
    )
    services.remove(request.user, attachment)
    return attachment


@operation("GET", "/search", CASE_READERS, FoundOut)
def search_text(request: SignedInRequest, query: Query[Words]) -> dict[str, Any]:
    """Your cases that hold all the words, twenty to a page, and your referrals, with their best excerpts."""
    found, following = search(request.user, query.q, query.page), request.GET.copy()
    following["page"] = str(query.page + 1)
    hits, referrals = (found.hits, found.referrals) if found.page.number == query.page else ([], [])
    return {
        "items": [
            {"case_id": hit.case.pk, "reference": hit.case.reference, "excerpts": hit.excerpts}
            for hit in hits
        ],
        "count": found.cases_found,
        "next": f"{request.path}?{following.urlencode()}" if found.page.has_next() else None,
        "referrals": [
            {"referral_id": hit.referral.pk, "status": hit.referral.status, "excerpts": hit.excerpts}
            for hit in referrals
        ],
        "referral_count": found.referrals_found,
        "unindexed": found.unindexed,
        "files_waiting": found.files_waiting,
        "files_unreadable": found.files_unreadable,
    }
