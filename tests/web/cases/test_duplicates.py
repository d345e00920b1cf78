"""One rule tells a report from a repeat, however it arrives."""

import io

import polars as pl
import pytest

from casebayes.web.cases.models import CONTENT_FIELDS, REPORT_FIELDS, Report
from casebayes.web.cases.services.reports import correct_report
from casebayes.web.casework.people.merge import merge_cases
from casebayes.web.intake.referrals.models import HeldReport, Referral
from tests.web.api.test_api import faults, post, report
from tests.web.factories import bearer, days_ago
from tests.web.intake.imports.importer import Importer

WHOLE = {"grade": "1A", "origin": "Log", "handling": "P", "nature": "fact", "note": "At the gate."}


@pytest.fixture
def api(unit):
    return bearer(unit.analyst)


@pytest.fixture
def importer(unit, client_for, run_jobs):
    return Importer(client_for(unit.supervisor), run_jobs)


def test_every_field_that_a_sender_supplies_is_declared():
    kept_by_the_app = {"id", "case", "author", "created_at", "batch", "corrects"}
    kept_by_the_app |= {"withdrawn_by", "withdrawal_reason"}
    assert {field.name for field in Report._meta.fields} - kept_by_the_app == set(REPORT_FIELDS)


@pytest.mark.parametrize("place", ["case", "queue"])
def test_a_resend_that_says_anything_new_is_refused(case, api, place):
    first = report(case if place == "case" else "Nobody", **WHOLE)
    post(api, first)
    for change in (
        {"signal": "vehicle_hired"},
        {"date": days_ago(2)},
        {"value": False},
        {"handling": "C"},
        {"grade": "2C"},
        {"nature": "opinion"},
        {"note": "And armed."},
    ):
        assert faults(post(api, first | change)) == ["row 1, key"], change
        assert faults(post(api, first | {"key": "new"}, first | change | {"key": "new"})) == ["row 2, key"]
    assert post(api, first).json()["repeats"] == 1
    assert Report.objects.filter(signal="venue_visit").count() + HeldReport.objects.count() == 1


def test_a_corrected_report_may_be_sent_again_in_either_form(unit, case, api):
    post(api, first := report(case, **WHOLE))
    correct_report(unit.analyst, case.reports.get(key="k"), "Sensitive.", handling="C")
    assert [post(api, each).json()["repeats"] for each in (first, first | {"handling": "C"})] == [1, 1]


def test_a_key_that_both_merged_cases_used_still_names_both_reports(unit, case, api):
    twin = unit.open_case()
    post(api, *(batch := [report(case), report(twin, signal="vehicle_hired")]))
    merge_cases(unit.supervisor, case, twin, "One person.")
    assert post(api, *batch).json()["repeats"] == 2


def test_a_referral_key_never_gives_back_another_referral(unit, api):
    sent = {"name": "Ada Fictive", "summary": "A threat.", "key": "1"}
    first = api.post("/api/referrals", sent).json()
    assert api.post("/api/referrals", sent).json() == first
    assert faults(api.post("/api/referrals", sent | {"name": "Bo Fictive"})) == ["key"]
    assert faults(bearer(unit.supervisor).post("/api/referrals", sent)) == ["key"]
    assert Referral.objects.count() == 1


@pytest.mark.parametrize("notes", [("", ""), ("Gate", "Shop")])
def test_a_file_imported_again_after_a_merge_adds_nothing(unit, case, importer, notes):
    twin = unit.open_case()
    text = "case,date,signal,value,note\n" + "".join(
        f"{each},{days_ago(ago)},venue_visit,yes,{note}\n"
        for each, note in zip((case, twin), notes, strict=True)
        for ago in (1, 2, 3)
    )
    assert importer.whole(text)["new"] == 6
    merge_cases(unit.supervisor, case, twin, "One person.")
    assert importer.whole(text)["new"] == 0
    assert importer.whole(f"{text}{twin},{days_ago(4)},venue_visit,yes,\n")["new"] == 1


def test_a_file_that_tightens_the_handling_of_a_held_report_is_refused(case, importer):
    text = f"case,date,signal,value,handling\n{case},{days_ago(1)},venue_visit,yes,"
    importer.whole(f"{text}P")
    assert [fault[:2] for fault in importer.send(f"{text}C").findings["faults"]] == [[2, "handling"]]


def test_an_export_holds_all_that_a_report_says_and_imports_as_repeats(case, api, importer):
    post(api, report(case, **WHOLE))
    data = api.get("/api/export").content
    exported = pl.read_csv(io.BytesIO(data)).row(-1, named=True)
    assert set(CONTENT_FIELDS) <= set(exported)
    assert {name: exported[name] for name in WHOLE} == WHOLE
    counts = importer.whole(data)
    assert (counts["new"], counts["repeats"]) == (0, 1)
