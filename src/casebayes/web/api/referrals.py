"""The intake queue."""

import datetime
from typing import Any, Literal

from django.db.models import Count
from ninja import Query
from pydantic import Field

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Day, Page, Paging, RequestBody, ResponseBody, Text, named, page
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.intake.referrals.access import visible_referrals, with_repeats
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.services import MOST_ALIASES, receive

Stage = Literal["waiting", "opened", "attached", "declined"]


class ReferralOut(ResponseBody):
    id: int
    status: Stage
    team: str
    received_on: datetime.date
    name: str
    aliases: list[str]
    date_of_birth: datetime.date | None
    route: str
    referrer: str
    summary: str
    key: str
    reference: str = Field(description="What queued reports gave as their case.")
    held_reports: int
    is_repeat: bool = Field(description="There is an earlier referral that seems to be of the same person.")
    case_id: int | None
    reason: str = Field(description="Why it was declined.")


class NewReferral(RequestBody):
    name: Text
    summary: Text = Field(description="The conduct that gave concern.")
    key: Text = Field("", description="Your own id. It is refused if it names another referral.")
    aliases: list[Text] = Field([], max_length=MOST_ALIASES)
    date_of_birth: Day | None = None
    route: Text = ""
    referrer: Text = ""
    received_on: Day | None = Field(None, description="By default, today.")
    team: Text | None = Field(None, description="Needed only if you are in more than one.")


class ReferralFilter(Paging):
    status: Stage | None = None


@operation("GET", "/referrals", CASEWORKERS, Page[ReferralOut])
def list_referrals(request: SignedInRequest, query: Query[ReferralFilter]) -> dict[str, Any]:
    """Your teams' intake items, oldest first."""
    referrals = visible_referrals(request.user).only("pk")
    if query.status:
        referrals = referrals.filter(status=query.status)
    found = page(request, referrals, query, lambda some: _shown(request.user, [each.pk for each in some]))
    cases = sorted({each.case_id for each in found["items"] if each.case_id})
    record(request.user, "api.list_referrals", cases, referrals=[each.id for each in found["items"]])
    return found


@operation("POST", "/referrals", CASEWORKERS, ReferralOut, 201)
def post_referral(request: SignedInRequest, body: NewReferral) -> ReferralOut:
    """Queue a referral for a person to triage. Nothing in the queue is scored."""
    team = named("team", body.team, request.user.teams.all())
    referral = receive(request.user, team=team, **body.model_dump(exclude={"team"}))
    return _shown(request.user, [referral.pk])[0]


def _shown(user: User, ids: list[int]) -> list[ReferralOut]:
    referrals = with_repeats(user, Referral.objects.filter(pk__in=ids)).select_related("team")
    return [
        ReferralOut.model_validate(vars(each) | {"team": each.team.name, "aliases": each.names[1:]})
        for each in referrals.annotate(held_reports=Count("reports")).order_by("pk")
    ]
