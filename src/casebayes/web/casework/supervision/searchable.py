from casebayes.web.casework.search.sources import SOURCES, TextSource
from casebayes.web.casework.supervision.models import Escalation, Handover

SOURCES.append(TextSource("Handover", Handover, ("note",), "casework:timeline"))
SOURCES.append(TextSource("Escalation", Escalation, ("reason", "answer"), "casework:timeline"))
