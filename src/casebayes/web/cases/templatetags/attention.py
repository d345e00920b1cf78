"""Reasons for attention and the level of concern, for any page that shows a case."""

from typing import Any

from django import template
from django.conf import settings
from django.utils.html import format_html

from casebayes.inference import Engine
from casebayes.web.cases.attention import Reason, reasons_of
from casebayes.web.cases.attention.reason import FROM_FIGURES
from casebayes.web.cases.models import Case, Concern, ReasonRecord
from casebayes.web.cases.services.concern import disagreement
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import CASEWORKERS, figures_hidden

register = template.Library()

_TONES = {Concern.LOW: "grey", Concern.MODERATE: "blue", Concern.HIGH: "amber", Concern.IMMINENT: "red"}


@register.simple_tag
def concern_tag(level: int | None) -> str:
    if not level:
        return format_html('<span class="hint">{}</span>', "Not set")
    return format_html('<span class="tag tag-{}">{}</span>', _TONES[Concern(level)], Concern(level).label)


@register.inclusion_tag("attention/concern_summary.html", takes_context=True)
def concern_summary(context: template.RequestContext, case: Case) -> dict[str, Any]:
    """The level, who set it and why, a link to change it, and a note if the figure disagrees."""
    user, note = context["user"], ""
    if case.concern and not figures_hidden(user):
        engine = Engine.of(live_version(case.model_id).definition)
        note = disagreement(case, float(engine.risk(engine.prior, settings.HORIZON_DAYS)))
    return {
        "case": case,
        "rating": case.ratings.select_related("author").order_by("pk").last(),
        "disagreement": note,
        "may_change": CASEWORKERS.admits(user) and not case.is_closed,
    }


@register.inclusion_tag("attention/reasons.html", takes_context=True)
def reason_list(
    context: template.RequestContext, reasons: list[Reason], most: int = 50, steps: bool = False
) -> dict[str, Any]:
    """Reasons in words. With ``steps``, each links to what deals with it.

    If there are more than ``most``, the first of each kind is chosen first, so that no run of red flags
    hides a release.
    """
    is_repeat = [at > 0 and reasons[at - 1].kind == each.kind for at, each in enumerate(reasons)]
    chosen = sorted(sorted(range(len(reasons)), key=is_repeat.__getitem__)[:most])
    return {
        "reasons": [reasons[at] for at in chosen],
        "more": len(reasons[most:]),
        "steps": steps and CASEWORKERS.admits(context["user"]),
        "here": context["request"].path,
    }


@register.simple_tag(takes_context=True)
def case_reasons(context: template.RequestContext, case: Case) -> list[Reason]:
    return reasons_of(context["user"], case)


@register.filter
def rests_on_figures(record: ReasonRecord) -> bool:
    return record.kind in FROM_FIGURES
