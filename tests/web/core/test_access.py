import io
import logging

import pytest
from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.test import Client

from casebayes.web.cases.services.frames import pseudonymised_frame
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.cases.services.reports import add_report, withdraw_report
from casebayes.web.core.access import modelling_cases, visible_cases
from casebayes.web.core.site import navigation
from tests.web.factories import days_ago, make_user

pytestmark = pytest.mark.urls("tests.web.gallery")


def test_who_sees_which_cases(unit):
    colleague = make_user("analyst", unit.team)
    plain, restricted = unit.open_case(), unit.open_case(restricted=True)
    elsewhere = unit.open_case(team=unit.other_team, owner=unit.outsider)
    seen = {
        unit.analyst: {plain, restricted},
        colleague: {plain},
        unit.supervisor: {plain, restricted},
        unit.outsider: {elsewhere},
        unit.auditor: {plain, restricted, elsewhere},
        unit.modeller: set(),
        unit.administrator: set(),
    }
    assert {user: set(visible_cases(user)) for user in seen} == seen
    edit_case(unit.analyst, restricted, 0, readers=[colleague])
    assert set(visible_cases(colleague)) == {plain, restricted}
    unit.analyst.teams.clear()
    assert not visible_cases(unit.analyst)


def test_a_hidden_case_looks_like_a_missing_one(unit, case, client_for):
    client = client_for(unit.outsider)
    hidden, missing = client.get(f"/gallery/{case.pk}/"), client.get(f"/gallery/{10**30}/")
    assert hidden.status_code == missing.status_code == 404
    assert len(hidden.content) == len(missing.content)


def test_services_check_access_themselves(unit, case):
    report = unit.add_report(case)
    with pytest.raises(Http404):
        withdraw_report(unit.outsider, report, "Wrong person")
    with pytest.raises(PermissionDenied):
        add_report(unit.auditor, case, days_ago(0), "venue_visit", "yes")
    with pytest.raises(PermissionDenied):
        edit_case(make_user("analyst", unit.team), case, 0, restricted=True)


def test_a_modeller_gets_rows_without_names(unit, case):
    unit.add_report(case, origin="Mrs Exampleton", note="Her son")
    unit.open_case(restricted=True)
    frame = pseudonymised_frame(modelling_cases(unit.modeller))
    assert frame.select("case", "origin").rows() == [(str(case.pk), None), (str(case.pk), "1")]


def test_a_view_with_no_rule_is_refused(unit, client_for):
    assert client_for(unit.administrator).get("/undeclared/").status_code == 403


def test_navigation_offers_only_what_the_role_may_use(db, client, monkeypatch):
    monkeypatch.setattr(navigation, "ENTRIES", [("Home", "home"), ("Health", "health")])
    request = client.get("/healthz").wsgi_request
    assert navigation.links_for(request) == [navigation.NavigationLink("Health", "/healthz", True)]


def test_a_fault_logs_its_place_and_no_text(db, monkeypatch):
    log = io.StringIO()
    monkeypatch.setattr(logging.getLogger("django").handlers[0], "stream", log)
    response = Client(raise_request_exception=False).get("/broken/?name=Exampleton")
    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "ValueError" in log.getvalue()
    assert "gallery.py" in log.getvalue()
    assert "Exampleton" not in log.getvalue()
