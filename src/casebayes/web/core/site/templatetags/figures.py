"""The library's wording, charts and documents, inside pages."""

from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any

from django import template
from django.utils.html import format_html

from casebayes.assessment.findings import CaseResult, Flag
from casebayes.assessment.report import labels, wording
from casebayes.model import Model
from casebayes.reporting import quantities
from casebayes.reporting.document import Document
from casebayes.reporting.quantities import CASELOAD_TOTAL, out_of
from casebayes.reporting.serialisation import to_json
from casebayes.reporting.theme import themed
from casebayes.web.core.access import figures_hidden

register = template.Library()

_NONE = "–"


@register.filter
def frequency(probability: float | None) -> str:
    return _NONE if probability is None else quantities.frequency(probability)


register.filter(out_of)


@register.filter
def percent(probability: float | None) -> str:
    return _NONE if probability is None else quantities.percent(probability)


@register.filter(expects_localtime=True)
def day(when: date | None) -> str:
    return quantities.day(when) if when else _NONE


@register.filter
def signal_label(signal: str, model: Model) -> str:
    return labels.signal_label(signal, model)


@register.inclusion_tag("components/risk.html", takes_context=True)
def risk(
    context: template.RequestContext,
    result: CaseResult | None,
    listed: bool = False,
    total: int = CASELOAD_TOTAL,
) -> dict[str, Any]:
    """A case's figure, never without the mark of weak evidence, nor a held person's figure at large.

    ``listed`` ones share a total. Shadow mode hides it.
    """
    request = vars(context.request)
    if "figures_hidden" not in request:
        request["figures_hidden"] = figures_hidden(context.request.user)
    if request["figures_hidden"]:
        return {"hidden": True}
    risks = (result.risk, result.risk_without_override, result.risk_at_large) if result else (None,) * 3
    words = partial(out_of, total=total) if listed else quantities.frequency
    figure, own, at_large = (None if p is None else words(p) for p in risks)
    weakness = wording.risk_words(result, None) if result else ""
    return {"result": result, "figure": figure, "own": own, "at_large": at_large, "weakness": weakness}


@register.simple_tag
def flag(raised: Flag, model: Model) -> str:
    label, text = labels.flag_label(raised.kind), labels.flag_text(raised, model)
    return format_html('<span class="tag tag-amber" title="{}">{}</span>', text, label)


@register.inclusion_tag("components/flags.html")
def flag_list(raised: tuple[Flag, ...], model: Model) -> dict[str, Any]:
    return {"flags": [(labels.flag_label(each.kind), labels.flag_text(each, model)) for each in raised]}


@register.simple_tag
def chart(spec: Mapping[str, Any], description: str = "") -> str:
    """A Vega-Lite chart, drawn in the browser. ``description`` is for those who cannot see it."""
    return format_html(
        '<div class="chart" role="img" aria-label="{}" data-chart="{}"></div>',
        description or spec.get("description", "Chart"),
        to_json(themed(spec)),
    )


@register.inclusion_tag("components/blocks.html")
def document(content: Document) -> dict[str, Any]:
    """The body of a document. The page gives the title."""
    return {"blocks": content.blocks}


@register.filter
def block_kind(block: object) -> str:
    return type(block).__name__.lower()
