from datetime import date

import numpy as np
import pytest

import casebayes
from casebayes.model import build_model
from casebayes.validation.stress import plan_trials
from casebayes.validation.stress_scores import run_trials
from casebayes.validation.tampering import Scenario
from tests import tiny

STATES = {
    "calm": {"prior": 0.9},
    "angry": {"prior": 0.1, "stay_days": 500, "next": {"attack": 1.0}},
    "attack": {"incident": True},
}


@pytest.fixture(scope="module")
def stressed(lively):
    return casebayes.stress(
        lively, cases=3000, days=70, levels=[0.3, 1], channels={"all": list(lively.signals)}
    )


def test_intact_figures_match_a_plain_simulation_and_audit(lively, stressed):
    drawn = casebayes.simulate(lively, 20_000, 70, 5, date(2026, 6, 28))
    both = casebayes.assess(drawn.reports, lively, as_of=drawn.as_of).to_polars().join(drawn.truth, on="case")
    audit = casebayes.audit(both, "risk", "incident_follows", threshold=stressed.threshold)
    assert stressed.intact.auc == pytest.approx(audit.auc, abs=0.025)
    assert stressed.intact.caught == pytest.approx(audit.recall, abs=0.06)
    assert audit.flagged_rate == pytest.approx(0.1, abs=0.015)
    assert stressed.intact.calibration == pytest.approx(1, abs=0.08)


def test_each_kind_of_tampering_does_its_own_harm(stressed):
    concealed, planted = ([stressed.intact, *runs] for runs in (stressed.concealed, stressed.planted))
    assert (np.diff([(run.caught, run.calibration) for run in concealed], axis=0) < 0).all()
    assert (np.diff([(run.false_alarm_rate, run.calibration) for run in planted], axis=0) > 0).all()
    assert all(run.calibration == pytest.approx(1, abs=0.1) for run in stressed.lost)
    assert (stressed.reliance["all"], stressed.lost[0].auc) == (1, stressed.no_reports.auc)


def test_the_concealing_regime_helps_with_those_who_conceal(stressed):
    assert stressed.concealment.concealers["auc"].gain_interval[0] > 0
    assert stressed.concealment.concealers["log_score"].gain_interval[0] > 0


def test_unaware_is_the_same_model_without_the_regime(lively):
    tables = lively.to_dict()
    tables["regimes"]["typical"]["prior"] += tables["regimes"].pop("concealing")["prior"]
    rows = casebayes.simulate(lively, 20, 70, 1, date(2026, 6, 28)).reports
    engine = casebayes.inference.Engine.of(lively)
    reports = casebayes.evidence.read_reports(rows, lively)
    views = casebayes.evidence.views_of(np.arange(20), (date(2026, 6, 28) - date(1970, 1, 1)).days)
    unaware = casebayes.inference.replay(
        engine.varied(concealable=0 * engine.parameters.concealable), reports, views, 90
    )
    without = casebayes.assess(rows, build_model(tables), as_of="2026-06-28").to_polars()
    assert unaware.risks == pytest.approx(without["risk"].to_numpy(), rel=1e-9)


def test_the_one_channel_that_matters_is_named():
    signals = {"threat": tiny.binary(calm=0.05, default=0.6), "weather": tiny.binary(default=0.5)}
    found = casebayes.stress(tiny.model(STATES, signals), cases=300, days=20, levels=[])
    assert found.leans_on == ["threat"]
    assert found.reliance == {"threat": pytest.approx(1), "weather": pytest.approx(0, abs=1e-3)}
    assert "leans too much on “threat”" in found.summary()
    assert found.concealment is None


def test_reports_that_become_impossible_are_counted():
    found = casebayes.stress(
        tiny.model(STATES, {"threat": tiny.binary(calm=0, default=1)}), cases=200, days=20
    )
    assert found.intact.no_result == 0 < found.concealed[0].no_result
    assert "Keep every credibility below 1" in found.to_html()


def test_trials_are_the_same_however_they_are_split(lively):
    scenarios = [
        Scenario("intact"),
        Scenario("concealed", 0.5),
        Scenario("planted", 0.5),
        Scenario("no_reports"),
    ]
    trials = plan_trials(lively, scenarios, 60, 90, 4, 0.25, {})
    for whole, parts in zip(run_trials(trials, 100), run_trials(trials, 100, at_once=333), strict=True):
        assert np.array_equal(whole, parts)


def test_the_command(run, examples):
    command = ("stress", "--model", examples / "worked.toml", "--cases", 100, "--days", 30)
    found = run(*command, "--level", 0.5, "--channel", "phone=calls, Map searches", "--format", "json").json
    assert "phone" in found["reliance"]
    assert [one["level"] for one in found["planted"]] == [0.5]
    for arguments, cause in [
        (["--channel", "phone=cals"], "did you mean 'calls'"),
        (["--channel", "calls"], "expected NAME=SIGNAL"),
        (["--level", 50], "write 50% as 0.5"),
        (["--cases", 200_000, "--days", 36_000], "the limit is"),
        (["--out", "x.doc"], ".html or .pdf"),
    ]:
        done = run(*command, *arguments)
        assert (done.status, cause in done.err) == (2, True)


def test_of_many_signals_the_telling_ones_are_lost_alone_and_the_rest_together():
    states = {
        "calm": {"prior": 0.8},
        "angry": {"prior": 0.2, "stay_days": 500, "next": {"attack": 1.0}},
        "attack": {"incident": True},
    }
    signals = {f"noise_{at}": tiny.binary(default=0.3) for at in range(40)}
    model = tiny.model(states, signals | {"threat": tiny.binary(calm=0.01, default=0.9)}, period_days=7)
    found = casebayes.stress(model, cases=300, days=56, rate=0.3, levels=[])
    assert (len(found.lost), found.leans_on) == (17, ["threat"])
    assert found.reliance["other signals"] == pytest.approx(0, abs=0.05)
