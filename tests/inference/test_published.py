"""Results from an independent implementation, and from R's msm on real patients."""

import json

import polars as pl
import pytest

import casebayes
from casebayes.evidence import Histories, read_reports, views_of
from casebayes.inference import Engine, smooth


def test_worked_example(examples):
    assessment = casebayes.assess(examples / "worked.csv", examples / "worked.toml", as_of="2026-06-30")
    expected = json.loads((examples / "worked.expected.json").read_text())
    assert assessment.cases == [case["case"] for case in expected]
    for case, result in zip(expected, assessment, strict=True):
        for key in ("states", "regimes", "risk", "log_likelihood"):
            assert getattr(result, key) == pytest.approx(case[key], rel=1e-9, abs=0), (result.case, key)


def test_cav_log_likelihood_is_msms(outside):
    assessment = casebayes.assess(outside / "cav.csv", outside / "cav.toml", as_of="2026-06-30")
    assert len(assessment) == 622
    assert -2 * assessment.to_polars()["log_likelihood"].sum() == pytest.approx(4175.513977128, abs=1e-8)


def test_cav_smoothed_probabilities_are_msms(outside):
    model = casebayes.load_model(outside / "cav.toml")
    reports = read_reports(outside / "cav.csv", model)
    expected = pl.read_csv(
        outside / "cav.smoothed.csv", schema_overrides={"case": pl.String}, try_parse_dates=True
    )
    assert expected["case"].n_unique() == 20
    for (case,), visits in expected.group_by("case"):
        views = views_of([reports.number_of(case)], visits["date"].to_physical().max())
        smoothed = smooth(Engine.of(model), Histories(reports, views).evidence())
        assert smoothed == pytest.approx(visits.select(*model.states).to_numpy(), abs=1e-9)
