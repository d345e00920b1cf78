from casebayes.web.casework.attachments.services import attach
from tests.web.routes import Expect

WORKERS = "analyst supervisor"
READERS = f"{WORKERS} auditor"


def report(unit, user):
    return {"report_id": unit.case.reports.first().pk}


def note(unit, user):
    return {"note_id": unit.case.notes.create(author=unit.analyst, text="Rang the school.").pk}


def file(unit, user):
    return {"file_id": attach(unit.analyst, unit.case.reports.first(), "letter.txt", b"Dear Sir").pk}


EXPECTED = {
    "attachments:list": Expect(READERS),
    "attachments:on-report": Expect(WORKERS, arguments=report),
    "attachments:on-note": Expect(WORKERS, arguments=note),
    "attachments:download": Expect(READERS, arguments=file),
    "attachments:remove": Expect(WORKERS, arguments=file),
    "api:list-attachments": Expect(READERS, token=True),
    "api:attach-file": Expect(WORKERS, "post", status=422, token=True),
    "api:download-file": Expect(READERS, arguments=file, token=True),
    "api:delete-file": Expect(WORKERS, "post", file, token=True),
}
