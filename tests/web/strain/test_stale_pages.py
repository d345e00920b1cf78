"""Nobody confirms something other than what their page showed."""

import pytest
from django.urls import reverse

from casebayes.errors import InputError
from casebayes.web.casework.casefile.services.records import record_dissent
from casebayes.web.casework.supervision.closure import propose_closure, sign_off
from tests.web.factories import bearer, days_ago
from tests.web.strain.test_sent_twice import stored
from tests.web.strain.walking import ANSWERS, Page, address, own_forms, user_for


def form_on(response, url, **answers):
    return own_forms(url, response)[0].filled("Fine") | answers


def is_stale(response):
    return bool(response.context) and response.context["form"].has_error("__all__", "stale")


@pytest.mark.parametrize(
    "name",
    ["supervision:close", "casework:decide", "casework:review", "casework:override", "briefs:new"],
)
def test_a_report_that_came_after_the_page_stops_the_form_once(name, unit, client_for):
    client, url = client_for(user_for(name, unit)), address(name, unit)
    form = form_on(client.get(url), url, **ANSWERS.get(name, {}))
    unit.add_report(unit.case)
    before, refused = stored(), client.post(url, form)
    assert (is_stale(refused), stored()) == (True, before)
    assert not is_stale(client.post(url, form_on(refused, url, **ANSWERS.get(name, {}))))
    assert stored() != before


@pytest.mark.parametrize("arrival", ["report", "dissent"])
def test_a_closure_is_not_signed_off_over_what_came_after_the_page(arrival, unit, case, client_for):
    closure, client = propose_closure(unit.analyst, case, "Settled."), client_for(unit.supervisor)
    url = reverse("supervision:sign-off", args=[case.pk, closure.pk])
    form = form_on(client.get(url), url, agree="")
    unit.add_report(case) if arrival == "report" else record_dissent(unit.analyst, case, "Too soon.")
    refused = client.post(url, form)
    case.refresh_from_db()
    assert (is_stale(refused), case.is_closed) == (True, False)
    client.post(url, form_on(refused, url, agree=""))
    case.refresh_from_db()
    assert case.is_closed


def test_a_stale_page_can_keep_a_case_open_and_never_closes_it(unit, case, client_for):
    closure, client = propose_closure(unit.analyst, case, "Settled."), client_for(unit.supervisor)
    url = reverse("supervision:sign-off", args=[case.pk, closure.pk])
    form = form_on(client.get(url), url)
    assert client.post(url, form | {"reason": ""}).status_code == 200
    unit.add_report(case)
    assert client.post(url, form).status_code == 302
    closure.refresh_from_db()
    assert (closure.answered_by, closure.agreed) == (unit.supervisor, False)


def test_the_api_signs_off_only_the_revision_that_was_seen(unit, case):
    closure, api = propose_closure(unit.analyst, case, "Settled."), bearer(unit.supervisor)
    url = f"/api/cases/{case.pk}/closures/{closure.pk}/answer"

    def listed():
        return {"revision": api.get("/api/closures").json()["items"][0]["revision"]}

    earlier = listed()
    unit.add_report(case)
    statuses = [api.post(url, {"agree": True} | seen).status_code for seen in ({}, earlier, listed())]
    assert statuses == [422, 422, 200]


def test_a_backdated_closure_passes_over_no_report(unit, case):
    unit.add_report(case, date=days_ago(10))
    with pytest.raises(InputError) as refusal:
        propose_closure(unit.analyst, case, "Settled.", days_ago(11))
    assert [fault.where for fault in refusal.value.faults] == ["on"]
    closure = propose_closure(unit.analyst, case, "Settled.", days_ago(10))
    unit.add_report(case, date=days_ago(5))
    with pytest.raises(InputError, match="pass over"):
        sign_off(unit.supervisor, closure, revision_seen=case.revision)


def test_a_brief_holds_only_what_its_preview_showed(unit, case, client_for):
    client, url = client_for(unit.analyst), reverse("briefs:new", args=[case.pk])
    ticks = {"with_notes": "on", "with_conditions": "on"}
    form = form_on(client.get(url), url, **ticks)
    assert (is_stale(client.post(url, form)), case.disclosures.count()) == (True, 0)
    preview = client.get(reverse("briefs:preview", args=[case.pk]), ticks).text
    seen = Page(url, f"<form>{preview}</form>").forms[0].values["seen"]
    assert client.post(url, form | {"seen": seen})["Content-Type"] == "application/pdf"


def test_a_caseload_that_has_grown_is_not_handed_over_unseen(unit, case, client_for):
    client, url = client_for(unit.supervisor), reverse("supervision:caseload", args=[unit.analyst.pk])
    form = form_on(client.get(url), url)
    unit.open_case()
    assert is_stale(client.post(url, form))
    assert not unit.supervisor.owned_cases.exists()
