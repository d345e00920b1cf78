import pytest
from django.utils import timezone

from casebayes import assess, landscape
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import visible_cases
from casebayes.web.panel.services import landscapes
from tests.web.factories import days_ago
from tests.web.panel.helpers import adopt_plan, open_team, url, words


@pytest.fixture
def cases(unit):
    cases = open_team(unit)
    adopt_plan(unit)
    Case.objects.update(area="Fable Docks")
    Case.objects.filter(pk=cases["Ash"].pk).update(area="Secretville", restricted=True, owner=unit.supervisor)
    unit.close_case(unit.open_case(), "Moved away.", days_ago(20))
    return cases


@pytest.mark.parametrize(("role", "count"), [("analyst", 3), ("supervisor", 4)])
def test_the_page_is_the_librarys_landscape_of_the_cases_that_one_may_see(
    role, count, unit, cases, client_for
):
    user = getattr(unit, role)
    response = client_for(user).get(url("landscape"), {"inflow": 2, "horizon": 180})
    seen, model = visible_cases(user), live_version(unit.model).definition
    assessment = assess(rows_frame(seen), model, as_of=timezone.localdate(), horizon=180)
    expected = landscape(assessment, areas=dict(seen.values_list("reference", "area")), inflow=2)

    def tables(document):
        return [block for block in document.blocks if hasattr(block, "rows")]

    assert expected.cases == count
    assert tables(response.context["report"]) == tables(expected.to_document())
    text = words(response)
    assert ("Secretville" in text) == (role == "supervisor")
    for wanted in ("treated as independent", "Expected to be harmless", "Over time", "referrals at 2 a week"):
        assert wanted in text


def test_filters_and_bad_input(unit, cases, client_for):
    client = client_for(unit.supervisor)
    assert "Among 1 open case," in words(client.get(url("landscape"), {"area": "Secretville"}))
    for field, value in {"inflow": -1, "horizon": "x", "team": unit.other_team.pk, "area": "\0"}.items():
        assert field in client.get(url("landscape"), {field: value}).context["form"].errors
    assert "no open case here" in words(client_for(unit.outsider).get(url("landscape")))
    assert client.get(url("landscape"), {"pdf": 1}).getvalue().startswith(b"%PDF")


def test_a_long_history_is_a_job_and_lapses_when_a_case_changes(
    unit, cases, client_for, run_jobs, monkeypatch
):
    client = client_for(unit.supervisor)
    at_once = client.get(url("landscape")).context["report"]
    monkeypatch.setattr(landscapes, "MOST_REPLAYED_WHILE_WAITING", 1)
    assert "Over time" not in words(client.get(url("landscape")))
    job = client.post(url("landscape")).url
    run_jobs()
    assert client.get(job, follow=True).context["report"] == at_once
    unit.add_report(cases["Birch"], date=days_ago(40))
    assert "Add the past six months" in words(client.get(url("landscape")))
