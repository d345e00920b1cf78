"""Which rows, and how much time, a fit uses."""

import math

import polars as pl
import pytest

import casebayes
from tests import tiny

MODEL = tiny.model(
    {"calm": {"prior": 1.0, "stay_days": 100, "next": {"act": 1.0}}, "act": {"incident": True}},
    {"sign": tiny.binary(default=0.25)},
)
YES = math.log(0.25)


def before(*rows, **settings):
    """Each quiet day that is used costs exactly 0.01 of log likelihood."""
    return casebayes.fit(tiny.reports(*rows), MODEL, **{"as_of": tiny.day(100), **settings})


def test_an_open_case_runs_to_the_as_of_date_and_not_to_its_last_report():
    assert before((0, "opened", ""), (10, "sign", "yes")).log_likelihood_before == pytest.approx(YES - 1)
    reports = pl.concat(
        [tiny.reports((0, "opened", "")), tiny.reports((0, "opened", ""), (40, "incident", "act"), case="d")]
    )
    fit = casebayes.fit(reports, MODEL, max_likelihood=True)
    assert fit.used.as_of == tiny.day(40)
    assert fit.model.states["calm"].stay_days == pytest.approx(-1 / math.log(79 / 80), rel=1e-5)


def test_each_spell_is_a_history_of_its_own():
    fit = before(
        *((0, "opened", ""), (10, "closed", ""), (20, "sign", "yes")),
        *(
            (30, "opened", ""),
            (35, "opened", ""),
            (35, "closed", ""),
            (50, "closed", ""),
            (60, "sign", "yes"),
        ),
    )
    assert (fit.used.histories, fit.used.days, fit.used.left_out.outside_spells) == (2, 30, 1)
    assert fit.log_likelihood_before == pytest.approx(YES - 0.3)


def test_opinions_are_left_out_but_can_date_an_assumed_opening():
    fit = before(
        (0, "judgement:calm", 5), (20, "override", "act=1"), (30, "adjust:pace", 3), (40, "sign", "yes")
    )
    assert fit.used.left_out.opinions == 3
    assert fit.log_likelihood_before == pytest.approx(YES - 1)


def test_an_incident_that_led_to_the_opening_does_not_count_towards_their_rate():
    fit = before((0, "sign", "yes"), (10, "incident", "act"), (12, "opened", ""))
    assert fit.log_likelihood_before == pytest.approx(0)


@pytest.mark.parametrize(
    ("settings", "days"),
    [
        ({}, 20),
        ({"routine": "Support"}, 40),
        ({"routine": ["support,investigate"]}, 100),
        ({"keep_interventions": True}, 100),
    ],
)
def test_an_intervention_ends_a_history(settings, days):
    options = [(0, "Routine review"), (20, "support"), (30, "routine_review"), (40, "investigate")]
    fit = before((20, "sign", "yes"), *((day, "option", name) for day, name in options), **settings)
    assert fit.log_likelihood_before == pytest.approx(YES - days / 100)
    assert fit.used.left_out.days_under_intervention == 100 - days


def test_a_policy_says_which_options_change_nothing(tmp_path):
    policy = tmp_path / "policy.toml"
    policy.write_text(
        "format = 1\nhorizon_days = 9\n[options.wait]\n[options.routine]\nrates.calm.act = 0.5\n"
    )
    fit = before((0, "option", "wait"), (30, "option", "routine"), policy=policy)
    assert (fit.used.days, fit.used.left_out.interventions) == (30, {"routine": 1})


def test_a_reopened_case_starts_free_of_its_old_option():
    fit = before((0, "opened", ""), (5, "option", "support"), (10, "closed", ""), (90, "opened", ""))
    assert fit.used.days == 15
