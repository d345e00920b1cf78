"""The timeline and the plan, today or on a past day."""

from casebayes.web.casework.casefile.services import timeline
from casebayes.web.casework.casefile.services.snapshot import CaseSnapshot
from casebayes.web.casework.casefile.views.pages import Page, on_any_day
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.paging import page_of


@on_any_day
def timeline_page(request: SignedInRequest, snapshot: CaseSnapshot) -> Page:
    groups = timeline.groups()
    group = wanted if (wanted := request.GET.get("show")) in groups else None
    page = page_of(request, timeline.places(snapshot, group))
    events = timeline.events_at(snapshot, list(page))
    return "timeline", {"groups": groups, "group": group, "page": page, "events": events}


@on_any_day
def plan_page(request: SignedInRequest, snapshot: CaseSnapshot) -> Page:
    return "plan", {}
