"""The templates' numbers, held to what a practitioner would expect of every signal."""

from datetime import date, timedelta

import polars as pl
import pytest

import casebayes
from casebayes.model import load_model, template_names

TODAY = date(2026, 6, 28)
WEEK, YEAR = 7, 365
UNTESTED = [None, *(f"2{information}" for information in "ABCDE"), *(f"F{number}" for number in range(1, 7))]
PROTECTIVE = {"help_accepted", "future_plans_made", "limits_respected"}
LAST_STAGE = {"acting_alone", "preparation"}


@pytest.fixture(scope="module", params=template_names())
def model(request):
    return load_model(request.param)


def risks(model, cases, opened):
    """The 90-day risk of each case, opened so many days ago. Rows are (days ago, signal, value, grade)."""
    rows = [
        (str(number), TODAY - timedelta(days=ago), signal, value, grade)
        for number, reports in enumerate(cases.values())
        for ago, signal, value, grade in [(opened, "opened", None, None), *reports]
    ]
    schema = {"case": str, "date": pl.Date, "signal": str, "value": str, "grade": str}
    assessment = casebayes.assess(pl.DataFrame(rows, schema, orient="row"), model, as_of=TODAY, horizon=90)
    risk_of = dict(assessment.to_polars().select("case", "risk").iter_rows())
    return {name: risk_of[str(number)] for number, name in enumerate(cases)}


def no_evidence(model, opened=0):
    return risks(model, {"bare": []}, opened)["bare"]


def ratios(model, cases, opened=0):
    """Each case's risk as a multiple of that of a case with no evidence."""
    assert cases
    bare = no_evidence(model, opened)
    return {name: risk / bare for name, risk in risks(model, cases, opened).items()}


def failing(figures, holds):
    return {name: figure for name, figure in figures.items() if not holds(figure)}


def every_report(model):
    values = {"binary": ["yes", "no"], "count": ["0", "1", "4", "10", "500"], "event": ["yes"]}
    reports = [(f"task:{task}", answer) for task in model.tasks for answer in values["binary"]]
    for name, signal in model.signals.items():
        reports += [(name, value) for value in signal.levels or values[signal.kind]]
    return reports


def signs_of(model, tasks):
    """A report of each of these tasks, and of each of their signals."""
    return [(f"task:{task}", "yes") for task in tasks] + [
        (name, "4" if signal.kind == "count" else "no" if name in PROTECTIVE else "yes")
        for name, signal in model.signals.items()
        if set(signal.tasks) & set(tasks)
    ]


def preparation_signs(model):
    (stage,) = LAST_STAGE & set(model.states)
    tasks = [name for name, task in model.tasks.items() if stage in task.active]
    assert len(tasks) in (3, 4)
    return signs_of(model, tasks)


def months_of_preparation(model):
    signs, weekly = preparation_signs(model), [0, WEEK, 2 * WEEK, 3 * WEEK]
    months = {}
    for grade in ("1A", "1B", "A1", "B1"):
        for sign in signs:
            months["one sign weekly", sign, grade] = [(ago, *sign, grade) for ago in weekly]
        for first in range(len(signs)):
            turns = (signs * 2)[first : first + 4]
            months["a different sign each week", first, grade] = [
                (ago, *sign, grade) for ago, sign in zip(weekly, turns, strict=True)
            ]
    for grade in ("1A", "1B", "2B", "A1", "B2", "F1"):
        months["every sign weekly", grade] = [(ago, *sign, grade) for ago in weekly for sign in signs]
        months["every sign weekly, until last week", grade] = [
            (ago + WEEK, *sign, grade) for ago in weekly for sign in signs
        ]
    for grade in ("1A", "1B", "B2"):
        months["each sign once", grade] = [(3 * place, *sign, grade) for place, sign in enumerate(signs)]
    return months


def test_a_fresh_case_is_near_the_base_rate_of_its_incidents(model):
    low, high = (0.01, 0.04) if model.incident_events else (0.0002, 0.005)
    assert low < no_evidence(model) < high


def test_one_untested_rumour_at_most_triples_the_risk(model):
    rumours = {(*said, grade): [(0, *said, grade)] for said in every_report(model) for grade in UNTESTED}
    found = ratios(model, rumours)
    assert failing(found, lambda ratio: ratio <= 3) == {}
    assert max(found.values()) > 2


def test_a_month_of_corroborated_preparation_passes_5_percent(model):
    assert failing(risks(model, months_of_preparation(model), opened=30), lambda risk: risk > 0.05) == {}


def test_it_passes_2_percent_in_a_case_that_was_silent_for_five_years(model):
    found = risks(model, months_of_preparation(model), opened=5 * YEAR + 30)
    assert failing(found, lambda risk: risk > 0.02) == {}


def test_preparation_five_years_ago_has_faded_but_is_not_forgotten(model):
    month = [
        (5 * YEAR + ago, *rest) for ago, *rest in months_of_preparation(model)["every sign weekly", "1A"]
    ]
    assert 2 < ratios(model, {"old": month}, opened=5 * YEAR + 30)["old"] < 30


@pytest.mark.parametrize("opened", [0, YEAR, 5 * YEAR])
def test_views_without_willingness_for_violence_never_raise_the_risk(model, opened):
    answers = {
        (row, willingness, grade, ago): [(ago, "motivation", f"{row} {willingness}", grade)]
        for row in model.signals["motivation"].lookup.rows
        for willingness in ("v1", "v2", "v1=0.5 v2=0.5")
        for grade in ("1A", None, "3E")
        for ago in (0, opened, opened + YEAR)
    }
    assert failing(ratios(model, answers, opened), lambda ratio: ratio < 1) == {}


def test_nor_do_they_raise_it_on_top_of_other_evidence(model):
    strongest = model.signals["motivation"].lookup.rows[-1]
    before = {said: [(WEEK, *said, "1A")] for said in every_report(model)}
    after = {said: [*rows, (0, "motivation", f"{strongest} v2", "1A")] for said, rows in before.items()}
    without = risks(model, before, opened=30)
    changes = {said: risk / without[said] for said, risk in risks(model, after, opened=30).items()}
    assert failing(changes, lambda ratio: ratio < 1) == {}


@pytest.mark.parametrize("days", [2 * WEEK, 12 * WEEK, YEAR])
def test_a_quiet_watch_on_any_warning_sign_lowers_the_risk(model, days):
    watches = {
        (name, grade): [(ago, f"watch:{name}", "start", grade) for ago in range(days, 0, -60)]
        for name, signal in model.signals.items()
        for grade in ("1A", None)
        if signal.kind in ("binary", "count") and name not in PROTECTIVE
    }
    assert failing(ratios(model, watches, opened=days), lambda ratio: ratio < 1) == {}


def worrying_histories(model):
    reports = every_report(model)
    fresh = ratios(model, {said: [(0, *said, "1A")] for said in reports})
    worrying = [said for said in reports if fresh[said] > 1.2]
    assert set(signs_of(model, model.tasks)) <= set(worrying)
    histories = {(*said, grade): [(0, *said, grade)] for said in worrying for grade in ("1A", None)}
    histories |= {state: [(0, "incident", state, None)] for state in model.incident_states}
    return histories | {"a month": months_of_preparation(model)["every sign weekly", "1A"]}


@pytest.mark.parametrize("opened", [0, YEAR])
@pytest.mark.parametrize(
    ("ages", "floor"),
    [
        ([1, 30, 180, *(years * YEAR for years in (1, 2, 3, 5, 7, 10, 15, 20))], 1),
        # By now the history has all but no effect, and what is left can fall either way.
        ([years * YEAR for years in (25, 30, 40, 60)], 0.999),
    ],
)
def test_worrying_history_from_before_the_opening_does_not_lower_the_risk(model, opened, ages, floor):
    cases = {
        (name, age): [(opened + age + ago, *rest) for ago, *rest in rows]
        for name, rows in worrying_histories(model).items()
        for age in ages
    }
    assert failing(ratios(model, cases, opened), lambda ratio: ratio >= floor) == {}


def test_protective_signs_lower_the_risk():
    signs = [
        *((name, "yes") for name in PROTECTIVE),
        ("support", "strong"),
        ("grievance_outcome", "accepted"),
    ]
    found = ratios(load_model("targeted-violence"), {sign: [(0, *sign, "1A")] for sign in signs})
    assert failing(found, lambda ratio: ratio < 0.7) == {}


@pytest.mark.parametrize("name", ["lone-actor", "vehicle-attack"])
def test_training_for_one_role_is_not_cancelled_by_none_for_the_others(name):
    model = load_model(name)
    roles = [signal for signal in model.signals if signal.startswith("training_")]
    forms = {role: [(0, each, "full" if each == role else "none", "1A") for each in roles] for role in roles}
    assert failing(ratios(model, forms), lambda ratio: ratio > 1) == {}
