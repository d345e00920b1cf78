from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import casebayes
from casebayes.errors import InputError
from casebayes.model import Signal, build_model, load_model, template_names
from casebayes.simulation import simulate
from casebayes.simulation.draws import Categorical, branch, case_keys, uniform
from casebayes.simulation.values import draw_values

AS_OF = date(2026, 6, 30)


@pytest.fixture(scope="module")
def model(examples):
    return load_model(examples / "worked.toml")


def draw(model, cases=200, days=400, seed=1, **settings):
    return casebayes.simulate(model, cases, days, seed, AS_OF, **settings)


def test_a_case_is_the_same_however_the_run_is_split(model, monkeypatch):
    whole = draw(model, stagger_days=100)
    tables = {name: getattr(whole, name) for name in ("reports", "truth", "paths")}
    monkeypatch.setattr(simulate, "_BATCH_CASE_PERIODS", 2000)
    parts = [draw(model, 70, stagger_days=100), draw(model, 130, stagger_days=100, first_case=71)]
    for name, table in tables.items():
        assert_frame_equal(pl.concat(getattr(part, name) for part in parts), table, check_exact=True)
    assert not draw(model, seed=2, stagger_days=100).truth.equals(whole.truth)


def test_reporting_one_signal_more_changes_nothing_else(model):
    usual, more = draw(model), draw(model, rates={"Calls": 1})
    assert_frame_equal(usual.truth, more.truth)
    assert_frame_equal(*(one.reports.filter(pl.col("signal") != "calls") for one in (usual, more)))
    assert more.reports.filter(signal="calls").height == more.paths.height
    assert usual.reports.filter(signal="calls").height == pytest.approx(usual.paths.height / 4, rel=0.05)


def test_rows_lie_between_the_opening_and_the_last_day(model):
    drawn = draw(model, 1000, days=30, stagger_days=29)
    assert set(drawn.truth["opened"]) == {AS_OF - timedelta(back) for back in range(30)}
    assert (
        drawn.reports.join(drawn.truth, on="case")
        .select(pl.col("date").is_between("opened", AS_OF).all())
        .item()
    )
    assert_frame_equal(drawn.reports, drawn.reports.sort("case", "date", maintain_order=True))


def test_the_tables_tell_one_story(model):
    drawn = draw(model, 3000, rate=0)
    week = pl.col("date").dt.truncate("1w")
    incidents = drawn.reports.filter(signal="incident").select("case", week, state="value")
    assert incidents.height == drawn.truth["incidents"].sum() > 20
    assert_frame_equal(incidents, drawn.paths.filter("incident").select("case", week, "state"))
    hidden = ["case", "regime", "state"]
    assert_frame_equal(drawn.paths.filter(date=AS_OF).select(hidden), drawn.truth.select(hidden))


def test_counting_once_drops_no_report(model):
    drawn = draw(model, rate=0, rates={"motivation": 1})
    gaps = drawn.reports.filter(signal="motivation").select(pl.col("date").diff().over("case")).to_series()
    assert gaps.min() == timedelta(180)
    counted = casebayes.assess(drawn.reports, model, as_of=AS_OF).to_polars()["counted_reports"]
    assert counted.sum() == len(gaps)


def test_sources(model):
    assert set(draw(model).reports["grade"]) == {None, *model.grades}
    shares = draw(model, grades=["1a", "1A", "1A", "3D"]).reports["grade"].drop_nulls()
    assert (shares == "1A").mean() == pytest.approx(0.75, abs=0.02)
    assert set(draw(model, credibility=0.3).reports["credibility"]) == {None, 0.3}
    assert set(draw(model.model_copy(update={"grades": {}})).reports["grade"]) == {None}


def test_other_rates_share_the_same_luck(model):
    rarer = model.to_dict()
    rarer["states"]["preparing"]["stay_days"] *= 2
    usual, tried = (draw(one, 3000, rate=0).paths for one in (model, build_model(rarer)))
    prepared = usual.filter(state="preparing")["case"].implode()
    assert not usual.equals(tried)
    same = (usual["state"] == tried["state"]).filter(~usual["case"].is_in(prepared))
    assert same.mean() > 0.999


def test_draws_are_uniform_and_unrelated():
    keys = branch(case_keys(0, np.arange(20_000)), np.arange(3)[:, None])
    draws = np.vstack([uniform(keys, "a"), uniform(keys, "b"), uniform(case_keys(1, np.arange(20_000)), "a")])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    related = np.corrcoef(np.vstack([draws[:, 1:], draws[0, :-1]]))
    assert np.abs(related - np.eye(len(related))).max() < 0.03


def test_an_outcome_of_weight_zero_is_never_picked():
    choices = Categorical([[0, 0.1, 0, 0.2, 0], [0, 0, 1, 0, 0]])
    assert choices.pick(np.array([2.0**-53, 1 - 2.0**-53] * 2), np.array([0, 0, 1, 1])).tolist() == [
        1,
        3,
        2,
        2,
    ]


@pytest.mark.parametrize("mean", [0.01, 6, 255, 1e6])
@pytest.mark.parametrize("dispersion", [None, 0.05, 3])
def test_counts_are_their_distributions_quantiles(mean, dispersion):
    chance = np.random.default_rng(0).random(300)
    signal = Signal(kind="count", given={}, dispersion=dispersion)
    counts = draw_values(signal, [mean * 2], np.zeros(300, int), np.full(300, 0.5), chance)
    law = stats.nbinom(dispersion, dispersion / (dispersion + mean)) if dispersion else stats.poisson(mean)
    assert counts.tolist() == law.ppf(chance).tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cases": 0}, "cases: is 0"),
        ({"days": 2.5}, "days: is 2.5; expected a whole number"),
        ({"stagger_days": 400}, "from 0 to 399"),
        ({"rate": float("nan")}, "rate: is nan"),
        ({"rates": {"cals": 1}}, "did you mean 'calls'"),
        ({"rates": {"judgement:preparing": 1}}, "not a signal, task or circumstance"),
        ({"grades": ["9Z"]}, "'9Z' is not a grade"),
        ({"grades": ["1A"], "credibility": 1}, "one or the other"),
        ({"cases": 10**6}, "88,000,000 rows or periods; the limit"),
        ({"cases": 10**5, "rate": 1}, "34,900,000 rows or periods; the limit"),
    ],
)
def test_bad_settings_are_refused(model, settings, message):
    with pytest.raises(InputError, match=message):
        draw(model, **settings)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_assess_reads_what_the_command_writes(run, examples, model, tmp_path, ending):
    reports, common = tmp_path / f"reports.{ending}", ["--model", examples / "worked.toml", "--as-of", AS_OF]
    finished = run("simulate", *common, "--cases", 20, "--days", 100, "--seed", 1, "--out", reports)
    assert finished.status == 0
    assert "Cases: 20." in finished.out
    read = casebayes.assess(reports, model, as_of=AS_OF)
    direct = casebayes.assess(draw(model, 20, 100).reports, model, as_of=AS_OF)
    assert [case.risk for case in read] == pytest.approx([case.risk for case in direct], rel=1e-12)


@pytest.mark.parametrize("template", template_names())
def test_the_command_on_each_template_ends_today(run, tmp_path, template):
    out, truth, paths = (tmp_path / f"{name}.csv" for name in ("out", "truth", "paths"))
    options = ["--out", out, "--truth", truth, "--paths", paths, "--rate", 0.5, "--format", "json"]
    summary = run("simulate", "--model", template, "--cases", 30, "--days", 60, *options).json
    assert summary["as_of"] == pl.read_csv(paths)["date"].max() == str(date.today())
    assert summary["rows"] == pl.read_csv(out).height
    assessed = casebayes.assess(out, template)
    assert [case.case for case in assessed if not case.error] == pl.read_csv(truth)["case"].to_list()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rate", "calls=often"], "expected a chance"),
        (["--truth", "out.csv"], "different files"),
        (["--truth", "truth.doc"], "truth.doc"),
        (["--as-of", "someday"], "someday"),
    ],
)
def test_the_command_refuses_bad_options_and_writes_nothing(run, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    finished = run(
        "simulate", "--model", "lone-actor", "--cases", 2, "--days", 9, "--out", "out.csv", *options
    )
    assert finished.status == 2
    assert message in finished.err
    assert not list(tmp_path.iterdir())
