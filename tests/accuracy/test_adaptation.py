from itertools import product

import numpy as np
import pytest
from scipy import stats

from casebayes import adaptation, threshold

STAKES = {"base_rate": 0.02, "miss_cost": 60, "population": 1e6}
CUTOFFS = np.append(np.linspace(-8, 12, 8001), [-np.inf, np.inf])


def losses(d_prime, spread, mimic=0, deterred=0, diverted=0, delayed=0):
    """The loss at every cut-off, by following each kind of person."""
    public, attackers = stats.norm.sf(CUTOFFS), stats.norm.sf(CUTOFFS, d_prime, spread)
    left = 20_000 * (1 - deterred)
    through = left * diverted + left * (1 - diverted) * (mimic * (1 - public) + (1 - mimic) * (1 - attackers))
    return (1e6 - left) * public + 60 * through * (1 - delayed + 0.8 * delayed)


def test_the_outcome_matches_a_simulated_population():
    shares = {"mimic": 0.3, "deterred": 0.1, "delayed": 0.4, "diverted": 0.2, "scaled_down": 0.5}
    kept = adaptation(d_prime=2, **STAKES, **shares, diverted_harm=0.7).after.unchanged
    random = np.random.default_rng(0)
    does = {name: random.random(400_000) < share for name, share in shares.items()}
    flagged = random.normal(np.where(does["mimic"], 0, 2)) >= kept.cutoff
    harm = np.where(does["diverted"], 0.7, ~flagged) * ~does["deterred"]
    harm *= np.where(does["delayed"], 0.8, 1) * np.where(does["scaled_down"], 0.5, 1)
    assert kept.harm == pytest.approx(20_000 * harm.mean(), rel=0.01)
    assert kept.hit_rate == pytest.approx(flagged[~does["deterred"] & ~does["diverted"]].mean(), rel=0.01)


def test_without_adaptation_it_is_the_plain_best_threshold():
    found, plain = adaptation(d_prime=1.5, **STAKES), threshold(d_prime=1.5, **STAKES)
    assert (found.after.retuned.cutoff, found.after.retuned.loss) == pytest.approx((plain.cutoff, plain.loss))
    assert found.worst_case is None


@pytest.mark.parametrize("seed", range(12))
def test_best_minimax_and_least_regret_thresholds_match_a_search(seed):
    random = np.random.default_rng(seed)
    d_prime, spread = random.uniform(0, 3), random.choice([0.6, 1, 1.6])
    ranges = {name: tuple(np.sort(random.random(2))) for name in ("mimic", "deterred", "diverted", "delayed")}
    found = adaptation(d_prime=d_prime, spread=spread, **STAKES, **ranges)
    every = np.array(
        [losses(d_prime, spread, *at) for at in product(*(np.linspace(*r, 3) for r in ranges.values()))]
    )
    assert found.after.retuned.loss == pytest.approx(every[len(every) // 2].min(), rel=1e-5)
    assert found.worst_case.minimax.loss == pytest.approx(every.max(axis=0).min(), rel=1e-4)
    regret = (every - every.min(axis=1, keepdims=True)).max(axis=0).min()
    assert 0.98 * regret - 1 <= found.worst_case.regret <= regret + 1


def test_when_all_are_deterred_there_is_no_hit_rate_and_nobody_to_flag(run):
    found = run(
        "adapt", "--d-prime", 2, "--base-rate", 0.01, "--miss-cost", 50, "--deterred", 1, "--format", "json"
    ).json
    assert found["after"]["unchanged"]["hit_rate"] is None
    assert found["after"]["retuned"]["loss"] == 0


@pytest.mark.parametrize(
    ("share", "reason"), [("lots", "a range such as"), ("0.5:0.2", "lower figure"), ("20", "as 0.2")]
)
def test_bad_shares_are_refused(run, share, reason):
    finished = run("adapt", "--d-prime", 2, "--base-rate", 0.01, "--miss-cost", 50, "--mimic", share)
    assert finished.status == 2
    assert reason in finished.err
