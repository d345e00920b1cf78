"""The audit log, for an auditor's own tools."""

import datetime
from typing import Any, Literal

from ninja import Query
from pydantic import Field

from casebayes.web.api.operations import operation
from casebayes.web.api.shapes import Day, Id, Page, Paging, ResponseBody, Text, page
from casebayes.web.core.access import AUDITORS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.auditlog.search import search
from casebayes.web.core.routing import SignedInRequest


class EntryOut(ResponseBody):
    id: int = Field(description="The entry's place in the chain.")
    at: datetime.datetime
    user: str | None = Field(description="A username, or null for the system and for refused sign-ins.")
    action: str
    cases: list[int]
    details: dict[str, Any]
    digest: str


class LogFilter(Paging):
    user: Text | None = Field(None, description="A username.")
    case: Id | None = Field(None, description="A case's id, which finds an erased case too.")
    action: Text | None = Field(None, max_length=60, description="Such as case.read, or just case.")
    since: Day | None = None
    until: Day | None = None
    order: Literal["newest", "oldest"] = Field("newest", description="Which entries come first.")


@operation("GET", "/log", AUDITORS, Page[EntryOut])
def list_log(request: SignedInRequest, query: Query[LogFilter]) -> dict[str, Any]:
    """Entries of the audit log. To follow it, ask for the oldest first, after the last one you hold."""
    entries = search(query.user, query.case, query.action, query.since, query.until).prefetch_related("user")
    found = page(request, entries, query, _shown, newest_first=query.order == "newest")
    record(request.user, "log.search", about=query.case, since=query.since, until=query.until)
    return found


def _shown(entries: list[Entry]) -> list[EntryOut]:
    return [
        EntryOut(
            id=entry.number,
            at=entry.at,
            user=entry.user.username if entry.user else None,
            action=entry.action,
            cases=entry.case_ids,
            details=entry.particulars,
            digest=entry.digest,
        )
        for entry in entries
    ]
