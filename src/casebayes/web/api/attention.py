"""Reasons for attention, the level of concern, and shadow mode."""

import datetime
from typing import Any, Literal

from ninja import Query
from pydantic import BaseModel, Field

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import LONGEST_PAGE, Page, RequestBody, ResponseBody, Text
from casebayes.web.cases import attention, shadow
from casebayes.web.cases.models import Case, Concern, ConcernRating, ReasonKind
from casebayes.web.cases.services import concern, estimates
from casebayes.web.core.access import (
    ADMINISTRATORS,
    CASE_READERS,
    CASEWORKERS,
    SIGNED_IN,
    figures_hidden,
    visible_case,
    visible_cases,
)
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.routing import SignedInRequest

_CASE = "/cases/{int:case_id}"

Level = Literal["low", "moderate", "high", "imminent"]


def level_name(level: int | None) -> str | None:
    return Concern(level).name.lower() if level else None


class ReasonOut(ResponseBody):
    key: str
    kind: ReasonKind
    words: str
    since: datetime.date | None = Field(description="When it arose; for a date or a deadline, that day.")
    next_step: str
    takes_an_answer: bool = Field(description="If not, it goes when its next step has been taken.")
    dealt_by: str | None = Field(description="A username.")
    dealt_on: datetime.date | None
    outcome: str

    @classmethod
    def of(cls, reason: attention.Reason) -> "ReasonOut":
        own = {name: getattr(reason, name) for name in cls.model_fields}
        return cls(**own | {"dealt_by": reason.dealt_by and reason.dealt_by.username})


class AttentionOut(ResponseBody):
    case_id: int
    reference: str
    concern: Level | None
    reasons: list[ReasonOut] = Field(description="Most urgent first.")


class AttentionFilter(BaseModel):
    kind: ReasonKind | None = None
    limit: int = Field(100, ge=1, le=LONGEST_PAGE, description="The most items to give.")
    offset: int = Field(
        0, ge=0, le=10**9, description="How many to skip. The order can change between pages."
    )


class Dealing(RequestBody):
    keys: list[Text] = Field(min_length=1, max_length=LONGEST_PAGE)
    outcome: Text = Field("", description="What you did, or why nothing is needed.")


class RatingOut(ResponseBody):
    id: int
    level: Level
    reason: str
    author: str = Field(description="A username.")
    created_at: datetime.datetime

    @classmethod
    def of(cls, rating: ConcernRating) -> "RatingOut":
        return cls.model_validate(
            vars(rating) | {"level": level_name(rating.level), "author": rating.author.username}
        )


class NewRating(RequestBody):
    level: Level
    reason: Text


class ShadowSwitch(RequestBody):
    on: bool


class ShadowOut(ResponseBody):
    on: bool
    figures_hidden: bool = Field(description="Whether they are hidden from you.")


@operation("GET", "/attention", CASE_READERS, Page[AttentionOut])
def list_attention(request: SignedInRequest, query: Query[AttentionFilter]) -> dict[str, Any]:
    """The cases that need attention, in the order of the Today page."""
    user, cases = request.user, visible_cases(request.user)
    estimates.refresh_some(cases)
    found = attention.needing_attention(user, cases, [query.kind]) if query.kind else cases
    ids = attention.by_urgency(user, found, only_waiting=True)
    end, following = query.offset + query.limit, None
    reasons = attention.reasons_for(user, ids[query.offset : end])
    shown = Case.objects.in_bulk(reasons)
    if end < len(ids):
        asked = request.GET.copy()
        asked["offset"] = str(end)
        following = f"{request.path}?{asked.urlencode()}"
    record(user, "api.list_attention", list(shown))
    items = [
        {
            "case_id": pk,
            "reference": case.reference,
            "concern": level_name(case.concern),
            "reasons": list(map(ReasonOut.of, own)),
        }
        for pk, own in reasons.items()
        if (case := shown.get(pk))
    ]
    return {"items": items, "count": len(ids), "next": following}


@operation("GET", f"{_CASE}/reasons", CASE_READERS, Page[ReasonOut])
def list_reasons(request: SignedInRequest, case_id: int) -> dict[str, Any]:
    """A case's reasons for attention: those that wait, most urgent first, then those that were answered."""
    case = visible_case(request.user, case_id)
    estimates.refresh_after_write(case)
    record(request.user, "case.read", case)
    return _reasons(request, case)


@operation("POST", f"{_CASE}/reasons/answers", CASEWORKERS, Page[ReasonOut])
def deal_with_reasons(request: SignedInRequest, case_id: int, body: Dealing) -> dict[str, Any]:
    """Record in your name what was done about some reasons. Gives the case's list as it then is."""
    case = visible_case(request.user, case_id)
    attention.deal_with(request.user, case, body.keys, body.outcome)
    return _reasons(request, case)


@operation("GET", f"{_CASE}/concern", CASE_READERS, Page[RatingOut])
def list_concern(request: SignedInRequest, case_id: int) -> dict[str, Any]:
    """The history of the team's level of concern. The first is in force."""
    case = visible_case(request.user, case_id)
    record(request.user, "case.read", case)
    items = list(map(RatingOut.of, case.ratings.select_related("author").order_by("-pk")))
    return {"items": items, "count": len(items), "next": None}


@operation("POST", f"{_CASE}/concern", CASEWORKERS, RatingOut, 201)
def set_concern(request: SignedInRequest, case_id: int, body: NewRating) -> RatingOut:
    """Set the level of concern. It brings the next review forward if the level calls for that."""
    case = visible_case(request.user, case_id)
    return RatingOut.of(concern.set_concern(request.user, case, Concern[body.level.upper()], body.reason))


@operation("GET", "/shadow-mode", SIGNED_IN, ShadowOut)
def read_shadow_mode(request: SignedInRequest) -> ShadowOut:
    """Whether the model's figures are hidden from caseworkers."""
    return ShadowOut(on=bool(shadow.current_period()), figures_hidden=figures_hidden(request.user))


@operation("POST", "/shadow-mode", ADMINISTRATORS, ShadowOut)
def set_shadow_mode(request: SignedInRequest, body: ShadowSwitch) -> ShadowOut:
    """Hide the model's figures from caseworkers, or show them again."""
    shadow.set_shadow_mode(request.user, body.on)
    return ShadowOut(on=body.on, figures_hidden=figures_hidden(request.user))


def _reasons(request: SignedInRequest, case: Case) -> dict[str, Any]:
    found = attention.reasons_of(request.user, case) + attention.dealt_with(request.user, case)
    return {"items": list(map(ReasonOut.of, found)), "count": len(found), "next": None}
