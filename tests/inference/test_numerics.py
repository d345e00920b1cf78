import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

import casebayes
from casebayes.evidence import Histories, read_reports, views_of
from casebayes.evidence.interning import intern
from casebayes.evidence.rows import day_of
from casebayes.inference import Engine, batching, smooth
from casebayes.inference.elimination import plan_tasks
from casebayes.inference.exponential import carried_back, transition_matrix
from tests.tiny import back_and_forth, binary, day, model, reports


@given(st.integers(0, 10**6), st.floats(0.01, 2000))
def test_transition_is_the_matrix_exponential(seed, days):
    random = np.random.default_rng(seed)
    rates = random.exponential(0.1, (6, 6)) * (random.random((6, 6)) < 0.4) * (1 - np.eye(6))
    rates -= np.diag(rates.sum(axis=1))
    assert transition_matrix(rates, days) == pytest.approx(linalg.expm(rates * days), abs=1e-11)


@pytest.mark.parametrize("size", [1, 7, 8, 9, 16, 20, 33])
def test_a_stack_of_matrices_with_twins_and_days_of_their_own(size):
    random, days = np.random.default_rng(size), np.array([0, 1, 90.5])
    rates = (
        random.exponential(0.1, (3, 3, size, size)) * (random.random((size, size)) < 0.4) * (1 - np.eye(size))
    )
    rates = (rates - np.eye(size) * rates.sum(axis=-1, keepdims=True))[:, [0, 1, 0, 2, 1]]
    matrices = transition_matrix(rates, days)
    assert matrices == pytest.approx(linalg.expm(rates * days[:, None, None, None]), abs=1e-11)

    last, power = random.random((size, 2)), np.linalg.matrix_power
    runs = carried_back(matrices, np.array([0, 1, 4]), np.array([2, 1, 2, 1]), np.array([1, 37, 2, 0]), last)
    by_hand = [matrices[2] @ last, power(matrices[1], 37) @ power(matrices[2], 2) @ last]
    assert runs == pytest.approx(np.array(by_hand), rel=1e-11)


def test_an_incident_through_many_phases_in_one_day_is_accurate():
    states = {
        "done": {"prior": 1, "incident": True, "stay_days": 300, "phases": 30, "next": {"again": 1}},
        "again": {"incident": True},
    }
    table = reports((0, "incident", "done"), (1, "incident", "again"))
    result = casebayes.assess(table, model(states), as_of=day(1))["c"]
    assert result.log_likelihood == pytest.approx(stats.gamma.logcdf(1, 30, scale=10), rel=1e-12)


@pytest.mark.parametrize("dispersion", [0.01, 3, 99_999, 100_001, 1e12])
def test_counts_keep_their_digits_at_any_dispersion(dispersion):
    counted = model(
        {"only": {"prior": 1}}, {"n": {"kind": "count", "given": {"only": 4}, "dispersion": dispersion}}
    )
    rising = sum(math.log1p(k / dispersion) for k in range(9))
    expected = 9 * math.log(4) - math.lgamma(10) + rising - (9 + dispersion) * math.log1p(4 / dispersion)
    result = casebayes.assess(reports((0, "n", 9)), counted, as_of=day(0))["c"]
    assert result.log_likelihood == pytest.approx(expected, rel=1e-9)


def with_tasks(count, task_sets):
    return model(
        {"only": {"prior": 1}},
        {
            f"s{at}": {
                "kind": "binary",
                "tasks": [f"t{task}" for task in tasks],
                "given": {"on": 0.8, "off": 0.1},
            }
            for at, tasks in enumerate(task_sets)
        },
        tasks={f"t{task}": {"active": {"default": 0.01}} for task in range(count)},
    )


def test_one_signal_over_sixty_tasks():
    result = casebayes.assess(reports((0, "s0", "yes")), with_tasks(60, [range(60)]), as_of=day(0))["c"]
    assert math.exp(result.log_likelihood) == pytest.approx(0.8 - 0.7 * 0.99**60)


@pytest.mark.parametrize(
    "task_sets",
    [
        [(task, task + 1) for task in range(59)],
        [(task, (task + 1) % 60) for task in range(60)],
        [(59, task) for task in range(59)],
        [((task - 1) // 2, task) for task in range(1, 60)],
    ],
    ids=["chain", "ring", "star", "tree"],
)
def test_cost_follows_the_joins_not_the_patterns(task_sets):
    assert len(plan_tasks(with_tasks(60, task_sets)).edges) < 60 * 40


def test_tasks_too_tangled_to_sum_are_refused():
    with pytest.raises(casebayes.InputError, match="overlapping signals"):
        Engine(with_tasks(20, combinations(range(20), 2)))


def test_cost_follows_the_reports_not_the_years():
    still = model({"only": {"prior": 1}})
    read = read_reports(reports((-40_000, "opened", "")), still)
    assert len(Histories(read, views_of([0], day_of(day(0)))).evidence().steps) == 2


def test_results_do_not_depend_on_how_the_work_is_split(examples, monkeypatch):
    def assess():
        return casebayes.assess(
            examples / "worked.csv", examples / "worked.toml", as_of="2026-06-30"
        ).to_dict()

    whole = assess()
    monkeypatch.setattr(batching, "_CELLS_PER_BATCH", 200)
    assert assess() == whole
    monkeypatch.setattr("casebayes.inference.views._ROWS_PER_BATCH", 7)
    assert assess() == whole


@given(st.lists(st.tuples(st.integers(-3, 3), st.sampled_from([0, 1, 2**32, -(2**63)]))))
def test_interning_numbers_rows_by_first_appearance(keys):
    numbers, firsts = intern(np.array(keys, np.int64).reshape(-1, 2))
    distinct = list(dict.fromkeys(keys))
    assert numbers.tolist() == [distinct.index(key) for key in keys]
    assert firsts.tolist() == [keys.index(key) for key in distinct]


@pytest.mark.parametrize("count", [15, 16, 17, 18, 200])
def test_any_number_of_reports_in_one_period(count):
    given = {"a": {"mean": 0.0, "sd": 1.0}, "b": {"mean": 0.1, "sd": 1.0}}
    still = model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, {"score": {"kind": "measure", "given": given}})
    values = np.random.default_rng(count).normal(size=count).round(3)
    result = casebayes.assess(reports(*((0, "score", value) for value in values)), still, as_of=day(0))["c"]
    assert result.states["b"] / result.states["a"] == pytest.approx(np.exp((0.1 * values - 0.005).sum()))


def test_a_long_closed_case_whose_anchor_overflows():
    def risk(days):
        closed = reports((0, "opened", ""), (1, "closed", ""))
        assessment = casebayes.assess(closed, back_and_forth(1), as_of=day(days))
        interval = assessment.intervals()["c"]
        assert interval.low < assessment["c"].risk < interval.high
        return assessment["c"].risk

    assert risk(2300) == pytest.approx(risk(200)) == risk(3000)


def test_an_impossible_history_that_needs_logarithms_has_no_smoothed_figures():
    signals = {"sign": binary(a=0.9, b=0.1), "never": binary(default=0)}
    still = model({"a": {"prior": 0.5}, "b": {"prior": 0.5}}, signals)
    read = read_reports(reports(*((at, "sign", "yes") for at in range(400)), (400, "never", "yes")), still)
    assert np.isnan(
        smooth(Engine.of(still), Histories(read, views_of([0], day_of(day(400)))).evidence())
    ).all()
