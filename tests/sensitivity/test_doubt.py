"""Credible intervals and the ranking of assumptions, against the engine and against closed forms."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

import casebayes
from casebayes.decision.policy import build_policy
from casebayes.evidence import Histories, read_reports, views_of
from casebayes.evidence.adjustments import Adjustments
from casebayes.evidence.rows import day_of
from casebayes.inference import Engine, filter_histories
from casebayes.inference.arithmetic import normalise
from casebayes.model import build_model
from casebayes.uncertainty.ensemble import Ensemble
from casebayes.uncertainty.lanes import LANES
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import groups_of
from tests import tiny
from tests.fitting.examples import AS_OF, simulated, variant
from tests.reference.generators import random_problem

STATES = {"calm": {"prior": 1.0, "stay_days": 400, "next": {"act": 1.0}}, "act": {"incident": True}}
HAZARD = tiny.model(STATES, weights={"stays": 6})


def check_ensemble(model, reports, as_of, adjustments=None, versions=3):
    read, space = read_reports(reports, model), ParameterSpace(model, groups_of(model))
    views = views_of(np.arange(len(read.cases)), day_of(as_of))
    evidence = Histories(read, views[Histories(read, views).has_rows]).evidence()
    plain = Ensemble(model, space.parameters(space.draw(versions, seed=0)))
    ensemble = plain.adjusted(adjustments or Adjustments())
    reruns = ensemble.run(evidence, ensemble.dynamics.risks_by_cell(60, [()])[0, ..., None])
    for at in range(versions):
        engine = Engine(model, plain.version(at)).adjusted(adjustments or Adjustments())
        beliefs, log_likelihoods = normalise(filter_histories(engine, evidence).final)
        assert reruns.log_likelihoods[:, at] == pytest.approx(log_likelihoods, rel=1e-9, abs=1e-12)
        assert reruns.expected[:, at, 0] == pytest.approx(
            engine.risk(beliefs, 60), rel=1e-9, abs=1e-140, nan_ok=True
        )


@pytest.mark.parametrize("seed", range(30))
def test_each_version_is_filtered_as_the_engine_would(seed):
    problem = random_problem(seed, cases=4)
    check_ensemble(build_model(problem.model), pl.DataFrame(problem.reports), problem.as_of)


@pytest.mark.parametrize("seed", range(30, 36))
def test_versions_may_fill_several_blocks_and_cases_several_batches(seed, monkeypatch):
    monkeypatch.setattr("casebayes.uncertainty.ensemble._ENTRIES_PER_BATCH", 500)
    problem = random_problem(seed, cases=4)
    check_ensemble(
        build_model(problem.model), pl.DataFrame(problem.reports), problem.as_of, versions=LANES + 3
    )


def test_versions_of_reports_on_tasks_that_together_pass_the_floor():
    model = casebayes.load_model("targeted-violence")
    signals = [name for name, signal in model.signals.items() if signal.tasks and signal.kind == "binary"]
    sure = model.to_dict() | {"default_credibility": 1.0}
    for name in signals:
        sure["signals"][name] |= {"given": {"off": 1e-40, "on": 0.5}, "weight": 1e12}
    reports = tiny.reports(*((day, name, "yes") for day in (0, 30) for name in signals))
    check_ensemble(build_model(sure), reports, tiny.day(40))


def test_versions_with_adjustments_and_long_gaps():
    reports = tiny.reports(
        (0, "seen", "yes"), (2000, "opened", ""), (2100, "incident", "attack"), (32_000, "calls", 3)
    )
    check_ensemble(variant(), reports, tiny.day(32_500), Adjustments((0.2, 0.8, 0.0), 2.0, ((0, 0.3),)))


def test_versions_of_a_history_that_needs_logarithms():
    model = tiny.model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, {"sign": tiny.binary(a=0.9, b=0.1)})
    check_ensemble(
        model,
        tiny.reports(*((day, "sign", "yes" if day < 400 else "no") for day in range(801))),
        tiny.day(801),
    )


def test_only_the_versions_that_underflow_need_logarithms():
    model = tiny.model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, {"sign": tiny.binary(a=0.5, b=0.5)})
    own = Engine.of(model).parameters
    versions = [replace(own, emission=own.emission * np.array([[1.0], [odds]])) for odds in (0.9, 0.01, 0.8)]
    stack = {
        name: np.stack([vars(one)[name] for one in versions]) for name in vars(own).keys() - {"dispersion"}
    }
    reports = tiny.reports(*((day, "sign", "yes" if day < 200 else "no") for day in range(1600)))
    evidence = Histories(read_reports(reports, model), views_of([0], day_of(tiny.day(1600)))).evidence()
    reruns = Ensemble(model, replace(own, **stack)).run(evidence, np.ones((3, 1, 2, 1)))
    by_hand = [
        np.logaddexp(1600 * np.log(0.5), 200 * np.log(yes) + 1400 * np.log(1 - yes)) + np.log(0.5)
        for yes in (0.45, 0.005, 0.4)
    ]
    assert reruns.log_likelihoods[0] == pytest.approx(by_hand, rel=1e-12)


@pytest.mark.parametrize(("days", "pace"), [(0, 1), (1500, 1), (500, 3)])
def test_the_interval_is_the_conjugate_posteriors(days, pace):
    reports = tiny.reports((0, "opened", ""), (0, "adjust:pace", pace))
    interval = casebayes.assess(reports, HAZARD, as_of=tiny.day(days)).intervals(draws=20_000)["c"]
    rates = stats.gamma(6, scale=1 / (6 * 400 + days * pace)).ppf([0.05, 0.95])
    assert (interval.low, interval.high) == pytest.approx(1 - np.exp(-90 * pace * rates), rel=0.05)
    share = ((1 + 2 * days * pace / 2400) / (1 + days * pace / 2400) ** 2) ** 6
    assert interval.effective_draws == pytest.approx(20_000 * share, rel=0.03)


def test_a_case_that_fits_few_draws_is_rough_and_not_falsely_narrow():
    interval = casebayes.assess(tiny.reports((0, "opened", "")), HAZARD, as_of=tiny.day(36_000)).intervals()[
        "c"
    ]
    assert interval.rough
    assert interval.effective_draws < 10
    assert interval.high > 2 * interval.low


def test_results_do_not_depend_on_how_cases_are_split():
    reports, model = simulated(30, 3), variant()
    assessment = casebayes.assess(reports, model, as_of=AS_OF)
    whole = assessment.intervals()
    assert len(whole) == 30
    for case in assessment.cases[::10]:
        assert (
            casebayes.assess(reports.filter(case=case), variant(), as_of=AS_OF).explain(case).interval
            == whole[case]
        )
    amended = assessment.add_report(case, AS_OF, "mood", "high").intervals()
    assert [name for name in whole if amended[name] != whole[name]] == [case]
    assert assessment.intervals([case], seed=1)[case] != whole[case]


def test_no_weights_no_interval(run, examples):
    reports, model = examples / "worked.csv", examples / "worked.toml"
    assessment = casebayes.assess(reports, model, as_of="2026-06-30")
    assert assessment.intervals() == {}
    assert casebayes.doubt(assessment).unweighted == len(groups_of(assessment.model))
    done = run("assess", reports, "--model", model, "--interval")
    assert (done.status, "[weights]" in done.err) == (2, True)


def test_the_ranking_gives_the_risks_and_advice_of_the_changed_models():
    options = {"wait": {}, "act": {"cost": 0.12, "rates": {"keen": {"attack": 0.1}}}}
    policy = build_policy({"format": 1, "horizon_days": 90, "options": options})
    reports = tiny.reports((0, "opened", ""), (7, "mood", "high"), (7, "adjust:pace", 0.8))

    def assessed(model):
        return casebayes.assess(reports, model, as_of=tiny.day(14))

    found = casebayes.doubt(assessed(variant()), "c", policy=policy)
    assert found.risk == pytest.approx(assessed(variant())["c"].risk)
    assert found.by_risk[0].key[:3] == found.by_advice[0].key[:3] == ("states", "keen", "next")
    top = found.by_advice[0]
    other = "calm" if top.key[3] == "attack" else "attack"
    assert (top.low.value, top.high.value) == pytest.approx(
        stats.beta(10 * top.value, 10 - 10 * top.value).ppf([0.05, 0.95])
    )
    for end in (top.low, top.high):
        changed = assessed(variant(states__keen__next={top.key[3]: end.value, other: 1 - end.value}))
        assert end.risk == pytest.approx(changed["c"].risk)
        losses = casebayes.allocate(changed, policy).to_dict()["cases"][0]["expected_loss"]
        (advised,) = found.advice
        assert (end.option or advised) == min(losses, key=losses.get)
        assert end.regret == pytest.approx(losses[advised] - min(losses.values()))
    assert top.low.advice_changes + top.high.advice_changes == 1
    assert not any(one.key[:2] == ("signals", "calls") for one in found.by_risk)


def test_commands(run, tmp_path):
    reports = tmp_path / "reports.csv"
    casebayes.simulate("lone-actor", 3, 60, 0, AS_OF).reports.write_csv(reports)
    shared = (reports, "--model", "lone-actor", "--as-of", AS_OF)
    case = run("assess", *shared, "--interval", "--format", "json", "--out", tmp_path / "out.csv").json[
        "cases"
    ][0]
    assert case["interval"]["low"] < case["interval"]["high"]
    assert pl.read_csv(tmp_path / "out.csv")["risk_high"][0] == pytest.approx(case["interval"]["high"])
    assert "90% credible interval" in " ".join(run("explain", *shared, "--case", case["case"]).out.split())
    found = run(
        "doubt", *shared, "--case", case["case"], "--format", "json", "--out", tmp_path / "d.html"
    ).json
    assert found["interval"] == case["interval"]
    assert found["by_risk"][0]["key"].startswith("states.")
    assert "<svg" in (tmp_path / "d.html").read_text()
    assert "What the advice hangs on" in run("doubt", *shared, "--policy", "lone-actor").out
    assert run("doubt", *shared, "--case", "nobody").status == 2
