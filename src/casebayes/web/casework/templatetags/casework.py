"""The tabs and action links of a case. A user is shown those whose routes admit them."""

from django import template
from django.urls import resolve, reverse
from django.utils.html import format_html

from casebayes.web.routing import rule_of
from casebayes.web.site.templatetags.components import tab

register = template.Library()


def _open_to_user(context: template.RequestContext, route: str) -> str | None:
    url = reverse(route, args=[context["case"].pk])
    rule = rule_of(resolve(url).func)
    return url if rule and rule.admits(context.request.user) else None


@register.simple_tag(takes_context=True)
def case_tab(context: template.RequestContext, label: str, route: str) -> str:
    return tab(context, label, route, context["case"].pk) if _open_to_user(context, route) else ""


@register.simple_tag(takes_context=True)
def case_action(context: template.RequestContext, label: str, route: str, css: str = "") -> str:
    url = _open_to_user(context, route)
    return format_html('<a class="{}" href="{}">{}</a>', css, url, label) if url else ""
