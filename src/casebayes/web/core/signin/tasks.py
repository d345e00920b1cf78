from django.contrib.sessions.backends.db import SessionStore

from casebayes.web.core.database import writing
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=3600)
def forget_expired_sessions() -> None:
    with writing():
        SessionStore.clear_expired()
