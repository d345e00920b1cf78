"""Time the search for stages beside cegpy in one run, and compare the scores.

Needs the ``bench`` extra. Run: python benchmarks/stages.py FOLDER

FOLDER holds chds.csv, falls.csv and phd.csv: a column for each step, then ``count``. Both libraries are
timed from a table with a row for each person to the stages.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from cegpy import StagedTree
from common import report, timed

import casebayes

RUNS = (("chds", 3, False), ("falls", 4, False), ("phd", 3, False), ("phd", 3, True))


def with_cegpy(people, alpha, across_variables):
    tree = StagedTree(people.copy())
    hyperstage = None
    if not across_variables and not people.isna().any().any():
        depth = {"s0": 0}
        for source, target, _ in tree.edges:
            depth[target] = depth[source] + 1
        hyperstage = [
            [situation for situation in alike if depth[situation] == level]
            for alike in tree._create_default_hyperstage()
            for level in sorted({depth[situation] for situation in alike})
        ]
    return tree.calculate_AHC_transitions(alpha=alpha, hyperstage=hyperstage)["Log Likelihood"]


def compare(file, alpha, across_variables):
    paths = pd.read_csv(file, dtype=str)
    people = paths.loc[paths.index.repeat(paths.pop("count").astype(int))].reset_index(drop=True)
    ours, our_time = timed(
        lambda: casebayes.stages(people, alpha=alpha, across_variables=across_variables), 5
    )
    theirs, their_time = timed(lambda: with_cegpy(people, alpha, across_variables))
    report(file.stem + ", across variables" * across_variables, "cegpy", our_time, their_time)
    print(f"  log marginal likelihood: casebayes {ours.log_marginal_likelihood:.6f}, cegpy {theirs:.6f}")


def large(steps, people=200_000):
    luck, columns, drift = np.random.default_rng(0), {}, np.zeros(people)
    for step in range(steps):
        columns[f"step {step}"] = taken = luck.random(people) < 1 / (1 + np.exp(-drift))
        drift = 0.6 * drift + taken - 0.5
    found, took = timed(lambda: casebayes.stages(pl.DataFrame(columns)))
    print(f"{people:,} people, {len(found.tree.situations):,} situations: {took.cpu:.2g} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, alpha, across_variables in RUNS:
        compare(folder / f"{name}.csv", alpha, across_variables)
    large(10)
    large(13)
