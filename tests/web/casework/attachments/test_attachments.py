from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from casebayes.web.cases.services.reports import correct_report
from casebayes.web.casework.attachments import services
from casebayes.web.casework.attachments.models import AttachmentText, Content
from casebayes.web.casework.attachments.tasks import read_attachments
from casebayes.web.casework.people.merge import merge_cases, undo_merge
from casebayes.web.casework.people.merge_plan import plan_merge
from casebayes.web.casework.search.models import Terms
from casebayes.web.casework.search.query import search
from casebayes.web.core.auditlog.models import Entry
from tests.web.factories import bearer, days_ago


def test_a_file_comes_back_only_as_a_logged_download(unit, case, client_for):
    client, data = client_for(unit.analyst), b"<html><script>1</script>\xff\0"
    path = f"/cases/{case.pk}/files/report/{unit.add_report(case).pk}/"
    for _ in range(2):
        client.post(path, {"file": SimpleUploadedFile("Zoë’s page.html", data, "text/html")})
    file = case.attachments.get()
    answer = client.get(address := f"/cases/{case.pk}/files/{file.pk}/")
    assert (answer.content, answer["Content-Type"]) == (data, "application/octet-stream")
    assert answer["Content-Disposition"] == "attachment; filename*=utf-8''Zo%C3%AB%E2%80%99s%20page.html"
    assert Entry.objects.filter(action="attachment.download", case_id=case.pk).count() == 1
    assert address in client.get(f"/cases/{case.pk}/timeline/").text
    assert address not in client.get(f"/cases/{case.pk}/timeline/?on={days_ago(1)}").text

    theirs = unit.open_case(team=unit.other_team, owner=unit.outsider)
    for case_id in (case.pk, theirs.pk):
        assert client_for(unit.outsider).get(f"/cases/{case_id}/files/{file.pk}/").status_code == 404


@pytest.mark.parametrize(("size", "problem"), [(0, "empty"), (services.MOST_BYTES + 1, "over 20 MB")])
def test_an_empty_or_huge_file_is_refused(unit, case, client_for, size, problem):
    report, data = case.reports.get(), b"x" * size
    sent = {"file": SimpleUploadedFile("a.txt", data)}
    answer = client_for(unit.analyst).post(f"/cases/{case.pk}/files/report/{report.pk}/", sent)
    assert problem in answer.context["form"].errors["file"][0]
    path = f"/api/cases/{case.pk}/attachments?name=a.txt&report_id={report.pk}"
    assert problem in bearer(unit.analyst).generic("POST", path, data).json()["faults"][0]["problem"]
    assert not case.attachments.exists()


def test_the_api_takes_a_file_on_a_note(unit, case):
    api, data = bearer(unit.analyst), bytes(range(256)) * 12_000
    note = case.notes.create(author=unit.analyst, text="A scan.")
    base = f"/api/cases/{case.pk}/attachments"
    stored = api.generic("POST", f"{base}?name=C:%5Cscans%5Cone.pdf&note_id={note.pk}", data).json()
    assert (stored["name"], stored["size"]) == ("one.pdf", len(data))
    assert api.get(f"{base}/{stored['id']}").content == data


def test_deleting_a_file_takes_its_words(unit, case):
    file = services.attach(unit.supervisor, case.reports.get(), "a.txt", b"Quillfeather")
    read_attachments()
    assert search(unit.analyst, "quillfeather").hits
    with pytest.raises(PermissionDenied):
        services.remove(unit.analyst, file)
    services.remove(unit.supervisor, file)
    assert not Content.objects.exists()
    assert not AttachmentText.objects.exists()
    assert not Terms.objects.filter(terms__contains="quillfeather").exists()
    assert not search(unit.analyst, "quillfeather").hits


def test_a_backup_holds_the_files_and_the_index(transactional_db, unit, case, run, tmp_path):
    file = services.attach(unit.analyst, case.reports.get(), "a.txt", b"Quillfeather")
    read_attachments()
    assert search(unit.analyst, "quillfeather").hits
    assert run("backup", tmp_path / "backup").status == 0
    services.remove(unit.analyst, file)
    assert run("restore", tmp_path / "backup", "--yes").status == 0
    assert bytes(Content.objects.get().data) == b"Quillfeather"
    assert search(unit.analyst, "quillfeather").hits


def test_a_corrected_report_keeps_its_files(unit, case, client_for, travel):
    first = unit.add_report(case, "calls", "1")
    file, then = services.attach(unit.analyst, first, "log.txt", b"1"), timezone.localdate()
    travel(2)
    last = correct_report(
        unit.analyst, correct_report(unit.analyst, first, "Slip", value="2"), "Slip", value="3"
    )
    for name in ("log.txt", "from a stale page.txt"):
        services.attach(unit.analyst, first, name, b"1")
    assert list(case.attachments.values_list("report", flat=True)) == [last.pk] * 2
    for path in (f"timeline/?on={then}", "timeline/", "files/"):
        page = client_for(unit.analyst).get(f"/cases/{case.pk}/{path}").text
        assert page.count(f'"/cases/{case.pk}/files/{file.pk}/"') == 1

    case.attachments.update(report=first)  # As release 0.2.0 left them.
    upgrade = import_module("casebayes.web.casework.attachments.migrations.0003_files_follow_corrections")
    upgrade.move_to_corrections(apps, SimpleNamespace(connection=connection))
    assert last.attachments.count() == 2


def test_files_and_their_words_follow_their_reports_through_a_merge_and_back(unit, case):
    other, user = unit.open_case(name="Other Person"), unit.supervisor

    def attach(word, report):
        services.attach(user, report, f"{word}.txt", b"1")

    def standing(signal):
        return case.reports.get(signal=signal, withdrawn=None)

    attach("combined", unit.add_report(case, note="Gate"))
    attach("paired", unit.add_report(other, note="Shop"))
    attach("corrected", unit.add_report(other, "calls", "1"))
    unit.add_report(other, "map_searches", "1")
    merge = merge_cases(user, case, other, "One", [pair.ids for pair in plan_merge(case, other).pairs])
    correct_report(user, standing("calls"), "Slip", value="2")
    attach("later", standing("map_searches"))
    attach("doubtful", standing("venue_visit"))
    attach("returned", returned := unit.add_report(case, "calls", "9", days_ago(3)))
    homes = dict.fromkeys(["combined", "doubtful"], case) | dict.fromkeys(
        ["paired", "corrected", "later", "returned"], other
    )

    def found():
        hits = {word: search(user, f"{word}.txt").hits for word in homes}
        return {word: [(hit.case, hit.excerpts[0].withdrawn) for hit in hits[word]] for word in homes}

    assert found() == {word: [(case, False)] for word in homes}
    undo_merge(user, merge, "Two", [returned.pk])
    assert found() == {word: [(home, False)] for word, home in homes.items()}
