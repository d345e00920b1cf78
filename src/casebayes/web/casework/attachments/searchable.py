from django.db.models.functions import Coalesce

from casebayes.web.casework.attachments.models import Attachment, AttachmentText
from casebayes.web.casework.search.sources import FILE_TEXTS, SOURCES, TextSource

SOURCES.append(
    TextSource(
        "File",
        Attachment,
        ("name", "extracted__text"),
        "attachments:list",
        file="name",
        withdrawn=Coalesce("report__withdrawn", "document__withdrawn"),
    )
)
FILE_TEXTS.append(AttachmentText)
