from casebayes.web.casework.search.sources import SOURCES, Source
from casebayes.web.casework.supervision.models import Escalation, Handover

SOURCES.append(Source("Handover", Handover, ("note",), "casework:timeline"))
SOURCES.append(Source("Escalation", Escalation, ("reason", "answer"), "casework:timeline"))
