from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from casebayes.validation.track_record import track_record

LOOK = date(2025, 1, 1)


def judge(histories, days_since=400):
    """Each history lists (days after the look, signal, value), and follows an opening."""
    looks = pl.DataFrame({"case": range(len(histories))}).with_columns(
        date=LOOK, risk=0.1, risk_without_override=pl.lit(None, pl.Float64)
    )
    rows = [
        (case, LOOK + timedelta(days), signal, value)
        for case, history in enumerate(histories)
        for days, signal, value in [(-30, "opened", ""), *history]
    ]
    events = pl.DataFrame(rows, schema=["case", "date", "signal", "value"], orient="row")
    return track_record(looks, events, LOOK + timedelta(days_since), 90, 30)


@pytest.mark.parametrize(
    ("history", "fate", "incidents"),
    [
        ([(90, "incident", "")], "judged", 1),
        ([(0, "incident", ""), (91, "incident", "")], "judged", 0),
        ([(90, "closed", "")], "judged", 0),
        ([(89, "closed", "")], "cut_short", 0),
        ([(10, "closed", ""), (20, "incident", "")], "cut_short", 0),
        ([(10, "incident", ""), (11, "closed", "")], "judged", 1),
        ([(0, "closed", "")], "not_open", 0),
        ([(-9, "closed", ""), (-2, "opened", "")], "judged", 0),
        ([(-9, "option", "mentor")], "intervened", 0),
        ([(9, "option", "mentor"), (10, "incident", "")], "intervened", 0),
        ([(10, "incident", ""), (10, "option", "arrest")], "judged", 1),
        ([(9, "option", "Routine review"), (91, "option", "mentor")], "judged", 0),
    ],
)
def test_what_becomes_of_a_case(history, fate, incidents):
    found = judge([[], history])
    assert getattr(found.selection, fate) == 1 + (fate == "judged")
    assert found.with_outcome == incidents


def test_an_early_incident_waits_for_its_horizon_like_any_other_case():
    with pytest.raises(ValueError, match="nothing to judge"):
        judge([[(5, "incident", "")]], days_since=89)


def test_early_closings_do_not_bias_the_rate():
    chance = np.random.default_rng(1)
    incidents, closings = chance.geometric(0.003, 20_000).tolist(), chance.geometric(0.01, 20_000).tolist()
    found = judge(
        [[(i, "incident", ""), (c, "closed", "")] for i, c in zip(incidents, closings, strict=True)]
    )
    assert found.outcome_rate == pytest.approx(1 - 0.997**90, abs=0.012)
    assert found.people == pytest.approx(found.selection.judged)
