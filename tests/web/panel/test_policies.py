import random

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile

from casebayes.decision.policy import load_policy
from casebayes.errors import InputError
from casebayes.model import template_names
from casebayes.web.cases.services.activation import activate
from casebayes.web.catalogue.models import ModelVersion
from casebayes.web.panel.services.policies import (
    edit_policy,
    install_policies,
    live_policies,
    live_policy,
    policy_faults,
    value_at,
)
from tests.web.factories import WORKED_MODEL, at_once, template_model
from tests.web.panel.helpers import POLICY, filled, give_policy, url, words


@pytest.fixture
def boss(unit, client_for):
    give_policy(unit)
    return client_for(unit.supervisor)


def form_at(client, path):
    return filled(client.get(path).context["form"])


def test_templates_get_their_policies_once_and_edits_are_left_alone(unit):
    model = template_model("lone-actor")
    install_policies()
    edit_policy(unit.supervisor, model, {("resources", "investigators"): 9}, 1)
    install_policies()
    assert len(live_policies()) == len(template_names())
    assert model.policies.get(number=1).definition == load_policy("lone-actor")
    assert live_policy(model).definition.resources["investigators"] == 9


@pytest.mark.parametrize("name", template_names())
def test_forms_change_just_what_was_typed_and_keep_comments(name, unit, client_for):
    model, client, chance = template_model(name), client_for(unit.supervisor), random.Random(name)
    install_policies()
    for option in live_policy(model).definition.options:
        path = f"{url('edit-option', model)}?name={option}"
        form, before = client.get(path).context["form"], live_policy(model)
        assert client.post(path, filled(form)).status_code == 302
        assert live_policy(model) == before

        numbers = [ask.name for ask in form.keyed if len(ask.key) > 1]
        typed = {field: chance.choice(["", 0, 0.25, 3]) for field in chance.sample(numbers, 12)}
        assert client.post(path, filled(form) | typed).status_code == 302
        then, now = (each.definition.model_dump()["options"] for each in (before, live_policy(model)))
        for field, key in ((ask.name, ask.key) for ask in form.keyed):
            expected = typed.get(field, value_at(then[option], key))
            assert value_at(now[option], key) == (None if expected == "" and field in typed else expected)
        assert now | {option: None} == then | {option: None}
    assert "# Intrusion is greatest" in live_policy(model).text


def test_adding_and_removing_options_enquiries_and_resources(unit, boss):
    def send(path, **typed):
        response = boss.post(path, form_at(boss, path) | typed)
        assert response.status_code == 302, words(response)
        return live_policy(unit.model).definition

    policy = send(
        url("edit-settings", unit.model), new_resource="Mentor places", new_budget=4, review_days=30
    )
    assert (policy.resources["mentor_places"], policy.review_days) == (4, 30)
    typed = {"uses.mentor_places": 1, "rates.motivated.preparing": 0.7, "intrusion.default": 0.2}
    policy = send(url("edit-option", unit.model), label='Mentoring "Plus"', cost=0.5, **typed)
    assert list(policy.options) == ["routine_review", "support", "investigate", "mentoring_plus"]
    assert policy.options["mentoring_plus"].rates == {"motivated": {"preparing": 0.7}}
    policy = send(url("edit-enquiry", unit.model), label="Count calls", signal="calls", coverage=0.5)
    assert policy.enquiries["count_calls"].coverage == 0.5
    assert "support" not in send(f"{url('edit-option', unit.model)}?name=support", remove="").options
    assert "Mentor places 1" in words(boss.get(url("policy", unit.model)))
    assert "Support" in words(boss.get(url("policy", unit.model), {"version": 1}))


@pytest.mark.parametrize(
    ("route", "field", "amount"),
    [("edit-option", "label", "cost"), ("edit-settings", "new_resource", "new_budget")],
)
def test_a_name_in_another_script_cannot_be_added_twice(route, field, amount, unit, boss):
    path = url(route, unit.model)
    for figure in (1, 2):
        response = boss.post(path, form_at(boss, path) | {field: "Έλεγχος", amount: figure})
    assert live_policy(unit.model).number == 2
    assert field in response.context["form"].errors


@pytest.mark.parametrize(
    ("route", "field", "value", "message"),
    [
        ("edit-option?name=support", "cost", "-1", "at least 0"),
        ("edit-option?name=support", "cost", "nan", "Enter a number"),
        ("edit-option?name=support", "rates.motivated.preparing", "1e300", "at most 1,000"),
        ("edit-option", "label", "SUPPORT", "not in use"),
        ("edit-option", "label", "!!", "letters"),
        ("edit-enquiry?name=ask_the_venue", "credibility", "1.5", "at most 1"),
        ("edit-settings", "horizon_days", "", "Is required"),
        ("edit-settings", "review_days", "1.5", "whole number"),
        ("edit-settings", "name", "bell\x07", "control"),
        ("edit-settings", "new_resource", "field teams", "no other resource"),
    ],
)
def test_bad_values_are_shown_beside_their_fields(route, field, value, message, unit, boss):
    name, _, query = route.partition("?")
    path = f"{url(name, unit.model)}?{query}"
    extra = {"new_budget": 1} if field == "new_resource" else {}
    form = boss.post(path, form_at(boss, path) | {field: value, "comment": "Kept"} | extra).context["form"]
    assert message in form.errors[field][0]
    assert (form[field].value(), form["comment"].value()) == (value, "Kept")
    assert live_policy(unit.model).number == 1


def test_two_editors_are_merged_and_a_clash_needs_a_second_save(unit, boss):
    path = f"{url('edit-option', unit.model)}?name=support"
    drawn = form_at(boss, path)
    boss.post(path, drawn | {"cost": 2, "uses.analyst_hours": 7})
    boss.post(path, drawn | {"intrusion.default": 0.9})
    refused = boss.post(path, drawn | {"cost": 3})
    assert "changed this to 2" in refused.context["form"].errors["cost"][0]
    assert live_policy(unit.model).definition.options["support"].cost == 2

    assert boss.post(path, filled(refused.context["form"])).status_code == 302
    support = live_policy(unit.model).definition.options["support"]
    assert (support.cost, support.uses["analyst_hours"], support.intrusion["default"]) == (3, 7, 0.9)


def test_an_option_removed_meanwhile_comes_back_whole_or_not_at_all(unit, boss):
    path = f"{url('edit-option', unit.model)}?name=support"
    drawn = form_at(boss, path)
    boss.post(path, drawn | {"remove": ""})
    refused = boss.post(path, drawn | {"cost": 3})
    assert "has been removed" in words(refused)
    boss.post(path, filled(refused.context["form"]))
    support = live_policy(unit.model).definition.options["support"]
    assert (support.cost, support.uses) == (3, {"analyst_hours": 6})


def test_edits_at_the_same_moment_both_count(transactional_db, unit):
    give_policy(unit)
    at_once(
        lambda: edit_policy(unit.supervisor, unit.model, {("resources", "field_teams"): 2}, 1),
        lambda: edit_policy(unit.outsider, unit.model, {("resources", "analyst_hours"): 50}, 1),
    )
    assert live_policy(unit.model).definition.resources == {"analyst_hours": 50, "field_teams": 2}


def test_the_file_goes_out_and_comes_back(unit, boss):
    def upload(content, seen):
        return boss.post(
            url("edit-file", unit.model), {"seen": seen, "file": SimpleUploadedFile("p.toml", content)}
        )

    saved = boss.get(url("policy-file", unit.model)).getvalue()
    assert saved.decode() == POLICY
    from_notepad = b"\xef\xbb\xbf" + saved.replace(b"= 40\n", b"= 41\n").replace(b"\n", b"\r\n")
    assert upload(from_notepad, 1).status_code == 302
    assert live_policy(unit.model).text == POLICY.replace("= 40\n", "= 41\n")

    assert "did you mean 'motivated'" in words(
        upload(saved.replace(b"rates.motivated", b"rates.motivatd"), 2)
    )
    assert "not UTF-8" in words(upload(b"\xff\xfe\x00", 2))
    assert "line 1" in words(upload(b"format = \n", 2)).lower()
    late = upload(saved, 1)
    assert "saved version 2 while you were editing" in words(late)
    assert boss.post(url("edit-file", unit.model), filled(late.context["form"])).status_code == 302
    assert live_policy(unit.model).text == POLICY


def test_a_budget_that_now_differs_between_policies_is_pointed_out(unit, client_for):
    client, path = client_for(unit.supervisor), url("edit-settings", template_model("lone-actor"))
    install_policies()
    for investigators, differs in ((9, True), (3, False)):
        typed = form_at(client, path) | {"resources.investigators": investigators}
        assert ("different budgets" in words(client.post(path, typed, follow=True))) == differs


def test_a_model_with_no_policy_is_given_one_through_the_form(unit, client_for):
    client, path = client_for(unit.supervisor), url("edit-settings", unit.model)
    assert "has no policy" in words(client.get(url("policy", unit.model)))
    client.post(path, form_at(client, path))
    assert list(live_policy(unit.model).definition.options) == ["routine_review"]
    with pytest.raises(PermissionDenied):
        edit_policy(unit.analyst, unit.model, {("name",): "Mine"}, 1)


def test_a_model_version_that_would_break_the_policy_cannot_go_live(unit):
    give_policy(unit)
    text = WORKED_MODEL.replace("failed_attack", "foiled")
    version = ModelVersion.objects.create(model=unit.model, number=2, text=text)
    assert [fault.where for fault in policy_faults(version)] == ["options.investigate.rates.preparing"]
    assert policy_faults(unit.model.versions.get(number=1)) == []
    with pytest.raises(InputError, match="would break the live policy"):
        activate(unit.supervisor, version)
    edit_policy(
        unit.supervisor,
        unit.model,
        {("options", "investigate", "rates", "preparing", "failed_attack"): None},
        1,
    )
    activate(unit.supervisor, version)
