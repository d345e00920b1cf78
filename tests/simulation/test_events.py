"""Events and circumstances, checked from the written rows alone against the model's own numbers."""

import tomllib
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.linalg import expm

import casebayes
from casebayes.errors import InputError

AS_OF = date(2026, 6, 28)
LIMIT = 4.5
STARTS = {f"circumstance:{name}": 0.1 for name in ("weapon_at_hand", "hearing", "custody")}


@pytest.fixture(scope="module")
def model(examples):
    data = tomllib.loads((examples / "lives.toml").read_text())
    data["states"]["escalating"] |= {"prior": 0.4, "phases": 1}
    data["states"]["settled"]["prior"] = 0.18
    return casebayes.build_model(data)


@pytest.fixture(scope="module")
def drawn(model):
    return casebayes.simulate(model, 10_000, 140, 1, AS_OF, rate=0, rates=STARTS)


def in_force(drawn, frame, name, day):
    """Whether the circumstance is in force on ``day``, for each row of the frame."""
    rows = drawn.reports.filter(signal=f"circumstance:{name}").select("case", "value", since="date")
    asked = frame.with_row_index().select("index", "case", day=day).sort("day")
    latest = asked.join_asof(
        rows.sort("since"), left_on="day", right_on="since", by="case", check_sortedness=False
    )
    lasts = timedelta(drawn.model.circumstances[name].lasts_days or 9999)
    holds = (pl.col("value") == "start") & (pl.col("day") - pl.col("since") < lasts)
    return latest.sort("index").select(holds.fill_null(False).alias(name)).to_series()


@pytest.fixture(scope="module")
def weeks(drawn):
    """Each week after the opening one, with the state before it and the circumstances of its move."""
    frame = drawn.paths.with_columns(before=pl.col("state").shift().over("case")).drop_nulls()
    eve = pl.col("date") - timedelta(7)
    return frame.with_columns(in_force(drawn, frame, name, eve) for name in drawn.model.circumstances)


def near(seen, expected):
    return abs(seen - expected) < LIMIT * np.sqrt(expected + 1)


def generator(model, names):
    states, rates = list(model.states), np.zeros((4, 5))
    for source, state in model.states.items():
        for target, share in state.next.items():
            rate = share / state.stay_days
            for each in (model.circumstances[name] for name in names):
                rate *= each.pace * each.rates.get(source, {}).get(target, 1)
                rate *= each.incidents if target == "grave_attack" else 1
            rates[states.index(source), 4 if target == "grave_attack" else states.index(target)] = rate
    rates = np.vstack([rates, np.zeros(5)])
    return rates - np.diag(rates.sum(axis=1))


def test_moves_follow_the_circumstances_of_the_day_before(model, weeks):
    names, states = list(model.circumstances), list(model.states)
    groups = weeks.group_by(*names, "before")
    assert len({key[:3] for key, _ in groups}) == 8
    for (*holds, before), own in groups:
        chances = expm(7 * generator(model, np.compress(holds, names)))[states.index(before)]
        assert near(own["incident"].sum(), own.height * chances[4])
        for at, state in enumerate(states):
            assert near(own.filter(state=state, incident=False).height, own.height * chances[at])


@pytest.mark.parametrize("name", ["unwanted_contact", "order_breached", "assault"])
def test_events_come_at_the_rate_of_the_state_regime_and_circumstances(model, drawn, weeks, name):
    sunday = pl.col("date").dt.truncate("1w") + timedelta(6)
    seen = drawn.reports.filter(signal=name).group_by("case", date=sunday).len()
    arrests = drawn.reports.filter(signal="circumstance:custody", value="start")
    arrests = arrests.select("case", date=sunday, days=pl.col("date").dt.weekday().cast(int))
    frame = weeks.join(seen, on=["case", "date"], how="left").join(arrests, on=["case", "date"], how="left")
    frame = frame.with_columns(days=pl.when("custody").then(7).otherwise(pl.col("days").fill_null(7)))
    given = dict(zip(model.states, model.by_state(model.signals[name].given), strict=True))
    for (state, regime, hearing, held), own in frame.group_by("state", "regime", "hearing", "custody"):
        factor = (2 if hearing else 1) * (0.02 if held else 1) if name == "assault" else not held
        rate = given[state] * model.regimes[regime].scales.get(name, 1) * factor
        assert near(own["len"].sum(), rate * own["days"].sum() / 365.25)
    assert seen["len"].sum() > 1000


def test_incidents_count_events_too(drawn):
    rows = drawn.reports.filter(pl.col("signal").is_in(["incident", "assault"]))
    assert_frame_equal(
        rows.group_by("case", maintain_order=True).agg(incidents=pl.len()),
        drawn.truth.filter(pl.col("incidents") > 0).select("case", "incidents"),
        check_dtypes=False,
    )


def test_the_true_risk_is_under_the_circumstances_until_they_lapse(model, drawn):
    truth = drawn.truth.head(60)
    days = [
        {name: in_force(drawn, truth, name, pl.lit(AS_OF + timedelta(ahead))) for name in model.circumstances}
        for ahead in range(1, 23)
    ]
    assert days[0]["hearing"].any()
    for at, case in enumerate(truth.iter_rows(named=True)):
        mass = np.eye(4)[list(model.states).index(case["state"])]
        assaults = np.array([0.01, 0.15, 1, 1]) * (4 if case["regime"] == "violent" else 1) / 365.25
        for day, length in zip(days, [1] * 21 + [69], strict=True):
            names = [name for name in day if day[name][at]]
            factor = np.prod([model.circumstances[name].incidents for name in names])
            mass = mass @ expm(length * (generator(model, names)[:4, :4] - np.diag(factor * assaults)))
        assert case["true_risk"] == pytest.approx(1 - mass.sum(), rel=1e-9)


def test_a_case_is_the_same_however_the_run_is_split(model):
    def draw(cases, first):
        return casebayes.simulate(model, cases, 300, 2, AS_OF, stagger_days=200, first_case=first).reports

    whole = draw(300, 1)
    assert_frame_equal(pl.concat([draw(1, 1), draw(299, 2)]), whole)
    assert whole["signal"].str.starts_with("circumstance:").any()
    assert whole.select((pl.col("signal").first().over("case") == "opened").all()).item()
    assert whole["date"].max() <= AS_OF


def test_an_incident_has_no_other_rate_than_the_models(model):
    with pytest.raises(InputError, match="'assault' is an incident"):
        casebayes.simulate(model, 1, 1, 1, rates={"assault": 0.5})
