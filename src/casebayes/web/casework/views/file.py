"""The timeline and the plan, today or on a past day."""

from django.core.paginator import Paginator

from casebayes.web.casework.services import timeline
from casebayes.web.casework.services.moment import Moment
from casebayes.web.casework.views.pages import Page, on_any_day
from casebayes.web.routing import SignedInRequest

_EVENTS_A_PAGE = 50


@on_any_day
def timeline_page(request: SignedInRequest, moment: Moment) -> Page:
    groups = timeline.groups()
    group = wanted if (wanted := request.GET.get("show")) in groups else None
    page = Paginator(timeline.places(moment, group), _EVENTS_A_PAGE).get_page(request.GET.get("page"))
    events = timeline.events_at(moment, list(page))
    return "timeline", {"groups": groups, "group": group, "page": page, "events": events}


@on_any_day
def plan_page(request: SignedInRequest, moment: Moment) -> Page:
    return "plan", {}
