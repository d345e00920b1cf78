from casebayes.web.casework.drafts.services import delete_expired
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=3600)
def forget_expired_drafts() -> None:
    delete_expired()
