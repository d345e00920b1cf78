import itertools
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats

from casebayes import CaseBelief, InputError, allocate, assess, landscape
from casebayes.decision.inputs import open_cases
from casebayes.decision.landscape import Landscape
from casebayes.decision.poisson_binomial import how_many, total_of
from tests import tiny


def agrees(count, chance_of):
    numbers = np.arange(count.first, count.first + len(count.probabilities))
    return np.allclose(count.probabilities, chance_of(numbers), rtol=1e-7, atol=1e-12)


def test_totals_match_enumeration():
    chances = np.random.default_rng(0).dirichlet(np.ones(3), 6)
    expected = Counter()
    for numbers in itertools.product(range(3), repeat=6):
        expected[sum(numbers)] += chances[range(6), numbers].prod()
    assert total_of(chances).described().probabilities == pytest.approx([expected[n] for n in range(13)])


def test_a_large_total_matches_the_binomial_and_certain_cases_only_shift_it():
    count = how_many(np.concatenate([np.full(40_000, 0.3), np.ones(7), np.zeros(9)])).described()
    exact = stats.binom(40_000, 0.3, loc=7)
    assert agrees(count, exact.pmf)
    assert (count.low, count.high, count.expected) == pytest.approx((*exact.interval(0.9), exact.mean()))


@pytest.fixture(scope="module")
def repeating():
    """Every move is an incident, so they come as a Poisson process: one in 10 days, a quarter of kind y."""
    state = {"stay_days": 10, "next": {"x": 0.75, "y": 0.25}}
    incident = {**state, "incident": True}
    return tiny.model({"start": {**state, "prior": 1.0}, "x": incident, "y": incident})


def test_repeat_incidents_by_kind_and_area(repeating):
    load = [CaseBelief(f"c{n}", repeating, [1, 0, 0], pace=1 + n, area="AB"[n > 0]) for n in range(3)]
    found = landscape(load, horizon=200)
    assert agrees(found.incidents, stats.poisson(120).pmf)
    assert agrees(found.by_kind[1].incidents, stats.poisson(30).pmf)
    assert [(area.name, area.cases) for area in found.by_area] == [("A", 1), ("B", 2)]
    assert agrees(found.by_area[0].incidents, stats.poisson(20).pmf)


def test_referrals_add_a_compound_poisson_number(repeating):
    end = landscape([CaseBelief("c", repeating, [1, 0, 0])], horizon=30, inflow=14).forecast[-1]
    chances = np.array(end.incidents.probabilities)
    numbers = end.incidents.first + np.arange(len(chances))
    # 60 arrivals are expected, each with a Poisson number whose mean is uniform from 0 to 3.
    assert (end.cases, end.incidents.expected) == pytest.approx((61, 3 + 60 * 1.5))
    assert chances @ (numbers - 93) ** 2 == pytest.approx(3 + 60 * (1.5 + 3))
    assert end.states[0].cases.expected == pytest.approx(np.exp(-3) + 20 * (1 - np.exp(-3)))
    assert sum(state.cases.expected for state in end.states) == pytest.approx(61)


def test_the_landscape_agrees_with_each_cases_own_figures(worked, policy):
    plan = allocate(worked, policy, what_ifs=False)
    found, results = landscape(worked, plan=plan), [result for result in worked if not result.closed]
    assert found.incidents.probabilities[0] == pytest.approx(np.prod([1 - each.risk for each in results]))
    for state in found.states:
        assert state.cases.expected == pytest.approx(sum(each.states[state.state] for each in results))
    assert sum(kind.incidents.expected for kind in found.by_kind) == pytest.approx(found.incidents.expected)
    (investigated,) = (group for group in found.by_option if group.name == "Investigate")
    assert investigated.harmless.expected == pytest.approx(1 - worked["escalating"].risk)
    assert Landscape.from_dict(found.to_dict()) == found


def test_history_is_what_an_earlier_run_would_have_said(worked, examples):
    history = landscape(worked, history_days=360).history
    assert len({snapshot.cases for snapshot in history}) > 2
    for snapshot in history[:-1]:
        then = landscape(assess(examples / "worked.csv", worked.model, as_of=snapshot.date), history_days=0)
        assert snapshot.cases == then.cases
        assert snapshot.incidents.expected == pytest.approx(then.incidents.expected)
    assert landscape(open_cases(worked), as_of=worked.as_of, past=history).history[:-1] == history[:-1]


def test_options_in_force_come_from_the_latest_row(worked):
    amended = worked.add_report("fresh", "2026-06-01", "option", "investigate")
    amended = amended.add_report("fresh", "2026-06-29", "option", "voluntary_support")
    groups = {group.name: group.cases for group in landscape(amended, history_days=0).by_option}
    assert groups["Voluntary support"] == 1
    assert sum(groups.values()) == 15


def test_bad_settings_are_refused(worked):
    for settings, message in [
        ({"inflow": -1}, "referrals a week"),
        ({"inflow": {"Other": 1}}, "names the model 'Other'"),
        ({"horizon": 0}, "horizon: got 0"),
        ({"areas": {"nobody": "North"}}, "No open case has an area"),
        ({"areas": pl.DataFrame({"case": ["a", "a"], "area": ["N", "S"]})}, "'N' in row 2 and 'S' in row 3"),
    ]:
        with pytest.raises(InputError, match=message):
            landscape(worked, **settings)
