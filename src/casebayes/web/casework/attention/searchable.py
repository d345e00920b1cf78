from casebayes.web.cases.models import ConcernRating, ReasonRecord
from casebayes.web.casework.search.sources import SOURCES, Source

SOURCES.append(Source("Level of concern", ConcernRating, ("reason",), "attention:concern"))
SOURCES.append(Source("Dealt with", ReasonRecord, ("outcome",), "attention:deal"))
