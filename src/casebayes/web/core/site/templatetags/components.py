"""The parts that pages are made of. Every template has these tags without loading them."""

from typing import Any

from django import template
from django.conf import settings
from django.core.paginator import Page
from django.template.loader import render_to_string
from django.utils.html import format_html

from casebayes.web.core.access import ABILITIES, figures_hidden
from casebayes.web.core.accounts.models import User
from casebayes.web.core.routing import address_for
from casebayes.web.core.site.navigation import links_for

register = template.Library()


@register.inclusion_tag("components/navigation.html", takes_context=True)
def navigation(context: template.RequestContext) -> dict[str, Any]:
    return {"links": links_for(context.request)}


@register.filter
def may(user: User, ability: str) -> bool:
    """Whether the user has one of ``access.ABILITIES``, or may "see_figures"."""
    return not figures_hidden(user) if ability == "see_figures" else ABILITIES[ability].admits(user)


@register.simple_tag
def is_fictional() -> bool:
    return settings.FICTIONAL


@register.simple_block_tag
def capture(content: str) -> str:
    """With ``as NAME``, keeps its content for use further down the page."""
    return content


@register.simple_block_tag
def notice(content: str, kind: str = "info", title: str = "") -> str:
    """``kind`` is info, success, warning or error."""
    return render_to_string("components/notice.html", {"content": content, "kind": kind, "title": title})


@register.simple_tag
def tag(text: object, tone: str = "grey") -> str:
    """A short status. ``tone`` is grey, blue, green or amber."""
    return format_html('<span class="tag tag-{}">{}</span>', tone, text)


@register.simple_block_tag
def tabs(content: str, label: str) -> str:
    return format_html('<nav class="tabs" aria-label="{}"><ul>{}</ul></nav>', label, content)


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, label: str, route: str, *arguments: object) -> str:
    """A tab for a route, shown to the users whom it admits."""
    url = address_for(context.request.user, route, *arguments)
    return tab_link(label, url, url == context.request.path) if url else ""


@register.simple_tag
def tab_link(label: str, url: str, current: bool) -> str:
    mark = "page" if current else "false"
    return format_html('<li><a href="{}" aria-current="{}">{}</a></li>', url, mark, label)


@register.simple_block_tag
def table(content: str, caption: str) -> str:
    """A table that scrolls sideways where it must. The caption is for screen readers."""
    return format_html(
        '<div class="table-frame" role="region" tabindex="0" aria-label="{0}">'
        '<table><caption class="visually-hidden">{0}</caption>{1}</table></div>',
        caption,
        content,
    )


@register.simple_tag(takes_context=True)
def sort_heading(context: template.RequestContext, label: str, key: str, sort: str, css: str = "") -> str:
    """A column heading that sorts. ``key`` is what a first click asks for; ``sort`` is from ``sorted_by``."""
    query = context.request.GET.copy()
    query.pop("page", None)
    query["sort"], direction = key, "none"
    if sort.removeprefix("-") == key.removeprefix("-"):
        descending = sort.startswith("-")
        query["sort"], direction = (sort[1:], "descending") if descending else (f"-{sort}", "ascending")
    heading = '<th scope="col" class="{}" aria-sort="{}"><a href="?{}">{}</a></th>'
    return format_html(heading, css, direction, query.urlencode(), label)


@register.inclusion_tag("components/pagination.html", takes_context=True)
def pagination(context: template.RequestContext, page: Page[Any]) -> dict[str, Any]:
    numbers = page.paginator.get_elided_page_range(page.number, on_each_side=2, on_ends=1)
    return {"page": page, "numbers": numbers, "query": context.request.GET}
