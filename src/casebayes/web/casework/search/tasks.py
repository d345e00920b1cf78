from casebayes.web.cases.models import Case
from casebayes.web.casework.search.indexing import catch_up
from casebayes.web.casework.search.referrals import catch_up_referrals
from casebayes.web.core.jobs.queue import chore
from casebayes.web.intake.referrals.models import Referral


@chore(every_seconds=5)
def index_cases() -> None:
    catch_up(Case.objects.all())


@chore(every_seconds=5)
def index_referrals() -> None:
    catch_up_referrals(Referral.objects.all())
