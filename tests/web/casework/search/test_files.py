"""The text of files: read by a chore, searched, owned up to when unreadable, and erased."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest

from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.casework.attachments.models import AttachmentText
from casebayes.web.casework.attachments.services import attach, remove
from casebayes.web.casework.attachments.tasks import read_attachments
from casebayes.web.casework.search.query import search
from casebayes.web.core.extraction import Extracted, Outcome, stored
from casebayes.web.governance.oversight.person_export import export
from casebayes.web.governance.retention import redaction
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.intake.referrals import links, submission, triage
from casebayes.web.intake.referrals.tasks import read_referrals_files
from tests.web import sample_files as files
from tests.web.factories import bearer
from tests.web.governance.retention.test_erasure import files_holding, write_everything_out


@pytest.fixture
def report(unit, case):
    return unit.add_report(case)


def test_the_words_in_files_are_found_by_those_who_may_see_the_case(unit, case, report, client_for):
    sent = {
        "a.pdf": files.pdf("Seen at the <b>boathouse"),
        "b.docx": files.docx("Asked about the boathouse"),
        "c.eml": files.email("See this", {"d.msg": files.outlook("Keys to the boathouse")}),
    }
    for name, data in sent.items():
        attach(unit.analyst, report, name, data)
    assert "3 files have not been read yet" in client_for(unit.analyst).get("/search/?q=boathouse").text
    assert search(unit.outsider, "boathouse").files_waiting == 0
    read_attachments()
    assert "&lt;b&gt;<mark>boathouse</mark>" in client_for(unit.analyst).get("/search/?q=boathouse").text
    assert not search(unit.outsider, "boathouse").hits
    withdraw_report(unit.analyst, report, "Mistaken.")
    (hit,) = bearer(unit.analyst).get("/api/search?q=boathouse").json()["items"]
    assert sorted((each["file"], each["withdrawn"]) for each in hit["excerpts"]) == [
        (name, True) for name in sent
    ]


def test_pages_and_the_api_say_when_a_file_could_not_be_read(unit, case, report, client_for):
    client, api, path = client_for(unit.analyst), bearer(unit.analyst), f"/api/cases/{case.pk}/attachments"
    assert (
        api.generic("POST", f"{path}?name=a.pdf&report_id={report.pk}", files.scan()).json()["outcome"]
        is None
    )
    assert "not been read for search yet" in client.get(f"/cases/{case.pk}/files/").text
    read_attachments()
    for page in ("files", "timeline"):
        assert Outcome.SCAN.problem in client.get(f"/cases/{case.pk}/{page}/").text
    assert api.get(path).json()["items"][0]["outcome"] == "scan"
    assert "1 of the files that you may see could not be read" in client.get("/search/?q=anything").text
    assert search(unit.outsider, "anything").files_unreadable == 0


class Killed(BaseException):
    pass


@pytest.mark.parametrize(("deaths", "outcome"), [(2, Outcome.READ), (3, Outcome.INTERRUPTED)])
def test_a_reading_that_is_cut_short_is_tried_again_but_not_for_ever(
    unit, report, monkeypatch, travel, deaths, outcome
):
    def die(*_):
        raise Killed

    attach(unit.analyst, report, "a.txt", b"Boathouse")
    for day in range(deaths):
        with monkeypatch.context() as patch:
            if day:  # The reader alone dies.
                patch.setattr(stored, "extract_text", lambda *_: Extracted(Outcome.INTERRUPTED))
                read_attachments()
            else:  # The server dies, and another comes too soon to know it.
                patch.setattr(stored, "extract_text", die)
                with pytest.raises(Killed):
                    read_attachments()
                read_attachments()
        travel(day + 1)
    read_attachments()
    assert AttachmentText.objects.get().outcome == outcome
    assert bool(search(unit.analyst, "boathouse").hits) == (outcome == Outcome.READ)


def test_a_file_deleted_while_it_is_read_leaves_no_text(unit, report, monkeypatch):
    file = attach(unit.analyst, report, "a.txt", b"Boathouse")
    monkeypatch.setattr(
        stored, "extract_text", lambda *_: remove(unit.analyst, file) or Extracted(Outcome.READ, "Boathouse")
    )
    read_attachments()
    assert not AttachmentText.objects.exists()
    assert not search(unit.analyst, "boathouse").hits


def test_a_name_inside_another_case_s_file_is_pointed_out_and_exported_without_the_rest(unit, case, report):
    ann = unit.open_case(name="Ann Maple")
    attach(
        unit.analyst, report, "a.docx", files.docx("He spoke of Ann Maple.", "Filler. " * 30, "His diagnosis")
    )
    read_attachments()
    (mention,) = redaction.survey(unit.supervisor, ann).visible
    assert (mention.case_ids, "Remove the file" in redaction.why_fixed(mention.place)) == ((case.pk,), True)
    (row,) = json.loads(ZipFile(BytesIO(export(unit.auditor, ann.subject))).read("records.json"))["mentions"]
    assert ("Ann Maple" in row["text"], "diagnosis" in row["text"]) == (True, False)


def test_erasure_takes_the_text_of_files_out_of_the_database_s_bytes(own_postgresql, unit):
    case, link = unit.open_case(name="Ann Maple"), links.make_link(unit.supervisor, unit.team, "Ward", "999")
    # These files are compressed, so only what was read from them holds the word.
    sent = [("a.docx", files.docx("Qzxvmarker"))]
    attach(unit.analyst, unit.add_report(case), *sent[0])
    item = submission.submit(link, "192.0.2.1", "", sent, name="Ann Maple", summary="A worry").referral
    triage.decline(unit.analyst, item, "Known already.")
    write_everything_out(own_postgresql)
    assert not files_holding("zxvmarker", own_postgresql)
    read_attachments()
    read_referrals_files()
    found = search(unit.analyst, "qzxvmarker")
    write_everything_out(own_postgresql)
    assert (found.cases_found, found.referrals_found) == (1, 1)
    assert files_holding("zxvmarker", own_postgresql)
    assert erase(unit.supervisor, [case], Ground.REQUEST)
    assert files_holding("zxvmarker", own_postgresql) == []
