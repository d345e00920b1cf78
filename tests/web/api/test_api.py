import pytest

from casebayes import assess
from casebayes.tables import Upload
from casebayes.web.api import guard, tokens
from casebayes.web.api.models import Token
from casebayes.web.cases.models import Report
from casebayes.web.core.auditlog.models import Entry
from casebayes.web.intake.referrals.models import HeldReport
from tests.web.factories import bearer, days_ago

NEW_CASE = {
    "reference": "A-1",
    "name": "李 <b>",
    "model": "Worked",
    "lawful_basis": "Law",
    "basis_fact": "Fact",
}


@pytest.fixture
def api(unit):
    return bearer(unit.analyst)


def report(case, key="k", **cells):
    return {
        "key": key,
        "case": str(case),
        "date": days_ago(1),
        "signal": "Venue visit",
        "value": True,
    } | cells


def post(api, *items):
    return api.post("/api/reports", {"items": items})


def faults(response):
    assert response.status_code == 422, response.text
    return [fault["where"] for fault in response.json()["faults"]]


def test_a_token_is_shown_once_stored_hashed_and_revocable(unit, client, client_for):
    pages = client_for(unit.analyst)
    secret = pages.post("/api/tokens/", {"label": "Feed"}).context["secret"]
    assert secret not in repr(Token.objects.values().get()) + pages.get("/api/tokens/").text
    headers = {"Authorization": f"Bearer {secret}"}
    assert client.get("/api/cases", headers=headers).status_code == 200
    url = f"/api/tokens/{Token.objects.get().pk}/revoke/"
    assert client_for(unit.supervisor).post(url).status_code == 404
    pages.post(url)
    refused = pages.get("/api/cases", headers=headers)
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")


def test_a_session_may_read_and_not_write(unit, case, client_for):
    client = client_for(unit.analyst)
    assert client.get("/api/cases").json()["count"] == 1
    assert client.get("/api/log").status_code == 403
    assert client.post("/api/reports", {"items": [report(case)]}, "application/json").status_code == 401
    unit.analyst.must_change_password = True
    unit.analyst.save()
    assert client.get("/api/cases").status_code == 401


def test_a_token_opens_no_page_and_dies_with_its_account(unit, api):
    assert api.get("/api/tokens/").status_code == 302
    secret = tokens.issue(unit.analyst, "Feed")
    unit.analyst.is_active = False
    unit.analyst.save()
    assert tokens.holder_of(secret) is None


def test_opening_a_case(unit, api):
    assert unit.model
    opened = api.post("/api/cases", NEW_CASE)
    assert opened.status_code == 201
    assert opened.json() == api.get(f"/api/cases/{opened.json()['id']}").json()
    assert opened.json()["name"] == NEW_CASE["name"]
    assert "thin_evidence" in [flag["kind"] for flag in opened.json()["estimate"]["flags"]]
    for wrong in (
        {"reference": "a-1"},
        {"lawful_basis": " "},
        {"model": "x"},
        {"team": "x"},
        {"colour": "x"},
    ):
        assert faults(api.post("/api/cases", NEW_CASE | {"reference": "A-2"} | wrong)) == list(wrong)


def test_pages_hold_each_visible_case_once_and_are_logged(unit, api, django_assert_max_num_queries):
    own = [unit.open_case().pk for _ in range(5)]
    unit.open_case(owner=unit.supervisor, restricted=True)
    unit.open_case(team=unit.other_team, owner=unit.outsider)
    seen, url = [], "/api/cases?limit=2&name=ZOE"
    while url:
        page = api.get(url).json()
        seen, url = seen + [item["id"] for item in page["items"]], page["next"]
        assert page["count"] == 5
    assert seen == own
    assert Entry.objects.latest("number").case_ids == own[4:]
    with django_assert_max_num_queries(60) as for_one:
        api.get("/api/cases?limit=1")
    with django_assert_max_num_queries(len(for_one)):
        api.get("/api/cases")


def test_figures_equal_the_library_s_on_the_export(unit, case, api, examples):
    post(api, report(case, grade="1A"))
    expected = assess(Upload("e.csv", api.get("/api/export").content), examples / "worked.toml")
    explained = api.get(f"/api/cases/{case.pk}/explanation").json()
    listed = api.get("/api/cases").json()["items"][0]["estimate"]
    assert listed["risk"] == explained["risk"] == pytest.approx(expected[case.reference].risk, rel=1e-12)
    (effect,) = [each for each in explained["reports"] if each["signal"] == "venue_visit"]
    url = f"/api/cases/{case.pk}/reports/{effect['id']}/withdrawal"
    assert api.post(url, {"reason": "Wrong"}).json() == api.post(url, {"reason": "Wrong"}).json()
    assert api.get(f"/api/cases/{case.pk}").json()["estimate"]["risk"] == pytest.approx(
        effect["risk_without"]
    )
    assert api.get(f"/api/cases/{case.pk}/reports").json()["items"][-1]["withdrawal_reason"] == "Wrong"


def test_a_batch_sent_twice_is_stored_once_and_strays_go_to_intake(unit, case, api):
    hidden = unit.open_case(team=unit.other_team, owner=unit.outsider)
    batch = [report(case, 1), report(case, 2, value="no"), report("Nobody"), report(hidden)]
    first = post(api, *batch).json()
    assert (first["added"], first["queued"], first["repeats"]) == (2, 2, 0)
    assert post(api, *batch).json() == {"added": 0, "queued": 0, "repeats": 4, "referrals": []}
    assert hidden.reports.count() == 1
    for reader, reference in ((api, "Nobody"), (bearer(unit.outsider), str(hidden))):
        queue = reader.get("/api/referrals").json()["items"]
        assert [(each["reference"], each["held_reports"]) for each in queue] == [(reference, 1)]


@pytest.mark.parametrize(
    "wrong",
    [
        {"value": "perhaps"},
        {"date": "2/1/2026"},
        {"date": 0},
        {"date": "9999-01-01"},
        {"note": "\0"},
        {"key": ""},
    ],
)
def test_one_faulty_report_stores_none(case, api, wrong):
    refused = post(api, report("Nobody"), report(case, "good"), report(case) | wrong)
    assert faults(refused) == [f"row 3, {name}" for name in wrong]
    assert (Report.objects.count(), HeldReport.objects.count()) == (1, 0)


def test_a_key_used_for_another_report_is_refused(case, api):
    assert faults(post(api, report(case), report(case, value=False))) == ["row 2, key"]
    post(api, report(case))
    assert faults(post(api, report(case, date=days_ago(2)))) == ["row 1, key"]


def test_a_referral_is_queued_once(unit, api):
    referral = {"key": "r1", "name": "Ann Example", "summary": "Sent threats", "aliases": ["Annie"]}
    first = api.post("/api/referrals", referral)
    assert (first.status_code, first.json()["aliases"]) == (201, ["Annie"])
    assert api.post("/api/referrals", referral).json() == first.json()
    assert api.post("/api/referrals", referral | {"key": "r2"}).json()["is_repeat"]
    assert bearer(unit.outsider).get("/api/referrals").json()["items"] == []


def test_the_log_can_be_searched_and_followed(unit, case, api):
    api.get("/api/cases")
    audit = bearer(unit.auditor)
    found = audit.get("/api/log", {"case": case.pk, "user": unit.analyst.username}).json()["items"]
    assert [each["action"] for each in found] == ["api.list_cases", "case.open"]
    later = audit.get("/api/log", {"order": "oldest", "after": found[0]["id"]}).json()["items"]
    assert [each["action"] for each in later] == ["token.issue", "log.search"]


@pytest.mark.parametrize(
    "body", ["{", '{"items": NaN}', "[" * 100_000, '{"team": "\\ud800"}', b"\xff"], ids=len
)
def test_what_is_not_json_is_refused(api, body):
    assert api.post("/api/reports", body).status_code == 400


def test_an_unknown_address_is_answered_like_a_missing_case(api):
    assert api.get("/api/cases/x").json() == api.get(f"/api/cases/{10**30}").json()
    assert "Page not found" in api.get("/nowhere/").text


def test_limits_are_refused_clearly(case, api, settings, monkeypatch):
    assert faults(post(api, *[report(case)] * 10_001)) == ["body"]
    assert faults(api.get("/api/cases?limit=1001")) == ["limit"]
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 50
    assert post(api, report(case)).status_code == 413
    monkeypatch.setattr(guard, "REQUESTS_A_MINUTE", 0)
    refused = api.get("/api/cases")
    assert refused.status_code == 429
    assert 1 <= int(refused["Retry-After"]) <= 60
