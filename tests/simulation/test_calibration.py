"""Cases drawn from a model are calibrated under it, and under no other."""

import copy
import random
import tomllib
from datetime import date

import numpy as np
import polars as pl
import pytest

import casebayes
from casebayes.model import build_model
from tests import reference

AS_OF = date(2026, 6, 30)
LIMIT = 4.5
"""Standard errors. Each test makes some hundred comparisons."""


@pytest.fixture(scope="module")
def lively(examples):
    """The worked example, with incidents and disguise common enough to test."""
    model = tomllib.loads((examples / "worked.toml").read_text())
    for name, prior in {"disengaged": 0.35, "motivated": 0.35, "preparing": 0.3}.items():
        model["states"][name] |= {"prior": prior, "stay_days": 40}
    model["states"]["motivated"]["next"] = {"preparing": 0.6, "disengaged": 0.4}
    for name, prior in {"typical": 0.4, "fast": 0.3, "concealing": 0.3}.items():
        model["regimes"][name]["prior"] = prior
    model["signals"]["motivation"]["once_per_days"] = 20
    return model


@pytest.fixture(scope="module")
def drawn(lively):
    rates = {"task:plan_route": 0.2}
    return casebayes.simulate(
        build_model(lively), 20_000, 45, 1, AS_OF, rate=0.6, rates=rates, stagger_days=44
    )


def worst_gap(chances, happened):
    """In standard errors, between the events expected and seen: overall, and in each fifth of the chances."""
    chances, happened = np.asarray(chances), np.asarray(happened)
    assert not happened[chances == 0].any()
    order = np.argsort(chances, kind="stable")
    # The added 1 keeps the normal approximation safe where few events are expected.
    return max(
        abs((happened - chances)[group].sum()) / np.sqrt(1 + (chances * (1 - chances))[group].sum())
        for group in [order, *np.array_split(order, 5)]
    )


def gaps(simulation, model):
    assessed = casebayes.assess(simulation.reports, model, as_of=simulation.as_of, horizon=simulation.horizon)
    both = assessed.to_polars().join(simulation.truth, on="case")
    assert both.height == simulation.truth.height
    assert both["error"].is_null().all()
    found = {"risk": worst_gap(both["risk"], both["incident_follows"])}
    for hidden, names in (("state", model.states), ("regime", model.regimes)):
        found[hidden] = max(worst_gap(both[f"{hidden}:{name}"], both[hidden] == name) for name in names)
    return found


def test_calibrated_under_their_own_model(drawn):
    assert drawn.truth["incident_follows"].sum() > 1000
    assert max(gaps(drawn, drawn.model).values()) < LIMIT


@pytest.mark.parametrize(
    ("table", "name", "change", "shows_in"),
    [
        ("states", "preparing", {"stay_days": 70}, "risk"),
        ("tasks", "choose_place", {"active": {"default": 0.2, "preparing": 0.6}}, "state"),
        ("signals", "map_searches", {"concealable": 0.4}, "regime"),
    ],
)
def test_not_calibrated_under_a_wrong_model(lively, drawn, table, name, change, shows_in):
    wrong = copy.deepcopy(lively)
    wrong[table][name] |= change
    assert gaps(drawn, build_model(wrong))[shows_in] > LIMIT


@pytest.mark.parametrize("seed", range(12))
def test_calibrated_under_random_models(seed):
    rng = random.Random(seed)
    model = build_model(reference.random_model(rng))
    days = rng.randint(1, 6 * model.period_days)
    rates = {f"task:{task}": 0.3 for task in model.tasks}
    simulation = casebayes.simulate(
        model,
        4000,
        days,
        seed,
        AS_OF,
        rate=0.6,
        rates=rates,
        stagger_days=days // 2,
        horizon=model.period_days,
    )
    assert max(gaps(simulation, model).values()) < LIMIT


def test_whole_histories_are_as_common_as_the_reference_says(lively):
    """Calibration forgives a report that says nothing; the chance of each exact history does not."""
    rates = {"venue_visit": 1, "map_searches": 1}
    cases = 40_000
    simulation = casebayes.simulate(
        build_model(lively), cases, 9, 3, AS_OF, rate=0, rates=rates, grades=["2C"]
    )
    # Within a period, neither the day nor the order of these rows matters.
    weekly = simulation.reports.with_columns(pl.col("date").dt.truncate("1w")).sort("case", "date", "signal")
    histories = weekly.group_by("case").agg(history=pl.struct(pl.exclude("case")))
    common = histories["history"].value_counts().filter(pl.col("count") >= 100)
    assert common.height > 30
    for history, seen in common.iter_rows():
        case = reference.assess(lively, [row | {"case": "c"} for row in history], AS_OF)["c"]
        expected = cases * np.exp(case.log_likelihood)
        assert abs(seen - expected) < LIMIT * np.sqrt(expected), history


def test_calibrated_with_complete_logs_and_circumstances(examples):
    lives = tomllib.loads((examples / "lives.toml").read_text())
    rates = {f"circumstance:{name}": 0.05 for name in lives["circumstances"]} | {"unwanted_contact": 0}
    drawn = casebayes.simulate(
        build_model(lives), 20_000, 200, 1, AS_OF, rate=0.1, rates=rates, stagger_days=150
    )
    assert max(gaps(drawn, drawn.model).values()) < LIMIT
    lives["circumstances"]["custody"]["incidents"] = 1.0
    assert gaps(drawn, build_model(lives))["risk"] > LIMIT
