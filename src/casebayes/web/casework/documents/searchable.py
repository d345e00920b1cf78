from casebayes.web.cases.models import SourceDocument
from casebayes.web.casework.search.sources import SOURCES, TextSource

SOURCES.append(
    TextSource(
        "Document",
        SourceDocument,
        ("origin", "text", "withdrawal_reason"),
        "documents:document",
        withdrawn="withdrawn",
    )
)
