import json
from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps
from django.core import serializers
from django.utils import timezone

from casebayes.web.cases.attention import ReasonKind, raise_reason
from casebayes.web.cases.models import Case, Decision, Report
from casebayes.web.cases.services.lifecycle import edit_case
from casebayes.web.panel.models import AdoptedPlan
from casebayes.web.panel.services import adoption
from casebayes.web.panel.services.adoption import DissentingView, PlanChangedError, adopt
from casebayes.web.panel.services.archive import restore
from casebayes.web.panel.services.budgets import set_budgets
from casebayes.web.panel.services.dissents import ON_THE_PLAN_ALONE, WITHHELD
from casebayes.web.panel.services.policies import edit_policy
from casebayes.web.panel.services.proposals import gather
from casebayes.web.panel.services.rulings import add_ruling
from tests.reporting.reading import pdf_text
from tests.web.factories import at_once
from tests.web.panel.helpers import adopt_plan, filled, open_team, url, words


@pytest.fixture
def cases(unit):
    cases = open_team(unit)
    add_ruling(unit.supervisor, cases["Birch"], "investigate", "Birch was seen nearby.")
    return cases


def option_rows():
    return sorted(Report.objects.filter(signal="option").values_list("case__reference", "value"))


def words_in_pdf(response):
    return " ".join(pdf_text(response.getvalue(), "-layout").split())


def test_adoption_puts_the_plan_in_force_and_counts_a_pin_as_overruling(unit, cases):
    choices = gather(unit.supervisor, unit.team).plan().choices
    assert option_rows() == []
    adopt_plan(unit)
    assert option_rows() == sorted(choices.items())
    decided = {each.case.reference: (each.option, each.advised_option) for each in Decision.objects.all()}
    assert decided["BIRCH-1"] == ("investigate", "support")
    assert decided["ASH-1"] == ("support", "support")
    assert "CEDAR-1" not in decided

    adopt_plan(unit)
    assert (len(option_rows()), Decision.objects.count()) == (len(choices), len(decided))
    cases["Birch"].rulings.update(lifted_at=timezone.now())
    adopt_plan(unit)
    assert gather(unit.supervisor, unit.team).in_force("ASH-1") == "investigate"


def test_a_plan_that_steps_an_urgent_case_down_is_not_recorded_as_the_advice(unit, cases):
    unit.add_report(cases["Cedar"], "option", "support")
    raise_reason(cases["Cedar"], ReasonKind.RED_FLAG, 1, "Made a threat")
    adopt_plan(unit)
    decision = cases["Cedar"].decisions.get()
    assert decision.summary.startswith("Act now (plan: ")
    assert (decision.option == "support", decision.advised_option) == (False, "")


def test_a_stored_plan_comes_back_as_it_was_whatever_changes_later(unit, cases):
    adopt_plan(unit)
    unit.close_case(cases["Cedar"], "Moved away.")
    add_ruling(unit.supervisor, cases["Damson"], "support", "Asked for it.")
    proposed = gather(unit.supervisor, unit.team).plan(what_ifs=True)
    assert proposed.changes and proposed.displaced and proposed.near_misses  # noqa: PT018
    stored = adopt_plan(unit, [DissentingView("R. Lind", "Too few places.")])

    edit_policy(unit.supervisor, unit.model, {("options", "support"): None}, 1, despite_stoppages=True)
    unit.add_report(cases["Ash"])
    restored = restore(unit.auditor, AdoptedPlan.objects.get(pk=stored.pk))
    assert restored.whole
    assert replace(restored.plan, adoption=None) == proposed
    assert restored.plan.adoption.dissent == ("R. Lind: Too few places.",)


CHANGES = {
    "report": lambda unit, cases: unit.add_report(cases["Cedar"], value="no"),
    "new case": lambda unit, cases: unit.open_case(),
    "closure": lambda unit, cases: unit.close_case(cases["Cedar"], "Moved away."),
    "ruling": lambda unit, cases: add_ruling(unit.supervisor, cases["Cedar"], "support", "No.", forbid=True),
    "budget": lambda unit, cases: set_budgets(unit.supervisor, unit.team, {"analyst_hours": 41}, {}),
    "policy": lambda unit, cases: edit_policy(unit.supervisor, unit.model, {("review_days",): 80}, 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_adoption_is_refused_if_anything_changed_and_keeps_what_was_typed(change, unit, cases, boss):
    raise_reason(cases["Damson"], ReasonKind.RED_FLAG, 1, "Made a threat")
    path, dissent = url("adopt", unit.team), {"dissent0-by": "R. Lind", "dissent0-text": "Too few places."}
    drawn = filled(boss.get(path).context["form"]) | {"considered": "on"}
    CHANGES[change](unit, cases)
    refused = boss.post(path, drawn | dissent)
    assert "has changed since you looked" in words(refused)
    assert "Too few places." in refused.text
    assert (AdoptedPlan.objects.count(), option_rows()) == (0, [])

    again = filled(refused.context["form"]) | dissent
    assert "confirm that they have" in words(boss.post(path, again))
    assert "R. Lind: Too few places." in words(boss.post(path, again | {"considered": "on"}, follow=True))


def test_a_change_while_the_plan_is_being_worked_out_is_caught(unit, cases, monkeypatch):
    take_apart = adoption.take_apart

    def slowly(*arguments):
        unit.add_report(cases["Cedar"])
        return take_apart(*arguments)

    monkeypatch.setattr(adoption, "take_apart", slowly)
    with pytest.raises(PlanChangedError):
        adopt_plan(unit)


def test_of_two_supervisors_who_adopt_at_once_one_is_told(transactional_db, unit, cases):
    inputs = gather(unit.supervisor, unit.team)
    seal = inputs.seal(inputs.plan())

    def attempt():
        try:
            return bool(adopt(unit.supervisor, unit.team, seal))
        except PlanChangedError:
            return False

    assert sorted(at_once(attempt, attempt)) == [False, True]
    assert len(option_rows()) == len(cases)


def test_dissent_about_a_person_must_be_filed_under_their_case(unit, cases, boss):
    path = url("adopt", unit.team)
    drawn = filled(boss.get(path).context["form"]) | {"considered": "on", "dissent0-by": "R. Lind"}
    for text in ("ash madeup needs more.", "See ASH-1."):
        assert "is about case 'ASH-1'" in words(boss.post(path, drawn | {"dissent0-text": text}))
    drawn |= {"dissent0-text": "Ash Madeup needs more.", "dissent0-case": "ash-1"}
    assert "dissent1-by" in boss.post(path, drawn | {"add_dissent": ""}).text
    assert not AdoptedPlan.objects.exists()
    text = words(boss.post(path, drawn | {"dissent1-by": "P. Roy", "dissent1-text": "Rushed."}, follow=True))
    assert "R. Lind, on ASH-1: Ash Madeup needs more. P. Roy: Rushed." in text
    assert cases["Ash"].dissents.get().text.endswith("Ash Madeup needs more.")


@pytest.mark.parametrize("other", ["Birch Madeup", "birch", "BIRCH-1", "O'Birchley", "Silverbirch"])
def test_a_dissent_that_compares_people_is_read_only_by_those_who_see_both(other, unit, cases, client_for):
    for aliases in (["Silverbirch"], ["OBirchley"]):
        edit_case(
            unit.supervisor, cases["Birch"], Case.objects.get(reference="BIRCH-1").edits, aliases=aliases
        )
    Case.objects.filter(pk=cases["Birch"].pk).update(restricted=True, owner=unit.supervisor)
    text = f"Ash Madeup needs the place more than {other} does."
    stored = adopt_plan(unit, [DissentingView("R. Lind", text, "ASH-1")])
    file = client_for(unit.analyst).get(f"/cases/{cases['Ash'].pk}/plan/").text
    assert ("R. Lind" in file, "birch" in file.lower()) == (True, False)
    assert restore(unit.supervisor, stored).plan.adoption.dissent == (f"R. Lind, on ASH-1: {text}",)

    Case.objects.filter(pk=cases["Birch"].pk).update(team=unit.other_team)
    assert restore(unit.supervisor, stored).plan.adoption.dissent == (f"R. Lind, on ASH-1: {WITHHELD}",)
    assert text in restore(unit.auditor, stored).plan.adoption.dissent[0]


def test_the_upgrade_takes_comparisons_off_case_files(unit, cases):
    text = "Ash needs it more than Birch."
    stored = adopt_plan(unit, [DissentingView("R. Lind", text, "ASH-1")])
    safe = f"R. Lind, on the plan of 1 Jan 2026: {ON_THE_PLAN_ALONE}"
    cases["Ash"].dissents.update(text=safe.replace(ON_THE_PLAN_ALONE, text))
    migration = import_module("casebayes.web.panel.migrations.0002_keep_comparisons_off_case_files")
    migration.take_comparisons_off_case_files(apps, None)
    assert (cases["Ash"].dissents.get().text, stored.dissents.get().text) == (safe, text)

    cases["Ash"].dissents.update(by="")
    import_module("casebayes.web.panel.migrations.0004_credit_dissents").credit_dissents(apps, None)
    assert cases["Ash"].dissents.get().by == "R. Lind"


@pytest.mark.parametrize("name", ["Birch", "Ash"])
@pytest.mark.parametrize("erased", [True, False])
def test_an_erased_or_hidden_case_leaves_old_plans(name, erased, unit, cases, boss):
    case = cases[name]
    adopt_plan(unit)
    stored = adopt_plan(unit, [DissentingView("R. Lind", f"{name} worries me.", case.reference)])
    whole = restore(unit.supervisor, stored).plan
    (own,) = [each.expected_loss[each.option] for each in whole.cases if each.case == case.reference]
    if erased:
        case.subject.delete()
        rows = [row for model in apps.get_app_config("panel").get_models() for row in model.objects.all()]
        assert name.lower() not in json.dumps(serializers.serialize("python", rows), default=str).lower()
    else:
        Case.objects.filter(pk=case.pk).update(team=unit.other_team)
        assert restore(unit.auditor, stored).plan == whole

    part = restore(unit.supervisor, stored).plan
    assert part.expected_loss == pytest.approx(whole.expected_loss - own)
    assert sum(total.cases for total in part.options) == len(cases) - 1
    assert part.resources[1].used == (name != "Birch")
    shown = [words(boss.get(url("plan", stored))), words(boss.get(url("cases", unit.team)))]
    assert name.lower() not in words(boss.get(url("proposal", unit.team))).lower()
    shown.append(boss.get(url("plan-table", stored)).getvalue().decode())
    assert all("DAMSON-1" in text and name.lower() not in text.lower() for text in shown)
    assert "Part of the plan" in shown[0]


def test_the_plan_and_the_pack_print(unit, cases, boss, travel, client_for):
    stored = adopt_plan(unit, [DissentingView("R. Lind", "Too few places.")])
    text = words_in_pdf(boss.get(url("plan-pdf", stored)))
    assert f"Adopted by {unit.supervisor.name}" in text
    assert "BIRCH-1 Birch Madeup" in text
    assert client_for(unit.outsider).get(url("plan-pdf", stored)).status_code == 404

    travel(7)
    unit.add_report(cases["Damson"], "override", "preparing=1", note="Seen preparing.")
    unit.close_case(cases["Cedar"], "Moved away.")
    text = words_in_pdf(client_for(unit.supervisor).get(url("pack", unit.team)))
    proposed, _, rest = text.partition("4. What was decided last time")
    last_time, _, moved = rest.partition("5. What has moved")
    assert "R. Lind: Too few places." in last_time
    assert "Birch was seen nearby." in last_time
    assert "Largest rises: Case Then Now Caution DAMSON-1 Damson Madeup" in moved
    assert "Closed since then: Case CEDAR-1" in moved
    assert "CEDAR-1 Cedar Madeup Routine review No longer in the plan" in proposed
