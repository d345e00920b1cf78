from casebayes.web.cases.models import Case
from casebayes.web.casework.search.indexing import catch_up
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=5)
def index_cases() -> None:
    catch_up(Case.objects.all())
