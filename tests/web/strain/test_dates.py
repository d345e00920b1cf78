"""A year typed with two digits, which a browser sends as 0026."""

from datetime import date

import pytest
from django import forms
from django.urls import get_resolver, reverse

from casebayes.web.cases.models import Case
from casebayes.web.cases.services import estimates
from casebayes.web.cases.services.frames import pseudonymised_frame
from tests.web.api.test_api import NEW_CASE, faults, post, report
from tests.web.factories import bearer

ANCIENT = date(26, 3, 4)


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


def test_every_form_s_date_field_refuses_it():
    assert get_resolver().url_patterns  # Imports every form.
    own = [form for form in descendants(forms.Form) if form.__module__.startswith("casebayes.")]
    fields = [
        field for form in own for field in form.base_fields.values() if isinstance(field, forms.DateField)
    ]
    assert len(fields) > 15
    for field in fields:
        with pytest.raises(forms.ValidationError):
            field.clean(ANCIENT.isoformat())


def test_the_api_stores_nothing_with_it(unit, case):
    api = bearer(unit.analyst)
    assert faults(api.post("/api/cases", NEW_CASE | {"opened_on": ANCIENT})) == ["opened_on"]
    assert faults(post(api, report(case, date=ANCIENT))) == ["row 1, date"]
    assert (Case.objects.count(), case.reports.count()) == (1, 1)


@pytest.mark.slow
def test_a_case_that_holds_it_already_spoils_no_other(unit, client_for):
    bad, *good = (unit.open_case() for _ in range(4))
    Case.objects.filter(pk=bad.pk).update(opened_on=ANCIENT)
    bad.reports.update(date=ANCIENT)
    client = client_for(unit.supervisor)
    for name in ("home", "caseload:list", "supervision:home", "panel:home", "api:list-cases"):
        estimates.invalidate(Case.objects.all())
        assert client.get(reverse(name), follow=True).status_code == 200, name
    assert [Case.objects.get(pk=each.pk).risk for each in (bad, *good)] == [
        None,
        *(each.risk for each in good),
    ]
    for name in (
        "casework:case",
        "casework:assumptions",
        "casework:what-if",
        "panel:advice",
        "retention:erase",
    ):
        assert client.get(reverse(name, args=[bad.pk]), follow=True).status_code == 200, name
    assert pseudonymised_frame(Case.objects.all())["case"].n_unique() == len(good)
