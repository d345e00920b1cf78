"""People and places, key dates, links and merges."""

import datetime
from typing import Annotated, Any

from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import BaseModel, Field

from casebayes.web.api.lookups import logged_case
from casebayes.web.api.operations import operation
from casebayes.web.api.reports import ReportOut
from casebayes.web.api.shapes import Day, Id, Page, Paging, RequestBody, ResponseBody, Text, inline_enum, page
from casebayes.web.casework.people import key_dates, links, merge, parties
from casebayes.web.casework.people.merge_plan import MergePlan, plan_merge
from casebayes.web.casework.people.models import KeyDate, Link, Merge, Party
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, SUPERVISORS, visible_case, visible_cases
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest

_CASE = "/cases/{int:case_id}"


class NewParty(RequestBody):
    kind: Annotated[Party.Kind, inline_enum(Party.Kind)]
    name: Text
    details: Text = ""


class PartyOut(ResponseBody):
    id: int
    kind: Annotated[Party.Kind, inline_enum(Party.Kind)]
    name: str
    details: str
    ended_on: datetime.date | None


class NewKeyDate(RequestBody):
    kind: Annotated[KeyDate.Kind, inline_enum(KeyDate.Kind)]
    date: Day
    text: Text
    party_id: Id | None = Field(None, description="The person or place on which it bears.")


class NewDay(RequestBody):
    date: Day


class KeyDateOut(ResponseBody):
    id: int
    kind: Annotated[KeyDate.Kind, inline_enum(KeyDate.Kind)]
    date: datetime.date
    text: str
    party_id: int | None
    ended_on: datetime.date | None = Field(description="When it was cancelled.")


class NewLink(RequestBody):
    other: Text = Field(description="The other case's reference.")
    kind: Annotated[Link.Kind, inline_enum(Link.Kind)]
    reason: Text


class LinkOut(ResponseBody):
    id: int
    case_id: int = Field(description="The older of the two cases.")
    other_id: int
    kind: Annotated[Link.Kind, inline_enum(Link.Kind)]
    reason: str


class ReportPairIds(RequestBody):
    incoming: Id
    held: Id


class NewMerge(RequestBody):
    other: Text = Field(description="The reference of the case to take in.")
    reason: Text
    same: list[ReportPairIds] | None = Field(
        None, description="The pairs that are one report. By default, the identical ones. Others stay two."
    )


class MergePreviewFilter(BaseModel):
    other: Text = Field(description="The reference of the case to take in.")


class ReportPairOut(ResponseBody):
    incoming: ReportOut = Field(description="On the case to take in.")
    held: ReportOut = Field(description="On the case that carries on.")
    is_identical: bool


class MergePreviewOut(ResponseBody):
    pairs: list[ReportPairOut] = Field(description="Reports that may be held twice.")
    unpaired: list[ReportOut] = Field(description="Reports that will be added.")
    left_behind: list[ReportOut] = Field(description="Overrides, watches, adjustments and options.")


class Undoing(RequestBody):
    reason: Text
    returned: list[Id] = Field([], description="Reports added since the merge that belong to the other case.")


class MergeOut(ResponseBody):
    id: int
    absorbed_id: int
    reason: str
    created_at: datetime.datetime
    undone_at: datetime.datetime | None


@operation("GET", f"{_CASE}/parties", CASE_READERS, Page[PartyOut])
def list_parties(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """People and places at risk, victims, witnesses and associates. None is ever scored."""
    return page(request, logged_case(request, case_id).parties.all(), query, list)


@operation("POST", f"{_CASE}/parties", CASEWORKERS, PartyOut, 201)
def add_party(request: SignedInRequest, case_id: int, body: NewParty) -> Party:
    """Record a person or place."""
    return parties.add_party(request.user, visible_case(request.user, case_id), **body.model_dump())


@operation("POST", f"{_CASE}/parties/{{int:party_id}}/ending", CASEWORKERS, PartyOut)
def end_party(request: SignedInRequest, case_id: int, party_id: int) -> Party:
    """Mark a person or place as no longer concerned."""
    party = get_object_or_404(visible_case(request.user, case_id).parties, pk=party_id)
    parties.end_party(request.user, party)
    return party


@operation("GET", f"{_CASE}/key-dates", CASE_READERS, Page[KeyDateOut])
def list_key_dates(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """Hearings, releases and events, past and to come."""
    return page(request, logged_case(request, case_id).key_dates.all(), query, list)


@operation("POST", f"{_CASE}/key-dates", CASEWORKERS, KeyDateOut, 201)
def add_key_date(request: SignedInRequest, case_id: int, body: NewKeyDate) -> KeyDate:
    """Record a key date. Where the model has a circumstance for it, that is planned too."""
    case = visible_case(request.user, case_id)
    party = None if body.party_id is None else get_object_or_404(case.parties, pk=body.party_id)
    return key_dates.add_key_date(request.user, case, body.kind, body.date, body.text, party)


@operation("POST", f"{_CASE}/key-dates/{{int:date_id}}/move", CASEWORKERS, KeyDateOut, 201)
def move_key_date(request: SignedInRequest, case_id: int, date_id: int, body: NewDay) -> KeyDate:
    """Cancel a key date and enter it on another day. Its planned circumstance moves too."""
    key_date = get_object_or_404(visible_case(request.user, case_id).key_dates, pk=date_id)
    return key_dates.move_key_date(request.user, key_date, body.date)


@operation("POST", f"{_CASE}/key-dates/{{int:date_id}}/cancellation", CASEWORKERS, KeyDateOut)
def cancel_key_date(request: SignedInRequest, case_id: int, date_id: int) -> KeyDate:
    """Mark a key date as cancelled."""
    key_date = get_object_or_404(visible_case(request.user, case_id).key_dates, pk=date_id)
    key_dates.cancel_key_date(request.user, key_date)
    return key_date


@operation("GET", f"{_CASE}/links", CASE_READERS, Page[LinkOut])
def list_links(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """The links to other cases that you may see."""
    return page(request, links.links_of(request.user, logged_case(request, case_id)), query, list)


@operation("POST", f"{_CASE}/links", CASEWORKERS, LinkOut, 201)
def add_link(request: SignedInRequest, case_id: int, body: NewLink) -> Link:
    """Link two cases. Neither estimate moves."""
    case = visible_case(request.user, case_id)
    other = links.other_case(request.user, case, body.other)
    return links.add_link(request.user, case, other, body.kind, body.reason)


@operation("POST", f"{_CASE}/links/{{int:link_id}}/deletion", CASEWORKERS, LinkOut)
def remove_link(request: SignedInRequest, case_id: int, link_id: int) -> Link:
    """Delete a link."""
    link = get_object_or_404(links.links_of(request.user, visible_case(request.user, case_id)), pk=link_id)
    links.remove_link(request.user, link)
    return link


@operation("GET", f"{_CASE}/merges", CASE_READERS, Page[MergeOut])
def list_merges(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """The cases that this one has taken in."""
    case = logged_case(request, case_id)
    return page(request, case.merges.filter(absorbed__in=visible_cases(request.user)), query, list)


@operation("GET", f"{_CASE}/merge-preview", SUPERVISORS, MergePreviewOut)
def preview_merge(request: SignedInRequest, case_id: int, query: Query[MergePreviewFilter]) -> MergePlan:
    """What a merge would do with the other case's reports."""
    case = visible_case(request.user, case_id)
    other = links.other_case(request.user, case, query.other)
    merge.require_mergeable(case, other)
    record(request.user, "case.read", [case.pk, other.pk])
    return plan_merge(case, other)


@operation("POST", f"{_CASE}/merges", SUPERVISORS, MergeOut, 201)
def merge_cases(request: SignedInRequest, case_id: int, body: NewMerge) -> Merge:
    """Take in another case about the same person. See the preview first."""
    case = visible_case(request.user, case_id)
    same = None if body.same is None else [(pair.incoming, pair.held) for pair in body.same]
    other = links.other_case(request.user, case, body.other)
    return merge.merge_cases(request.user, case, other, body.reason, same)


@operation("POST", f"{_CASE}/merges/{{int:merge_id}}/undoing", SUPERVISORS, MergeOut)
def undo_merge(request: SignedInRequest, case_id: int, merge_id: int, body: Undoing) -> Merge:
    """Part the two cases again."""
    found = get_object_or_404(visible_case(request.user, case_id).merges, pk=merge_id)
    merge.undo_merge(request.user, found, body.reason, body.returned)
    return found
