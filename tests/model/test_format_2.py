"""Event signals, regimes' scales and circumstances in the model file."""

from pathlib import Path

import pytest

from casebayes.errors import InputError
from casebayes.model import load_model, model_text, parse_model, template_names
from casebayes.model.editing import edit_text

LIVES = Path(__file__).parents[1] / "examples" / "lives.toml"


@pytest.mark.parametrize("source", [LIVES, *template_names()])
def test_to_toml_loads_as_the_same_model(source):
    model = load_model(source)
    assert parse_model(model.to_toml()) == model
    assert len(repr(model)) < 200


@pytest.mark.parametrize(
    ("key", "value", "where"),
    [
        ("format", 1, None),
        ("format", 3, None),
        ("signals.assault.given.settled", 0, None),
        ("signals.assault.once_per_days", 30, None),
        ("signals.assault.concealable", 0.5, None),
        ("signals.assault.given.fixated", 60, "signals.assault.most_per_period"),
        ("signals.calls.complete", True, None),
        ("signals.calls.incident", True, None),
        ("regimes.violent.scales.calls", 2, "regimes.violent.scales"),
        ("circumstances.custody.pace", 0, None),
        ("circumstances.hearing.rates.fixated.grave_attack", 2, "circumstances.hearing.rates.fixated"),
        ("circumstances.hearing.label", "Has a diagnosis", "circumstances.hearing"),
    ],
)
def test_a_fault_is_named_by_its_key(key, value, where):
    with pytest.raises(InputError) as refused:
        parse_model(edit_text(model_text(LIVES), {tuple(key.split(".")): value}))
    assert [fault.where for fault in refused.value.faults] == [where or key]
