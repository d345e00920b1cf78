"""A user's unfinished forms. What was typed is for the pages alone: tokens are often lent to programs."""

import datetime

from django.shortcuts import get_object_or_404
from pydantic import Field

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import ResponseBody
from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.casework.drafts.services import discard, drafts_of
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.routing import SignedInRequest


class DraftOut(ResponseBody):
    id: int
    title: str
    case_id: int | None
    referral_id: int | None
    kept_at: datetime.datetime
    expires_at: datetime.datetime
    was_sent: bool = Field(description="You tried to save it, and it did not go through.")


@operation("GET", "/drafts", CASEWORKERS, list[DraftOut])
def list_drafts(request: SignedInRequest) -> list[FormDraft]:
    """The forms that you began on the pages and have not saved, newest first, without what you typed."""
    return list(drafts_of(request.user).defer("answers", "labels"))


@operation("POST", "/drafts/{int:draft_id}/deletion", CASEWORKERS, DraftOut)
def discard_draft(request: SignedInRequest, draft_id: int) -> FormDraft:
    """Discard one of your drafts."""
    draft = get_object_or_404(drafts_of(request.user), pk=draft_id)
    discard(draft)
    return draft
