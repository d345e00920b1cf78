from casebayes.web.cases.models import ConcernRating, ReasonRecord
from casebayes.web.casework.search.sources import SOURCES, TextSource

SOURCES.append(TextSource("Level of concern", ConcernRating, ("reason",), "attention:concern"))
SOURCES.append(TextSource("Dealt with", ReasonRecord, ("outcome",), "attention:deal"))
