"""Advice, plans and the landscape. Rulings and adoption are for people, so they stay on the pages."""

from typing import Any

from django.http import Http404
from ninja import Query
from pydantic import BaseModel, Field

from casebayes.decision.landscape import MAX_INFLOW
from casebayes.errors import InputError
from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Text, named
from casebayes.web.core.access import CASE_READERS, SUPERVISORS, visible_case
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.panel.services import landscapes
from casebayes.web.panel.services.advice import advice_on
from casebayes.web.panel.services.proposals import gather


class TeamFilter(BaseModel):
    team: Text | None = Field(None, description="By name. It may be left out if you have one team.")


class LandscapeFilter(BaseModel):
    horizon: int = Field(90, ge=1, le=365, description="In days.")
    inflow: float = Field(0, ge=0, le=MAX_INFLOW, description="New referrals a week.")


@operation("GET", "/cases/{int:case_id}/advice", CASE_READERS, dict[str, Any])
def read_advice(request: SignedInRequest, case_id: int) -> dict[str, Any]:
    """What `casebayes advise --format json` gives, under the live policy."""
    shown = advice_on(case := visible_case(request.user, case_id))
    record(request.user, "case.read_advice", case)
    if shown is None or shown.advice is None:
        raise InputError(
            "There is no advice: the case is closed or has no result, or its model has no policy."
        )
    return shown.advice.to_dict() | {
        "policy_version": shown.policy.number,
        "in_force": shown.in_force or None,
    }


@operation("GET", "/proposal", SUPERVISORS, dict[str, Any])
def read_proposal(request: SignedInRequest, query: Query[TeamFilter]) -> dict[str, Any]:
    """What `casebayes allocate --format json` gives for a team. `without_policy` lists cases left out."""
    inputs = gather(request.user, named("team", query.team, request.user.teams.all()))
    record(request.user, "panel.read", [case.pk for case in inputs.open_cases], team=inputs.team)
    left_out = [case.reference for case in inputs.without_policy]
    return inputs.plan(what_ifs=True).to_dict() | {"without_policy": left_out}


@operation("GET", "/landscape", CASE_READERS, dict[str, Any])
def read_landscape(request: SignedInRequest, query: Query[LandscapeFilter]) -> dict[str, Any]:
    """What `casebayes landscape --format json` gives for your open cases, without earlier dates."""
    scope = landscapes.Scope(query.horizon)
    found = landscapes.survey(request.user, scope, query.inflow)
    if found is None:
        raise Http404
    record(request.user, "landscape.read", landscapes.named_in(request.user, scope))
    return found.to_dict()
