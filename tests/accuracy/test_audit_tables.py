"""What the audit makes of users' tables."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from casebayes import InputError, audit
from casebayes.tables import Upload


def read(text, **settings):
    return audit(Upload("people.csv", text.encode()), "s", "y", **settings)


def test_blank_rows_are_counted_and_reported():
    found = read("s,y,g\n1,0,a\n2,1,A\n,1,a\n3,,b\nNA,0,b\n4,1,\n0,0,b\n", group="g")
    assert (found.people, found.read.rows_left_out, found.read.blanks) == (4, 3, {"s": 2, "y": 1, "g": 1})
    assert {name: group.people for name, group in found.groups.items()} == {"a": 2, "b": 1}
    assert found.groups["a"].proxy_auc == 1
    assert "3 of 7 rows had to be left out" in str(found.to_document())


def test_ratings_in_words_stand_beside_ratings_in_numbers(run, tmp_path):
    (tmp_path / "ratings.csv").write_text(
        ""
        "unaided,tool,result\nLow,.1,none\nHIGH,.2,none\nmedium,.7,Violent\nhigh,.9,violent\nlow,,none\nlow,.3,violent\n"
    )
    found = run(
        *[
            "audit",
            tmp_path / "ratings.csv",
            "--score",
            "unaided",
            "--compare",
            "tool",
            "--outcome",
            "result",
        ],
        *[
            "--positive",
            "violent",
            "--levels",
            "low, medium, high",
            "--threshold",
            "Medium",
            "--format",
            "json",
        ],
    ).json
    assert (found["threshold"], found["true_positives"], found["brier"]) == ("medium", 2, None)
    compared = found["comparison"]
    assert (compared["people"], compared["rows_left_out"], compared["ratings"]["tool"]["auc"]) == (5, 1, 1)
    assert compared["pairs"][0]["difference"] == pytest.approx(-0.5)


def test_periods_show_drift_and_interventions_stay_apart():
    random = np.random.default_rng(0)
    risk, month, helped = random.beta(1, 6, 6000), random.integers(1, 13, 6000), random.random(6000) < 0.2
    frame = pl.DataFrame(
        {
            "s": risk,
            "y": (random.random(6000) < risk * np.where(month > 9, 2, 1)) & ~helped,
            "when": [date(2026, at, 28) for at in month],
            "helped": helped,
        }
    )
    found = audit(frame, "s", "y", date="when", period="quarter", intervened="helped")
    assert list(found.periods) == ["2026 Q1", "2026 Q2", "2026 Q3", "2026 Q4"]
    assert found.auc == audit(frame.filter(~helped), "s", "y").auc
    assert found.periods["2026 Q4"].brier == pytest.approx(
        audit(frame.filter(~helped & (month > 9)), "s", "y").brier
    )
    assert found.drift["calibration_gap"].clear
    assert found.drift["calibration_gap"].gap == pytest.approx(1 / 7, abs=0.04)
    assert (found.intervened.people, found.intervened.with_outcome) == (helped.sum(), 0)
    assert found.to_polars()["split"].to_list() == ["all", *["period"] * 4, *["intervened"] * 5]


def test_groups_can_be_crossed_and_measured_from_a_chosen_one():
    found = read(
        "s,y,a,b\n1,0,x,p\n2,1,x,p\n3,0,x,q\n4,1,z,q\n", group=["a", "b"], reference_group="X, Q", threshold=2
    )
    assert (list(found.groups), found.reference_group) == (["x, p", "x, q", "z, q"], "x, q")
    assert found.groups["x, p"].gaps["false_positive_rate"].gap == -1


def test_pandas_in_and_out():
    found = audit(pd.DataFrame({"s": [1, 2, 2, 3, np.nan], "y": [0, 0, 1, 1, 1]}), "s", "y")
    assert (found.to_pandas().loc[0, "auc"], found.read.rows_left_out) == (0.875, 1)
    with pytest.raises(InputError, match="row 3, y: '2' is not yes or no"):
        audit(pd.DataFrame({"s": [1, 2], "y": [1, 2]}), "s", "y")


@pytest.mark.parametrize(
    ("text", "settings", "reason"),
    [
        ("s,y\n", {}, "no rows"),
        ("s,y\n,1\n2,", {}, "nobody with both"),
        ("s,z\n1,1", {}, "no heading is 'y'"),
        ("s,y\nlow,1", {}, "with levels"),
        ("s,y\ninf,1", {}, "row 2, s: 'inf' is not a finite number"),
        ("s,y\n1,1\n2,2", {}, "with positive"),
        ("s,y\n1,bad\n2,ok\n3,unknown", {"positive": "bad"}, "Leave unknown outcomes blank"),
        ("s,y\n1,bad\n2,ok", {"positive": "badd"}, "did you mean 'bad'"),
        ("s,y\nlow,1\nhihg,0", {"levels": ["low", "high"]}, "row 3, s: got 'hihg'"),
        ("s,y,n\n1,1,-2", {"weight": "n"}, "row 2, n: got -2"),
        ("s,y\n1,1", {"threshold": "nan"}, "expected a number"),
        ("s,y\n1,1", {"miss_cost": 5}, "base_rate"),
        ("s,y\n1,1", {"compare": "S"}, "named twice"),
        ("s,y,g\n1,1,a", {"group": "g", "reference_group": "b"}, "no group 'b'"),
        ("s,y,g\n" + "".join(f"1,1,{at}\n" for at in range(501)), {"group": "g"}, "limit is 500"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_tables_are_refused_with_the_cause(text, settings, reason):
    with pytest.raises(InputError, match=reason):
        read(text, **settings)


@pytest.mark.parametrize(("scores", "meant"), [(".1 .57 .7", 0.57), ("10% 57% 70%", 0.57), ("10 57 70", 57)])
def test_a_percentage_as_a_threshold_is_read_on_the_scale_of_the_scores(scores, meant):
    found = read("s,y\n{},0\n{},1\n{},1\n".format(*scores.split()), threshold="57 %")
    assert (found.threshold, found.true_positives, found.false_positives) == (meant, 2, 0)


@pytest.mark.parametrize(
    ("scores", "threshold"), [("10% 70%", "60"), (".1 .7", 60), (".1 .7", "160%"), ("1 10", "60%")]
)
def test_a_threshold_on_another_scale_than_the_scores_is_refused(scores, threshold):
    with pytest.raises(InputError) as refusal:
        read("s,y\n{},0\n{},1\n".format(*scores.split()), threshold=threshold)
    assert [fault.parameter for fault in refusal.value.faults] == ["threshold"]
