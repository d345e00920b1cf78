import re
from pathlib import Path

import pytest

from casebayes.errors import InputError
from casebayes.model import (
    FlagLimits,
    Lookup,
    Model,
    Normal,
    Regime,
    Signal,
    State,
    Task,
    build_model,
    load_model,
    parse_model,
    template_names,
    template_text,
)


def test_the_worked_example_loads_in_file_order_with_defaults(examples):
    model = load_model(examples / "worked.toml")
    assert list(model.states) == ["disengaged", "motivated", "preparing", "attack", "failed_attack"]
    assert model.incident_states == ["attack", "failed_attack"]
    assert model.by_state(model.tasks["choose_place"].active) == [0.01, 0.05, 0.6, 0.01, 0.01]
    assert model.signals["hours_away"].given["on"] == Normal(mean=12, sd=4)
    assert model.states["failed_attack"].label == "failed attack"
    assert (model.watch_days, model.illustrative, model.flags.stale_days) == (90, False, 90)


def test_a_model_with_no_regimes_has_a_typical_one(outside):
    model = load_model(outside / "cav.toml")
    assert {name: regime.prior for name, regime in model.regimes.items()} == {"typical": 1}
    assert model.states["s4"].stay_days is None


def test_a_file_saved_on_windows_reads_the_same(examples, tmp_path):
    saved = tmp_path / "model.toml"
    saved.write_text((examples / "worked.toml").read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_model(saved) == load_model(examples / "worked.toml")


def test_another_encoding_is_refused_with_the_cause(tmp_path):
    saved = tmp_path / "model.toml"
    saved.write_text('format = 1\nname = "Café"', encoding="cp1252")
    with pytest.raises(InputError, match=r"not UTF-8 text \(line 2\)"):
        load_model(saved)


@pytest.mark.parametrize("name", ["lone_actor", "lone-actor.toml"])
def test_a_near_miss_suggests_the_template(name):
    with pytest.raises(InputError, match="did you mean 'lone-actor'"):
        load_model(name)


def test_a_file_comes_before_a_template_but_a_folder_does_not(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lone-actor").write_text((examples / "worked.toml").read_text())
    (tmp_path / "vehicle-attack").mkdir()
    assert load_model("lone-actor").name == "Worked example"
    assert load_model("vehicle-attack").name == "Vehicle attack"


@pytest.mark.parametrize("name", template_names())
def test_a_template_is_whole_and_described(name):
    text = template_text(name)
    model = parse_model(text)
    assert "# include" not in text
    assert model.illustrative
    assert build_model(model.to_dict()) == model
    assert all((state.prior > 0) != state.incident for state in model.states.values())
    for parts in (model.states, model.tasks, model.signals, model.regimes):
        assert all(part.description and part.label[0].isupper() for part in parts.values())
    for signal in model.signals.values():
        answers = [*signal.lookup.rows, *signal.lookup.columns] if signal.lookup else []
        assert set(signal.wording) == {*signal.levels, *answers}
        assert bool(signal.questionnaire) == bool(signal.once_per_days) == (signal.kind == "category")


@pytest.mark.parametrize("name", template_names())
def test_a_template_has_both_grading_schemes_and_three_kinds_of_regime(name):
    model = load_model(name)
    uk = {source + information for source in "123" for information in "ABCDE"}
    admiralty = {source + information for source in "ABCDEF" for information in "123456"}
    assert set(model.grades) == uk | admiralty
    assert model.default_credibility == model.grades["2D"] == model.grades["F6"]
    regimes = model.regimes.values()
    assert len(regimes) >= 3
    assert any(regime.pace != 1 for regime in regimes) or name == "stalking"
    assert any(regime.active for regime in regimes)
    assert any(regime.conceals for regime in regimes)


@pytest.mark.parametrize("name", ["lone-actor", "vehicle-attack"])
def test_the_published_graph_and_motivation_table(name):
    model = load_model(name)
    both, alone = "motivated_and_trained", "acting_alone"
    assert {state: set(model.states[state].next) - {"immune"} for state in model.states} == {
        "immune": {"radicalised"},
        "radicalised": {"motivated", "trained"},
        "motivated": {"radicalised", both},
        "trained": {both},
        both: {"trained", alone},
        alone: {both, *model.incident_states},
        **{incident: {alone} for incident in ("attack", "partial_attack", "failed_attack")},
    }
    assert all("immune" in state.next for state in model.states.values() if not state.dropout)
    lookup = model.signals["motivation"].lookup
    table = ["".join(level[1] for level in row) for row in lookup.table]
    assert table == ["000000", "001114", "001114", "001124", "002224", "002224", "002344", "004444"]
    assert lookup.flagged == ["a1 v4", "a1 v5", "a1 v6"]


def test_the_manual_gives_a_sound_example_and_every_key():
    manual = (Path(__file__).parents[2] / "docs/reference/model-file.md").read_text(encoding="utf-8")
    assert parse_model(manual.split("```toml")[1].split("```")[0]).incident_states == ["attack"]
    keys = {
        key
        for section in (Model, State, Task, Signal, Lookup, Regime, FlagLimits)
        for key in section.model_fields
    }
    assert {key for key in keys if not re.search(rf"`\[?{key}\b", manual)} == set()
