"""Results that an independent implementation worked out for the example files."""

import json

import pytest

import casebayes


@pytest.mark.parametrize("name", ["worked", "lives"])
def test_the_examples(examples, name):
    found = casebayes.assess(
        examples / f"{name}.csv", examples / f"{name}.toml", as_of="2026-06-30"
    ).to_dict()
    expected = json.loads((examples / f"{name}.expected.json").read_text())
    assert [case["case"] for case in found["cases"]] == [case["case"] for case in expected]
    for case, wanted in zip(found["cases"], expected, strict=True):
        for key in ("states", "regimes", "risk", "risk_at_large", "log_likelihood"):
            figure = pytest.approx(wanted[key], rel=1e-9, abs=1e-12) if key in wanted else None
            assert case[key] == figure, (case["case"], key)
