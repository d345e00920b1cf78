from casebayes.web.cases.models import Document
from casebayes.web.casework.search.sources import SOURCES, TextSource

SOURCES.append(
    TextSource(
        "Document",
        Document,
        ("origin", "text", "withdrawal_reason"),
        "documents:document",
        withdrawn="withdrawn",
    )
)
