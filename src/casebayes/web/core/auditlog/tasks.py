from casebayes.web.core.auditlog.chain import chain_spooled
from casebayes.web.core.jobs.queue import chore

chore(every_seconds=60)(chain_spooled)  # Those of a page process that died.
