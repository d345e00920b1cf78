from datetime import date, timedelta
from itertools import product

import numpy as np
import polars as pl
import pytest

from casebayes.validation.shadow_trial import shadow_trial

START = date(2026, 1, 5)


def trial_of(levels, risks, followed, days=90):
    cases = range(len(levels))
    looks = pl.DataFrame({"case": cases, "date": START, "level": levels, "risk": risks})
    events = [(case, START, "opened", "") for case in cases]
    events += [(case, START + timedelta(days=30), "incident", "") for case in cases if followed[case]]
    frame = pl.DataFrame(events, schema=["case", "date", "signal", "value"], orient="row")
    return shadow_trial(looks, frame, START + timedelta(days=days), 90)


def auc_by_counting(scores, followed):
    pairs = product(scores[followed], scores[~followed])
    return np.mean([(hit > miss) + (hit == miss) / 2 for hit, miss in pairs])


def test_a_team_that_knows_more_is_found_to_lead():
    random = np.random.default_rng(5)
    levels, risks = random.integers(1, 5, 300), random.uniform(0.01, 0.2, 300).round(2)
    followed = random.random(300) < np.array([0, 0.02, 0.05, 0.2, 0.6])[levels]
    trial = trial_of(levels, risks, followed)
    models = np.array([np.sort(levels)[np.sort(risks) == risk].mean() for risk in risks])
    assert (trial.team.auc, trial.model.auc) == pytest.approx(
        [auc_by_counting(each, followed) for each in (levels, models)]
    )
    assert trial.leader == "team"
    assert [each.incidents for each in trial.levels] == [followed[levels == at].sum() for at in (4, 3, 2, 1)]
    assert sum(each.incidents_by_model for each in trial.levels) == pytest.approx(followed.sum())


def test_a_team_that_ranks_as_the_model_does_is_not_beaten_for_having_few_levels():
    random = np.random.default_rng(6)
    risks = random.uniform(0, 0.6, 1000)
    trial = trial_of(1 + (risks > 0.5), risks, random.random(1000) < risks)
    assert (trial.leader, trial.model.auc) == (None, pytest.approx(trial.team.auc))


def test_a_few_cases_get_counts_but_no_verdict():
    trial = trial_of([4, 1, 1], [0.1, 0.1, 0.01], [True, False, False])
    assert [(each.incidents, each.incidents_by_model) for each in trial.levels] == [(1, 0.5), (0, 0.5)]
    assert (trial.team, trial.leader) == (None, None)
    early = trial_of([4], [0.1], [True], days=89)
    assert (early.judged, early.too_recent) == (0, 1)
