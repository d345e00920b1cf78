import copy
import json
import math
import random
import tomllib
from datetime import date

import pytest
from scipy import stats

import casebayes
from casebayes.model import build_model, load_model, template_names
from casebayes.validation.report.card import origins
from casebayes.validation.report.describe import statements
from casebayes.validation.report.sheet import model_sheet
from tests import tiny
from tests.reporting.reading import AWKWARD


def test_waits_and_shares_match_closed_forms():
    states = {
        "angry": {"prior": 0.5, "stay_days": 90, "phases": 3, "next": {"attack": 0.2, "calm": 0.8}},
        "calm": {"prior": 0.5, "dropout": True, "stay_days": 900, "next": {"angry": 0.5, "gone": 0.5}},
        "gone": {},
        "attack": {"incident": True},
    }
    regimes = {"moving": {"prior": 0.5, "pace": 2}, "frozen": {"prior": 0.5, "pace": 0}}
    found = casebayes.describe_model(tiny.model(states, regimes=regimes)).implications
    angry = found.states["angry"]
    assert (angry.before_dropout, angry.ever) == pytest.approx((0.1, 0.5 * 0.2 / 0.6))
    assert (angry.mean_days, angry.median_days) == pytest.approx((45, stats.gamma(3, scale=15).median()))
    assert (found.new_case.before_dropout, found.new_case.mean_days) == pytest.approx((0.05, 30))
    assert (found.states["gone"].ever, found.states["gone"].median_days) == (0, None)


def test_likelihood_ratios_and_risks_match_the_distributions_and_assess(worked):
    model = build_model(worked)
    found = {(one.signal, one.value): one for one in casebayes.describe_model(model).implications.signals}
    ratios = {
        ("venue_visit", "yes"): 25,
        ("map_searches", "6"): stats.poisson.pmf(6, 6) / stats.poisson.pmf(6, 0.5),
        ("calls", "5"): stats.nbinom.pmf(5, 3, 3 / 8) / stats.nbinom.pmf(5, 3, 3 / 5),
        ("hours_away", "12"): stats.norm.pdf(12, 12, 4) / stats.norm.pdf(12, 5, 4),
        ("motivation", "m4"): 50,
    }
    for (signal, value), ratio in ratios.items():
        assert found[signal, value].likelihood_ratio == pytest.approx(ratio)
        result = casebayes.assess(tiny.reports((6, signal, value)), model, as_of=tiny.day(6))["c"]
        assert found[signal, value].risk == pytest.approx(result.risk)
    assert found["venue_visit", "yes"].ungraded_likelihood_ratio == pytest.approx(0.452 / 0.068)


def test_statements_give_the_files_numbers(run, examples):
    found = run("model", "describe", examples / "worked.toml", "--format", "json").json
    said = {one["key"]: one["text"] for one in found["statements"]}
    assert (
        said["states.motivated.next"]
        == "Of 100 who leave “motivated”, 10 go to “preparing” and 90 go to “disengaged”."
    )
    assert "50% during “choose place”, and 2% otherwise" in said["signals.venue_visit"]


@pytest.mark.parametrize("name", template_names())
def test_every_part_of_a_template_is_described(name):
    model = load_model(name)
    text = " ".join(one.text for one in casebayes.describe_model(model).statements)
    parts = [*model.states.values(), *model.tasks.values(), *model.signals.values(), *model.regimes.values()]
    assert all(f"“{part.label}”" in text for part in parts)


def test_a_bare_model_with_awkward_text_is_described_and_carded():
    model = tiny.model({"only": {"prior": 1, "label": AWKWARD}}, {"never": tiny.binary(default=0)})
    for result in (casebayes.describe_model(model), casebayes.model_card(model)):
        assert "every risk is 0" in result.to_html()
        assert AWKWARD not in result.to_html()
        json.dumps(result.to_dict(), allow_nan=False)


def test_a_diff_says_what_changed_and_what_may_break(worked):
    new = copy.deepcopy(worked)
    new["states"]["preparing"] |= {"stay_days": 45, "label": "Getting ready"}
    new["states"]["disengaged"]["next"] = {"motivated": 0.9, "preparing": 0.1}
    new["signals"]["venue_visit"]["given"]["on"] = 0.4
    del new["signals"]["calls"], new["grades"]["3D"]
    found = {one.key: one for one in casebayes.diff_models(build_model(worked), build_model(new)).differences}
    assert (
        found["states.preparing.stay_days"].text
        == "“Getting ready”: the mean stay, in days, falls from 60 to 45."
    )
    assert found["states.disengaged.next.preparing"].text.endswith("“Getting ready” rises from 0% to 10%.")
    assert found["signals.venue_visit.given.on"].text.endswith("with its task on falls from 50% to 40%.")
    assert {key for key, one in found.items() if one.may_break} == {"signals.calls", "grades.3D"}
    assert [key for key, one in found.items() if not one.affects_figures] == ["states.preparing.label"]


def test_order_and_spelt_out_defaults_are_no_difference(worked):
    new = copy.deepcopy(worked)
    new["states"] = dict(reversed(new["states"].items()))
    new["tasks"]["plan_route"]["active"]["motivated"] = 0.02
    new["watch_days"] = 90
    assert (
        casebayes.diff_models(build_model(worked), build_model(new)).summary()
        == "The two models say the same."
    )


def test_no_changed_number_is_missed():
    old = load_model("vehicle-attack")

    def numbers(table, key=()):
        for name, entry in table.items():
            if isinstance(entry, dict):
                yield from numbers(entry, (*key, name))
            elif isinstance(entry, float) and entry and name != "prior" and "next" not in key:
                yield key, name

    for key, name in random.Random(0).sample(list(numbers(old.to_dict())), 40):
        table = tables = old.to_dict()
        for part in key:
            table = table[part]
        table[name] *= 0.9
        found = casebayes.diff_models(old, build_model(tables)).differences
        assert found
        assert all("falls from" in one.text and math.isclose(one.new, 0.9 * one.old) for one in found)


def test_unrelated_models_can_be_compared(run, examples):
    for pair in [("lone-actor", examples / "worked.toml"), ("targeted-violence", "vehicle-attack")]:
        for old, new in (pair, pair[::-1]):
            assert "Stored reports may no longer be readable" in run("model", "diff", old, new).out


def test_a_cards_checks_can_fail(worked):
    worked["grades"]["1A"] = 1
    worked["signals"]["calls"]["given"] = {"on": 2, "off": 2}
    worked["states"]["preparing"] |= {"source": "Workshop of 3 May", "stay_weight": 12}
    card = casebayes.model_card(build_model(worked), cases=0)
    checks = {check.name: check for check in card.checks}
    assert [name for name, check in checks.items() if check.verdict == "attention"] == [
        "Room for doubt",
        "Signals",
        "Sources",
        "Weights",
    ]
    assert "“calls”" in checks["Signals"].result
    assert checks["Backtest"].verdict == checks["Stress test"].verdict == "not run"
    (sourced,) = (part for part in card.origins if part.source)
    assert (sourced.key, sourced.weights) == ("states.preparing", (12, 12))
    worked["watch_days"] = 60
    assert casebayes.model_card(build_model(worked), cases=0).fingerprint != card.fingerprint


def test_a_card_backtests_the_cases_it_is_given(lively, worked):
    past = casebayes.simulate(lively, 1500, 250, 3, date(2026, 6, 30), rate=0.1).reports
    right, wrong = (
        casebayes.model_card(model, past, cases=0).checks[-1] for model in (lively, build_model(worked))
    )
    assert (right.verdict, wrong.verdict) == ("passed", "attention")
    assert "understated the risk" in wrong.result


def test_the_card_command_writes_a_pdf(run, tmp_path):
    done = run(
        "model", "card", "lone-actor", "--cases", 100, "--version", "3", "--out", tmp_path / "card.pdf"
    )
    assert all(words in done.out for words in ("Version: 3", "illustrative", "Lost channel", "Not run"))
    assert (tmp_path / "card.pdf").read_bytes().startswith(b"%PDF")


@pytest.fixture
def lives(examples):
    tables = tomllib.loads((examples / "lives.toml").read_text())
    tables["signals"]["assault"] |= {"red_flag": True, "prompt": "Ring the victim today"}
    tables["circumstances"]["hearing"] |= {"source": "Court diary study"}
    return tables


def test_events_scales_and_circumstances_are_stated_and_shown(lives):
    model = build_model(lives)
    said = {one.key: one.text for one in statements(model)}
    assert all(words in said["signals.assault"] for words in ("0.15", "harm of 20", "red flag", "Ring the"))
    assert "4 times" in said["regimes.violent"]
    assert all(words in said["circumstances.hearing"] for words in ("by 2", "by 3", "21 days"))
    sheet = str(model_sheet(model))
    assert all(words in sheet for words in ("circumstance:custody", "incident, red flag", "assault × 4"))
    assert {part.key: part.source for part in origins(model)}["circumstances.hearing"] == "Court diary study"


def test_events_scales_and_circumstances_are_compared(lives):
    edited = copy.deepcopy(lives)
    edited["signals"]["assault"] |= {"red_flag": False, "prompt": "Visit"}
    edited["regimes"]["violent"]["scales"] = {"assault": 4.0, "order_breached": 2, "unwanted_contact": 1}
    edited["circumstances"]["hearing"]["rates"] = {"settled": {"fixated": 5.0}}
    del edited["circumstances"]["custody"]
    found = casebayes.diff_models(build_model(lives), build_model(edited)).differences
    assert {one.key: (one.affects_figures, one.may_break, one.silences_red_flag) for one in found} == {
        "signals.assault.red_flag": (False, False, True),
        "signals.assault.prompt": (False, False, False),
        "regimes.violent.scales.order_breached": (True, False, False),
        "circumstances.hearing.rates.settled.fixated": (True, False, False),
        "circumstances.hearing.rates.fixated.escalating": (True, False, False),
        "circumstances.custody": (True, True, False),
    }
    assert {(one.old, one.new) for one in found if ".rates." in one.key} == {(1, 5), (3, 1)}
