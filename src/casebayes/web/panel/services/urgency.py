"""The words that go before an option, so that it never speaks over an urgent fact."""

from django.db.models import QuerySet

from casebayes.decision.report.plan import ACT_NOW_LEAD
from casebayes.web.cases.attention import ACT_NOW, kinds_for
from casebayes.web.cases.models import Case, Concern
from casebayes.web.core.accounts.models import User


def urgent_leads(user: User, cases: QuerySet[Case]) -> dict[str, str]:
    """By reference, for those cases that need one. The caller has found the cases to be visible."""
    found = list(cases.values_list("pk", "reference", "concern"))
    urgent = kinds_for(user, [pk for pk, *_ in found], ACT_NOW)
    return {
        reference: "High concern" if level == Concern.HIGH and pk not in urgent else ACT_NOW_LEAD
        for pk, reference, level in found
        if pk in urgent or (level or 0) >= Concern.HIGH
    }
