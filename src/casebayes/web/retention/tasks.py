from casebayes.web.jobs.queue import chore
from casebayes.web.retention.erasing import scrub
from casebayes.web.retention.schedule import raise_due_reviews

chore(every_seconds=3600)(raise_due_reviews)
chore(every_seconds=60)(scrub)
