import io

import polars as pl
import pytest
from django.core import serializers
from django.urls import reverse
from django.utils import timezone

from casebayes.tables import table_bytes
from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.services.activation import activate
from casebayes.web.cases.services.reports import withdraw_report
from casebayes.web.catalogue.versions import add_version
from casebayes.web.core.jobs.models import Job
from casebayes.web.intake.imports import services, tasks
from casebayes.web.intake.imports.models import Import, ImportFile
from casebayes.web.intake.imports.tasks import discard_forgotten_files
from casebayes.web.intake.referrals import services as intake
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.models import HeldReport, Referral
from tests.web.factories import WORKED_MODEL, days_ago
from tests.web.intake.imports.importer import Importer

DAY = days_ago(3)
REPORTS = f"""case,date,signal,value,note
A-1,{DAY},map_searches,1,
A-1,{DAY},map_searches,1,
A-1,{DAY},hours_away,2.50,Seen leaving
Z-9,{DAY},hours_away,1.5,Nobody's
"""
CASES = """Ref,Full name,Lawful basis,Fact,AKA,DOB,Model,Opened,Closed,Restricted
B-1,Ann Fictive,Policing,Sent a threat,Annie; A. F.,25/03/1990,Worked,2020-01-06,,yes
B-2,Bo Fictive,Policing,Waited outside,,,worked,2020-01-06,2021-01-04,
"""


@pytest.fixture
def importer(unit, client_for, run_jobs):
    unit.open_case(reference="A-1")
    return Importer(client_for(unit.supervisor), run_jobs)


def stored():
    return list(Report.objects.exclude(signal="opened").order_by("pk").values_list("signal", "value"))


def test_a_column_added_in_mending_is_read_and_one_that_was_turned_down_is_not(importer):
    headings, row = "Ref,Name,Basis,Fact,Model,Area,Routes", "B-1,Ann Fictive,Policing,Wrote,worked,North,7"
    importer.send(f"{headings}\n{row}\n", "cases")
    assert importer.press(**{"column:area": ""}).state == "ready"
    importer.send_again(f"{headings},Restricted\n{row},yes\n")
    assert importer.outcome().state == "ready"
    importer.press(confirm="")
    case = Case.objects.get(reference="B-1")
    assert (case.restricted, case.area, case.route) == (True, "", "")


def test_a_mended_file_is_read_as_the_first_was(importer):
    send_again = importer.send_again
    importer.send(f"Who,date,signal,value\nA-1,{DAY},Maps,several\n")
    importer.press(**{"column:case": "Who"})
    assert importer.answer(Maps="map_searches").state == "faulty"
    assert "empty" in send_again("").text

    send_again(f"Who,date,signal,value\nA-1,{DAY},Maps,3\n")
    assert importer.outcome().state == "ready"
    send_again(f"Who,date,signal,value\nA-1,{DAY},Maps,4\n")
    assert importer.outcome().state == "ready"
    assert importer.press(confirm="").state == "done"
    assert stored() == [("map_searches", "4")]
    send_again(REPORTS)
    assert (Import.objects.count(), ImportFile.objects.count()) == (1, 0)


def test_nothing_is_stored_until_confirmed_and_no_case_is_opened(importer):
    assert importer.send(REPORTS).counts["new"] == 3
    assert stored() == []
    assert not Referral.objects.exists()
    assert importer.press(confirm="").state == "done"
    assert stored() == [("map_searches", "1"), ("map_searches", "1"), ("hours_away", "2.5")]
    assert (Case.objects.count(), Referral.objects.get().reference) == (1, "Z-9")


def test_no_doubling_when_sent_again_resaved_or_extended(importer, unit):
    importer.whole(REPORTS)
    withdraw_report(unit.analyst, Report.objects.get(signal="hours_away"), "Wrong person.")
    workbook = table_bytes(pl.read_csv(io.StringIO(REPORTS), try_parse_dates=True).reverse(), "xlsx")
    continental = REPORTS.replace(",", ";").replace(".", ",").replace(str(DAY), f"{DAY:%d %b %Y}").upper()
    for again in (REPORTS, workbook, continental):
        counts = importer.whole(again)
        assert (counts["new"], counts["unmatched"], counts["repeats"]) == (0, 0, 4)
    assert importer.whole(f"{REPORTS}A-1,{DAY},map_searches,1,\nZ-9,{DAY},calls,4,\n")["new"] == 1
    assert (len(stored()), HeldReport.objects.count()) == (4, 2)


def test_rows_that_came_through_intake_are_not_doubled(importer, unit):
    importer.whole(REPORTS)
    case = unit.open_case(reference="Z-9")
    assert importer.whole(REPORTS)["new"] == 1
    triage.attach(unit.analyst, Referral.objects.get(), case)
    assert case.reports.filter(signal="hours_away").count() == 1


def test_a_row_with_a_changed_note_is_pointed_out(importer):
    importer.whole(REPORTS)
    assert importer.send(REPORTS.replace("leaving", "going")).counts["lookalike_lines"] == [4]


def test_each_faulty_row_is_shown_and_nothing_is_stored(importer):
    rows = f"A-1,{DAY},calls,many,\n\nZ-9,{days_ago(-2)},calls,1,\nA-1,{DAY},nonsense,1,\n"
    importer.send(REPORTS + rows)
    assert [fault[:2] for fault in importer.page.context["faults"]] == [
        (6, "value"),
        (8, "date"),
        (9, "signal"),
    ]
    assert importer.press(confirm="").state == "faulty"
    assert stored() == []


def test_columns_signal_names_and_date_order_are_mapped(importer):
    sent = importer.send("Who,When,What,Answer\nA-1,01/02/2026,Seen there,Y\nA-1,01/02/2026,Admin,x\n")
    assert sent.findings["headings"] == ["Who", "When", "What", "Answer"]
    assert "--" not in str(sent.findings["faults"])
    columns = {"column:case": "Who", "column:date": "When", "column:signal": "What", "column:value": "Answer"}
    assert "“Order of dates”" in importer.press(**columns).findings["summary"]
    importer.press(date_order="mdy")
    assert importer.asked() == ["Seen there", "Admin"]
    assert importer.answer(**{"Seen there": "venue_visit", "Admin": "-"}).counts["left_out"] == 1
    importer.press(confirm="")
    assert str(Report.objects.get(signal="venue_visit").date) == "2026-01-02"


def test_a_failure_at_the_last_step_leaves_nothing(importer, monkeypatch):
    importer.send(REPORTS)
    monkeypatch.setattr(intake, "hold_reports", lambda *_, **__: 1 / 0)
    assert importer.press(confirm="").state == "faulty"
    assert Report.with_staged.count() == 1


@pytest.mark.parametrize("ending", ["imported", "discarded", "forgotten", "erased"])
def test_the_file_does_not_linger(importer, travel, ending):
    sent = importer.send(REPORTS + ("" if ending == "imported" else f"A-1,{DAY},Seen leaving,1,\n"))
    if ending == "imported":
        importer.press(confirm="")
    elif ending == "discarded":
        importer.client.post(reverse("imports:discard", args=[sent.pk]))
    elif ending == "forgotten":
        travel(0.1)
        discard_forgotten_files()
    else:
        Case.objects.get().subject.delete()
    assert not ImportFile.objects.exists()
    left = serializers.serialize("json", [*Import.objects.all(), *Job.objects.all()])
    assert not any(text in left for text in ("Seen leaving", "A-1", "Exampleton"))


def test_an_import_is_its_senders_alone(importer, unit, client_for):
    importer.send(REPORTS)
    assert client_for(unit.analyst).get(importer.url).status_code == 404


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0", b"PK\x03\x04junk", "case,date,signal,value\n", "a\0b,c\n1,2"]
)
def test_a_file_that_is_no_table_gets_a_message(importer, data):
    assert importer.send(data).findings["summary"]
    assert not Job.objects.filter(state="failed").exists()


def test_a_caseload_is_brought_over_once(importer):
    assert importer.whole(CASES, "cases") == {"new": 2, "closed": 1, "repeats": 0}
    ann, bo = Case.objects.filter(reference__startswith="B").order_by("reference")
    assert [str(alias) for alias in ann.subject.aliases.all()] == ["Annie", "A. F."]
    assert (ann.restricted, str(ann.subject.date_of_birth), str(bo.closed_on)) == (
        True,
        "1990-03-25",
        "2021-01-04",
    )
    assert importer.whole(f"{CASES}B-3,Cy Fictive,Policing,Wrote,,,worked,,,\n", "cases")["new"] == 1


def test_every_case_needs_a_basis(importer):
    rows = "B-3,Cy Fictive,,X,,,worked,,,\nA-1,Di,Law,X,,,worked,,,\nB-5,Ed,Law,X,,,wroked,,,\n"
    importer.send(CASES + rows, "cases")
    assert [fault[:2] for fault in importer.page.context["faults"]] == [
        (4, "Lawful basis"),
        (5, "Ref"),
        (6, "Model"),
    ]
    assert Case.objects.count() == 1


def test_an_analyst_cannot_bring_cases_over(unit, client_for, run_jobs):
    assert Importer(client_for(unit.analyst), run_jobs).send(CASES, "cases").kind == "reports"


def test_confirming_does_not_read_the_file_again(importer, monkeypatch):
    importer.send(REPORTS + f"A-1,{DAY},closed,,\n")
    monkeypatch.delattr(tasks, "load_grid")
    counts = importer.press(confirm="").counts
    assert (counts["new"], counts["unmatched"], counts["spells"]) == (3, 1, 1)
    assert set(HeldReport.objects.get().cells) == {"case", "date", "signal", "value", "note"}


def test_reports_that_arrive_after_the_preview_are_not_doubled(importer, unit, client_for, run_jobs):
    unit.open_case(reference="A-2")
    assert importer.send(f"{REPORTS}A-2,{DAY},calls,4,\n").counts["new"] == 4
    unit.add_report(Case.objects.get(reference="A-1"), "map_searches", "1", DAY)
    Importer(client_for(unit.analyst), run_jobs).whole(f"case,date,signal,value\nA-2,{DAY},calls,4\n")
    counts = importer.press(confirm="").counts
    assert (counts["new"], counts["repeats"]) == (2, 2)
    assert sorted(stored()) == [("calls", "4"), ("hours_away", "2.5"), *[("map_searches", "1")] * 2]


def test_a_key_taken_after_the_preview_is_a_fault(importer, unit):
    importer.send(f"case,date,signal,value,key\nA-1,{DAY},calls,4,k1\n")
    unit.add_report(Case.objects.get(), "calls", "5", DAY, key="k1")
    findings = importer.press(confirm="").findings
    assert "already names a report" in findings["faults"][0][2]
    assert findings["headings"][0] == "case"


def test_confirming_follows_the_cases_as_they_are_now(importer, unit):
    importer.send(REPORTS)
    Case.objects.update(team=unit.other_team, owner=unit.outsider)
    opened = unit.open_case(reference="Z-9")
    assert importer.press(confirm="").counts["unmatched"] == 3
    assert [report.case for report in Report.objects.exclude(signal="opened")] == [opened]


def test_confirming_follows_the_model_and_the_day(importer, unit, travel):
    importer.send(REPORTS)
    renamed = add_version(None, "worked", WORKED_MODEL.replace("hours_away", "hours_out"))
    activate(unit.supervisor, renamed)
    importer.press(confirm="")
    assert importer.asked() == ["hours_away"]
    importer.send(f"case,date,signal,value\nA-1,{DAY},calls,4\n")
    services.confirm(Import.objects.latest("pk"))
    travel(1)
    importer.run_jobs()
    assert Report.objects.get(signal="calls").recorded == timezone.localdate()
