"""Editing a model's text, and the weights on its numbers."""

import tomllib

import pytest

from casebayes.errors import InputError
from casebayes.model import load_model, parse_model, template_names, template_text
from casebayes.model.editing import edit_text

TEXT = template_text("targeted-violence")


def comments(text):
    return [line[line.index("#") :] for line in text.splitlines() if "#" in line]


@pytest.mark.parametrize("name", template_names())
def test_setting_what_is_there_changes_nothing(name):
    text = template_text(name)
    assert edit_text(text, {(key,): value for key, value in tomllib.loads(text).items()}) == text


def test_keys_of_every_layout_are_set_and_comments_stay():
    changes = {
        ("description",): "Ours",
        ("states", "preparation", "phases"): 3,
        ("states", "preparation", "stay_weight"): 5,
        ("states", "grievance", "next"): {"ideation": 0.1, "planning": 0.9},
        ("signals", "motivation", "given", "settled"): [0.2] * 5,
        ("signals", "motivation", "given", "preparation"): [0.2] * 5,
        ("signals", "motivation", "weight"): {"settled": 7},
        ("regimes", "insider", "active", "study_target", "planning"): 0.2,
        ("regimes", "insider", "active", "voice_intent", "planning"): 0.2,
        ("regimes", "fast", "active", "voice_intent", "planning"): 0.2,
        ("tasks", "brood"): {"active": {"default": 0.1}},
        ("flags", "stale_days"): 30,
    }
    edited = edit_text(TEXT, changes)
    for key, value in changes.items():
        found = tomllib.loads(edited)
        for name in key:
            found = found[name]
        assert found == value, key
    assert comments(edited) == comments(TEXT)
    assert parse_model(edited).weight_of("signals", "motivation", "given", "settled") == 7


def test_a_new_key_goes_above_the_comments_on_the_next_table():
    edited = edit_text("[a.b]\nx = 1\n\n# About c\n[a.c]\n", {("a", "b", "y"): {"z": 2}, ("a", "b", "w"): 3})
    assert edited == "[a.b]\nx = 1\ny = { z = 2 }\nw = 3\n\n# About c\n[a.c]\n"


def test_removing_keys():
    edited = edit_text(TEXT, {("signals", "support"): None, ("source",): None, ("no", "such"): None})
    model = parse_model(edited)
    assert "support" not in model.signals
    assert model.source == ""


def test_a_number_is_not_a_table():
    with pytest.raises(InputError, match="period_days is not a table"):
        edit_text(TEXT, {("period_days", "x"): 1})


def test_a_parts_own_weight_comes_first():
    model = parse_model(edit_text(TEXT, {("signals", "threat_made", "weight"): {"on": 3}}))
    assert model.weight_of("signals", "threat_made", "given", "on") == 3
    assert model.weight_of("signals", "threat_made", "given", "off") == 1000
    assert model.weight_of("regimes", "insider", "active", "study_target", "preparation") == 30
    assert load_model("lone-actor").weight_of("states", "immune", "stay_days") == 15


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (("weights", "stays"), 0, "weights.stays: is 0; expected at least 0.01"),
        (("weights", "stays"), {"planing": 4}, "did you mean 'planning'"),
        (("weights", "stay"), 4, "did you mean 'stays'"),
        (("tasks", "study_target", "weight"), {"settled": 4}, "unknown entry 'settled'"),
        (("signals", "threat_made", "weight"), "high", "expected a number"),
    ],
)
def test_faulty_weights(key, value, message):
    with pytest.raises(InputError, match=message):
        parse_model(edit_text(TEXT, {key: value}))


def test_the_comments_above_a_heading_stay_with_it():
    text = "[states.a]\nprior = 1\n\n[states.b]\nprior = 0\n\n# The tasks\n[tasks.c]\n"
    assert edit_text(text, {("states", "b"): None}) == "[states.a]\nprior = 1\n\n# The tasks\n[tasks.c]\n"
    added = edit_text(text, {("states", "d", "prior"): 0, ("states", "d", "harm"): 2})
    assert added.endswith("prior = 0\n\n[states.d]\nprior = 0\nharm = 2\n\n# The tasks\n[tasks.c]\n")
