"""Events, circumstances, layered counts and overtaken overrides, on the example model that has them all."""

import tomllib
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import casebayes
from casebayes.errors import InputError
from casebayes.evidence import Histories, read_reports, views_of
from casebayes.evidence.rows import day_of
from casebayes.inference import schedule_for
from tests import tiny

AS_OF = date(2026, 6, 30)
PATHS = 60_000


@pytest.fixture(scope="module")
def tables(examples):
    return tomllib.loads((examples / "lives.toml").read_text())


@pytest.fixture(scope="module")
def model(tables):
    return casebayes.build_model(tables)


@pytest.fixture(scope="module")
def lives(examples, model):
    return casebayes.assess(examples / "lives.csv", model, as_of=AS_OF)


def incidents_on_simulated_paths(tables, belief, ahead):
    """``[paths, (grave attacks, assaults)]``, jump by jump. ``ahead`` has days and circumstances."""
    random, states, regimes = np.random.default_rng(5), tables["states"], list(tables["regimes"].values())
    cells = [(name, phase) for name, state in states.items() for phase in range(state.get("phases", 1))]
    regime, cell = np.divmod(random.choice(belief.size, PATHS, p=belief.ravel()), len(cells))
    counts, assaults = np.zeros((PATHS, 2)), tables["signals"]["assault"]["given"]
    for days, names in ahead:
        facts = [tables["circumstances"][name] for name in names]
        pace, incidents = (np.prod([fact.get(key, 1) for fact in facts]) for key in ("pace", "incidents"))
        rates = np.zeros((len(regimes), len(cells), len(cells) + 1))  # To each cell, and then an assault.
        for here, (name, phase) in enumerate(cells):
            speed = pace * states[name].get("phases", 1) / states[name]["stay_days"]
            if (name, phase + 1) in cells:
                rates[:, here, here + 1] = speed
            else:
                for to, share in states[name]["next"].items():
                    factor = np.prod([fact.get("rates", {}).get(name, {}).get(to, 1) for fact in facts])
                    factor *= incidents if to == "grave_attack" else 1
                    rates[:, here, cells.index((to, 0))] = speed * share * factor
            scales = np.array([each.get("scales", {}).get("assault", 1) for each in regimes])
            rates[:, here, -1] = incidents * scales * assaults.get(name, assaults["default"]) / 365.25
        clock, live = np.zeros(PATHS), np.arange(PATHS)
        while len(live):
            waits = random.exponential(size=(len(live), len(cells) + 1)) / (
                rates[regime[live], cell[live]] + 1e-30
            )
            clock[live] += waits.min(axis=1)
            live, jump = live[clock[live] < days], waits.argmin(axis=1)[clock[live] < days]
            counts[live] += jump[:, None] == [cells.index(("grave_attack", 0)), len(cells)]
            cell[live] = np.where(jump < len(cells), jump, cell[live])
    return counts


@pytest.mark.parametrize(
    ("case", "ahead"),
    [
        ("release-due", [(9, ["custody"]), (81, [])]),
        ("hearing-due", [(13, []), (21, ["hearing"]), (56, [])]),
        ("surrender-promised", [(90, ["weapon_at_hand"])]),
        ("release-forgotten", [(90, [])]),
    ],
)
def test_the_forecast_is_what_happens_on_simulated_paths(tables, lives, case, ahead):
    place = lives.cases.index(case)
    engine, belief = lives.engines[place], lives.beliefs[place]
    counts = incidents_on_simulated_paths(tables, belief, ahead)
    schedule = schedule_for(engine, belief, lives.outlooks[place], 90)
    expected = np.einsum("rc,rck->k", belief, engine.dynamics.expected_incidents(90, [schedule])[0])
    for drawn, exact in [(counts.any(axis=1), lives[case].risk), *zip(counts.T, expected, strict=True)]:
        assert abs(drawn.mean() - exact) < 4 * drawn.std() / np.sqrt(PATHS)


def test_the_facts_behind_a_held_person_s_figure(lives):
    due, forgotten = lives["release-due"], lives["release-forgotten"]
    assert (due.circumstances, due.release_date, due.restraints_in_doubt) == (
        ("custody",),
        date(2026, 7, 10),
        (),
    )
    assert (forgotten.release_date, forgotten.restraints_in_doubt) == (None, ("custody",))
    assert [result.case for result in lives if result.override_overtaken] == ["override-overtaken"]
    row = lives.to_polars().row(lives.cases.index("release-due"), named=True)
    assert (row["risk_at_large"], row["release_date"]) == (due.risk_at_large, due.release_date)


def test_the_dates_at_which_a_forecast_steps(lives):
    (release,) = lives.explain("release-due").forecast_steps
    assert (release.date, release.started, release.ended) == (date(2026, 7, 10), (), ("custody",))
    assert 50 < release.daily_risk_after / release.daily_risk_before < 250  # Assaults, and grave attacks.
    steps = lives.explain("hearing-due").to_dict()["forecast_steps"]
    assert [(step["date"], step["started"]) for step in steps] == [
        ("2026-07-14", ["hearing"]),
        ("2026-08-04", []),
    ]
    assert lives.explain("surrender-promised").forecast_steps == ()


def test_an_override_is_confirmed_by_entering_it_again(lives):
    again = lives.add_report("override-overtaken", "2026-06-26", "override", "settled", recorded="2026-06-30")
    assert not again["override-overtaken"].override_overtaken
    assert again["override-overtaken"].risk < lives["override-overtaken"].risk / 10


def test_intervals_follow_each_case_s_circumstances(examples, tables):
    weights = dict.fromkeys(("stays", "next", "signals", "scales", "circumstances"), 1e9)
    sure = casebayes.assess(
        examples / "lives.csv", casebayes.build_model(tables | {"weights": weights}), as_of=AS_OF
    )
    intervals = sure.intervals(draws=100)
    for result in sure:
        interval = intervals[result.case]
        assert (interval.low, interval.high) == pytest.approx((result.risk, result.risk), rel=1e-3), (
            result.case
        )
    unsure = casebayes.build_model(tables | {"weights": {"circumstances": 3}})
    intervals = casebayes.assess(examples / "lives.csv", unsure, as_of=AS_OF).intervals(["held", "live"])
    assert intervals["held"].high > 3 * intervals["held"].low
    assert intervals["live"].high == pytest.approx(intervals["live"].low)


def test_intervals_are_the_same_however_the_cases_versions_and_sets_are_split(examples, tables, monkeypatch):
    def figures():
        model = casebayes.build_model(tables | {"weights": {"stays": 20, "signals": 20, "circumstances": 5}})
        intervals = casebayes.assess(examples / "lives.csv", model, as_of=AS_OF).intervals(draws=100)
        return np.array([(each.low, each.high, each.effective_draws) for each in intervals.values()])

    whole = figures()
    monkeypatch.setattr("casebayes.uncertainty.intervals._ROWS_AT_ONCE", 20)
    monkeypatch.setattr("casebayes.uncertainty.intervals._ENTRIES_PER_PART", 1)
    monkeypatch.setattr("casebayes.inference.dynamics._ENTRIES_AT_ONCE", 1)
    monkeypatch.setattr("casebayes.inference.dynamics._ENTRIES_KEPT", 1)
    assert figures() == pytest.approx(whole, rel=1e-11)


def test_a_silent_century_under_complete_logs_takes_a_few_steps(model):
    reports = tiny.reports((-36_500, "opened", ""), (-20_000, "circumstance:hearing", "start"))
    views = views_of(np.zeros(1, int), day_of(tiny.START))
    assert len(Histories(read_reports(reports, model), views).evidence().steps) <= 7


def test_cases_split_into_batches_by_their_circumstances_keep_their_results(
    examples, model, lives, monkeypatch
):
    monkeypatch.setattr("casebayes.inference.batching._POWERS_PER_BATCH", 1)
    monkeypatch.setattr("casebayes.inference.batching._FEWEST_KINDS_TO_SPLIT", 1)
    split = casebayes.assess(examples / "lives.csv", model, as_of=AS_OF)
    assert split.beliefs == pytest.approx(lives.beliefs, rel=1e-12)


def test_a_log_too_busy_for_plain_numbers_is_still_exact():
    log = {
        "kind": "event",
        "complete": True,
        "given": {"a": 365.25e3, "b": 365.25e3 + 365.25},
        "most_per_period": 9000,
    }
    model = tiny.model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, {"log": log}, format=2)
    result = casebayes.assess(tiny.reports((0, "opened", "")), model, as_of=tiny.day(5))["c"]
    assert result.states["b"] == pytest.approx(1 / (1 + np.exp(5)), rel=1e-9)
    assert result.log_likelihood == pytest.approx(-5000 + np.log(0.5 + 0.5 * np.exp(-5)), rel=1e-12)


@pytest.mark.parametrize(
    ("signal", "value", "column"),
    [
        ("assault", "1.5", "value"),
        ("assault", "-1", "value"),
        ("assault", "twice", "value"),
        ("circumstance:custody", "yes", "value"),
        ("circumstance:custody", "", "value"),
        ("custody", "start", "signal"),
        ("watch:assault", "start", "signal"),
    ],
)
def test_rows_that_are_refused(model, signal, value, column):
    with pytest.raises(InputError) as refusal:
        read_reports(tiny.reports((0, signal, value)), model)
    assert [fault.column for fault in refusal.value.faults] == [column]


def test_a_case_with_nothing_but_plans_is_left_out(model):
    plan = pl.DataFrame(
        {"case": "c", "date": AS_OF + timedelta(9), "signal": "circumstance:hearing", "value": "start"}
    )
    assert casebayes.assess(plan, model, as_of=AS_OF).cases == []


@pytest.mark.parametrize("complete", [True, False])
def test_an_explanation_says_which_events_a_periods_cap_left_out(complete):
    signal = {"kind": "event", "complete": complete, "given": {"only": 1.0}, "most_per_period": 3}
    model = tiny.model({"only": {"prior": 1.0}}, {"log": signal}, format=2)
    cells = {"case": "a", "date": AS_OF, "signal": "log", "credibility": [0.2, 0.9, 0.8, 0.3]}
    reports = pl.DataFrame(cells | {"value": ["1", "2", "5", "1"]})
    found = casebayes.assess(reports, model, as_of=AS_OF).explain("a").reports
    assert [one.counting for one in sorted(found, key=lambda one: one.row)] == [
        "over_limit",
        "counted",
        "counted",
        "over_limit",
    ]
