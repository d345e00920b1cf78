"""Fitting: published results, known truths, conjugate cases and the faults that peers' users meet."""

import math
import tomllib

import numpy as np
import polars as pl
import pytest

import casebayes
from casebayes.errors import InputError
from casebayes.model import build_model, parse_model, template_text
from casebayes.reporting.document import to_html
from tests import tiny
from tests.fitting.examples import AS_OF, simulated, true_values, variant, wrong
from tests.reference.generators import random_problem

SEEN_EXACTLY = {"second": tiny.binary(a=0.0, b=1.0)}
COIN = tiny.model({"only": {"prior": 1.0}}, {"sign": tiny.binary(only=0.2)}, weights={"signals": 30})
TOSSES = tiny.reports(*((day, "sign", "yes" if day < 12 else "no") for day in range(20)))


def by_key(fit):
    return {".".join(one.key): one for one in fit.estimates}


def test_cav_is_msms(outside, run, tmp_path):
    out = tmp_path / "fitted.toml"
    done = run(
        "fit",
        outside / "cav.csv",
        "--model",
        outside / "cav.toml",
        "--out",
        out,
        "--max-likelihood",
        "--format",
        "json",
    )
    assert (done.status, done.json["converged"]) == (0, True)
    assert -2 * done.json["log_likelihood"] == pytest.approx(3973.993125, abs=1e-4)
    rates, errors = (
        365 * np.array([(rate["per_day"], rate["standard_error"]) for rate in done.json["rates"]]).T
    )
    assert rates == pytest.approx([0.098571, 0.046739, 0.201264, 0.062142, 0.367149], abs=2e-5)
    assert errors == pytest.approx([0.0079, 0.0048, 0.0286, 0.0205, 0.0488], abs=5e-5)
    again = casebayes.assess(outside / "cav.csv", out, as_of="2026-06-30").to_polars()["log_likelihood"].sum()
    assert again == pytest.approx(done.json["log_likelihood"], rel=1e-12)


def test_a_weight_is_a_sample_size():
    fit = casebayes.fit(TOSSES, COIN)
    (estimate,) = fit.estimates
    assert estimate.value == pytest.approx((30 * 0.2 + 12) / 50, rel=1e-6)
    assert fit.model.weight_of("signals", "sign", "given", "only") == 50
    (estimate,) = casebayes.fit(TOSSES, COIN, max_likelihood=True).estimates
    assert (estimate.value, estimate.standard_error) == pytest.approx((0.6, math.sqrt(0.24 / 20)), rel=1e-5)


def test_known_numbers_are_recovered_and_intervals_cover():
    truth, covered = true_values(), []
    for seed in range(5):
        fit = casebayes.fit(simulated(120, seed), wrong(), max_likelihood=True)
        assert fit.converged
        for one in fit.estimates:
            assert abs(one.value - truth[one.key]) < 4.5 * one.standard_error, one
            covered.append(one.interval[0] < truth[one.key] < one.interval[1])
    assert 0.82 < np.mean(covered) < 0.97


@pytest.mark.parametrize("period_days", [1, 73, 365])
def test_the_time_unit_does_not_matter(period_days):
    states = {"a": {"prior": 1.0, "stay_days": 100, "next": {"b": 1.0}}, "b": {}}
    reports = pl.concat(
        tiny.reports((0, "second", "no"), (365, "second", end), case=end) for end in ("yes", "no")
    )
    fit = casebayes.fit(
        reports, tiny.model(states, SEEN_EXACTLY, period_days=period_days), max_likelihood=True
    )
    assert fit.converged
    assert 365 / fit.model.states["a"].stay_days == pytest.approx(math.log(2), rel=1e-5)
    assert -2 * fit.log_likelihood == pytest.approx(2.7725887, abs=1e-7)


@pytest.mark.parametrize("order", [("yes", "no"), ("no", "yes")])
def test_cases_are_not_joined_end_to_end(order):
    states = {name: {"prior": 0.5, "stay_days": 4, "next": {other: 1.0}} for name, other in ("ab", "ba")}
    reports = pl.concat(
        tiny.reports(*((day, "second", seen) for day in range(20)), case=seen) for seen in order
    )
    fit = casebayes.fit(reports, tiny.model(states, SEEN_EXACTLY), max_likelihood=True)
    assert fit.converged
    assert min(state.stay_days for state in fit.model.states.values()) > 1e4
    assert {one.basis for one in fit.estimates} == {"at_limit"}
    assert "ran to never or always" in to_html(fit.to_document())


@pytest.mark.parametrize("max_likelihood", [False, True])
@pytest.mark.parametrize("weight", [0.01, 1, 1e9])
def test_zeros_stay_zero_and_a_state_never_visited_is_named(max_likelihood, weight):
    states = {
        "a": {"prior": 0.9, "stay_days": 9, "next": {"b": 1.0, "c": 0.0}},
        "b": {"stay_days": 9, "next": {"a": 1.0}},
        "c": {"prior": 0.1, "stay_days": 9, "next": {"a": 0.4, "b": 0.6}},
    }
    given = {"a": [0.8, 0.2, 0.0, 0.0], "b": [0.1, 0.9, 0.0, 0.0], "c": [0.0, 0.0, 0.5, 0.5]}
    signals = {"sign": {"kind": "category", "levels": list("wxyz"), "given": given}}
    model = tiny.model(states, signals, weights=dict.fromkeys(("stays", "next", "signals"), weight))
    reports = tiny.reports(*((day, "sign", seen) for day, seen in enumerate("wwwwxwwxxxxwxxxwwwwwxxxx")))
    fit = casebayes.fit(reports, model, max_likelihood=max_likelihood)
    assert fit.converged
    assert fit.model.states["a"].next == {"b": 1.0, "c": 0.0}
    assert fit.model.signals["sign"].given["a"][2:] == [0, 0]
    assert fit.model.states["c"] == model.states["c"]
    assert {key for key, one in by_key(fit).items() if one.basis == "no_data"} == {
        *("states.c.stay_days", "states.c.next.a", "states.c.next.b"),
        *("signals.sign.given.c.y", "signals.sign.given.c.z"),
    }


def test_numbers_that_trade_against_each_other_get_no_interval():
    signals = {"sign": {"kind": "binary", "tasks": ["job"], "given": {"on": 0.8, "off": 0.1}}}
    model = tiny.model({"only": {"prior": 1.0}}, signals, tasks={"job": {"active": {"only": 0.3}}})
    fit = casebayes.fit(TOSSES, model, max_likelihood=True)
    assert fit.log_likelihood == pytest.approx(12 * math.log(0.6) + 8 * math.log(0.4))
    assert [(one.basis, one.interval) for one in fit.estimates] == [("undetermined", None)] * 3


def test_states_that_start_alike_are_pulled_apart():
    model = tiny.model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, {"sign": tiny.binary(a=0.5, b=0.5)})
    rows = [
        [(day, "sign", "yes" if (day < 2) == case % 2 else "no") for day in range(10)] for case in range(8)
    ]
    fit = casebayes.fit(
        pl.concat(tiny.reports(*own, case=str(at)) for at, own in enumerate(rows)), model, max_likelihood=True
    )
    assert fit.converged
    assert sorted(one.value for one in fit.estimates) == pytest.approx([0.2, 0.8], abs=0.03)


def test_a_likelihood_with_no_peak_says_so():
    signals = {"score": {"kind": "measure", "given": {"only": {"mean": 0.0, "sd": 1.0}}}}
    fit = casebayes.fit(
        tiny.reports((0, "score", 0)), tiny.model({"only": {"prior": 1.0}}, signals), max_likelihood=True
    )
    assert not fit.converged
    assert "no peak" in fit.problem


def test_running_out_of_steps_is_not_convergence():
    fit = casebayes.fit(simulated(60, 0), wrong(), max_steps=2)
    assert not fit.converged
    assert "limit of 2 steps" in fit.problem
    assert "did not converge" in fit.model.source


@pytest.mark.parametrize("max_likelihood", [False, True])
def test_a_mistyped_row_is_named(max_likelihood):
    reports = simulated(100, 1).with_columns(pl.col("value").cast(pl.String))
    assert casebayes.fit(reports, variant(), max_likelihood=max_likelihood).dominant_rows == []
    place = (reports["signal"] == "score").arg_true()[50]
    reports[place, "value"] = "140"
    (row,) = casebayes.fit(reports, variant(), max_likelihood=max_likelihood).dominant_rows
    assert (row.row, row.value, row.key[1]) == (place + 2, "140", "score")


def test_what_is_learned_and_held():
    reports = simulated(30, 2)
    usual = casebayes.fit(reports, variant())
    assert usual.model.regimes == variant().regimes
    assert usual.model.states["calm"].prior == 0.6
    fit = casebayes.fit(
        reports, variant(), learn="prior, regimes,pace", hold=["signals", "states.keen", "tasks"]
    )
    assert {one.sort for one in fit.estimates} == {"prior", "regimes", "pace", "stays"}
    assert fit.model.signals == variant().signals
    assert fit.model.states["keen"].next == variant().states["keen"].next
    assert casebayes.fit(reports, variant(), hold="stays,next,tasks,signals").model == variant()
    with pytest.raises(InputError, match=r"did you mean 'signals\.calls'"):
        casebayes.fit(reports, variant(), hold="signals.call")


def test_the_written_file_keeps_its_comments_and_is_the_fitted_model():
    reports = casebayes.simulate("targeted-violence", 5, 100, 0, AS_OF).reports
    steps = []
    fit = casebayes.fit(
        reports, "targeted-violence", learn="prior,regimes,pace", progress=lambda done, _: steps.append(done)
    )
    comments = [
        [line[line.index("#") :] for line in text.splitlines() if "#" in line]
        for text in (template_text("targeted-violence"), fit.to_toml())
    ]
    assert comments[0] == comments[1]
    assert parse_model(fit.to_toml()) == fit.model
    assert fit.model.illustrative
    assert steps == sorted(steps)
    assert 0 < steps[-1] <= 1
    assert fit.to_polars().height == len(fit.to_dict()["estimates"])


@pytest.mark.parametrize("seed", range(4, 10))
def test_any_model_fits_to_a_valid_one(seed):
    problem = random_problem(seed, cases=5)
    model, reports = build_model(problem.model), pl.DataFrame(problem.reports)
    fit = casebayes.fit(reports, model, max_likelihood=seed % 2, keep_interventions=True, max_steps=300)
    assert fit.log_likelihood >= fit.log_likelihood_before - 1e-4
    assert build_model(tomllib.loads(fit.to_toml())) == fit.model
    assert fit.to_document().blocks


def test_an_impossible_history_is_named_and_left_out(run, tmp_path):
    states = {"a": {"prior": 1.0, "stay_days": 3, "next": {"b": 1.0}}, "b": {}}
    model = tmp_path / "model.toml"
    model.write_text(
        casebayes.fit(tiny.reports((0, "second", "no")), tiny.model(states, SEEN_EXACTLY)).to_toml()
    )
    bad = tiny.reports((0, "second", "no"), (1, "second", "yes"), (2, "second", "no"), case="bad")
    pl.concat([bad, tiny.reports((0, "second", "no"), (2, "second", "yes"))]).write_csv(tmp_path / "r.csv")
    done = run(
        "fit", tmp_path / "r.csv", "--model", model, "--out", tmp_path / "out.toml", "--format", "json"
    )
    assert done.status == 1
    assert [(row["row"], row["case"]) for row in done.json["impossible_rows"]] == [(4, "bad")]
    assert done.json["used"]["cases"] == 1
    with pytest.raises(InputError, match="row 4"):
        casebayes.fit(bad, model)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--out", "worked.toml"], "would overwrite"),
        (["--out", "nowhere/new.toml"], "no folder"),
        (["--out", "new.toml", "--level", "90"], "such as 0.9"),
        (["--out", "new.toml", "--as-of", "1990-01-01"], "no histories"),
    ],
)
def test_bad_settings(run, examples, tmp_path, monkeypatch, more, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "worked.toml").write_text((examples / "worked.toml").read_text())
    done = run("fit", examples / "worked.csv", "--model", "worked.toml", *more)
    assert (done.status, message in done.err) == (2, True), done.err


def test_a_fit_prints_its_estimates_and_has_the_covariance_of_a_multinomial():
    signal = {"kind": "category", "levels": ["a", "b", "c"], "given": {"only": [0.4, 0.4, 0.2]}}
    model = tiny.model({"only": {"prior": 1.0}}, {"rated": signal})
    rows = tiny.reports(*((day, "rated", level) for day, level in enumerate("a" * 10 + "b" * 6 + "c" * 4)))
    fit, shares = casebayes.fit(rows, model, max_likelihood=True), np.array([0.5, 0.3, 0.2])
    assert fit.covariance == pytest.approx((np.diag(shares) - np.outer(shares, shares)) / 20, rel=1e-3)
    key, *figures, _ = str(fit).splitlines()[-1].split()
    last = fit.estimates[-1]
    assert key == "signals.rated.given.only.c"
    assert list(map(float, figures)) == pytest.approx(
        [0.2, 0.2, last.standard_error, *last.interval], rel=1e-3
    )
