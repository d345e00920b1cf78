"""Fitting event rates, regimes' scales and circumstances' multipliers, and holding what cannot be learned."""

import copy
import tomllib
from datetime import date

import polars as pl
import pytest

import casebayes
from casebayes.fitting.model_changes import applied
from casebayes.model import build_model, parse_model
from tests import tiny
from tests.fitting.examples import AS_OF

TRUTH = {
    "format": 2,
    "name": "logs",
    "period_days": 7,
    "default_credibility": 0.8,
    "states": {
        "calm": {"prior": 0.5, "stay_days": 300, "next": {"keen": 1.0}},
        "keen": {"prior": 0.5, "stay_days": 150, "next": {"calm": 1.0}},
    },
    "signals": {
        "contact": {
            "kind": "event",
            "complete": True,
            "given": {"calm": 1.0, "keen": 20.0},
            "most_per_period": 9,
        },
        "assault": {
            "kind": "event",
            "complete": True,
            "incident": True,
            "given": {"calm": 0.2, "keen": 2.0},
            "most_per_period": 9,
        },
    },
    "regimes": {"usual": {"prior": 0.7}, "violent": {"prior": 0.3, "scales": {"assault": 4.0}}},
    "circumstances": {
        "hearing": {"lasts_days": 60, "incidents": 2.5, "rates": {"calm": {"keen": 3.0}}},
        "custody": {"restrains": True, "lasts_days": 60, "pace": 0.5, "incidents": 0.02},
    },
}
WRONG = {
    ("signals", "contact", "given", "keen"): 10.0,
    ("signals", "assault", "given", "keen"): 1.0,
    ("regimes", "violent", "scales", "assault"): 2.0,
    ("circumstances", "hearing", "incidents"): 1.2,
    ("circumstances", "hearing", "rates", "calm", "keen"): 1.3,
    ("circumstances", "custody", "pace"): 0.9,
}


def one_log(**signal):
    log = {"kind": "event", "complete": True, "incident": True, "given": {"only": 1.0}, **signal}
    circumstances = {"armed": {"incidents": 2.0}, "custody": {"restrains": True}}
    return tiny.model({"only": {"prior": 1.0}}, {"log": log}, format=2, circumstances=circumstances)


def by_key(fit):
    return {".".join(one.key): one for one in fit.estimates}


@pytest.mark.slow
def test_simulated_numbers_are_recovered():
    starts = {"circumstance:hearing": 0.04, "circumstance:custody": 0.02}
    reports = casebayes.simulate(build_model(TRUTH), 1500, 728, 1, AS_OF, rates=starts).reports
    start = build_model(applied(copy.deepcopy(TRUTH), WRONG))
    fit = casebayes.fit(reports, start, as_of=AS_OF, max_likelihood=True)
    assert fit.converged
    assert set(WRONG) <= {one.key for one in fit.estimates}
    assert by_key(fit)["circumstances.custody.incidents"].basis == "no_data"  # Nothing is exposed under it.
    for one in (one for one in fit.estimates if one.basis != "no_data"):
        truth = TRUTH
        for part in one.key:
            truth = truth[part]
        assert abs(one.value - truth) < 3.5 * one.standard_error < 0.7 * truth, one.key
    assert parse_model(fit.to_toml()).circumstances == fit.model.circumstances


def test_a_rate_is_events_over_exposure_and_a_circumstance_outlasts_a_closing():
    rows = [
        (0, "opened", ""),
        (0, "log", ""),  # It got the case opened, and is not exposed.
        *((day, "log", "") for day in (10, 20)),
        (40, "circumstance:custody", "start"),
        (100, "circumstance:custody", "stop"),
        (150, "closed", ""),
        (170, "circumstance:armed", "start"),
        (171, "closed", ""),
        (200, "opened", ""),
        (220, "closed", ""),
        (300, "opened", ""),
        (310, "log", 3),
        (340, "log", ""),
        (900, "circumstance:armed", "stop"),  # A plan, which does not lengthen the follow-up.
    ]
    reports = tiny.reports(*((day - 365, *rest) for day, *rest in rows))
    fit = casebayes.fit(reports, one_log(), max_likelihood=True)
    rate, armed = 2 / (40 + 50) * 365.25, 4 / (20 + 40) * 365.25
    assert by_key(fit)["signals.log.given.only"].value == pytest.approx(rate, rel=1e-4)
    assert by_key(fit)["circumstances.armed.incidents"].value == pytest.approx(armed / rate, rel=1e-4)
    assert (fit.used.histories, fit.used.incidents, fit.used.as_of) == (3, 7, tiny.day(340 - 365))


@pytest.mark.parametrize("armed", [{}, {"incidents": 1.0}])
def test_a_circumstance_whose_effect_is_not_yet_known_has_it_learned(armed):
    model = build_model(one_log().to_dict() | {"circumstances": {"armed": armed, "idle": {"pace": 2.0}}})
    days = pl.date_range(date(2024, 1, 15), date(2024, 12, 30), "2w", eager=True)
    rows = [(case, date(2024, 1, 1), "opened", "") for case in "ab"]
    rows += [("a", date(2024, 1, 1), "circumstance:armed", "start")]
    rows += [("a", day, "log", "yes") for day in days] + [("b", day, "log", "yes") for day in days[::2]]
    reports = pl.DataFrame(rows, ["case", "date", "signal", "value"], orient="row")
    fit = casebayes.fit(reports, model, max_likelihood=True)
    assert fit.model.circumstances["armed"].incidents == pytest.approx(2, rel=1e-3)
    assert "circumstances.idle.incidents" not in by_key(fit)


def test_events_with_no_exposure_do_not_run_a_scale_up():
    model = build_model(TRUTH)
    reports = casebayes.simulate(model, 200, 364, 2, AS_OF).reports
    referrals = reports.filter(signal="opened").with_columns(signal=pl.lit("assault"))
    fit = casebayes.fit(pl.concat([reports, referrals]), model, as_of=AS_OF, max_likelihood=True)
    assert fit.converged
    assert 2 < fit.model.regimes["violent"].scales["assault"] < 12


def test_weak_reports_in_a_log_do_not_run_its_rates_up(examples):
    model = casebayes.load_model(examples / "lives.toml")
    silent = dict.fromkeys(("unwanted_contact", "seen_nearby", "calls"), 0)
    reports = casebayes.simulate(model, 500, 728, 1, AS_OF, rates=silent).reports
    graded = reports.with_columns(credibility=pl.when(pl.int_range(pl.len()) % 3 == 0).then(0.2))
    fit = casebayes.fit(graded, model, as_of=AS_OF)
    assert fit.model.signals["order_breached"].given["default"] == pytest.approx(5, rel=0.3)


def test_a_cap_that_would_cut_the_counts_short_is_raised():
    reports = tiny.reports((0, "opened", ""), *((day, "log", 10) for day in range(1, 51)))
    fit = casebayes.fit(reports, one_log(), max_likelihood=True)
    assert fit.model.signals["log"].given["only"] == pytest.approx(3652.5, rel=1e-4)
    assert tomllib.loads(fit.to_toml())["signals"]["log"]["most_per_period"] >= 30
    again = casebayes.assess(reports, fit.model, as_of=tiny.day(50))
    assert again["c"].log_likelihood == pytest.approx(fit.log_likelihood)


@pytest.mark.parametrize(
    ("more", "held"),
    [
        ([], ["signals.tip", "signals.seen", "signals.calls", "tasks.scout"]),
        ([(9, "seen", "no")], ["signals.tip", "signals.calls"]),
        ([(1, "watch:calls", "start"), (9, "task:scout", "no")], ["signals.tip", "signals.seen"]),
    ],
)
def test_what_is_only_reported_when_it_happens_is_held(more, held):
    model = tiny.model(
        {"calm": {"prior": 0.5}, "keen": {"prior": 0.5}},
        {
            "tip": {"kind": "event", "given": {"calm": 1.0, "keen": 5.0}},
            "seen": {**tiny.binary(on=0.5, off=0.1), "tasks": ["scout"]},
            "calls": {"kind": "count", "given": {"calm": 0.5, "keen": 2.0}},
        },
        format=2,
        tasks={"scout": {"active": {"calm": 0.1, "keen": 0.5}}},
    )
    rows = [(0, "opened", ""), (2, "tip", ""), (3, "seen", "yes"), (4, "calls", 1), (5, "calls", 3), *more]
    fit = casebayes.fit(pl.concat(tiny.reports(*rows, case=case) for case in "abc"), model)
    assert fit.to_dict()["one_sided"] == held
    for one in fit.estimates:
        is_held = ".".join(one.key[:2]) in held
        assert (one.basis == "one_sided", one.key in fit.changes) == (is_held, not is_held), one.key
