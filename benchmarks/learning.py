"""``casebayes learn`` on a real log, beside logistic regression, boosting and hmmlearn.

Run: python benchmarks/learning.py FOLDER [INCIDENT ...]
FOLDER holds chicago.csv. Everything learns from the rows recorded by 1 January 2009, and is judged on looks
on 1 January 2009, 2010 and 2011 at each case with a known record in the last 730 days.
"""

import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from common import report, timed
from hmmlearn.hmm import PoissonHMM
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import casebayes
from casebayes.evidence import read_reports
from casebayes.evidence.follow_up import spells_of
from casebayes.evidence.rows import day_of
from casebayes.learning.timelines import timelines_of
from casebayes.learning.training import LARGE, train
from casebayes.learning.training_set import training_set

CASEBAYES = Path(sys.executable).with_name("casebayes")
LEARNED_BY, HORIZON = date(2009, 1, 1), 365
TEST_DAYS = [date(year, 1, 1) for year in (2009, 2010, 2011)]
PEERS_DAYS = [LEARNED_BY - timedelta(HORIZON + 91 * quarter) for quarter in range(13)]
WINDOWS = (90, 365, 730, 1825)
TUNED_ON = ["Force allegation", "Criminal conduct"]
NOT_TUNED_ON = ["Improper search", "False arrest", "Verbal abuse", "Civil suit"]


def looks_on(days, log, kinds, incident):
    """Each look's outcome, and the peers' features."""
    each = []
    for day in days:
        age = (day - pl.col("date")).dt.total_days()
        features = {"first": age.max(), "last": age.min()}
        for window in WINDOWS:
            features[f"all {window}"] = (age < window).sum()
            features |= {
                f"{kind} {window}": ((age < window) & (pl.col("signal") == kind)).sum() for kind in kinds
            }
        known = log.filter(pl.col("recorded") <= day).group_by("case").agg(**features)
        struck = log.filter(pl.col("signal") == incident, age.is_between(-HORIZON, -1))["case"]
        outcome = pl.col("case").is_in(struck.implode())
        each.append(known.filter(pl.col("last") < 730).sort("case").with_columns(day=day, outcome=outcome))
    return pl.concat(each)


def features_of(looks):
    return np.log1p(looks.drop("case", "day", "outcome").to_numpy())


def logistic(taught, looks):
    steps = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500))
    grid = {"logisticregression__C": np.logspace(-4, 0, 9)}
    search = GridSearchCV(steps, grid, scoring="neg_log_loss", cv=GroupKFold(3), error_score="raise")
    search.fit(features_of(taught), taught["outcome"], groups=taught["case"])
    return search.predict_proba(features_of(looks))[:, 1]


def boosting(taught, looks):
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05, max_depth=3, min_samples_leaf=100, random_state=0
    )
    return trees.fit(features_of(taught), taught["outcome"]).predict_proba(features_of(looks))[:, 1]


def ours(own, log, incident, looks):
    model = casebayes.learn(own, incident, horizon=HORIZON).model
    # A small unit may never have logged a rare kind.
    log = log.filter(pl.col("signal").is_in([signal.label for signal in model.signals.values()]))
    risks = []
    for (day,), part in looks.group_by("day", maintain_order=True):
        found = casebayes.assess(log, model, as_of=day, known_at=day, horizon=HORIZON)
        joined = part.join(found.to_polars(), on="case", how="left", maintain_order="left")
        risks.append(joined["risk"].fill_null(found.to_dict()["no_evidence_risk"]))
    return pl.concat(risks).to_numpy()


def scores(looks, method, blocks):
    """AUC, log loss and expected over observed, averaged over the blocks that the method can be fitted to."""
    found, outcome = [], looks["outcome"].to_numpy()
    for block in blocks:
        try:
            risk = method(block)
        except ValueError:
            continue
        found.append((roc_auc_score(outcome, risk), log_loss(outcome, risk), risk.sum() / outcome.sum()))
    if not found:
        return "cannot be fitted"
    return "{:.4f}, {:.4f}, {:.2f}".format(*np.mean(found, axis=0)) + f" ({len(found)} fitted)" * (
        len(found) < len(blocks)
    )


def accuracy(log, incident, sizes):
    kinds, known = sorted(log["signal"].unique()), log.filter(pl.col("recorded") <= LEARNED_BY)
    looks, taught = looks_on(TEST_DAYS, log, kinds, incident), looks_on(PEERS_DAYS, known, kinds, incident)
    count = roc_auc_score(looks["outcome"], looks["all 730"])
    print(f"\n{incident}: {len(looks):,} looks, {looks['outcome'].mean():.1%} struck; count AUC {count:.4f}")
    methods = {
        "casebayes": lambda block: ours(known.filter(block), log, incident, looks),
        "logistic": lambda block: logistic(taught.filter(block), looks),
        "boosting": lambda block: boosting(taught.filter(block), looks),
    }
    number = pl.col("case").str.slice(1).cast(int)
    for size in sizes:
        blocks = (
            [number // size == at for at in range(min(5, log["case"].n_unique() // size))]
            if size
            else [number >= 0]
        )
        cells = [f"{name} {scores(looks, method, blocks)}" for name, method in methods.items()]
        print(f"  {size or 'all':>5} cases (AUC, log loss, E/O): " + "; ".join(cells), flush=True)


def speed(path, log):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "model.toml"
        command = [CASEBAYES, "learn", path, "--incident", TUNED_ON[0], "--out", out]
        _, whole = timed(
            lambda: subprocess.run([*command, "--horizon", "365"], check=True, capture_output=True)
        )
        model = casebayes.load_model(out)
    print(f"\nThe whole command, on the whole log: {whole.wall:.1f} s")

    known = log.filter(pl.col("recorded") <= LEARNED_BY)
    timelines = timelines_of(spells_of(read_reports(known, model), day_of(LEARNED_BY)))
    is_incident = np.array([signal.incident for signal in model.signals.values()])
    counts, lengths = _dense(timelines, len(is_incident))
    _, own = timed(
        lambda: train(
            LARGE, training_set(timelines, is_incident, model.period_days, HORIZON), np.zeros(0, bool)
        )
    )
    peer = PoissonHMM(LARGE.stages, n_iter=40, tol=1e-2, implementation="scaling", random_state=0)
    _, theirs = timed(lambda: peer.fit(counts, lengths))
    job = f"One fit of {LARGE.stages} stages to {len(counts):,} periods ({peer.monitor_.iter} rounds of EM)"
    report(job, "hmmlearn", own, theirs)


def _dense(timelines, kinds):
    first, last = timelines.period[timelines.offsets[:-1]], timelines.period[timelines.offsets[1:] - 1]
    lengths = last - first + 1
    place = timelines.period + (np.cumsum(lengths) - lengths - first).repeat(np.diff(timelines.offsets))
    cells, counts = timelines.records.tocoo(), np.zeros((lengths.sum(), kinds), int)
    np.add.at(counts, (place[cells.row], timelines.types.kind[cells.col]), cells.data.astype(int))
    return counts, lengths


if __name__ == "__main__":
    path = Path(sys.argv[1]) / "chicago.csv"
    log = pl.read_csv(path, try_parse_dates=True)
    for incident in sys.argv[2:] or TUNED_ON + NOT_TUNED_ON:
        accuracy(log, incident, (100, 3000, None) if incident in TUNED_ON else (100, None))
    if not sys.argv[2:]:
        speed(path, log)
