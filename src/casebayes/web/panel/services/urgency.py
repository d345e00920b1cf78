"""The words that go before an option, so that it never speaks over an urgent fact."""

from django.db.models import QuerySet

from casebayes.decision.report.plan import ACT_NOW_LEAD
from casebayes.web.cases.attention import ACT_NOW, needing_attention
from casebayes.web.cases.models import Case, Concern
from casebayes.web.core.accounts.models import User


def urgent_leads(user: User, cases: QuerySet[Case]) -> dict[str, str]:
    """By reference, for those cases that need one. The caller has found the cases to be visible."""
    urgent = needing_attention(user, cases, ACT_NOW).values_list("reference", flat=True)
    rated = cases.filter(concern__gte=Concern.HIGH).values_list("reference", "concern")
    leads = {case: "High concern" if level == Concern.HIGH else ACT_NOW_LEAD for case, level in rated}
    return leads | dict.fromkeys(urgent, ACT_NOW_LEAD)
