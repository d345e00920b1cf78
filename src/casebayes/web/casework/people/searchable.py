from casebayes.web.casework.people.models import KeyDate, Party, SafetyPlan
from casebayes.web.casework.search.sources import SOURCES, TextSource

SOURCES.append(TextSource("Person or place", Party, ("name", "details"), "people:page"))
SOURCES.append(TextSource("Key date", KeyDate, ("text",), "casework:timeline"))
SOURCES.append(TextSource("Safety plan", SafetyPlan, ("measures", "fears"), "people:page"))
