from django.contrib.sessions.backends.db import SessionStore

from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=3600)
def forget_expired_sessions() -> None:
    SessionStore.clear_expired()
