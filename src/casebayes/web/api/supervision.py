"""Workload, escalations, handovers, closures, and partners to tell."""

import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import AliasPath, Field

from casebayes.web.api.lookups import logged_case, user_named
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import (
    Day,
    Id,
    Page,
    Paging,
    RequestBody,
    ResponseBody,
    Text,
    named,
    only_page,
    page,
)
from casebayes.web.casework.supervision import closure, escalation, handover, partners, workload
from casebayes.web.casework.supervision.models import Closure, Escalation
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, SUPERVISORS, visible_case, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest

_NOT_HANDED = "Nothing was handed over:"
_CASE = "/cases/{int:case_id}"


class Reasoned(RequestBody):
    reason: Text


class Proposal(Reasoned):
    on: Day | None = Field(None, description="When follow-up ended; by default, the day of the sign-off.")


class Verdict(RequestBody):
    agree: bool
    reason: Text = Field("", description="Needed if the case is to stay open.")
    revision: int | None = Field(
        None,
        description="The one that you looked at. Needed to agree if reports came after the proposal.",
    )


class Handing(RequestBody):
    to: Text = Field(description="A username.")
    note: Text


class CaseloadHanding(Handing):
    giver: Text = Field(description="A username.")
    team: Text | None = Field(None, description="By default, the cases in every team of yours.")


class Told(RequestBody):
    report_ids: list[Id]


class EscalationOut(ResponseBody):
    id: int
    case_id: int
    reason: str
    created_at: datetime.datetime
    answered_at: datetime.datetime | None
    answer: str


class ClosureOut(EscalationOut):
    agreed: bool
    revision: int = Field(
        validation_alias=AliasPath("case", "revision"), description="Of the case, as it is now."
    )


class HandedOut(ResponseBody):
    cases: int


class WorkloadOut(ResponseBody):
    username: str
    open_cases: int
    counts: dict[str, int] = Field(
        description=f"Numbers of cases, under the keys {', '.join(workload.COLUMNS)}."
    )


class PartnerOut(ResponseBody):
    disclosure_id: int
    recipient: str
    briefed_at: datetime.datetime
    report_ids: list[int] = Field(description="Reports in the brief, since corrected or withdrawn.")


@operation("GET", "/workload", SUPERVISORS, Page[WorkloadOut])
def list_workloads(request: SignedInRequest) -> dict[str, Any]:
    """Each analyst's open cases and matters outstanding."""
    return only_page(
        [vars(each) | {"username": each.user.username} for each in workload.workloads(request.user)]
    )


@operation("GET", "/escalations", CASE_READERS, Page[EscalationOut])
def list_escalations(request: SignedInRequest, query: Query[Paging]) -> dict[str, Any]:
    """The urgent escalations that no supervisor has acknowledged."""
    found = page(request, escalation.waiting_escalations(request.user), query, list)
    record(request.user, "api.list_escalations", [each.case_id for each in found["items"]])
    return found


@operation("POST", f"{_CASE}/escalations", CASEWORKERS, EscalationOut, 201)
def escalate_case(request: SignedInRequest, case_id: int, body: Reasoned) -> Escalation:
    """Put a case at the top of the supervisors' pages. No message is sent."""
    return escalation.escalate(request.user, visible_case(request.user, case_id), body.reason)


@operation("POST", f"{_CASE}/escalations/{{int:escalation_id}}/acknowledgement", SUPERVISORS, EscalationOut)
def acknowledge_escalation(
    request: SignedInRequest, case_id: int, escalation_id: int, body: Reasoned
) -> Escalation:
    """Say what will be done."""
    escalations = visible_case(request.user, case_id).escalations
    escalation.acknowledge(request.user, get_object_or_404(escalations, pk=escalation_id), body.reason)
    return escalations.get(pk=escalation_id)


@operation("GET", "/closures", CASEWORKERS, Page[ClosureOut])
def list_closures(request: SignedInRequest, query: Query[Paging]) -> dict[str, Any]:
    """The proposed closures that you could sign off."""
    found = page(request, closure.closures_to_sign(request.user), query, list)
    record(request.user, "api.list_closures", [each.case_id for each in found["items"]])
    return found


@operation("POST", f"{_CASE}/closures", CASEWORKERS, ClosureOut, 201)
def propose_closure(request: SignedInRequest, case_id: int, body: Proposal) -> Closure:
    """Propose closing a case. It stays open until a second person signs off."""
    return closure.propose_closure(request.user, visible_case(request.user, case_id), body.reason, body.on)


@operation("POST", f"{_CASE}/closures/{{int:closure_id}}/answer", CASEWORKERS, ClosureOut)
def answer_closure(request: SignedInRequest, case_id: int, closure_id: int, body: Verdict) -> Closure:
    """Sign off someone else's proposal, or keep the case open. One of the two must be a supervisor."""
    closures = visible_case(request.user, case_id).closures
    proposal = get_object_or_404(closures, pk=closure_id)
    if body.agree:
        closure.sign_off(request.user, proposal, body.reason, body.revision)
    else:
        closure.keep_open(request.user, proposal, body.reason)
    return Closure.objects.get(pk=closure_id)


@operation("POST", f"{_CASE}/handover", CASEWORKERS, HandedOut)
def hand_over_case(request: SignedInRequest, case_id: int, body: Handing) -> HandedOut:
    """Give a case, and its owner's unfinished actions on it, to someone in its team."""
    handover.hand_over(
        request.user, visible_case(request.user, case_id), user_named("to", body.to, _NOT_HANDED), body.note
    )
    return HandedOut(cases=1)


@operation("POST", "/handover", CASEWORKERS, HandedOut)
def hand_over_caseload(request: SignedInRequest, body: CaseloadHanding) -> HandedOut:
    """Hand over all of your own cases or, as a supervisor, someone else's."""
    team = named("team", body.team, request.user.teams.all()) if body.team else None
    giver, to = user_named("giver", body.giver, _NOT_HANDED), user_named("to", body.to, _NOT_HANDED)
    return HandedOut(cases=handover.hand_over_caseload(request.user, giver, to, body.note, team))


@operation("GET", f"{_CASE}/partners-to-tell", CASE_READERS, Page[PartnerOut])
def list_partners_to_tell(request: SignedInRequest, case_id: int) -> dict[str, Any]:
    """Those who were briefed on a report that has since been corrected or withdrawn."""
    return _to_tell(request.user, logged_case(request, case_id).pk)


@operation("POST", f"{_CASE}/partners-to-tell/{{int:disclosure_id}}", CASEWORKERS, Page[PartnerOut])
def mark_partner_told(
    request: SignedInRequest, case_id: int, disclosure_id: int, body: Told
) -> dict[str, Any]:
    """Record that a partner has been told. Gives those who are left."""
    disclosure = get_object_or_404(visible_case(request.user, case_id).disclosures, pk=disclosure_id)
    partners.mark_told(request.user, disclosure, body.report_ids)
    return _to_tell(request.user, case_id)


def _to_tell(user: User, case_id: int) -> dict[str, Any]:
    return only_page(
        [
            PartnerOut(
                disclosure_id=each.disclosure.pk,
                recipient=each.disclosure.recipient,
                briefed_at=each.disclosure.created_at,
                report_ids=[report.pk for report in each.reports],
            )
            for each in partners.to_tell(visible_cases(user).filter(pk=case_id))
        ]
    )
