import io
from datetime import date, timedelta
from itertools import pairwise
from random import Random

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Action, Case, Label
from casebayes.web.cases.services.labels import add_label
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.casework.supervision.management_report.figures import management_report
from casebayes.web.casework.supervision.management_report.measures import MEASURES
from casebayes.web.casework.supervision.management_report.periods import Period
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.intake.imports.undo_cases import withdraw_cases
from casebayes.web.intake.referrals import triage
from casebayes.web.intake.referrals.models import DeletedReferral, Referral
from casebayes.web.intake.referrals.services import receive
from casebayes.web.intake.referrals.tasks import delete_declined_items
from tests.web.browser import assert_accessible
from tests.web.factories import bearer, days_ago
from tests.web.intake.imports.importer import Importer

PAGE = "supervision:report"


@pytest.fixture(autouse=True)
def one_day(monkeypatch):
    """The clock stands still, so that no test runs over midnight."""
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)


def figures(user, since=400, until=0):
    """Those that are not nought."""
    total = management_report(user, Period(days_ago(since), days_ago(until))).total
    return {name: value for name, value in total.items() if value}


def refer(unit, **fields):
    return receive(unit.analyst, **{"name": "Ann Quillfeather", "summary": "A threat."} | fields)


def test_referrals_that_wait_do_not_flatter_the_response(unit, client_for):
    answered, *waiting = (refer(unit, received_on=days_ago(days)) for days in (2, 20, 30))
    triage.decline(unit.analyst, answered, "No threat.")
    assert "response_median" not in figures(unit.supervisor)
    shown = client_for(unit.supervisor).get(reverse(PAGE)).text
    assert "2 referrals from this period have had no response" in shown
    assert "Not yet" in shown
    triage.decline(unit.analyst, waiting[0], "No threat.")
    assert 19 < figures(unit.supervisor)["response_median"] / 24 < 22
    triage.undo(unit.analyst, waiting[0], "Wrongly declined.")
    assert "response_median" not in figures(unit.supervisor)


def test_the_headline_does_not_pass_off_unrated_cases_as_low(unit, case, client_for):
    assert "0 of high or imminent concern, 1 not rated" in client_for(unit.supervisor).get(reverse(PAGE)).text


def test_a_declined_referral_still_counts_once_it_is_deleted(unit):
    referral = refer(unit, route="Police", urgent=True, received_on=days_ago(120))
    triage.decline(unit.analyst, referral, "No threat.")
    Referral.objects.update(decided_at=timezone.now() - timedelta(100))
    before = figures(unit.supervisor)
    delete_declined_items()
    assert not Referral.objects.exists()
    assert figures(unit.supervisor) == before != {}
    assert "Quillfeather" not in str(DeletedReferral.objects.values().get())
    assert figures(unit.outsider) == {}


def test_imported_history_counts_on_its_own_dates_and_an_undone_import_not_at_all(unit, client_for, run_jobs):
    dates = [(days_ago(300), days_ago(200)), (days_ago(250), ""), ("", ""), ("", days_ago(200))]
    rows = [
        f"I-{n},Person {n},Duty,Said,{unit.model},{opened},{closed}"
        for n, (opened, closed) in enumerate(dates)
    ]
    importer = Importer(client_for(unit.supervisor), run_jobs)
    importer.whole("\n".join(["Ref,Name,Basis,Fact,Model,Opened,Closed", *rows]), "cases")
    recent = {"open_at_start": 1, "imported_undated": 1, "open_at_end": 2, "concern_not_set": 2}
    assert figures(unit.supervisor, 30) == recent
    assert figures(unit.supervisor, 400, 100) == {
        "opened": 2,
        "imported_undated": 1,
        "closed": 2,
        "closed_without_incident": 2,
        "days_open_median": 100,
        "open_at_end": 1,
        "concern_not_set": 1,
    }
    withdraw_cases(unit.supervisor, importer.page.context["sent"].batch_id, "The wrong file.")
    assert figures(unit.supervisor) == {}


def test_it_counts_only_what_its_reader_may_see(unit):
    kept, absorbed, shared = (unit.open_case() for _ in range(3))
    triage.attach(unit.analyst, refer(unit), kept)
    refer(unit)
    assert figures(unit.outsider) == {}
    for case in (absorbed, shared):
        edit_case(unit.supervisor, case, case.edits, readers=[unit.outsider])
    merge_cases(unit.supervisor, kept, absorbed, "One person.")
    assert figures(unit.outsider) == {"opened": 1, "open_at_end": 1, "concern_not_set": 1}
    assert (figures(unit.supervisor)["opened"], figures(unit.supervisor)["referrals"]) == (2, 2)
    erase(unit.supervisor, [Case.objects.get(pk=shared.pk)], Ground.REQUEST)
    assert figures(unit.outsider) == {}


def test_page_files_and_api_agree_and_name_nobody(unit, client_for):
    awkward = add_label(unit.supervisor, Label.Kind.TYPE, "=1+1 <b>#x")
    for route in ("Police", "police ", "Police", "Dr Quillfeather"):
        case = unit.open_case(name="Ann Quillfeather", route=route, case_type=awkward)
    for done in (timezone.now() - timedelta(9), timezone.now(), None, None):
        Action.objects.create(
            case=case, author=case.owner, assignee=case.owner, due_on=days_ago(5), done_at=done
        )
    client = client_for(unit.supervisor)
    shown = client.get(reverse(PAGE)).text.partition("<main")[2]
    book = openpyxl.load_workbook(io.BytesIO(client.get(reverse(PAGE), {"format": "xlsx"}).getvalue()))
    cells = [cell for sheet in book for row in sheet for cell in row]
    answer = bearer(unit.supervisor).get("/api/management-report")
    for text in (shown, str([cell.value for cell in cells]), answer.text):
        assert not [word for word in ("Quillfeather", case.reference, case.owner.name) if word in text]
    assert "=1+1 &lt;b&gt;#x" in shown
    assert {cell.data_type for cell in cells if cell.value == awkward.name} == {"s"}
    assert ("Share done on time", 0.25, "–") in [row[:3] for row in book["Actions"].values]
    assert {each.label for each in MEASURES.values()} <= {row[0] for row in book.worksheets[-1].values}
    assert answer.json()["period"]["figures"]["share_on_time"] == 0.25
    routes = {each["name"]: each["figures"]["opened"] for each in answer.json()["by_route"]}
    assert routes == {"Police": 3, "Other routes": 1}
    assert (
        client.get(reverse(PAGE), {"format": "pdf", "case_type": awkward.pk}).getvalue().startswith(b"%PDF")
    )
    assert Entry.objects.filter(action="management.report", user=unit.supervisor).count() == 4


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ({"since": "2020-02-02", "until": "2020-02-01"}, "is after the last day"),
        ({"until": "2099-01-01"}, "is in the future"),
        ({"since": "1980-01-01", "until": "2020-01-01"}, "30 years at most"),
    ],
)
def test_bad_dates_are_refused(unit, client_for, query, problem):
    assert problem in client_for(unit.supervisor).get(reverse(PAGE), query | {"format": "pdf"}).text
    refusal = bearer(unit.supervisor).get("/api/management-report", query)
    assert (refusal.status_code, problem in refusal.text) == (422, True)


def test_the_steps_of_a_trend_cover_the_period_once():
    chance = Random(1)
    for _ in range(200):
        since = date(2000, 1, 1) + timedelta(chance.randrange(3000))
        period = Period(since, since + timedelta(int(10_000 ** chance.random()) - 1))
        _, steps = period.steps()
        assert (steps[0].since, steps[-1].until) == (period.since, period.until)
        assert all(one.since <= one.until == following.eve for one, following in pairwise(steps))
        assert len(steps) <= 31
    quarter, before = (
        Period(date(2020, 1, 1), date(2020, 3, 31)),
        Period(date(2019, 10, 1), date(2019, 12, 31)),
    )
    assert quarter.before() == before
    assert Period(date(2020, 1, 1), date(2020, 1, 2)).before().since == date(2019, 12, 30)
    assert Period.asked_for(None, date(2020, 12, 5)).since == date(2020, 1, 1)
    assert Period.asked_for(None, date(2020, 3, 5)).since == date(2019, 4, 1)


def test_more_cases_and_longer_dates_take_no_more_queries(unit):
    def queries(since):
        with CaptureQueriesContext(connection) as made:
            figures(unit.supervisor, since)
        return len(made)

    unit.open_case()
    few = queries(5)
    for _ in range(3):
        triage.attach(unit.analyst, refer(unit), unit.open_case())
    assert queries(700) == few


def test_the_pages_are_accessible_and_fit_a_phone(unit, visit):
    unit.open_case(case_type=add_label(unit.supervisor, Label.Kind.TYPE, "Stalking"))
    refer(unit)
    for name in (PAGE, "supervision:labels"):
        page = visit(unit.supervisor, reverse(name), width=375)
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
