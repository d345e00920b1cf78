import numpy as np
import polars as pl
import pytest

from casebayes import InputError, risk_groups
from casebayes.accuracy.audits.columns import labels
from casebayes.tables import Upload

TABLE = "group,with_outcome,total\nLow,10,610\nMedium,30,330\nHigh,40,140\n"


def read(text, **settings):
    return risk_groups(Upload("groups.csv", text.encode()), **settings)


def test_groups_carry_to_another_base_rate(run, tmp_path):
    (tmp_path / "groups.csv").write_text(TABLE)
    found = run(
        "risk-groups", tmp_path / "groups.csv", "--base-rate", 0.01, "--miss-cost", 80, "--format", "json"
    ).json
    assert [group["likelihood_ratio"] for group in found["groups"]] == pytest.approx([5 / 24, 1.25, 5])
    assert found["groups"][2]["probability"] == pytest.approx(0.05 / 1.04)
    assert [group["verdict"] for group in found["groups"]] == ["do not act", "unclear", "act"]
    assert [group["justifies_action"] for group in found["groups"]] == [False, True, True]
    assert sum(group["share_of_people"] * group["probability"] for group in found["groups"]) == pytest.approx(
        0.01
    )


def test_at_the_tables_own_base_rate_probabilities_are_the_observed_rates():
    assert read(TABLE).to_polars()["probability"].to_list() == pytest.approx([10 / 610, 30 / 330, 40 / 140])


@pytest.mark.parametrize(
    "cells", [(3, 9, 2, 400), (400, 9000, 1, 20), (1, 1, 1, 1), (50, 1, 5000, 9), (90_000, 10, 7, 3)]
)
def test_credible_intervals_match_posterior_draws(cells):
    had, rest_had, had_not, rest_had_not = cells
    table = pl.DataFrame(
        {"group": ["a", "b"], "with_outcome": [had, rest_had], "without_outcome": [had_not, rest_had_not]}
    )
    group = risk_groups(table, base_rate=0.5, miss_cost=1).groups[0]
    random = np.random.default_rng(0)
    ratios = random.beta(had + 0.5, rest_had + 0.5, 200_000) / random.beta(
        had_not + 0.5, rest_had_not + 0.5, 200_000
    )
    shares = [(ratios < limit).mean() for limit in group.likelihood_ratio_interval]
    assert shares == pytest.approx([0.025, 0.975], abs=0.0015)
    assert group.chance_justified == pytest.approx((ratios > 1).mean(), abs=0.005)


def test_empty_cells_give_open_intervals_and_empty_groups_nothing():
    found = read(
        "group,with_outcome,total\nnone,0,50\nsome,5,30\ntop,2,2\nunused,0,0", base_rate=0.01, miss_cost=5
    )
    none, _, everyone, unused = found.to_dict()["groups"]
    assert none["likelihood_ratio"] == none["likelihood_ratio_interval"][0] == 0
    assert everyone["likelihood_ratio"] is everyone["likelihood_ratio_interval"][1] is None
    assert everyone["verdict"] == "unclear"
    assert unused["probability"] is None


@pytest.mark.parametrize(
    "text",
    [
        TABLE + "Total,80,1080\n",
        "Study\nBand;Events;Did not\nLow;10;600\nMedium;30;300\nHigh;15;60\nHIGH;25;40\n",
    ],
)
def test_tables_as_people_keep_them(text):
    assert read(text).groups == read(TABLE).groups


def test_a_row_for_each_person_gives_the_same_groups():
    rows = "band,result,n\nHigh,bad,40\nHigh,ok,100\n"
    rows += "Low,bad,10\nLow,ok,600\nMedium,bad,30\nMedium,ok,300\nLow,,9"
    found = read(rows, outcome="result", positive="bad", weight="n")
    assert (found.groups, found.rows_left_out) == (read(TABLE).groups, 1)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (TABLE + "Top,9,4", "row 5: 9 with the outcome cannot make a total of 4"),
        (TABLE + "Top,-1,4", "row 5, with_outcome: got -1"),
        (TABLE + "Top,35%,40", "whole number"),
        (TABLE + "Total,80,999", "other rows add up to 80 and 1080"),
        ("group,with_outcome\na,1\nb,2", "without_outcome or total"),
        ("group,with_outcome,total\na,0,5\nb,0,5", "Nobody"),
        ("group,with_outcome,total\na,1,5", "fewer than two groups"),
    ],
)
def test_impossible_tables_are_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        read(text)


def test_an_empty_cell_is_not_worded_as_certainty():
    table = pl.DataFrame({"group": ["Low", "High"], "with_outcome": [0, 30], "total": [600, 30]})
    summary = risk_groups(table, base_rate=0.01).summary()
    assert "in 100 or more of group “High” and up to about 1 in" in summary


def test_a_group_typed_in_several_ways_is_one():
    assert labels(pl.Series(["North", "north.", "Ｎｏｒｔｈ", "South"]), "groups").names == ["North", "South"]
