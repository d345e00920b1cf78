"""Attachments, and full-text search."""

import datetime
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import BaseModel, Field

from casebayes.errors import InputError
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Id, Page, Paging, ResponseBody, Text, page
from casebayes.web.casework.attachments import services
from casebayes.web.casework.attachments.models import Attachment
from casebayes.web.casework.search.query import search
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, visible_case
from casebayes.web.core.auditlog.chain import record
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
    created_at: datetime.datetime


class Destination(BaseModel):
    name: Text = Field(description="The file's name.")
    report_id: Id | None = None
    note_id: Id | None = None


class Words(BaseModel):
    q: Text = Field(max_length=200, description="Words that a case must hold. Quote a phrase.")
    page: int = Field(1, ge=1)


class ExcerptOut(ResponseBody):
    kind: str
    text: str
    withdrawn: bool


class HitOut(ResponseBody):
    case_id: int
    reference: str
    excerpts: list[ExcerptOut]


class FoundOut(Page[HitOut]):
    unindexed: int = Field(description="How many of your cases have changes that cannot be searched yet.")


@operation("GET", _FILES, CASE_READERS, Page[AttachmentOut])
def list_attachments(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """The files on a case's reports and notes."""
    record(request.user, "case.read", case := visible_case(request.user, case_id))
    return page(request, case.attachments.all(), query, list)


@operation("POST", _FILES, CASEWORKERS, AttachmentOut, 201, requestBody=_BYTES)
def attach_file(request: SignedInRequest, case_id: int, query: Query[Destination]) -> Attachment:
    """Attach the body, of up to 20 MB, to a report or a note. A repeat adds nothing."""
    case = visible_case(request.user, case_id)
    if (query.report_id is None) == (query.note_id is None):
        raise InputError("Give either report_id or note_id.")
    holder = (
        get_object_or_404(case.notes, pk=query.note_id)
        if query.report_id is None
        else get_object_or_404(case.reports, pk=query.report_id)
    )
    return services.attach(request.user, holder, query.name, request.read(services.MOST_BYTES + 1))


@operation("GET", f"{_FILES}/{{int:file_id}}", CASE_READERS, None, responses={200: _BYTES})
def download_file(request: SignedInRequest, case_id: int, file_id: int) -> HttpResponse:
    """The file, as it was sent."""
    attachments = visible_case(request.user, case_id).attachments
    return services.download(request.user, get_object_or_404(attachments, pk=file_id))


@operation("POST", f"{_FILES}/{{int:file_id}}/deletion", CASEWORKERS, AttachmentOut)
def delete_file(request: SignedInRequest, case_id: int, file_id: int) -> Attachment:
    """Delete a file. Only whoever attached it, or a supervisor, may."""
    attachment = get_object_or_404(visible_case(request.user, case_id).attachments, pk=file_id)
    services.remove(request.user, attachment)
    return attachment


@operation("GET", "/search", CASE_READERS, FoundOut)
def search_text(request: SignedInRequest, query: Query[Words]) -> dict[str, Any]:
    """Your cases that hold all the words, twenty to a page, each with its best excerpts."""
    found, following = search(request.user, query.q, query.page), request.GET.copy()
    following["page"] = str(query.page + 1)
    hits = found.hits if found.page.number == query.page else []
    return {
        "items": [
            {"case_id": hit.case.pk, "reference": hit.case.reference, "excerpts": hit.excerpts}
            for hit in hits
        ],
        "count": found.page.paginator.count,
        "next": f"{request.path}?{following.urlencode()}" if found.page.has_next() else None,
        "unindexed": found.unindexed,
    }
