from django import template

from casebayes.web.core.extraction import Outcome

register = template.Library()


@register.filter
def why_unsearched(outcome: str | None) -> str:
    """Why search does not cover all of a file's text, or nothing if it does."""
    return Outcome(outcome).problem if outcome else "It has not been read for search yet."
