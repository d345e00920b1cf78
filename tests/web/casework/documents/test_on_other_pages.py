"""What the rest of the app makes of a referral and of the documents that follow it."""

import pytest
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.attention import reasons_of
from casebayes.web.casework.people.parties import add_party
from casebayes.web.casework.search.query import search
from casebayes.web.intake.referrals import links, submission, triage
from casebayes.web.intake.referrals.tasks import read_referrals_files
from tests.web.casework.drafts.tabs import Tab
from tests.web.factories import days_ago


@pytest.fixture
def client(unit, client_for):
    return client_for(unit.analyst)


@pytest.fixture
def referral(unit):
    link = links.make_link(unit.supervisor, unit.team, "Ward", "999")
    said = {"summary": "He threatened her.", "at_risk": "Maya <i>Ward"}
    return submission.submit(link, "192.0.2.1", "", [("log.txt", b"Tyres slashed")], **said).referral


def overview(client, case, query=""):
    return client.get(reverse("casework:case", args=[case.pk]) + query).text


def entry_page(case):
    return reverse("documents:from-note", args=[case.pk, case.notes.get().pk])


def test_a_file_that_was_read_in_intake_is_not_read_again(unit, case, referral, client):
    read_referrals_files()
    triage.attach(unit.analyst, referral, case)
    assert "Tyres slashed" in client.get(entry_page(case)).text
    assert search(unit.analyst, "tyres").cases_found == 1


def test_whom_a_referral_names_is_shown_until_someone_is_recorded(unit, case, referral, client):
    named, people = "Maya &lt;i&gt;Ward", reverse("people:page", args=[case.pk])
    triage.attach(unit.analyst, referral, case)
    assert named in overview(client, case)
    assert named in client.get(people).text
    assert named not in overview(client, case, f"?on={timezone.localdate()}").split("What has happened")[0]
    add_party(unit.analyst, case, "person", "Maya Ward")
    assert named not in overview(client, case)


def test_the_overview_says_that_a_referral_has_not_been_entered(unit, case, referral, client, client_for):
    triage.attach(unit.analyst, referral, case)
    assert entry_page(case) in overview(client, case)
    audited = overview(client_for(unit.auditor), case)
    assert ("Not yet entered" in audited, entry_page(case) in audited) == (True, False)
    client.post(entry_page(case), {"origin": "Ward", "date": days_ago(0), "handling": "C"})
    assert "Not yet entered" not in overview(client, case)


def test_old_red_flags_do_not_hide_the_latest(unit, case):
    for signal, ago in (("threat_made", 160), ("order_breached", 2), ("target_tracked", 120)):
        unit.add_report(case, signal, date=days_ago(ago))
    flagged = [each.since for each in reasons_of(unit.analyst, case) if each.kind == "red_flag"]
    assert flagged == [days_ago(2), days_ago(120), days_ago(160)]


def test_an_origin_that_many_reports_share_is_found_once(unit, case):
    for signal in ("threat_made", "order_breached", "target_tracked", "home_entered"):
        unit.add_report(case, signal, origin="Log 4471")
    (hit,) = search(unit.analyst, "4471").hits
    assert ([each.text for each in hit.excerpts], hit.more) == (["Log 4471"], 0)


def test_a_signal_whose_no_is_the_red_flag_says_so(case, client):
    page = client.get(reverse("documents:new", args=[case.pk])).text
    assert page.count("Red flag if no") == 1
    assert "Red flag if no" in page.split('value=":limits_respected"')[1].split("</label>")[0]


def test_today_says_which_case_a_draft_is_on(case, client):
    Tab(client, reverse("documents:new", args=[case.pk])).type(origin="Ward")
    assert f"Add a document</a> on {case.reference}" in client.get("/").text
    assert "Add a document</a> on" not in overview(client, case)
