"""Time audits beside scikit-learn and fairlearn in one run, and check that the answers agree.

Needs the ``bench`` extra. Run: python benchmarks/audit.py [--scores N] [--people N] [--resamples N]
"""

import argparse

import numpy as np
import polars as pl
from common import report, timed
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate
from sklearn.metrics import auc, precision_score, roc_curve

import casebayes

THRESHOLD = 0.2


def people(count: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    risk = random.beta(1, 5, count)
    groups = pl.Series(list("ABCDEF")).gather(random.choice(6, count, p=[0.4, 0.3, 0.1, 0.1, 0.05, 0.05]))
    return pl.DataFrame({"risk": risk, "outcome": (random.random(count) < risk).astype(int), "group": groups})


def roc(frame: pl.DataFrame, kind: str) -> None:
    """Ours is a whole audit, with DeLong's interval, calibration and a decision curve; theirs one curve."""
    risks, outcomes = frame["risk"].to_numpy(), frame["outcome"].to_numpy()
    found, ours = timed(lambda: casebayes.audit(frame, "risk", "outcome"), repeats=3)
    # One sort serves both their curve and their area, which is scikit-learn's quickest way.
    area, theirs = timed(lambda: auc(*roc_curve(outcomes, risks)[:2]), repeats=3)
    np.testing.assert_allclose(found.auc, area, rtol=1e-10)
    report(f"ROC and AUC, {frame.height:,} {kind} scores", "scikit-learn", ours, theirs)


def grouped(frame: pl.DataFrame, resamples: int) -> None:
    found, ours = timed(
        lambda: casebayes.audit(frame, "risk", "outcome", threshold=THRESHOLD, group="group"), repeats=3
    )
    metrics = {
        "false_positive_rate": false_positive_rate,
        "false_negative_rate": false_negative_rate,
        "ppv": precision_score,
    }
    peer, theirs = timed(
        lambda: MetricFrame(
            metrics=metrics,
            y_true=frame["outcome"].to_numpy(),
            y_pred=(frame["risk"] >= THRESHOLD).cast(int).to_numpy(),
            sensitive_features=frame["group"].to_numpy(),
            n_boot=resamples,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
    )
    for measure in metrics:
        np.testing.assert_allclose(found.gaps[measure].gap, peer.difference()[measure])
        for name, group in found.groups.items():
            value, (low, high) = group.estimate(measure)
            np.testing.assert_allclose(value, peer.by_group.loc[name, measure])
            # Resampled limits are themselves noisy, so they need only be near.
            limits = [limit.loc[name, measure] for limit in peer.by_group_ci]
            np.testing.assert_allclose([low, high], limits, atol=0.3 * (high - low))
    report(
        f"Six groups with intervals, {frame.height:,} people",
        f"fairlearn ({resamples} resamples)",
        ours,
        theirs,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=int, default=10_000_000)
    parser.add_argument("--people", type=int, default=10_000)
    parser.add_argument("--resamples", type=int, default=100)
    sizes = parser.parse_args()
    frame = people(sizes.scores).drop("group")
    roc(frame, "distinct")
    roc(frame.with_columns((pl.col("risk") * 40).round()), "whole-number")
    grouped(people(sizes.people), sizes.resamples)


if __name__ == "__main__":
    main()
