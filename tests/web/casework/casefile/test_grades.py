"""Grades are chosen by their meaning, in the unit's one scheme."""

from importlib import import_module

import pytest
from django.apps import apps
from django.urls import reverse

from casebayes.web.cases.grades import offered_grades, set_unit_scheme, unit_scheme
from casebayes.web.cases.models import Scheme
from casebayes.web.catalogue.versions import live_version
from tests.web.casework.casefile.pages import address, filled_in, report, text_of
from tests.web.factories import template_model
from tests.web.strain.walking import Page


@pytest.fixture
def case(unit):
    return unit.open_case(model=template_model("stalking"))


def offered(response):
    """The words of each grade on a form, by its code."""
    options = response.context["form"]["grade"].subwidgets
    return {each.data["value"]: each.data["label"] for each in options if each.data["value"]}


def test_the_form_offers_one_scheme_by_meaning(unit, case, client_for):
    client, url = client_for(unit.analyst), address("add-report", case)
    grades = offered(client.get(url))
    assert (len(grades), grades["1A"]) == (15, "Reliable source, known directly (1A, 95% credible)")
    client_for(unit.administrator).post(reverse("administration:grades"), {"scheme": "admiralty"})
    grades = offered(client.get(url))
    assert (len(grades), grades["B2"]) == (36, "Usually reliable source, probably true (B2, 80% credible)")


def test_a_page_from_before_the_change_still_saves(unit, case, client_for):
    set_unit_scheme(unit.administrator, Scheme.ADMIRALTY)
    client, url = client_for(unit.analyst), address("add-report", case)
    assert client.post(url, report(signal="threat_made", grade="9Z")).status_code == 200
    assert client.post(url, report(signal="threat_made", grade="2B")).status_code == 302
    assert "2B: untested source, indirect but corroborated" in text_of(client.get(address("timeline", case)))


def test_a_correction_keeps_a_grade_of_the_other_scheme(unit, case, client_for):
    client = client_for(unit.analyst)
    url = address("correct", case, unit.add_report(case, "threat_made", grade="B2").pk)
    page = client.get(url)
    assert Page(url, page.text).forms[-1].values["grade"] == "B2"
    client.post(url, filled_in(page, reason="Adding a note.", note="By letter."))
    assert case.reports.get(signal="threat_made", withdrawn=None).grade == "B2"


def test_a_model_keeps_its_own_grades_and_its_only_scheme(unit, case):
    model = live_version(case.model_id).definition
    admiralty = {grade: value for grade, value in model.grades.items() if grade[0].isalpha()}
    grades = offered_grades(model.model_copy(update={"grades": admiralty | {"sworn": 0.99}}))
    assert (len(grades), grades["sworn"], grades["A1"].information) == (37, None, "confirmed")
    assert offered_grades(live_version(unit.model.pk).definition) == dict.fromkeys(["1A", "2C", "3D"])


@pytest.mark.parametrize(("used", "scheme"), [("A1 B2 1A", Scheme.ADMIRALTY), ("A1 2B 1A", Scheme.UK)])
def test_an_upgrade_keeps_the_scheme_that_the_unit_has_used_most(unit, case, used, scheme):
    for grade in used.split():
        unit.add_report(case, "threat_made", grade=grade)
    import_module("casebayes.web.cases.migrations.0009_documents_and_grades").keep_usual_scheme(apps, None)
    assert unit_scheme() == scheme
