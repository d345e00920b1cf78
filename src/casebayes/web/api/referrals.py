"""The intake queue."""

import datetime
from typing import Any, Literal

from django.db.models import Count
from ninja import Query
from pydantic import Field

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Day, Page, Paging, RequestBody, ResponseBody, Text, named, page
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.intake.referrals import links, triage
from casebayes.web.intake.referrals.access import visible_referral, visible_referrals, with_repeats
from casebayes.web.intake.referrals.models import Referral, ReferralLink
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
    at_risk: str
    urgent: bool
    receipt: str = Field(description="What its sender was given, if it came by the referral form.")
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
    at_risk: Text = Field("", description="Who may be at risk.")
    urgent: bool = Field(False, description="It heads Today, and raises an alert.")
    route: Text = ""
    referrer: Text = ""
    received_on: Day | None = Field(None, description="By default, today.")
    team: Text | None = Field(None, description="Needed only if you are in more than one.")


class UndoReferral(RequestBody):
    reason: Text


class NewReferralLink(RequestBody):
    route: Text = Field(description="Who it is for. It becomes the route of their referrals.")
    emergency: Text = Field(description="Whom to ring in an emergency.")
    team: Text | None = Field(None, description="Needed only if you are in more than one.")


class ReferralLinkOut(ResponseBody):
    id: int
    team: str
    route: str
    emergency: str
    path: str = Field(description="The form's address on this server.")
    revoked_at: datetime.datetime | None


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


@operation("POST", "/referrals/{int:referral_id}/undo", CASEWORKERS, ReferralOut | None)
def undo_referral(request: SignedInRequest, referral_id: int, body: UndoReferral) -> ReferralOut | None:
    """Put an attached or declined item back in its team's queue. Answers null if you may not see it there."""
    triage.undo(request.user, visible_referral(request.user, referral_id), body.reason)
    is_seen = visible_referrals(request.user).filter(pk=referral_id).exists()
    return _shown(request.user, [referral_id])[0] if is_seen else None


@operation("GET", "/referral-links", SUPERVISORS, Page[ReferralLinkOut])
def list_referral_links(request: SignedInRequest, query: Query[Paging]) -> dict[str, Any]:
    """Your teams' links to the referral form."""
    return page(request, links.links_of(request.user), query, lambda some: list(map(_link, some)))


@operation("POST", "/referral-links", SUPERVISORS, ReferralLinkOut, 201)
def post_referral_link(request: SignedInRequest, body: NewReferralLink) -> ReferralLinkOut:
    """Turn the referral form on for a team, at a new address."""
    team = named("team", body.team, request.user.teams.all())
    return _link(links.make_link(request.user, team, body.route, body.emergency))


@operation("POST", "/referral-links/{int:link_id}/revoke", SUPERVISORS, ReferralLinkOut)
def revoke_referral_link(request: SignedInRequest, link_id: int) -> ReferralLinkOut:
    """Stop a link for good. What it has brought stays."""
    return _link(links.revoke_link(request.user, link_id))


def _link(link: ReferralLink) -> ReferralLinkOut:
    return ReferralLinkOut.model_validate(
        vars(link) | {"team": link.team.name, "path": link.get_absolute_url()}
    )


def _shown(user: User, ids: list[int]) -> list[ReferralOut]:
    referrals = with_repeats(user, Referral.objects.filter(pk__in=ids)).select_related("team")
    return [
        ReferralOut.model_validate(vars(each) | {"team": each.team.name, "aliases": each.names[1:]})
        for each in referrals.annotate(held_reports=Count("reports")).order_by("pk")
    ]
