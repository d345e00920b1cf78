from casebayes.web.core.jobs.queue import chore
from casebayes.web.governance.retention.erasure import scrub
from casebayes.web.governance.retention.schedule import raise_due_reviews

chore(every_seconds=3600)(raise_due_reviews)
chore(every_seconds=60)(scrub)
