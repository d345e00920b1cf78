from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import casebayes
from casebayes.accuracy.roc import Roc
from casebayes.evidence import read_reports
from casebayes.evidence.rows import day_of
from casebayes.validation.clustered_intervals import Cases
from casebayes.validation.looks import Schedule, replay_history
from tests import tiny

END = date(2026, 6, 30)
ALARM = tiny.model(
    {
        "calm": {"prior": 0.9},
        "angry": {"prior": 0.1, "stay_days": 500, "next": {"attack": 1.0}},
        "attack": {"incident": True},
    },
    {"threat": tiny.binary(calm=0.01, default=0.9)},
)


@pytest.fixture(scope="module")
def past(lively):
    return casebayes.simulate(lively, 2500, 300, 3, END, rate=0.1, stagger_days=100).reports


def backtest(cases, **settings):
    frames = [tiny.reports((0, "opened", ""), *rows, case=case) for case, rows in cases.items()]
    settings = {"horizon": 20, "every": 10, "as_of": tiny.day(60), "threshold": 0.02, **settings}
    return casebayes.backtest(pl.concat(frames, how="diagonal"), ALARM, **settings)


def test_each_look_is_the_assessment_that_could_have_been_made_that_day(lively, past):
    luck, rows = np.random.default_rng(0), past.head(600)
    delay, struck = (pl.duration(days=pl.Series(luck.integers(0, 60, 600))) for _ in range(2))
    rows = rows.with_columns(recorded=pl.col("date") + delay).with_columns(
        withdrawn=pl.when(pl.Series(luck.random(600) < 0.2), pl.col("signal") != "opened").then(
            pl.col("recorded") + struck
        )
    )
    looks = casebayes.backtest(rows, lively, every=45, as_of=END).to_polars()
    assert looks.height > 100
    for (when,), own in looks.group_by("date"):
        then = casebayes.assess(rows, lively, as_of=when, known_at=when)
        assert own["risk"].to_list() == pytest.approx([then[case].risk for case in own["case"]], rel=1e-9)


def test_outcomes_and_warning_times_by_hand():
    found = backtest(
        {
            "warned": [(15, "threat", "yes"), (45, "incident", "attack"), (46, "closed", "")],
            "late": [(5, "threat", "yes", {"recorded": tiny.day(26)}), (25, "incident", "attack")],
            "quiet": [],
        }
    )
    looks = found.to_polars().filter(case="warned")
    assert looks["date"].to_list() == [tiny.day(at) for at in (0, 10, 20, 30, 40)]
    assert looks["incident_followed"].to_list() == [False, False, False, True, True]
    assert (found.warning.incidents, found.warning.days) == (2, [25])
    assert (found.looks, found.looks_too_recent, found.with_outcome) == (15, 2, 4)
    assert (found.true_positives, found.false_positives) == (2, 1)


def test_an_intervention_ends_follow_up_unless_told_otherwise():
    cases = {
        "helped": [(3, "option", "Routine"), (25, "option", "support"), (45, "incident", "attack")],
        "quiet": [],
    }
    found = backtest(cases)
    assert (found.looks, found.looks_cut_short, found.with_outcome) == (6, 2, 0)
    assert (found.interventions, found.auc) == ({"support": 1}, None)
    assert found.incidents_outside_follow_up == 1
    assert "detection is untested" in found.to_html()
    assert backtest(cases, keep_interventions=True).with_outcome == 2


def test_overrides_count_unless_left_out():
    cases = {"a": [(1, "override", "angry=1")]}
    assert backtest(cases).flagged_rate > backtest(cases, without_overrides=True).flagged_rate == 0


def test_the_true_model_is_calibrated_and_the_figures_are_the_audits(lively, past):
    found = casebayes.backtest(past, lively, as_of=END)
    low, high = found.calibration_gap_interval
    assert low < 0 < high
    audit = casebayes.audit(found.to_polars(), "risk", "incident_followed", weight="weight")
    assert (found.auc, found.brier) == pytest.approx((audit.auc, audit.brier), rel=1e-5)
    assert np.ptp(found.auc_interval) > 1.2 * np.ptp(audit.auc_interval)
    assert "understated the risk" not in found.to_html().replace("risk was understated", "")


def test_early_closing_does_not_inflate_the_rate(lively, past):
    cases, luck = past.filter(signal="opened"), np.random.default_rng(1)
    stay = pl.duration(days=pl.Series(luck.exponential(120, cases.height).astype(int) + 1))
    closings = cases.with_columns(date=pl.col("date") + stay, signal=pl.lit("closed"))
    closings = closings.filter(pl.col("date") <= END)
    found = casebayes.backtest(pl.concat([past, closings]), lively, as_of=END)
    low, high = found.calibration_gap_interval
    assert low < 0 < high
    assert found.to_polars()["incident_followed"].mean() > found.predicted_rate + (high - low) / 2


def test_the_replay_is_the_same_however_it_is_split(lively, past):
    reports, schedule = read_reports(past.head(3000), lively), Schedule(day_of(END), 90, 28)
    seen = []
    whole = replay_history(reports, schedule)
    parts = replay_history(reports, schedule, lambda done, _: seen.append(done), rows_at_once=2000)
    assert whole.looks.tobytes() == parts.looks.tobytes()
    assert len(seen) > 5
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_intervals_cover_when_each_case_is_looked_at_many_times():
    def sample(luck, people):
        danger = luck.normal(size=people)
        had = luck.random(people) < 1 / (1 + np.exp(2 - danger))
        case = np.repeat(np.arange(people), luck.integers(1, 15, people))
        return Cases(case, people), danger[case] + 0.2 * luck.normal(size=len(case)), had[case]

    luck = np.random.default_rng(0)
    _, scores, had = sample(luck, 100_000)
    auc, rate, covered = Roc.of(scores, had).auc.value, had.mean(), []
    for _ in range(300):
        cases, scores, had = sample(luck, 200)
        ones = np.ones(len(had))
        found = (
            cases.auc(scores, had, ones).area(),
            cases.proportion(1.0 * had, ones),
            Roc.of(scores, had).auc,
        )
        covered.append(
            [low < true < high for (_, (low, high)), true in zip(found, (auc, rate, auc), strict=True)]
        )
    by_auc, by_rate, ignoring_repeats = np.mean(covered, axis=0)
    assert 0.91 < by_auc < 0.99
    assert 0.91 < by_rate < 0.99
    assert ignoring_repeats < 0.7


def test_the_command(run, examples, past, tmp_path):
    past.head(20_000).write_csv(file := tmp_path / "reports.csv")
    command = ("backtest", file, "--model", examples / "worked.toml")
    found = run(
        *command, "--format", "json", "--looks", tmp_path / "looks.csv", "--out", tmp_path / "b.html"
    ).json
    assert pl.read_csv(tmp_path / "looks.csv").height == found["looks"] + found["looks_too_recent"]
    assert "How early the warning came" in (tmp_path / "b.html").read_text()
    for arguments, cause in [
        (["--horizon", 400], "nothing to judge"),
        (["--since", END + timedelta(1)], "nothing to judge"),
        (["--as-of", "2001-01-01"], "nothing to judge"),
        (["--every", 0], "every: got 0"),
        (["--threshold", 5], "write 5% as 0.05"),
        (["--looks", file], "would overwrite"),
    ]:
        done = run(*command, *arguments)
        assert (done.status, cause in done.err) == (2, True)


def test_the_count_is_of_the_recent_records_known_at_each_look():
    rows = [
        (0, "threat", "yes"),
        (1, "threat", "no"),
        (2, "threat", "yes", {"recorded": tiny.day(15)}),
        (8, "threat", "yes", {"withdrawn": tiny.day(30)}),
        (9, "judgement:angry", 3),
    ]
    assert backtest({"a": rows, "b": []}).to_polars()["records"].to_list() == [1, 2, 3, 2, 1, 0] + [0] * 6


def test_the_count_and_the_calibration_agree_with_a_bootstrap_of_cases(lively, past):
    found = casebayes.backtest(past, lively, as_of=END)
    looks = found.to_polars().filter(pl.col("weight") > 0)
    case = looks["case"].rank("dense").to_numpy() - 1
    risk, records, followed, weight = (
        looks[name].to_numpy() for name in ("risk", "records", "incident_followed", "weight")
    )

    def auc(scores, weights):
        level = np.unique(scores, return_inverse=True)[1]
        had, had_not = (np.bincount(level, weights * side) for side in (followed, ~followed))
        return had @ (had_not.cumsum() - had_not / 2) / had.sum() / had_not.sum()

    def figures(weights):
        model, count = (auc(one, weights) for one in (risk, records))
        return count, model - count, weights @ risk / (weights @ followed)

    count = found.count
    assert (count.auc, count.model_gain, found.expected_over_observed) == pytest.approx(
        figures(weight), abs=1e-3
    )
    luck = np.random.default_rng(0)
    drawn = [figures(weight * luck.poisson(1, case.max() + 1)[case]) for _ in range(100)]
    intervals = [count.auc_interval, count.model_gain_interval, found.expected_over_observed_interval]
    assert np.ptp(intervals, axis=1) == pytest.approx(2 * 1.96 * np.std(drawn, axis=0), rel=0.2)
    assert count.verdict == "better"
