from casebayes.web.cases.models import Summary
from casebayes.web.casework.search.sources import SOURCES, Source

SOURCES.append(Source("Summary", Summary, ("text",), "casework:timeline"))
