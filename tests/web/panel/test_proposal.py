import pytest
from django.utils import timezone

from casebayes import Pin, allocate, assess
from casebayes.decision.report.wording import amount
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.batches import import_rows
from casebayes.web.cases.services.estimates import invalidate
from casebayes.web.cases.services.frames import rows_frame
from casebayes.web.cases.services.reports import check_report
from casebayes.web.catalogue.models import Activation
from casebayes.web.catalogue.versions import add_version, live_version
from casebayes.web.core.auditlog.search import entries_about
from casebayes.web.panel.models import own_budgets
from casebayes.web.panel.services import beliefs
from casebayes.web.panel.services.policies import PanelStoppedError, edit_policy, live_policy, replace_policy
from casebayes.web.panel.services.proposals import gather
from casebayes.web.panel.services.rulings import add_ruling
from tests.reporting.reading import pdf_text
from tests.web.factories import WORKED_MODEL, days_ago, template_model
from tests.web.panel.helpers import POLICY, filled, open_team, url, words


@pytest.fixture
def cases(unit):
    return open_team(unit)


def from_the_reports(unit, **more):
    """The library's plan from the rows themselves, with nothing stored in between."""
    model = live_version(unit.model).definition
    assessment = assess(rows_frame(unit.team.cases.all()), model, as_of=timezone.localdate())
    return allocate(assessment, live_policy(unit.model).definition, **more)


def rule(boss, unit, case, option, kind="pin", reason="The panel’s view."):
    ruling = {"case": case, "kind": kind, "option": option, "reason": reason}
    return boss.post(url("proposal", unit.team), ruling, follow=True)


def test_the_plan_is_always_that_of_the_reports_as_they_now_stand(unit, cases, boss, travel):
    def imported():
        row = check_report(unit.analyst, cases["Damson"], date=days_ago(1), signal="map_searches", value="20")
        import_rows(unit.analyst, row)

    def new_version():
        text = WORKED_MODEL.replace("stay_days = 60", "stay_days = 30")
        Activation.objects.create(version=add_version(None, "worked", text))
        invalidate(Case.objects.all())

    losses = set()
    for change in (
        lambda: None,
        imported,
        lambda: unit.add_report(cases["Birch"], "adjust:pace", "2", note="Moving fast."),
        lambda: travel(30),
        new_version,
        lambda: unit.close_case(cases["Ash"], "Moved away."),
    ):
        change()
        shown, expected = gather(unit.supervisor, unit.team).plan(), from_the_reports(unit)
        assert shown.choices == expected.choices
        assert shown.expected_loss == pytest.approx(expected.expected_loss, rel=1e-12)
        losses.add(shown.expected_loss)
    assert len(losses) == 6


def test_a_pin_shows_its_cost_and_who_is_displaced_until_it_is_lifted(unit, cases, boss):
    assert "Who just missed out Case, nearest first Gets Missed Would have saved BIRCH-1 Birch" in words(
        boss.get(url("proposal", unit.team))
    )
    rule(boss, unit, "DAMSON-1", "support", "forbid")
    response = rule(boss, unit, " birch-1", "investigate", reason="<b>Seen</b> nearby")
    pins = [Pin("DAMSON-1", "support", "Why", forbid=True), Pin("BIRCH-1", "investigate", "Why")]
    cost = from_the_reports(unit, pins=pins).pins[1].cost
    assert cost > 0
    assert f"{amount(cost)} ASH-1 to support" in words(response)
    assert "<b>Seen" not in response.text
    assert "panel.read" in {entry.action for entry in entries_about(cases["Ash"].pk)}

    response = boss.post(url("lift", cases["Birch"], cases["Birch"].rulings.get()), follow=True)
    assert response.context["plan"].choices["ASH-1"] == "investigate"


def test_pins_that_cannot_fit_are_explained_and_can_be_lifted(unit, cases, boss):
    rule(boss, unit, "ASH-1", "investigate")
    response = rule(boss, unit, "CEDAR-1", "investigate")
    assert "2 needed, but the budget is 1 ('ASH-1' 1, 'CEDAR-1' 1)" in words(response)
    assert url("lift", cases["Cedar"], cases["Cedar"].rulings.get()) in response.text
    for name in ("cases", "budgets", "adopt", "meeting"):
        assert "No plan fits" in words(boss.get(url(name, unit.team)))
    assert "No plan fits" in pdf_text(boss.get(url("pack", unit.team)).getvalue())


def test_rulings_that_make_no_sense_are_refused_beside_the_field(unit, cases, boss):
    hidden = unit.open_case(team=unit.other_team, owner=unit.outsider)
    rule(boss, unit, "ASH-1", "support")
    for arguments, field, message in [
        (("ASH-1", "investigate"), "option", "Lift the earlier ruling first"),
        (("ASH-1", "support", "forbid"), "option", "both pinned and forbidden"),
        (("ASH-1", "support"), "option", "already been made"),
        (("BIRCH-1", "support", "pin", " "), "reason", "required"),
        ((hidden.reference, "support"), "case", "has no case"),
        (("NONE", "support"), "case", "has no case"),
    ]:
        assert message in rule(boss, unit, *arguments).context["form"].errors[field][0]
    assert len(gather(unit.supervisor, unit.team).rulings) == 1


def test_only_the_teams_own_supervisors_plan_for_it(unit, cases, client_for):
    cases["Ash"].readers.add(unit.outsider)
    outsider = client_for(unit.outsider)
    for name in ("meeting", "proposal", "cases", "budgets", "pack", "adopt"):
        assert outsider.get(url(name, unit.team)).status_code == 404
    assert outsider.post(url("lift", cases["Ash"], 1)).status_code == 404
    assert "nothing to share out" in words(outsider.get(url("home"), follow=True))


def test_cases_that_the_figures_cannot_speak_for_are_named(unit, cases, boss):
    unit.add_report(cases["Cedar"], "override", "disengaged=1", date=days_ago(0), note="Sure.")
    unit.open_case(reference="ELM-1", name="Elm Madeup", model=template_model("lone-actor"))
    assert "?show=weak" in boss.get(url("proposal", unit.team)).text
    weak = {
        row["reference"]: row for row in boss.get(url("cases", unit.team), {"show": "weak"}).context["rows"]
    }
    assert weak["DAMSON-1"]["referred"] == "Thin evidence"
    ((item, proposed, _),) = boss.get(url("meeting", unit.team)).context["items"]
    assert (item.case.reference, item.remarks, proposed) == ("ELM-1", ["No policy"], None)
    listed = words(boss.get(url("cases", unit.team), {"show": "option:investigate"}))
    assert "ASH-1" in listed
    assert "BIRCH-1" not in listed


def test_a_copy_of_a_model_keeps_its_own_policy_and_the_team_settles_the_budgets(unit, cases, boss):
    copy = add_version(None, "copy", WORKED_MODEL)
    Activation.objects.create(version=copy)
    replace_policy(
        unit.supervisor,
        copy.model,
        POLICY.replace("teams = 1\n", "teams = 3\n").replace("cost = 4.0", "cost = 4000"),
        0,
    )
    twin = unit.open_case(reference="TWIN-1", model=copy.model)
    unit.add_report(twin, "override", "preparing=1", note="Seen preparing.")
    assert "is 1 in one policy and 3 in another" in words(boss.get(url("proposal", unit.team)))

    boss.post(url("budgets", unit.team), {"field_teams": 3, "analyst_hours": 100})
    choices = gather(unit.supervisor, unit.team).plan().choices
    assert [choices[case] for case in ("ASH-1", "BIRCH-1", "TWIN-1")] == [
        "investigate",
        "investigate",
        "support",
    ]


def test_budgets_say_what_one_more_buys_and_two_editors_lose_nothing(unit, cases, boss):
    path = url("budgets", unit.team)
    response = boss.get(path)
    saves = from_the_reports(unit).resources[1].one_more_saves
    assert f"{amount(saves)} BIRCH-1 to investigate" in words(response)
    assert response.text.count("data-chart") == 2

    drawn = filled(response.context["form"])
    boss.post(path, drawn | {"field_teams": 2})
    boss.post(path, drawn | {"analyst_hours": 50})
    assert own_budgets(unit.team) == {"field_teams": 2, "analyst_hours": 50}
    refused = boss.post(path, drawn | {"field_teams": 0}).context["form"]
    assert "just made this 2" in refused.errors["field_teams"][0]
    boss.post(path, filled(refused))
    assert own_budgets(unit.team) == {"field_teams": 0, "analyst_hours": 50}
    assert "from 0 to" in boss.post(path, {"field_teams": -1}).context["form"].errors["field_teams"][0]
    boss.post(path, filled(boss.get(path).context["form"]) | {"field_teams": ""})
    assert own_budgets(unit.team) == {"analyst_hours": 50}


def test_too_many_old_figures_mean_a_wait_and_never_an_old_plan(unit, cases, boss, monkeypatch):
    monkeypatch.setattr(beliefs, "MOST_WHILE_WAITING", 3)
    invalidate(Case.objects.all())
    for path in (url("proposal", unit.team), url("adopt", unit.team), url("landscape")):
        assert "4 cases still to assess" in words(boss.get(path))
    sent = boss.post(url("adopt", unit.team), {"dissent0-text": "Too few places."})
    assert 'name="dissent0-text" value="Too few places."' in sent.text


@pytest.mark.parametrize(
    "change", [{("options", "support"): None}, {("horizon_days",): 30}, {("resources", "field_teams"): 5}]
)
def test_a_change_of_policy_does_not_silently_stop_another_teams_panel(change, unit, cases, client_for):
    copy = add_version(None, "copy", WORKED_MODEL)
    Activation.objects.create(version=copy)
    replace_policy(unit.supervisor, copy.model, POLICY, 0)
    unit.open_case(model=copy.model)
    add_ruling(unit.supervisor, cases["Ash"], "support", "Agreed.")
    with pytest.raises(PanelStoppedError, match=unit.team.name) as refused:
        edit_policy(unit.outsider, unit.model, change, 1)
    assert "ASH" not in str(refused.value)
    assert gather(unit.supervisor, unit.team).plan()

    edit_policy(unit.outsider, unit.model, change, 1, despite_stoppages=True)
    response = client_for(unit.supervisor).get(url("meeting", unit.team))
    assert response.context["problem"]
    assert f"was by {unit.outsider.name}" in words(response)


def test_sending_a_refused_change_of_policy_again_goes_ahead(unit, cases, boss):
    add_ruling(unit.supervisor, cases["Ash"], "support", "Agreed.")
    path = url("edit-option", unit.model) + "?name=support"
    refused = boss.post(path, filled(boss.get(path).context["form"]) | {"remove": ""})
    assert live_policy(unit.model).number == 1
    boss.post(path, filled(refused.context["form"]) | {"remove": ""})
    assert live_policy(unit.model).number == 2
