"""Advice, the panel and the landscape. Rulings, meetings and adoption are for people, on the pages."""

import datetime
from typing import Any

from django.http import Http404
from ninja import Query
from pydantic import BaseModel, Field

from casebayes.decision.landscape import MAX_INFLOW
from casebayes.errors import InputError
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Page, Paging, ResponseBody, Text, named, page
from casebayes.web.cases.shadow import require_figures
from casebayes.web.core.access import AUDITORS, CASE_READERS, SUPERVISORS, visible_case
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.panel.models import Meeting
from casebayes.web.panel.services import agenda, landscapes
from casebayes.web.panel.services.advice import advice_on
from casebayes.web.panel.services.in_force import OptionLabels, shortfalls
from casebayes.web.panel.services.minutes import MinutedCase, MinutedPlan, minutes_of, visible_meetings
from casebayes.web.panel.services.proposals import gather


class TeamFilter(BaseModel):
    team: Text | None = Field(None, description="By name. It may be left out if you have one team.")


class LandscapeFilter(BaseModel):
    horizon: int = Field(90, ge=1, le=365, description="In days.")
    inflow: float = Field(0, ge=0, le=MAX_INFLOW, description="New referrals a week.")


class MinutesOut(ResponseBody):
    id: int
    team: str
    held_on: datetime.date
    closed: bool
    chair: str
    attendees: list[str]
    guests: str
    cases: list[MinutedCase]
    plans: list[MinutedPlan] = Field(description="Those adopted during the meeting.")
    whole: bool = Field(description="False if some of its cases are out of your sight.")


@operation("GET", "/cases/{int:case_id}/advice", CASE_READERS, dict[str, Any])
def read_advice(request: SignedInRequest, case_id: int) -> dict[str, Any]:
    """What `casebayes advise --format json` gives, under the live policy."""
    require_figures(request.user)
    shown = advice_on(request.user, case := visible_case(request.user, case_id))
    record(request.user, "case.read_advice", case)
    if shown is None or shown.advice is None:
        raise InputError(
            "There is no advice: the case is closed or has no result, or its model has no policy."
        )
    shortfall = shortfalls([case.pk], OptionLabels([shown.policy.definition])).get(case.pk)
    return shown.advice.to_dict() | {
        "policy_version": shown.policy.number,
        "in_force": shown.in_force or None,
        "missed_for_budget": shortfall.wanted if shortfall else None,
    }


@operation("GET", "/proposal", SUPERVISORS, dict[str, Any])
def read_proposal(request: SignedInRequest, query: Query[TeamFilter]) -> dict[str, Any]:
    """What `casebayes allocate --format json` gives for a team. `without_policy` lists cases left out."""
    require_figures(request.user)
    inputs = gather(request.user, named("team", query.team, request.user.teams.all()))
    record(request.user, "panel.read", [case.pk for case in inputs.open_cases], team=inputs.team)
    left_out = [case.reference for case in inputs.without_policy]
    return inputs.plan(what_ifs=True).to_dict() | {"without_policy": left_out}


@operation("GET", "/agenda", SUPERVISORS, dict[str, Any])
def read_agenda(request: SignedInRequest, query: Query[TeamFilter]) -> dict[str, Any]:
    """A team's unfinished `actions` from earlier meetings, and the `cases` for its panel, in order."""
    user = request.user
    team = named("team", query.team, user.teams.all())
    gather(user, team)  # Brings the estimates, and so the red flags, up to date.
    actions = list(agenda.unfinished_actions(user, team))
    items = agenda.agenda_items(user, agenda.agenda_ids(user, team))
    shown = {*(action.case_id for action in actions), *(item.case.pk for item in items)}
    record(user, "panel.read", sorted(shown), team=team)
    return {
        "actions": [
            {
                "case_id": each.case_id,
                "text": each.text,
                "assignee": each.assignee.name,
                "due_on": each.due_on,
            }
            for each in actions
        ],
        "cases": [
            {
                "case_id": item.case.pk,
                "reference": item.case.reference,
                "reasons": [reason.key for reason in item.reasons],
                "act_now": item.means_act_now,
                "held": item.is_held,
            }
            for item in items
        ],
    }


@operation("GET", "/meetings", SUPERVISORS | AUDITORS, Page[MinutesOut])
def list_meetings(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    """The minutes of the panel's meetings, newest first, less any case that you cannot see."""

    def show(meetings: list[Meeting]) -> list[MinutesOut]:
        found = [minutes_of(request.user, meeting) for meeting in meetings]
        shown = {case.case_id for minutes in found for case in minutes.cases}
        record(request.user, "panel.read_minutes", sorted(shown))
        return [MinutesOut.model_validate(minutes) for minutes in found]

    return page(request, visible_meetings(request.user), paging, show, newest_first=True)


@operation("GET", "/landscape", CASE_READERS, dict[str, Any])
def read_landscape(request: SignedInRequest, query: Query[LandscapeFilter]) -> dict[str, Any]:
    """What `casebayes landscape --format json` gives for your open cases, without earlier dates."""
    require_figures(request.user)
    scope = landscapes.Scope(query.horizon)
    found = landscapes.survey(request.user, scope, query.inflow)
    if found is None:
        raise Http404
    record(request.user, "landscape.read", landscapes.named_in(request.user, scope))
    return found.to_dict()
