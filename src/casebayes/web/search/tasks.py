from casebayes.web.cases.models import Case
from casebayes.web.jobs.queue import chore
from casebayes.web.search.indexing import catch_up


@chore(every_seconds=5)
def index_cases() -> None:
    catch_up(Case.objects.all())
