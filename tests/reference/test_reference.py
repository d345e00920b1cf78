"""The reference is itself held to results that were worked out elsewhere."""

import csv
import json
import tomllib
from datetime import date, timedelta

import pytest

from tests import reference

START = date(2026, 1, 5)


def two_states(moving):
    moves = {"a": {"b": 1}, "b": {"a": 1}} if moving else {"a": {}, "b": {}}
    return {
        "period_days": 1,
        "default_credibility": 1,
        "states": {
            name: {"prior": 0.5, "next": to, "stay_days": 3.915230377942435} for name, to in moves.items()
        },
        "signals": {"says_a": {"kind": "binary", "given": {"a": 0.9, "b": 0.1}}},
    }


def daily(model, values):
    rows = [
        {"case": "c", "date": START + timedelta(day), "signal": "says_a", "value": value}
        for day, value in enumerate(values)
        if value
    ]
    return reference.assess(model, rows, START + timedelta(len(values) - 1))["c"]


@pytest.mark.parametrize("name", ["worked", "lives"])
def test_the_examples(examples, name):
    model = tomllib.loads((examples / f"{name}.toml").read_text())
    reports = list(csv.DictReader((examples / f"{name}.csv").read_text().splitlines()))
    expected = json.loads((examples / f"{name}.expected.json").read_text())
    cases = reference.assess(model, reports, date(2026, 6, 30))
    assert list(cases) == [result["case"] for result in expected]
    for result in expected:
        case = cases[result["case"]]
        assert case.states == pytest.approx(result["states"], rel=1e-9, abs=0)
        assert case.regimes == pytest.approx(result["regimes"], rel=1e-9, abs=0)
        assert case.risk(90) == pytest.approx(result["risk"], rel=1e-9)
        assert (case.risk_at_large(90) or 0) == pytest.approx(result.get("risk_at_large", 0), rel=1e-9)
        assert case.log_likelihood == pytest.approx(result["log_likelihood"], rel=1e-9)


def test_a_long_history_does_not_underflow():
    case = daily(two_states(moving=False), ["yes"] * 400 + ["no"] * 401)
    assert case.log_likelihood == pytest.approx(-963.8713906413, abs=1e-9)
    assert case.states == pytest.approx({"a": 0.1, "b": 0.9})


def test_smoothing():
    model = two_states(moving=True)
    model["states"]["a"]["prior"], model["states"]["b"]["prior"] = 0.7, 0.3
    case = daily(model, ["no", "no"])
    assert [case.smoothed[period]["b"] for period in case.periods] == pytest.approx([999 / 1090, 207 / 218])
