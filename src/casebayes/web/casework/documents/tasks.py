from casebayes.web.casework.documents.uploads import drop_forgotten
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=3600)
def delete_forgotten_uploads() -> None:
    drop_forgotten()
