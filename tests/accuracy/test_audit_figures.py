"""The audit's mathematics, against every pair of people and against published results."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from casebayes import audit

Z = stats.norm.ppf(0.975)
ROWS = st.lists(
    st.tuples(
        st.integers(-3, 6), st.integers(0, 4), st.booleans(), st.sampled_from("abc"), st.integers(0, 3)
    ),
    min_size=8,
    max_size=30,
).filter(lambda rows: all(sum(row[4] for row in rows if row[2] == had) > 1 for had in (True, False)))


def judge(outcomes, scores, **settings):
    return audit(pl.DataFrame({"y": outcomes, "s": scores}), "s", "y", **settings)


def wins(scores, had):
    return (np.sign(scores[had][:, None] - scores[~had]) + 1) / 2


def delong(pairs):
    variance = pairs.mean(1).var(ddof=1) / pairs.shape[0] + pairs.mean(0).var(ddof=1) / pairs.shape[1]
    return pairs.mean() + np.array([-Z, Z]) * np.sqrt(variance)


@given(ROWS, st.booleans())
def test_every_figure_matches_brute_force(rows, weighted):
    counts = pl.DataFrame(rows, schema=["s", "other", "y", "g", "n"], orient="row")
    people = counts[np.repeat(np.arange(len(rows)), counts["n"])]
    scores, other, had, groups = (people[name].to_numpy() for name in ("s", "other", "y", "g"))
    settings = {"threshold": 2, "group": "g", "compare": "other", "base_rate": 0.1, "miss_cost": 7}
    found = (
        audit(counts, "s", "y", weight="n", **settings) if weighted else audit(people, "s", "y", **settings)
    )

    pairs = wins(scores, had)
    assert found.auc == pytest.approx(pairs.mean())
    assert found.auc_interval == pytest.approx(delong(pairs).clip(0, 1), abs=1e-7)
    assert found.comparison.pairs[0].interval == pytest.approx(
        delong(pairs - wins(other, had)).clip(-1, 1), abs=1e-7
    )
    assert found.average_precision == pytest.approx(np.mean([had[scores >= s].mean() for s in scores[had]]))
    assert found.false_positive_rate == pytest.approx((scores[~had] >= 2).mean())
    assert found.false_negative_rate == pytest.approx((scores[had] < 2).mean())
    losses = [0.9 * (scores[~had] >= at).mean() + 0.7 * (scores[had] < at).mean() for at in range(-3, 8)]
    assert found.best_cutoff.loss == pytest.approx(1000 * min(losses))
    assert {band.start: band.observed for band in found.calibration} == pytest.approx(
        {s: had[scores == s].mean() for s in set(scores)}
    )
    for name, group in found.groups.items():
        inside = groups == name
        flagged = inside & (scores >= 2)
        assert group.ppv == (pytest.approx(had[flagged].mean()) if flagged.any() else None)
        assert group.proxy_auc == (None if inside.all() else pytest.approx(wins(scores, inside).mean()))
        if 1 < inside.sum() < len(inside) - 1:
            assert group.proxy_auc_interval == pytest.approx(
                delong(wins(scores, inside)).clip(0, 1), abs=1e-7
            )


@pytest.mark.parametrize("places", [1, 3, 4, 12])
def test_long_files_match_the_rank_sum_whether_scores_are_few_or_many(places):
    random = np.random.default_rng(places)
    had = random.random(210_000) < 0.2
    scores = random.normal(had).round(places)
    found = judge(had, scores)
    assert found.auc == pytest.approx(
        stats.mannwhitneyu(scores[had], scores[~had]).statistic / had.sum() / (~had).sum()
    )
    assert [band.people for band in found.calibration] == pytest.approx(
        [21_000] * 10, rel=0.4 if places == 1 else 0.02
    )


def test_direction_is_never_flipped_silently():
    found = judge([1, 0, 1, 0], [1, 2, 3, 4])
    assert found.auc == 0.25
    assert "Worse than chance" in str(found.to_document())
    asked = judge([1, 0, 1, 0], [1, 2, 3, 4], lower_is_riskier=True, threshold=1)
    assert (asked.auc, asked.threshold, asked.true_positives, asked.false_positives) == (0.75, 1, 1, 0)
    assert "Flagging 1 or less" in asked.summary()


def test_ties_and_near_ties():
    assert judge([0, 0, 1, 1], [1, 2, 2, 3]).auc == judge([1, 1, 0, 0], [2, 3, 2, 1]).auc == 0.875
    assert judge([0, 1, 0, 1], [1e-12, 2e-12, 3e-12, 4e-12]).auc == 0.75


def test_large_samples_do_not_overflow():
    counts = pl.DataFrame({"y": [0, 1, 0, 1], "s": [1, 2, 3, 4], "n": 50_000})
    for found in (audit(counts, "s", "y", weight="n"), judge([0, 1, 0, 1] * 50_000, [1, 2, 3, 4] * 50_000)):
        assert found.auc_interval == pytest.approx((0.74780868, 0.75219132), abs=1e-8)


def test_the_positive_class_is_not_guessed():
    found = judge([1, 1], [0.9, 0.8])
    assert (found.brier, found.auc) == (pytest.approx(0.025), None)


def test_a_group_with_one_outcome_has_undefined_figures_and_gaps():
    frame = pl.DataFrame({"g": list("AABB"), "y": [0, 1, 1, 1], "s": [1, 2, 3, 4]})
    found = audit(frame, "s", "y", group="g", threshold=2).to_dict()
    lopsided = found["groups"]["B"]
    assert lopsided["false_positive_rate"] is lopsided["auc"] is lopsided["gaps"]["auc"]["gap"] is None
    assert found["gaps"]["false_positive_rate"]["gap"] is None
    assert (lopsided["small"], found["gaps"]["false_negative_rate"]["gap"]) == (True, 0)


def test_net_benefit_at_a_tie():
    benefit = {
        point.probability: point.score for point in judge([1, 0, 1, 0], [0.0, 0.2, 0.6, 0.1]).decision_curve
    }
    assert (benefit[0], benefit[0.2]) == pytest.approx((0.5, 0.1875))


def test_the_best_cutoff_and_decision_curve_follow_the_users_base_rate_and_not_the_samples():
    counts = pl.DataFrame({"s": [1, 2, 3] * 2, "y": [0, 0, 0, 1, 1, 1], "n": [70, 25, 5, 10, 40, 50]})
    best = [audit(counts, "s", "y", weight="n", base_rate=p, miss_cost=10) for p in (0.5, 0.1, 0.02, 0.001)]
    assert [found.threshold for found in best] == [1, 2, 3, None]
    assert best[2].at_base_rate.ppv == pytest.approx(0.01 / (0.01 + 0.98 * 0.05))
    at = next(point for point in best[2].decision_curve if point.probability == 0.1)
    assert (at.score, at.everybody) == pytest.approx((0.01 - 0.98 * 0.05 / 9, 0.02 - 0.98 / 9))


def test_intervals_for_rates_and_gaps_match_newcombes_example():
    counts = pl.DataFrame({"g": list("AABB"), "s": [1, 0, 1, 0], "y": 0, "n": [56, 14, 48, 32]})
    group = audit(counts, "s", "y", weight="n", group="g", threshold=1).groups["A"]
    assert group.false_positive_rate_interval == pytest.approx(
        stats.binomtest(56, 70).proportion_ci(method="wilson")
    )
    assert group.gaps["false_positive_rate"].interval == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_compas(run, outside):
    columns = ["--score", "decile_score", "--outcome", "two_year_recid", "--group", "race"]
    found = run("audit", outside / "compas.csv", *columns, "--threshold", 5, "--format", "json").json
    cells = [
        found[name] for name in ("true_negatives", "false_positives", "false_negatives", "true_positives")
    ]
    assert cells == [2681, 1282, 1216, 2035]
    assert found["auc"] == pytest.approx(0.7021662544, abs=1e-10)
    assert found["groups"]["African-American"]["false_positive_rate"] == pytest.approx(0.44846797, abs=1e-8)
    assert found["groups"]["Caucasian"]["false_positive_rate"] == pytest.approx(0.23454301, abs=1e-8)
    assert [name for name, group in found["groups"].items() if group["small"]] == ["Asian", "Native American"]


def test_dcurves(outside):
    found = audit(outside / "dcurves.csv", "cancerpredmarker", "cancer")
    benefit = {point.probability: point.score for point in found.decision_curve}
    figures = (benefit[0.1], benefit[0.2], found.auc, found.brier)
    assert figures == pytest.approx((0.08740741, 0.06733333, 0.86062754, 0.08492910), abs=1e-8)
