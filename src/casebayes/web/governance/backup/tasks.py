from casebayes.web.core.jobs.queue import chore
from casebayes.web.governance.backup.services import clear_scratch

chore(every_seconds=60)(clear_scratch)
