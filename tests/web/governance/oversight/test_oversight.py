import json
from io import BytesIO
from zipfile import ZipFile

import pytest

from casebayes.web.cases.models import Decision
from casebayes.web.casework.people.models import Party
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.core.auditlog.search import search
from casebayes.web.governance.oversight.advice_uptake import DecisionCounts, count_uptake
from casebayes.web.governance.oversight.person_search import find
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.intake.referrals import services as intake
from tests.web.factories import days_ago
from tests.web.tables import fill, personal_models


@pytest.fixture
def auditor(unit, client_for):
    return client_for(unit.auditor)


def test_the_log_is_searched_by_user_case_and_date(unit, travel):
    travel(-3)
    old = record(unit.analyst, "case.read", 12)
    travel(0)
    lists = [record(unit.supervisor, "case.search", ids) for ids in ([12], [12, 5], [5, 12], [112, 121, 1])]
    assert set(search(case_id=12)) == {old, *lists[:3]}
    assert list(search(unit.analyst.username, 12, "case")) == [old]
    assert list(search(since=days_ago(3), until=days_ago(3))) == [old]
    assert set(search(since=days_ago(2))) == set(lists)


def test_an_erased_case_is_found_by_its_number(unit, case, auditor):
    assert "case.open" in auditor.get("/oversight/", {"case": case.reference}).text
    erase(unit.supervisor, [case], Ground.ORDER)
    assert "No case has that reference" in auditor.get("/oversight/", {"case": case.reference}).text
    page = auditor.get("/oversight/", {"case": f"#{case.pk}", "user": unit.supervisor.username})
    assert [row["entry"].action for row in page.context["rows"]] == ["case.erase"]
    assert "(erased)" in page.text


def test_the_page_that_checks_the_log_finds_an_altered_entry(case, auditor):
    assert "The log is intact" in auditor.post("/oversight/integrity/").text
    Entry.objects.filter(number=1).update(action="case.read")
    assert "Entry 1 has been altered" in auditor.post("/oversight/integrity/").text


def test_an_export_holds_every_table_on_the_person_and_nobody_else(unit, case, auditor):
    unit.add_report(unit.open_case(name="Other Person"), note="Other Person")
    second = unit.open_case(subject=case.subject)
    fill(case, second, "<b>李")
    response = auditor.post(f"/oversight/people/subject/{case.subject_id}/")
    archive = ZipFile(BytesIO(response.getvalue()))
    records, page = (archive.read(f"records.{kind}").decode() for kind in ("json", "html"))
    filled = {label for label, rows in json.loads(records).items() if rows}
    assert filled == {model._meta.label_lower for model in personal_models()} | {"auditlog.entry"}
    assert archive.read(json.loads(records)["attachments.content"][0]["data"]).startswith("<b>李".encode())
    assert "Other Person" not in records
    assert "&lt;b&gt;李" in page
    assert "<b>李" not in page
    assert Entry.objects.latest("number").case_ids == [case.pk, second.pk]


def test_a_person_is_found_wherever_they_are_named(unit, case):
    intake.receive(unit.analyst, name="Zoe Exampleton", summary="Threats")
    Party.objects.create(case=case, author=unit.analyst, kind="witness", name="ZOË Exampleton")
    assert [each.kind for each in find("exampleton zoe")] == ["subject", "referral", "party"]
    assert [each.pk for each in find(case.reference)] == [case.subject_id]


def test_advice_followed_and_overruled_is_counted(unit, case):
    for advised, chosen in [("watch", "watch")] * 3 + [("watch", "visit"), ("", "visit"), ("watch", "")]:
        Decision.objects.create(case=case, author=unit.supervisor, advised_option=advised, option=chosen)
    unit.add_report(case, "override", "motivated", note="Interview")
    counted = count_uptake(unit.auditor)
    assert (counted.total, counted.total.share_followed) == (DecisionCounts(3, 1, 2, 1), 0.75)
    assert dict(counted.by_user) == {
        unit.analyst: DecisionCounts(overrides=1),
        unit.supervisor: DecisionCounts(3, 1, 2),
    }
    assert counted.departures == [("watch", "visit", 1)]
    assert count_uptake(unit.auditor, until=days_ago(1)).total.share_followed is None
