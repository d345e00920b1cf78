"""Faults that users of other hidden Markov libraries have met, each with the right answer."""

import math
from dataclasses import replace

import numpy as np
import pytest

import casebayes
from casebayes.evidence import Histories, read_reports, views_of
from casebayes.evidence.rows import day_of
from casebayes.inference import Engine, filter_histories, smooth
from casebayes.inference.arithmetic import normalise
from tests.tiny import binary, day, model, reports

STAY = 3.915230377942435  # makes the step matrix [[.8, .2], [.2, .8]]
NAMES_SECOND = {"seen": binary(first=0.1, second=0.9)}


def switching(first=0.5):
    return model(
        {
            "first": {"prior": first, "stay_days": STAY, "next": {"second": 1}},
            "second": {"prior": 1 - first, "stay_days": STAY, "next": {"first": 1}},
        },
        NAMES_SECOND,
    )


def absorbing(second=0.5, signals=NAMES_SECOND, **keys):
    return model({"first": {"prior": 1 - second}, "second": {"prior": second}}, signals, **keys)


def daily(*values):
    return reports(*((offset, "seen", value) for offset, value in enumerate(values) if value is not None))


@pytest.mark.parametrize("period_days", [1, 7, 3650])
def test_underflow_that_rescaling_does_not_cure(period_days):
    assessment = casebayes.assess(
        daily(*["no"] * 400, *["yes"] * 401), absorbing(period_days=period_days), as_of=day(800)
    )
    assert assessment["c"].log_likelihood == pytest.approx(-963.8713906413, abs=1e-9)
    assert assessment["c"].states == pytest.approx({"first": 0.1, "second": 0.9})
    assert assessment.explain("c").hindsight["state:second"].to_numpy() == pytest.approx(0.9)


def test_underflow_within_one_report():
    far_apart = {"first": {"mean": 0, "sd": 1}, "second": {"mean": 100, "sd": 1}}
    seen = absorbing(signals={"seen": {"kind": "measure", "given": far_apart}})
    result = casebayes.assess(daily(0, 100), seen, as_of=day(1))["c"]
    assert result.states == pytest.approx({"first": 0.5, "second": 0.5})
    assert result.log_likelihood == pytest.approx(-5000 - math.log(2 * math.pi))


def test_underflow_within_one_gap():
    fleeting = model(
        {"first": {"prior": 1, "stay_days": 1, "next": {"second": 1}}, "second": {}},
        {"seen": binary(first=0, second=1)},
    )
    result = casebayes.assess(reports((0, "seen", "no"), (2000, "seen", "no")), fleeting, as_of=day(2000))[
        "c"
    ]
    assert result.log_likelihood == pytest.approx(-2000)


def test_each_reports_effect_survives_underflow():
    states = {
        "first": {"prior": 0.5},
        "second": {"prior": 0.5, "stay_days": 1e9, "next": {"harm": 1}},
        "harm": {"incident": True},
    }
    slow = model(states, {"seen": binary(default=0.1, second=0.9)})
    explanation = casebayes.assess(daily(*["no"] * 400, *["yes"] * 401), slow, as_of=day(800)).explain("c")
    without = np.array([report.risk_without for report in explanation.reports]) / 90e-9
    assert without == pytest.approx([81 / 82] * 400 + [0.5] * 401, rel=1e-5)


def test_impossible_evidence_names_its_row_and_spares_other_cases():
    one_way = model(
        {"first": {"prior": 1, "stay_days": STAY, "next": {"second": 1}}, "second": {}},
        {"seen": binary(first=0, second=1)},
    )
    table = daily("no", "yes", "no", "no").vstack(reports((0, "seen", "no"), case="sound"))
    assessment = casebayes.assess(table, one_way, as_of=day(3))
    assert assessment["c"].error.startswith("row 4 (seen = no, 2026-01-07)")
    assert assessment["c"].risk is None
    assert assessment["sound"].log_likelihood == pytest.approx(0, abs=1e-12)
    assert assessment.to_polars()["log_likelihood"].to_list() == [None, pytest.approx(0, abs=1e-12)]
    with pytest.raises(casebayes.InputError, match="row 4"):
        assessment.explain("c")


def test_zeros_in_the_smoother():
    chain = model(
        {
            "a": {"prior": 1, "stay_days": 1, "next": {"b": 1}},
            "b": {"stay_days": 1, "next": {"c": 1}},
            "c": {},
        },
        {"seen": binary(a=0.1, b=0.5, c=0.9)},
    )
    engine = Engine(chain)
    # No continuous-time chain has this step, so it is put in by hand.
    engine.transitions = replace(
        engine.transitions, period=np.array([[[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]])
    )
    evidence = Histories(
        read_reports(daily("no", "yes", "yes"), chain), views_of([0], day_of(day(2)))
    ).evidence()
    assert np.exp(normalise(filter_histories(engine, evidence).final)[1]) == pytest.approx(0.171)
    expected = np.array([[1, 0, 0], [3 / 38, 35 / 38, 0], [1 / 76, 15 / 38, 45 / 76]])
    assert smooth(engine, evidence) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_missing_step_still_passes():
    result = casebayes.assess(daily("no", None, "yes"), switching(), as_of=day(2))["c"]
    assert math.exp(result.log_likelihood) == pytest.approx(0.1924)


def test_the_first_report_counts():
    explanation = casebayes.assess(daily("yes", "yes"), switching(first=0.7), as_of=day(1)).explain("c")
    assert explanation.hindsight["state:second"].to_list() == pytest.approx([999 / 1090, 207 / 218])


@pytest.mark.parametrize(
    ("values", "expected"), [(["yes", "yes"], 0.45), (["yes"], 1 / 12), (["yes", "no"], 0.01)]
)
def test_two_like_reports_are_two_reports(values, expected):
    table = reports(*((0, "seen", value) for value in values))
    assert casebayes.assess(table, absorbing(0.01), as_of=day(0))["c"].states["second"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("period_days", [1, 73, 365])
def test_the_time_unit_does_not_matter(period_days):
    halving = model(
        {"first": {"prior": 1, "stay_days": 365 / math.log(2), "next": {"second": 1}}, "second": {}},
        {"seen": binary(first=0, second=1)},
        period_days=period_days,
    )
    moved, stayed = (reports((0, "seen", "no"), (365, "seen", last), case=last) for last in ("yes", "no"))
    assessment = casebayes.assess(moved.vstack(stayed), halving, as_of=day(365))
    assert -2 * assessment.to_polars()["log_likelihood"].sum() == pytest.approx(2.7725887)
