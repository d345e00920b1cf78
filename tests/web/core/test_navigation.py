import re

import pytest
from django.urls import reverse


def marked(page):
    return re.findall(r'aria-current="page"[^>]*>([^<]+)', page.text)


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("retention:due", ["Supervision", "Retention"]),
        ("questionnaires:instruments", ["Models", "Instruments"]),
    ],
)
def test_a_tab_at_another_address_marks_its_entry(unit, client_for, route, expected):
    assert marked(client_for(unit.supervisor).get(reverse(route))) == expected


def test_a_form_marks_the_tab_that_it_belongs_to(unit, case, client_for):
    page = client_for(unit.analyst).get(reverse("briefs:new", args=[case.pk]))
    assert marked(page) == ["Caseload", "Plan", "Briefs"]
