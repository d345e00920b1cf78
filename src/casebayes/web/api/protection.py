"""The summary, circumstances, safety plans and actions."""

import datetime
from typing import Annotated, Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Query
from pydantic import BeforeValidator, Field

from casebayes.web.api.lookups import logged_case, user_named
from casebayes.web.api.operations import operation
from casebayes.web.api.reports import ReportOut
from casebayes.web.api.shapes import Day, Id, Page, Paging, RequestBody, ResponseBody, Text, inline_enum, page
from casebayes.web.cases.models import Action, Summary
from casebayes.web.cases.services.validation import CIRCUMSTANCE_PREFIX
from casebayes.web.casework.casefile.services import records
from casebayes.web.casework.people.circumstances import record_circumstance
from casebayes.web.casework.people.models import SafetyPlan
from casebayes.web.casework.people.safety_plans import write_safety_plan
from casebayes.web.core.access import CASE_READERS, CASEWORKERS, visible_case
from casebayes.web.core.routing import SignedInRequest

_CASE = "/cases/{int:case_id}"
_NOT_SAVED = "Nothing was saved:"
_REPLACES = "The id of the one in force, if there is one. Any other is refused as a conflict."

Username = Annotated[str, BeforeValidator(lambda user: getattr(user, "username", user))]
Warned = Annotated[SafetyPlan.Warned, inline_enum(SafetyPlan.Warned)]


class NewSummary(RequestBody):
    text: Text
    replaces: Id | None = Field(None, description=_REPLACES)


class SummaryOut(ResponseBody):
    id: int
    text: str
    author: Username
    created_at: datetime.datetime


class NewCircumstance(RequestBody):
    name: Text = Field(description="Its name in the case's model, such as `custody`.")
    value: Literal["start", "stop"]
    date: Day = Field(description="A day to come makes it a plan.")
    note: Text = ""
    release_on: Day | None = Field(None, description="At the start of a restraint: its end, if known.")
    check_on: Day | None = Field(None, description="Needed at the start of a restraint that has not ended.")


class NewSafetyPlan(RequestBody):
    owner: Text = Field(description="A username.")
    measures: Text
    fears: Text = ""
    warned: Warned
    warned_on: Day | None = None
    warning_note: Text = Field("", description="What they were told, or why they were not.")
    safe_contact: Text = ""
    replaces: Id | None = Field(None, description=_REPLACES)


class SafetyPlanOut(ResponseBody):
    id: int
    party_id: int
    owner: Username
    measures: str
    fears: str
    warned: Warned
    warned_on: datetime.date | None
    warning_note: str
    safe_contact: str
    author: Username
    created_at: datetime.datetime


class Assignment(RequestBody):
    assignee: Text = Field(description="The username of whoever will do it, or chase the partner.")
    partner: Text = Field("", description="Whoever outside the unit will do it.")


class NewAction(Assignment):
    text: Text
    due_on: Day


class Completion(RequestBody):
    outcome: Text = ""


class ActionOut(ResponseBody):
    id: int
    text: str
    assignee: Username
    partner: str
    due_on: datetime.date
    done_at: datetime.datetime | None
    outcome: str


@operation("GET", f"{_CASE}/summaries", CASE_READERS, Page[SummaryOut])
def list_summaries(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """What has happened, in the analysts' own words. The last one stands."""
    return page(request, logged_case(request, case_id).summaries.select_related("author"), query, list)


@operation("POST", f"{_CASE}/summaries", CASEWORKERS, SummaryOut, 201)
def set_summary(request: SignedInRequest, case_id: int, body: NewSummary) -> Summary:
    """Write the summary afresh."""
    return records.set_summary(request.user, visible_case(request.user, case_id), body.text, body.replaces)


@operation("POST", f"{_CASE}/circumstances", CASEWORKERS, ReportOut, 201)
def add_circumstance(request: SignedInRequest, case_id: int, body: NewCircumstance) -> Any:
    """Record a circumstance or its end, with its key dates. It is listed among the reports."""
    cells: dict[str, Any] = body.model_dump(exclude={"name"})
    cells["signal"] = CIRCUMSTANCE_PREFIX + body.name
    return ReportOut.model_validate(
        record_circumstance(request.user, visible_case(request.user, case_id), **cells)
    )


@operation("GET", f"{_CASE}/safety-plans", CASE_READERS, Page[SafetyPlanOut])
def list_safety_plans(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """Every safety plan. The last for each person or place is in force."""
    return page(
        request, logged_case(request, case_id).safety_plans.select_related("author", "owner"), query, list
    )


@operation("POST", f"{_CASE}/parties/{{int:party_id}}/safety-plans", CASEWORKERS, SafetyPlanOut, 201)
def set_safety_plan(request: SignedInRequest, case_id: int, party_id: int, body: NewSafetyPlan) -> SafetyPlan:
    """Write or review the safety plan of a person or place at risk."""
    party = get_object_or_404(visible_case(request.user, case_id).parties, pk=party_id)
    owner = user_named("owner", body.owner, _NOT_SAVED)
    return write_safety_plan(request.user, party, owner=owner, **body.model_dump(exclude={"owner"}))


@operation("GET", f"{_CASE}/actions", CASE_READERS, Page[ActionOut])
def list_actions(request: SignedInRequest, case_id: int, query: Query[Paging]) -> dict[str, Any]:
    """A case's actions, done or not."""
    return page(request, logged_case(request, case_id).actions.select_related("assignee"), query, list)


@operation("POST", f"{_CASE}/actions", CASEWORKERS, ActionOut, 201)
def add_action(request: SignedInRequest, case_id: int, body: NewAction) -> Action:
    """Give an action to a colleague, or to a partner whom a colleague chases."""
    case, assignee = visible_case(request.user, case_id), user_named("assignee", body.assignee, _NOT_SAVED)
    return records.add_action(request.user, case, body.text, assignee, body.due_on, body.partner)


@operation("POST", f"{_CASE}/actions/{{int:action_id}}/assignment", CASEWORKERS, ActionOut)
def reassign_action(request: SignedInRequest, case_id: int, action_id: int, body: Assignment) -> Action:
    """Give an unfinished action to someone else. Its date stays."""
    action = get_object_or_404(visible_case(request.user, case_id).actions, pk=action_id)
    records.reassign_action(
        request.user, action, user_named("assignee", body.assignee, _NOT_SAVED), body.partner
    )
    return action


@operation("POST", f"{_CASE}/actions/{{int:action_id}}/completion", CASEWORKERS, ActionOut)
def complete_action(request: SignedInRequest, case_id: int, action_id: int, body: Completion) -> Action:
    """Mark an action as done."""
    action = get_object_or_404(visible_case(request.user, case_id).actions, pk=action_id)
    records.complete_action(request.user, action, body.outcome)
    return action
