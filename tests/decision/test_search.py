import itertools
import time

import numpy as np
import pytest
from scipy import optimize, sparse

from casebayes.decision.search import solve


def soon():
    return time.perf_counter() + 60


def contested(seed, cases, options, resources, kinds=None):
    luck = np.random.default_rng(seed)
    left = np.linspace(1, 0.2, options)[:, None] ** luck.uniform(0.5, 1.5, (options, cases))
    loss = luck.lognormal(2, 1.3, cases) * left + np.linspace(0, 4, options)[:, None]
    uses = np.sort(luck.integers(1, 20, (resources, options)), axis=1).astype(float)
    uses[:, 0] = 0
    return loss[:, luck.integers(0, kinds, cases)] if kinds else loss, uses, uses.mean(axis=1) * cases * 0.2


def test_small_problems_match_exhaustive_search():
    impossible = 0
    for seed in range(400):
        luck = np.random.default_rng(seed)
        cases, options, resources = luck.integers(1, 7), luck.integers(1, 5), luck.integers(0, 4)
        loss = np.round(luck.random((options, cases)) * 3, 9 * (seed % 2))
        loss[1:][luck.random((options - 1, cases)) < 0.15] = np.inf
        uses = luck.integers(0, 6, (resources, options)) * [1.0, 0.1, np.pi][seed % 3]
        budgets = np.round(luck.random(resources) * cases * uses.max(initial=0), 1)
        plans = np.array(list(itertools.product(range(options), repeat=cases)))
        fits = (uses[:, plans].sum(axis=2) <= budgets[:, None] + 1e-9).all(axis=0)
        least = loss[plans, np.arange(cases)].sum(axis=1)[fits].min(initial=np.inf)

        found = solve(loss, uses, budgets, soon())
        assert (found.loss, found.bound) == pytest.approx((least, least), rel=1e-9), seed
        impossible += found.choice is None
        if found.choice is not None:
            assert (uses[:, found.choice].sum(axis=1) <= budgets + 1e-9).all()
    assert 20 < impossible < 250


@pytest.mark.parametrize(("seed", "cases", "kinds"), [(1, 120, None), (2, 40, 6), (3, 450, None)])
def test_team_sized_problems_match_highs(seed, cases, kinds):
    loss, uses, budgets = contested(seed, cases, 4, 2, kinds)
    constraints = [
        optimize.LinearConstraint(sparse.hstack([sparse.eye(cases)] * 4), 1, 1),
        optimize.LinearConstraint(np.repeat(uses, cases, axis=1), ub=budgets),
    ]
    peer = optimize.milp(loss.ravel(), integrality=1, constraints=constraints, options={"mip_rel_gap": 0})
    found = solve(loss, uses, budgets, soon())
    assert (found.loss, found.bound) == pytest.approx((peer.fun, peer.fun), rel=1e-8)


@pytest.mark.parametrize("kinds", [None, 12])
def test_a_large_problem_has_a_small_proven_gap(kinds):
    loss, uses, budgets = contested(5, 20_000, 4, 2, kinds)
    found = solve(loss, uses, budgets, soon())
    assert found.loss == pytest.approx(loss[found.choice, np.arange(20_000)].sum())
    assert (uses[:, found.choice].sum(axis=1) <= budgets).all()
    assert 0 <= 1 - found.bound / found.loss <= 1e-5


def test_whenever_time_runs_out_the_plan_fits_and_the_bound_holds(monkeypatch):
    loss, uses, budgets = contested(7, 300, 8, 4)
    least, gaps = solve(loss, uses, budgets, soon()).loss, []
    for readings in (0, 3, 8, 15, 25, 40):
        clock = itertools.count()
        monkeypatch.setattr(time, "perf_counter", clock.__next__)
        found = solve(loss, uses, budgets, readings)
        assert next(clock) <= readings + 6
        assert (uses[:, found.choice].sum(axis=1) <= budgets).all()
        assert found.bound <= least <= found.loss + 1e-9
        gaps.append(found.loss - found.bound)
    assert gaps[0] > 100 * gaps[-1]


def test_tenths_that_just_fit_do_fit():
    found = solve(np.array([[1.0] * 4, [0.0] * 4]), np.array([[0, 0.1]]), np.array([0.3]), soon())
    assert found.choice.sum() == 3
