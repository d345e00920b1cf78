"""A reason for attention: reports that name a case, but wait in intake and so are not in its figure."""

from django.db.models import QuerySet

from casebayes.reporting.quantities import counted
from casebayes.web.cases.attention.reason import Description, Source, Step, register
from casebayes.web.cases.models import ReasonKind
from casebayes.web.core.accounts.models import User
from casebayes.web.intake.referrals.models import Referral


def _addressed(user: User) -> QuerySet[Referral]:
    return Referral.objects.filter(status=Referral.Status.WAITING, case__isnull=False).select_related(
        "author"
    )


def _describe(item: Referral, user: User) -> Description:
    words = f"{counted(item.reports.count(), 'report')} from {item.author}, not yet on the case"
    step = Step("Read and add them", "intake:item", (item.pk,), takes_case=False)
    return Description(item.pk, words, item.received_on, step)


register(Source(ReasonKind.REPORTS_WAITING, _addressed, _describe))
