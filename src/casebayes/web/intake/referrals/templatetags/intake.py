"""What intake adds to other pages."""

from typing import Any

from django import template
from django.db.models import Count, QuerySet

from casebayes.web.cases.models import Case, Note
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.core.auditlog.chain import record
from casebayes.web.intake.referrals.access import urgent_referrals, visible_referrals
from casebayes.web.intake.referrals.models import Referral

register = template.Library()
_URGENT_SHOWN, _NAMED_SHOWN = 10, 3


@register.inclusion_tag("intake/waiting_reports.html", takes_context=True)
def waiting_reports(context: template.RequestContext, case: Case) -> dict[str, Any]:
    """A warning that reports for this case wait in intake, and so are missing from its figure."""
    items = _referrals_on(case).filter(status=Referral.Status.WAITING)
    return {
        "items": items.annotate(held=Count("reports")).order_by("pk"),
        "may_decide": CASEWORKERS.admits(context["user"]),
    }


@register.inclusion_tag("intake/not_entered.html", takes_context=True)
def referrals_not_entered(context: template.RequestContext, case: Case) -> dict[str, Any]:
    """The referrals whose text is on the case only as a note, which no model reads."""
    brought = _referrals_on(case).exclude(summary="").values_list("carried", flat=True)
    first_notes = [pk for carried in brought for pk in carried.get("notes", [])[:1]]
    notes = Note.objects.filter(pk__in=first_notes, documents=None).order_by("pk").only("date")
    return {"case": case, "notes": notes, "may_change": context.get("may_change")}


@register.simple_tag
def named_by_referrals(case: Case) -> list[str]:
    """Whom the case's latest referrals said might be at risk, in their own words."""
    said = _referrals_on(case).exclude(at_risk="").order_by("-pk").values_list("at_risk", flat=True)
    return list(dict.fromkeys(said[:_NAMED_SHOWN]))


@register.inclusion_tag("intake/urgent.html", takes_context=True)
def urgent_in_intake(context: template.RequestContext) -> dict[str, Any]:
    """The urgent referrals that nobody has dealt with, each with how long it has waited."""
    waiting = urgent_referrals(context["user"])
    if items := list(waiting[:_URGENT_SHOWN]):
        record(context["user"], "referral.list", referrals=[each.pk for each in items])
    count = waiting.count() if len(items) == _URGENT_SHOWN else len(items)
    return {"items": items, "count": count, "more": count - len(items)}


@register.simple_tag(takes_context=True)
def referral_behind(context: template.RequestContext, note: Note) -> int | None:
    """The id of the item that a note came from. The case's items are read once for the whole page."""
    known: dict[int, dict[int, int]] = vars(context.request).setdefault("referrals_by_note", {})
    if note.case_id not in known:
        items = visible_referrals(context["user"]).filter(case=note.case_id).values_list("pk", "carried")
        known[note.case_id] = {each: pk for pk, carried in items for each in carried.get("notes", ())}
    return known[note.case_id].get(note.pk)


def _referrals_on(case: Case) -> QuerySet[Referral]:
    return Referral.objects.filter(case__in=case.with_absorbed())
