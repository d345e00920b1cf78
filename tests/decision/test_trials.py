from datetime import date

import numpy as np
import polars as pl

from benchmarks.policy_trial import (
    ALLOCATION,
    NO_ACTION,
    distorted,
    policy_trial,
    rival_scores,
    spend,
)
from casebayes.inference import Engine


def test_a_ranking_spends_the_budgets_strongest_first(policy):
    assert spend(policy, np.array([2, 1, 0]), 7).tolist() == [2, 1, 1, 1, 1, 0, 0]


def test_rival_scores(worked):
    rows = pl.DataFrame(
        [
            ("a", date(2026, 1, 1), "vehicle_hired", "yes"),
            ("a", date(2026, 1, 2), "vehicle_hired", "yes"),
            ("a", date(2026, 1, 3), "venue_visit", "yes"),
            ("a", date(2026, 1, 4), "motivation", "m0"),
            ("b", date(2026, 1, 1), "venue_visit", "yes"),
        ],
        ["case", "date", "signal", "value"],
        orient="row",
    )
    scores = rival_scores(worked.model, rows, ["a", "b", "c"], 365)
    assert scores["checklist total"].tolist() == [2, 1, 0]
    assert scores["latest report"].argsort().tolist() == [0, 2, 1]


def test_a_distorted_world_is_off_by_at_most_the_factor(worked, policy):
    world, effects = distorted(worked.model, policy, 2, np.random.default_rng(0))
    for name, state in world.states.items():
        assert 0.5 <= state.stay_days / worked.model.states[name].stay_days <= 2
        assert all(0.5 <= p / worked.model.states[name].next[to] <= 2 for to, p in state.next.items())
    assert not np.allclose(Engine.of(world).parameters.emission, Engine.of(worked.model).parameters.emission)
    assert effects.options["support"].rates != policy.options["support"].rates


def test_when_the_model_is_right_the_allocation_beats_chance(worked, policy):
    arms = {arm.name: arm for arm in policy_trial(worked.model, policy, range(12), cases=150, rate=0.3)}
    assert arms["at random, same places"].excess_loss.low > 0
    assert arms["at random, same places"].cost == arms[ALLOCATION].cost
    assert arms[NO_ACTION].intrusion.mean == 0 < arms[NO_ACTION].excess_harm.low
