from casebayes.web.casework.attachments.models import Attachment
from casebayes.web.casework.search.sources import SOURCES, TextSource

SOURCES.append(TextSource("File", Attachment, ("name", "content__text"), "attachments:list"))
