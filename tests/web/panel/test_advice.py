import pytest
from django.urls import reverse
from django.utils import timezone

from casebayes import InputError, advise, assess
from casebayes.decision.report.wording import amount
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import refresh
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.casework.people.models import KeyDate
from casebayes.web.casework.supervision.escalation import acknowledge, escalate
from casebayes.web.catalogue.versions import live_version
from casebayes.web.panel.services.advice import advice_on, decide
from casebayes.web.panel.services.policies import edit_policy
from casebayes.web.panel.services.rulings import add_ruling
from tests.web.factories import days_ago
from tests.web.panel.helpers import adopt_plan, filled, give_policy, open_team, url, words


@pytest.fixture
def analyst(unit, case, client_for):
    give_policy(unit)
    unit.add_report(case)
    return client_for(unit.analyst)


def expected_advice(unit, case):
    assessment = assess(rows_frame(case), live_version(unit.model).definition, as_of=timezone.localdate())
    return advise(assessment, case.reference, give_policy(unit).definition, reasons=[])


def test_the_tab_gives_the_librarys_advice(unit, case, analyst):
    text, advice = words(analyst.get(url("advice", case))), expected_advice(unit, case)
    assert all(sentence in text for sentence in advice.summary().split(". "))
    for each in advice.options:
        assert " ".join(map(amount, (each.harm, each.intrusion, each.cost, each.expected_loss))) in text
    assert "What would change the advice" in text
    assert "What each answer would do Ask the venue" in text


def test_a_decision_records_the_option_chosen_beside_the_one_advised(unit, case, analyst):
    advice, path = expected_advice(unit, case), url("advice", case)
    other = next(each.option for each in advice.options if each.option != advice.option)
    for option in (other, advice.option):
        typed = filled(analyst.get(path).context["form"]) | {"option": option, "reason": "Talked it over."}
        response = analyst.post(path, typed, follow=True)
        assert response.context["shown"].in_force == option
    chosen = list(case.decisions.order_by("pk").values_list("option", "advised_option"))
    assert chosen == [(other, advice.option), (advice.option, advice.option)]
    assert case.reports.filter(signal="option").count() == 2
    assert "Advice overruled" in words(response)
    case.refresh_from_db()
    assert case.review_on == advice.look_again.by


@pytest.mark.parametrize("change", ["report", "policy", "closure"])
def test_a_decision_on_advice_that_has_changed_is_refused(change, unit, case, analyst):
    path = url("advice", case)
    typed = filled(analyst.get(path).context["form"]) | {"option": "support", "reason": "Talked it over."}
    if change == "report":
        unit.add_report(case, "map_searches", "9")
    elif change == "policy":
        edit_policy(unit.supervisor, unit.model, {("options", "support", "cost"): 2}, 1)
    else:
        unit.close_case(case, "Moved away.")
    refused = analyst.post(path, typed)
    assert "Talked it over." in refused.text
    assert not case.decisions.exists()
    if change != "closure":
        assert analyst.post(path, filled(refused.context["form"])).status_code == 302


def test_a_case_with_no_result_can_still_be_decided(unit, case, analyst):
    unit.add_report(case, "override", "disengaged=1", date=days_ago(30), note="Sure.")
    unit.add_report(case, "venue_visit", "yes", date=days_ago(20), credibility=1.0)
    unit.add_report(case, "task:choose_place", "yes", date=days_ago(10), credibility=1.0)
    unit.add_report(case, "task:choose_place", "no", date=days_ago(10), credibility=1.0)
    response = analyst.get(url("advice", case))
    assert "has no result" in words(response)
    analyst.post(
        url("advice", case), filled(response.context["form"]) | {"option": "support", "reason": "Safest."}
    )
    assert list(case.decisions.values_list("option", "advised_option")) == [("support", "")]


def test_an_auditor_reads_but_does_not_decide(unit, case, analyst, client_for):
    auditor = client_for(unit.auditor)
    assert "Record a decision" not in words(auditor.get(url("advice", case)))
    assert auditor.post(url("advice", case), {"option": "support", "reason": "No."}).status_code == 403


def test_with_no_policy_the_tab_says_so(unit, case, client_for):
    assert "no options to weigh" in words(client_for(unit.analyst).get(url("advice", case)))


def test_advice_says_to_act_on_an_escalation_until_it_is_answered(unit, case, analyst):
    escalation, path = escalate(unit.analyst, case, "Has named Friday’s surgery."), url("advice", case)
    response = analyst.get(path)
    advice = response.context["shown"].advice
    assert (advice.act_now, advice.panel[0]) == (("escalation",), "escalation")
    assert advice.look_again.by <= days_ago(-3)
    analyst.post(path, filled(response.context["form"]) | {"option": advice.option, "reason": "Meanwhile."})
    assert case.decisions.get().advised_option == ""
    acknowledge(unit.supervisor, escalation, "Police are with her.")
    assert analyst.get(path).context["shown"].advice.act_now == ()


def test_the_next_look_comes_before_a_key_date(unit, case, analyst):
    KeyDate.objects.create(case=case, author=unit.analyst, kind="event", date=days_ago(-2), text="The fete")
    response = analyst.get(url("advice", case))
    assert response.context["shown"].advice.look_again.by < days_ago(-2)
    assert "The fete" in words(response)


@pytest.mark.parametrize("forbid", [True, False])
def test_a_supervisors_ruling_binds_the_tab(forbid, unit, case, analyst):
    path, before = url("advice", case), advice_on(unit.analyst, case)
    barred = before.advice.option
    other = next(each.option for each in before.advice.options if each.option != barred)
    add_ruling(unit.supervisor, case, barred if forbid else other, "The panel’s view.", forbid=forbid)
    response = analyst.get(path)
    assert response.context["shown"].advice.option != barred
    refused = analyst.post(path, filled(response.context["form"]) | {"option": barred, "reason": "Anyway."})
    assert "option" in refused.context["form"].errors
    for shown in (before, advice_on(unit.analyst, case)):
        with pytest.raises(InputError):
            decide(unit.analyst, shown, barred, "Anyway.")
    assert not case.decisions.exists()


def test_analysts_list_what_is_in_force_and_see_where_a_budget_is_why(unit, client_for):
    cases, analyst = open_team(unit), client_for(unit.analyst)
    adopt_plan(unit)
    Case.objects.filter(pk=cases["Damson"].pk).update(restricted=True, owner=unit.supervisor)
    refresh(Case.objects.all())
    rows = {row[1]: row for row in analyst.get(url("in-force")).context["rows"]}
    assert {name: row[-1] and row[-1].wanted for name, row in rows.items()} == {
        "ASH-1": None,
        "BIRCH-1": "Investigate",
        "CEDAR-1": None,
    }
    assert [row[1] for row in analyst.get(url("in-force"), {"show": "investigate"}).context["rows"]] == [
        "ASH-1"
    ]
    assert analyst.get(url("advice", cases["Birch"])).context["shortfall"].wanted == "Investigate"


def test_a_correction_cannot_put_a_forbidden_option_in_force(unit, case, analyst):
    row = unit.add_report(case, "option", "support")
    add_ruling(unit.supervisor, case, "investigate", "Out of proportion.", forbid=True)
    form = analyst.get(reverse("casework:correct", args=[case.pk, row.pk])).context["form"]
    assert dict(form.fields["value"].choices).keys() == give_policy(unit).definition.options.keys() - {
        "investigate"
    }


def test_the_list_in_force_does_not_wait_for_a_whole_unit(unit, client_for, monkeypatch):
    open_team(unit)
    monkeypatch.setattr("casebayes.web.panel.views.in_force.MOST_WHILE_WAITING", 1)
    stale = Case.objects.update(estimated_on=None)
    page = client_for(unit.analyst).get(url("in-force"))
    assert f"{stale - 1} cases are still being brought up to date" in page.text
