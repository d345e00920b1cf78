"""Bayes factors against closed forms, and held-out scores against refitting."""

import math

import numpy as np
import polars as pl
import pytest
import tomlkit
from scipy import integrate, special, stats

import casebayes
from casebayes.errors import InputError
from casebayes.model import parse_model
from casebayes.reporting.cautions import provenance_text
from tests import tiny
from tests.fitting.examples import AS_OF, simulated, variant, wrong

ONE_STATE = {"only": {"prior": 1.0}}
TOSSES = pl.concat(tiny.reports((0, "sign", "yes" if at < 7 else "no"), case=f"c{at}") for at in range(10))


def coin(chance, **keys):
    return tiny.model(ONE_STATE, {"sign": tiny.binary(only=chance)}, **keys)


def by_name(compared):
    return {rival.name: rival for rival in compared.models}


def test_a_coin_with_and_without_doubt():
    compared = casebayes.compare(
        TOSSES, {"sure": coin(0.2), "unsure": coin(0.2, weights={"signals": 5})}, folds=10
    )
    unsure, sure = compared.models
    exact = special.betaln(8, 7) - special.betaln(1, 4)
    assert (
        sure.marginal.log_likelihood == sure.held_out == pytest.approx(7 * math.log(0.2) + 3 * math.log(0.8))
    )
    assert sure.marginal.error == 0
    assert unsure.marginal.log_likelihood == pytest.approx(exact, abs=0.015)
    assert unsure.marginal.laplace == pytest.approx(exact, abs=0.1)
    assert sure.log_bayes_factor == pytest.approx(sure.log_likelihood - exact, abs=0.015)
    assert unsure.held_out == pytest.approx(7 * math.log(7 / 14) + 3 * math.log(6 / 14), abs=1e-4)
    assert (unsure.cases_favouring, sure.cases_favouring) == (7, 3)


def test_counts_levels_and_measures_against_closed_forms():
    signals = {
        "calls": {"kind": "count", "given": {"only": 2.0}},
        "mood": {"kind": "category", "levels": ["a", "b", "c"], "given": {"only": [0.5, 0.25, 0.25]}},
        "score": {"kind": "measure", "given": {"only": {"mean": 10.0, "sd": 2.0}}},
    }
    calls, moods, scores = np.array([0, 5, 3, 4]), "abbb", np.array([11.0, 14.0, 9.5, 12.0])
    rows = [
        (day, name, value)
        for name, own in zip(signals, (calls, moods, scores), strict=True)
        for day, value in enumerate(own)
    ]
    exact = (
        special.gammaln(8 + 12)
        - special.gammaln(8)
        + 8 * math.log(4)
        - 20 * math.log(8)
        - special.gammaln(calls + 1).sum()
    )
    exact += special.gammaln([3, 4, 1, 4]).sum() - special.gammaln([2, 1, 1, 8]).sum()

    def given_precision(precision):
        spread = np.eye(4) / precision + 4 / 4
        return stats.multivariate_normal(np.full(4, 10), spread).pdf(scores) * stats.gamma(
            2, scale=1 / 8
        ).pdf(precision)

    exact += math.log(integrate.quad(given_precision, 1e-6, 5)[0])
    models = [tiny.model(ONE_STATE, signals, weights={"signals": 4}), tiny.model(ONE_STATE, signals)]
    marginal = by_name(casebayes.compare(tiny.reports(*rows), models))["test (1)"].marginal
    assert marginal.error < 0.04
    assert marginal.log_likelihood == pytest.approx(exact, abs=3 * marginal.error)


def test_the_true_model_wins_and_concealers_need_their_regime():
    truth, plain = variant(signals__calls__concealable=0.9), variant(regimes__hiding__conceals=False)
    compared = casebayes.compare(simulated(50, 4, truth), {"plain": plain, "truth": truth}, draws=150)
    best, *others = compared.models
    assert best.name == "truth"
    assert all(
        rival.log_bayes_factor < -3 and rival.converged and not rival.marginal.rough for rival in others
    )
    gap = by_name(compared)["plain"]
    assert gap.held_out_gap < -2 * gap.held_out_gap_error
    assert compared.cases["held_out:truth"].sum() == pytest.approx(best.held_out)


def test_a_rival_may_lack_the_states_that_opinions_name():
    two = tiny.model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, {"sign": tiny.binary(a=0.9, b=0.3)})
    reports = tiny.reports((0, "judgement:a", 9), (1, "sign", "yes"), (2, "override", "b=1"))
    compared = casebayes.compare(reports, {"one": coin(0.2), "two": two})
    assert by_name(compared)["one"].log_bayes_factor == pytest.approx(math.log(0.2 / 0.6))
    assert compared.used.left_out.opinions == 2


def test_a_model_that_a_history_rules_out_comes_last():
    compared = casebayes.compare(TOSSES, {"always": coin(1.0), "fair": coin(0.5)})
    assert [(rival.name, rival.impossible_histories) for rival in compared.models] == [
        ("fair", 0),
        ("always", 3),
    ]
    assert "rules it out" in compared.summary()


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([coin(0.5)], "number of models: got 1"),
        ([coin(0.5), coin(0.5, period_days=7)], "period_days: is '1'"),
        ([coin(0.5), tiny.model(ONE_STATE, name="deaf")], "'deaf' cannot read"),
    ],
)
def test_models_that_cannot_be_compared(models, message):
    with pytest.raises(InputError, match=message):
        casebayes.compare(TOSSES, models)


def test_command(run, tmp_path):
    simulated(10, 5).write_csv(tmp_path / "reports.csv")
    arguments = ["compare", tmp_path / "reports.csv", "--as-given", "--as-of", AS_OF]
    for name, model in (("ours", variant()), ("theirs", wrong())):
        (tmp_path / f"{name}.toml").write_text(tomlkit.dumps(model.to_dict()))
        arguments += ["--model", tmp_path / f"{name}.toml"]
    found = run(*arguments, "--format", "json", "--out", tmp_path / "compare.html").json
    assessed = casebayes.assess(tmp_path / "reports.csv", variant(), as_of=AS_OF).to_polars()
    assert found["models"][0]["name"] == "ours"
    assert found["models"][0]["marginal"]["log_likelihood"] == pytest.approx(assessed["log_likelihood"].sum())
    assert len(found["cases"]) == 10
    assert "favour ‘ours’ over ‘theirs’" in run(*arguments).out


def test_a_model_is_not_compared_or_refitted_on_the_cases_that_it_was_fitted_to():
    name = "targeted-violence"
    own, others = (casebayes.simulate(name, 40, 364, seed, "2026-01-01").reports for seed in (1, 2))
    fitted = casebayes.fit(own, name, as_of="2025-10-01", hold="tasks, signals")
    models = {"before": name, "after": parse_model(fitted.to_toml())}
    renumbered = own.with_columns(case="x" + pl.col("case").cast(pl.String)).reverse()
    for reports in (own, renumbered):
        with pytest.raises(casebayes.InputError) as refusal:
            casebayes.compare(reports, models, as_given=True)
        assert [fault.code for fault in refusal.value.faults] == ["fitted_to_these_cases"]
        with pytest.raises(casebayes.InputError, match="would count twice"):
            casebayes.fit(reports, models["after"])
    brief = {"hold": "tasks, signals", "max_steps": 1}
    assert casebayes.fit(others, fitted.model, **brief).steps
    assert casebayes.fit(own, fitted.model, max_likelihood=True, **brief).steps
    assert len(casebayes.compare(others, models, as_given=True).models) == 2
    assert str(casebayes.backtest(own, fitted.model).fitted_until) == "2025-10-01"
    assert casebayes.backtest(own, fitted.model, horizon=28, since="2025-10-01").fitted_until is None
    assert casebayes.backtest(others, fitted.model).fitted_until is None


def test_a_learned_models_record_is_stated():
    record = {"cases": 9, "records": 90, "incidents": 1, "until": "2020-01-01", "horizon_days": 90}
    learned = coin(0.7, learned=record | {"verdict": "too_few"})
    compared = casebayes.compare(TOSSES, {"ours": learned, "other": coin(0.2)}, as_given=True)
    (notice,) = compared.provenance
    assert notice.text == provenance_text(learned)
    assert "ours" in notice.title
    assert notice in compared.to_document().blocks
    assert notice.text in compared.to_dict()["provenance"][0]
