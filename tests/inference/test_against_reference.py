"""The engine against the brute-force reference, on random models and histories.

Set CASEBAYES_TEST_SEEDS to try more of them.
"""

import os
import random
import re
from datetime import timedelta

import polars as pl
import pytest

import casebayes
from casebayes.model import build_model
from tests import reference
from tests.reference.rows import kind_of, period_of

SEEDS = int(os.environ.get("CASEBAYES_TEST_SEEDS", 45))
FIRST_LINE = 2

many_seeds = pytest.mark.parametrize("seed", range(SEEDS))
some_seeds = pytest.mark.parametrize("seed", range(SEEDS // 3))


def close(expected):
    """Nine digits of any figure that is not close to the engine's floor against underflow."""
    if isinstance(expected, dict):
        return {key: close(figure) for key, figure in expected.items()}
    return None if expected is None else pytest.approx(expected, rel=1e-9, abs=1e-80)


def assess(problem, reports=None):
    return casebayes.assess(
        pl.DataFrame(problem.reports if reports is None else reports),
        build_model(problem.model),
        as_of=problem.as_of,
        known_at=problem.known_at,
        horizon=problem.horizon,
    )


def expect(problem, reports=None, as_of=None):
    reports = problem.reports if reports is None else reports
    return reference.assess(problem.model, reports, as_of or problem.as_of, problem.known_at)


def expected_risk(problem, case, keep):
    """The case's risk from the rows that ``keep`` accepts, or None if they leave no result."""
    kept = [row for at, row in enumerate(problem.reports) if row["case"] == case and keep(at, row)]
    found = expect(problem, kept).get(case)
    return found.risk(problem.horizon) if found and found.possible else None


def assert_matches(assessment, expected, horizon):
    assert sorted(result.case for result in assessment) == sorted(expected)
    for name, case in expected.items():
        result = assessment[name]
        assert (result.error is None) == case.possible, name
        if case.possible:
            assert result.states == close(case.states), name
            assert result.regimes == close(case.regimes), name
            assert result.risk == close(case.risk(horizon)), name
            assert result.risk_at_large == close(case.risk_at_large(horizon)), name
            assert set(result.circumstances) == set(case.circumstances), name
            assert set(result.restraints_in_doubt) == case.in_doubt, name
            assert result.override_overtaken == case.overtaken, name
            assert result.log_likelihood == pytest.approx(case.log_likelihood, rel=1e-9, abs=1e-12), name


def explanations(problem):
    assessment = assess(problem)
    for name, case in expect(problem).items():
        if case.possible:
            yield name, case, assessment.explain(name)


def states_in(row):
    return {key.removeprefix("state:"): share for key, share in row.items() if key.startswith("state:")}


@many_seeds
def test_figures(seed):
    problem = reference.random_problem(seed, cases=6)
    assert_matches(assess(problem), expect(problem), problem.horizon)


@some_seeds
def test_an_impossible_case_names_a_row_of_the_period_that_made_it_so(seed):
    rng = random.Random(seed)
    model, as_of = reference.random_model(rng, zeros=True), reference.random_problem(seed).as_of
    reports = [row for case in range(10) for row in reference.random_history(rng, model, f"c{case}", as_of)]
    problem = reference.Problem(model, reports, as_of, None, 90)
    assessment = assess(problem)
    for name, case in expect(problem).items():
        assert (assessment[name].error is None) == case.possible
        if not case.possible:
            period = case.impossible_from
            suspects = [row.position for row in case.in_period(case.rows, period)]
            silent = {
                f"watch:{row.signal}" for row in case.in_period(case.evidence, period) if row.position is None
            }
            suspects += [row.position for row in case.rows if row.signal in silent]
            named = re.search(r"[Rr]ow (\d+)", assessment[name].error)
            assert int(named[1]) - FIRST_LINE in suspects


@some_seeds
def test_risk_without_each_row(seed):
    problem = reference.random_problem(seed)
    for name, case, explanation in explanations(problem):
        found = {effect.row - FIRST_LINE: effect.risk_without for effect in explanation.reports}
        assert found == close(
            {
                row.position: expected_risk(problem, name, lambda at, _, row=row: at != row.position)
                for row in case.listed
            }
        ), name


@some_seeds
def test_risk_without_each_of_many_rows_that_are_alike(seed):
    """Too many for the reference, so each is checked against an assessment of the others."""
    problem, draw = reference.random_problem(seed, cases=1), random.Random(seed)
    rows, told = (
        list(problem.reports),
        [row for row in problem.reports if row["signal"] in problem.model["signals"]],
    )
    for row in draw.choices(draw.sample(told, min(3, len(told))), k=20 if told else 0):
        changed = draw.choice([["origin"], ["grade", "credibility"], ["date", "recorded", "withdrawn"]])
        rows.append(row | {name: other[name] for other in [draw.choice(told)] for name in changed})
    for result in assess(problem, rows):
        for effect in (
            () if result.error else assess(problem, rows).explain(result.case, interval=False).reports
        ):
            others = [row for at, row in enumerate(rows) if at != effect.row - FIRST_LINE]
            expected = next((each.risk for each in assess(problem, others)), None) if others else None
            assert effect.risk_without == close(expected)


@some_seeds
def test_risk_without_override(seed):
    problem = reference.random_problem(seed, cases=6)
    assessment = assess(problem)
    for name, case in expect(problem).items():
        if case.possible:
            overridden = any(row.signal == "override" for row in case.listed)
            without = expected_risk(problem, name, lambda _, row: row["signal"] != "override")
            if all(row.signal == "override" for row in case.rows):
                without = assessment.no_evidence_risk
            assert assessment[name].risk_without_override == close(without if overridden else None), name


@some_seeds
def test_hindsight_and_tasks(seed):
    problem = reference.random_problem(seed)
    for name, case, explanation in explanations(problem):
        assert explanation.tasks == close(case.tasks), name
        assert explanation.hindsight.height
        for row in explanation.hindsight.iter_rows(named=True):
            assert states_in(row) == close(case.smoothed[period_of(problem.model, row["date"])]), name


@some_seeds
def test_history_is_the_assessment_as_of_each_date(seed):
    problem = reference.random_problem(seed, cases=2)
    for name, _, explanation in explanations(problem):
        own = [row for row in problem.reports if row["case"] == name]
        assert explanation.history["date"][-1] == problem.as_of
        for row in explanation.history.iter_rows(named=True):
            then = expect(problem, own, row["date"])[name]
            assert row["risk"] == close(then.risk(problem.horizon)), (name, row["date"])
            assert row.get("risk_at_large") == close(then.risk_at_large(problem.horizon)), (name, row["date"])
            assert states_in(row) == close(then.states), (name, row["date"])


@some_seeds
def test_forecast(seed):
    problem = reference.random_problem(seed, cases=1)
    for _, case, explanation in explanations(problem):
        curves = explanation.forecast
        assert curves["days"][-1] == problem.horizon
        for point in (curves.row(at, named=True) for at in (1, curves.height // 2, -1)):
            days = case.days_ahead(problem.horizon)[: point.pop("days")]
            expected = {"risk": sum(case.incident_risks(days).values())}
            expected |= {f"incident:{name}": risk for name, risk in case.incident_risks(days).items()}
            expected |= {f"reach:{name}": case.reach(name, days) for name in problem.model["states"]}
            assert point == close(expected)


@some_seeds
def test_change_since_an_earlier_date(seed):
    problem = reference.random_problem(seed)
    since = problem.as_of - timedelta(random.Random(seed).randrange(4 * problem.model["period_days"]))
    assessment = assess(problem)
    changes = assessment.changes(since)
    known_then = min(since, problem.known_at or since)
    earlier = reference.assess(problem.model, problem.reports, since, known_then)
    compared = [result.case for result in assessment if not result.error and result.case in earlier]
    assert sorted(changes) == sorted(name for name in compared if earlier[name].possible)
    for name, change in changes.items():
        then = earlier[name]
        assert change.risk_then == close(then.risk(problem.horizon)), name
        # Watches, counts and logs would go on gathering evidence, which is not the passing of time.
        logged = any(signal.get("complete") for signal in problem.model["signals"].values())
        kinds = {kind_of(problem.model, row.signal) for row in then.listed}
        if not logged and not then.plans and not kinds & {"watch", "count"} and kinds != {"circumstance"}:
            waited = reference.Case(problem.model, then.rows, problem.as_of).risk(problem.horizon)
            assert change.risk_then + change.time == pytest.approx(waited, rel=1e-9), name
        assert change.risk_then + change.time + change.evidence == pytest.approx(assessment[name].risk)


@some_seeds
def test_adding_reports_one_by_one_equals_a_fresh_assessment(seed):
    problem = reference.random_problem(seed)
    start = max(1, len(problem.reports) - 5)
    assessment = assess(problem, problem.reports[:start])
    for count, row in enumerate(problem.reports[start:], start + 1):
        optional = {
            key: cell for key, cell in row.items() if cell and key not in ("case", "date", "signal", "value")
        }
        assessment = assessment.add_report(row["case"], row["date"], row["signal"], row["value"], **optional)
        assert_matches(assessment, expect(problem, problem.reports[:count]), problem.horizon)


@some_seeds
def test_row_order_does_not_matter(seed):
    problem = reference.random_problem(seed, cases=6)
    ordered = [row for row in problem.reports if row["signal"] in ("incident", "override")]
    rest = [row for row in problem.reports if row["signal"] not in ("incident", "override")]
    assert_matches(assess(problem, rest[::-1] + ordered), expect(problem), problem.horizon)
