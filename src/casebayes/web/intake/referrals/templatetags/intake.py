"""What intake adds to a case's pages."""

from typing import Any

from django import template
from django.db.models import Count, Q

from casebayes.web.cases.models import Case
from casebayes.web.core.access import CASEWORKERS
from casebayes.web.intake.referrals.models import Referral

register = template.Library()


@register.inclusion_tag("intake/waiting_reports.html", takes_context=True)
def waiting_reports(context: template.RequestContext, case: Case) -> dict[str, Any]:
    """A warning that reports for this case wait in intake, and so are missing from its figure."""
    family = Case.objects.filter(Q(pk=case.pk) | Q(merged_into=case))
    items = Referral.objects.filter(case__in=family, status=Referral.Status.WAITING)
    return {
        "items": items.annotate(held=Count("reports")).order_by("pk"),
        "may_decide": CASEWORKERS.admits(context["user"]),
    }
