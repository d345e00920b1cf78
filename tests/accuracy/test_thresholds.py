import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from casebayes import InputError, threshold


def test_a_hundred_attackers_in_a_hundred_million(run):
    found = run(
        *[
            "threshold",
            "--d-prime",
            2,
            "--base-rate",
            1e-6,
            "--miss-cost",
            999_999,
            "--population",
            1e8,
            "--format",
            "json",
        ]
    ).json
    assert found["beta"] == pytest.approx(1)
    assert found["auc"] == pytest.approx(0.92135039647)
    assert found["hits"] == pytest.approx(84.13447461)
    assert found["misses"] == pytest.approx(15.86552539)
    assert found["false_alarms"] == pytest.approx(15_865_509.53)
    assert found["ppv"] == pytest.approx(84.13447461 / (84.13447461 + 15_865_509.53))
    assert "catch 84, miss 16 and wrongly flag 15.9 million" in found["summary"]


@pytest.mark.parametrize(
    ("d_prime", "base_rate", "cost"), [(8, 1e-9, 1), (8, 1e-9, 1e18), (1, 1e-9, 10), (20, 0.5, 1)]
)
def test_far_tails_match_fifty_digit_arithmetic(d_prime, base_rate, cost):
    found = threshold(d_prime=d_prime, base_rate=base_rate, miss_cost=cost)
    with mpmath.workdps(50):
        p = mpmath.mpf(base_rate)
        cutoff = mpmath.log((1 - p) / p / cost) / d_prime + mpmath.mpf(d_prime) / 2
        hit, miss, alarm = mpmath.ncdf(d_prime - cutoff), mpmath.ncdf(cutoff - d_prime), mpmath.ncdf(-cutoff)
        expected = [float(x) for x in (hit, miss, alarm, p * hit / (p * hit + (1 - p) * alarm))]
    np.testing.assert_allclose(
        [found.hit_rate, found.miss_rate, found.false_alarm_rate, found.ppv], expected, rtol=1e-11
    )


@given(
    st.floats(0, 5), st.sampled_from([0.4, 0.9, 1, 1 + 1e-9, 1.3, 3]), st.floats(-6, -0.1), st.floats(-1, 6)
)
def test_no_cutoff_on_a_fine_grid_beats_the_best(d_prime, spread, log_rate, log_cost):
    base_rate, cost = 10**log_rate, 10**log_cost
    found = threshold(d_prime=d_prime, spread=spread, base_rate=base_rate, miss_cost=cost, population=1)
    grid = np.append(np.linspace(-15, 25, 4001), [-np.inf, np.inf])
    losses = (1 - base_rate) * stats.norm.sf(grid) + base_rate * cost * stats.norm.cdf(grid, d_prime, spread)
    assert losses.min() * 0.999 <= found.loss <= losses.min() * (1 + 1e-9)


@pytest.mark.parametrize("spread", [0.8, 1, 1.5])
@pytest.mark.parametrize(
    "setting", ["beta", "criterion", "cutoff", "hit_rate", "miss_rate", "false_alarm_rate"]
)
def test_every_way_of_stating_a_threshold_gives_the_same_one(setting, spread):
    start = threshold(d_prime=1.7, spread=spread, cutoff=1.2)
    assert start.beta == pytest.approx(stats.norm.pdf(1.2, 1.7, spread) / stats.norm.pdf(1.2))
    assert start.criterion == pytest.approx(-stats.norm.ppf([start.hit_rate, start.false_alarm_rate]).mean())
    assert start.auc == pytest.approx(stats.norm.expect(lambda x: stats.norm.sf(x, 1.7, spread), lb=-9, ub=9))
    again = threshold(auc=start.auc, spread=spread, **{setting: getattr(start, setting)})
    assert (again.d_prime, again.cutoff) == pytest.approx((1.7, 1.2))


def test_utilities_reduce_to_a_cost_ratio():
    found = threshold(d_prime=1, base_rate=0.1, utilities=(20, -100, -3, 1))
    assert (found.miss_cost, found.beta) == pytest.approx((30, 0.3))


@pytest.mark.parametrize(
    ("cost", "rate", "blanket", "ppv"), [(10, 0, "nobody", None), (1000, 1, "everybody", 0.01)]
)
def test_a_useless_score_gives_a_blanket_rule(run, cost, rate, blanket, ppv):
    found = run(
        "threshold", "--d-prime", 0, "--base-rate", 0.01, "--miss-cost", cost, "--format", "json"
    ).json
    assert (found["auc"], found["hit_rate"], found["false_alarm_rate"]) == (0.5, rate, rate)
    assert (found["ppv"], found["cutoff"], found["advice"]) == (ppv, None, f"flag {blanket}")


def test_the_d_prime_needed():
    assert threshold(miss_rate=0.01, false_alarm_rate=0.01).d_prime == pytest.approx(4.6526957481)
    needed = threshold(hit_rate=0.9, ppv=0.5, base_rate=1e-9)
    solved = optimize.brentq(lambda d: threshold(d_prime=d, hit_rate=0.9, base_rate=1e-9).ppv - 0.5, 1, 12)
    assert needed.d_prime == pytest.approx(solved)
    assert "better than any of the other fields" in needed.summary()
    assert threshold(false_alarm_rate=0.01, ppv=0.2, base_rate=0.005).ppv == pytest.approx(0.2)


def test_counts_are_corrected_only_when_a_cell_is_empty():
    plain = threshold(counts=(20, 5, 10, 15))
    assert (plain.d_prime, plain.criterion) == pytest.approx((1.0949683367, -0.2941370652))
    assert not plain.counted.corrected
    empty = threshold(counts=(20, 0, 10, 15))
    assert empty.d_prime == pytest.approx(stats.norm.ppf(20.5 / 21) - stats.norm.ppf(10.5 / 26))
    assert "0.5 was added" in str(empty.to_document())


def test_the_interval_for_d_prime_matches_simulated_counts():
    random = np.random.default_rng(0)
    z = stats.norm.ppf
    drawn = z(random.binomial(400, 0.8, 20_000) / 400) - z(random.binomial(900, 0.1, 20_000) / 900)
    interval = threshold(counts=(320, 80, 90, 810)).counted.d_prime_interval
    assert interval == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=0.015)


def test_counts_that_point_the_wrong_way_are_not_flipped():
    found = threshold(counts=(5, 20, 15, 10), base_rate=0.1, miss_cost=5)
    assert found.d_prime < 0
    assert found.advice == "flag nobody"


def test_the_advice_changes_exactly_at_each_flip():
    def advice(base_rate=0.001, miss_cost=500):
        return threshold(d_prime=2, cutoff=1.3, base_rate=base_rate, miss_cost=miss_cost)

    flips = advice().flips
    for name, at, below, above in [
        ("miss_cost", flips.nobody_below_cost, "flag nobody", "use the threshold"),
        ("miss_cost", flips.everybody_above_cost, "use the threshold", "flag everybody"),
        ("base_rate", flips.nobody_below_base_rate, "flag nobody", "use the threshold"),
        ("base_rate", flips.everybody_above_base_rate, "use the threshold", "flag everybody"),
    ]:
        assert [advice(**{name: at * step}).advice for step in (0.999, 1.001)] == [below, above]
        found = advice(**{name: at})
        attackers = found.hits + found.misses
        assert found.loss == pytest.approx(min(attackers * found.miss_cost, found.population - attackers))


def test_ranges_say_whether_the_advice_flips():
    assert threshold(d_prime=2, base_rate_range=(1e-7, 1e-5), miss_cost_range=(1e5, 1e7)).ranges.advice_flips
    narrow = threshold(d_prime=2, base_rate_range=(5e-7, 2e-6), miss_cost=1e6)
    assert narrow.base_rate == pytest.approx(1e-6)
    assert not narrow.ranges.advice_flips


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ({}, "say how good"),
        ({"d_prime": -1}, "wrong way"),
        ({"d_prime": math.nan}, "got nan"),
        ({"auc": 0.3}, "wrong way"),
        ({"auc": 1}, "below 1"),
        ({"d_prime": 1, "auc": 0.7}, "only one"),
        ({"d_prime": 1, "hit_rate": 0.9, "false_alarm_rate": 0.1}, "only one"),
        ({"d_prime": 1, "base_rate": 5}, "write 5% as 0.05"),
        ({"d_prime": 1, "base_rate": 0}, "above 0"),
        ({"d_prime": 1, "miss_cost": 5}, "how common"),
        ({"d_prime": 1, "base_rate": 0.1, "miss_cost": 0}, "above 0"),
        ({"d_prime": 1, "base_rate": 0.1, "utilities": (0, 1, 0, 1)}, "worth more than a miss"),
        ({"d_prime": 1, "base_rate": 0.1, "miss_cost_range": (9, 2)}, "lower figure first"),
        ({"d_prime": 1, "spread": 2, "beta": 0.01}, "no score has"),
        ({"counts": (0, 0, 1, 1)}, "nothing is known"),
        ({"ppv": 0.5, "false_alarm_rate": 0.1, "base_rate": 0.001}, "even if every attacker"),
        ({"ppv": 0.01, "hit_rate": 0.9, "base_rate": 0.1}, "at random"),
    ],
)
def test_impossible_figures_are_refused_with_the_reason(question, reason):
    with pytest.raises(InputError, match=reason):
        threshold(**question)
