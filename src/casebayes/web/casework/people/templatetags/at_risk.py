"""The people at risk and the key dates, for every page on which something is decided."""

from datetime import date
from typing import Any

from django import template
from django.utils import timezone

from casebayes.reporting.quantities import counted
from casebayes.web.cases.models import Case
from casebayes.web.casework.people.at_risk import dates_to_come, standing_parties
from casebayes.web.casework.people.models import Party

register = template.Library()

_MOST_SHOWN = 4


@register.inclusion_tag("people/at_risk.html", takes_context=True)
def at_risk(context: template.RequestContext, case: Case) -> dict[str, Any]:
    """A card of a case's people at risk and its next dates."""
    return people_at_risk(context, case) | next_dates(context, case)


@register.inclusion_tag("people/parts/people.html", takes_context=True)
def people_at_risk(context: template.RequestContext, case: Case) -> dict[str, Any]:
    on = context.get("on")
    people = [each for each in standing_parties(case, on) if each.kind in Party.AT_RISK]
    return {"case": case, "on": on, "people": people[:_MOST_SHOWN], "more_people": len(people[_MOST_SHOWN:])}


@register.inclusion_tag("people/parts/dates.html", takes_context=True)
def next_dates(context: template.RequestContext, case: Case) -> dict[str, Any]:
    on = context.get("on")
    dates = dates_to_come(case, on)
    return {"case": case, "on": on, "dates": dates[:_MOST_SHOWN], "more_dates": len(dates[_MOST_SHOWN:])}


@register.filter
def days_away(when: date, on: date | None = None) -> str:
    days = (when - (on or timezone.localdate())).days
    return {0: "today", 1: "tomorrow"}.get(days) or f"in {counted(days, 'day')}"
