import pytest

from casebayes.errors import InputError
from casebayes.model.instrument import example_text, parse_instrument


def test_the_example_is_written_out_and_passes_its_check(run, tmp_path):
    file = tmp_path / "ours.toml"
    assert run("instrument", "new", "--out", file).status == 0
    assert run("instrument", "check", file, "--format", "json").json["items"] == 8
    file.write_text(example_text().replace('scale = "seen"', 'scale = "sean"', 1))
    finished = run("instrument", "check", file, "--format", "json")
    assert finished.status == 2
    assert finished.json["faults"] == [
        {"key": "items.dwelling.scale", "problem": "unknown scale 'sean'; did you mean 'seen'?"}
    ]


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ('"none", "weak"', '"Unknown", "weak"', "scales.strength.levels"),
        ('"none", "weak"', '"weak", "Weak"', "scales.strength.levels"),
        ('"none", "weak", "firm"', '"firm"', "scales.strength.levels"),
        ('"none", "weak"', '0, "weak"', "scales.strength.levels[1]"),
        ("{ absent =", "{ missing =", "scales.seen.wording"),
        ('conclusion = "attention"', 'conclusion = "total"', "conclusion"),
        ("critical = true", "weight = 2", "items.deadline.weight"),
        ("Keeps returning to the dispute", "Religion", "items.dwelling"),
        ("Lantern review (fictional)", " ", "name"),
    ],
)
def test_a_fault_is_named_by_its_key(old, new, key):
    with pytest.raises(InputError) as refusal:
        parse_instrument(example_text().replace(old, new))
    assert [fault.where for fault in refusal.value.faults] == [key]
