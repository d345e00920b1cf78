from casebayes.web.casework.documents.facts import Fact
from casebayes.web.casework.documents.services import enter_document
from tests.web.factories import days_ago
from tests.web.routes import Expect
from tests.web.routes.attachments import READERS, WORKERS, note


def document(unit, user):
    source = {"date": days_ago(2), "origin": "Patrol log", "text": "Seen at the venue."}
    entered = enter_document(unit.analyst, unit.case, facts=[Fact(unit.signal, "yes")], **source)
    return {"document_id": entered.pk}


EXPECTED = {
    "documents:new": Expect(WORKERS),
    "documents:files": Expect(WORKERS, "post"),
    "documents:fact": Expect(WORKERS),
    "documents:from-note": Expect(WORKERS, arguments=note),
    "documents:document": Expect(READERS, arguments=document),
    "documents:add-facts": Expect(WORKERS, arguments=document),
    "documents:withdraw": Expect(WORKERS, arguments=document),
    "attachments:on-document": Expect(WORKERS, arguments=document),
    "api:list-documents": Expect(READERS, token=True),
    "api:enter-document": Expect(WORKERS, "post", status=422, token=True),
    "api:read-document": Expect(READERS, arguments=document, token=True),
    "api:add-facts": Expect(WORKERS, "post", document, status=422, token=True),
    "api:withdraw-document": Expect(WORKERS, "post", document, status=422, token=True),
}
