from typing import Any

from django import template

from casebayes.web.catalogue.approval import APPROVERS
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.core.accounts.models import User
from casebayes.web.modelling.workshop.cautions import origin_of, warnings_about

register = template.Library()
register.filter(origin_of)
register.filter(warnings_about)


@register.inclusion_tag("workshop/awaiting.html")
def versions_to_approve(user: User) -> dict[str, Any]:
    """For a first page: the versions that this user could approve, and the templates on offer."""
    if not APPROVERS.admits(user):
        return {}
    undecided = ModelVersion.objects.filter(verdict=None, withdrawal=None).exclude(editors=user)
    newest = undecided.select_related("model").defer("text").order_by("-pk")
    return {
        "versions": newest.exclude(author=None)[:5],
        "offered": newest.filter(author=None, activations=None)[:5],
    }
