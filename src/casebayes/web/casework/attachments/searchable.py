from casebayes.web.casework.attachments.models import Attachment
from casebayes.web.casework.search.sources import SOURCES, Source

SOURCES.append(Source("File", Attachment, ("name", "content__text"), "attachments:list"))
