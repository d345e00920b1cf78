from casebayes.web.casework.people.models import KeyDate, Party, SafetyPlan
from casebayes.web.casework.search.sources import SOURCES, Source

SOURCES.append(Source("Person or place", Party, ("name", "details"), "people:page"))
SOURCES.append(Source("Key date", KeyDate, ("text",), "casework:timeline"))
SOURCES.append(Source("Safety plan", SafetyPlan, ("measures", "fears"), "people:page"))
