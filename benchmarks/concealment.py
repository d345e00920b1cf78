"""Measure what a concealing regime gains on simulated concealers, against the same model without it.

Run: python benchmarks/concealment.py [--cases N] [--seed S]
"""

import argparse

import casebayes
from casebayes.model import template_names
from casebayes.validation.stress import plan_trials
from casebayes.validation.stress_scores import concealment, run_trials
from casebayes.validation.tampering import Scenario

DAYS, HORIZON, FLAGGED = 182, 90, 0.1
FIGURES = {
    "Concealers: AUC": ("concealers", "auc", 1, 3),
    "Concealers: caught, %": ("concealers", "caught", 100, 1),
    "Concealers: predicted ÷ true": ("concealers", "calibration", 1, 2),
    "Concealers: log score per 1,000": ("concealers", "log_score", 1, 2),
    "Others: caught, %": ("others", "caught", 100, 1),
    "Everyone: log score per 1,000": ("everyone", "log_score", 1, 3),
}


def row(found, who, name, scale, places):
    gain = getattr(found, who)[name]
    aware, unaware = (f"{scale * value:.{places}f}" for value in (gain.with_regime, gain.without_regime))
    by, low, high = (f"{scale * value:+.{places}f}" for value in (gain.gain, *gain.gain_interval))
    return f"{aware} | {unaware} | {by} ({low} to {high})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=60_000)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    for template in template_names():
        for rate in (0.25, 1.0):
            scenarios = [Scenario("intact"), Scenario("unaware")]
            trials = plan_trials(
                casebayes.load_model(template), scenarios, DAYS, HORIZON, asked.seed, rate, {}
            )
            found = concealment(trials, run_trials(trials, asked.cases), FLAGGED)
            print(
                f"\n{template}, report rate {rate}, {found.cases:,} concealers: with | without | gain (95%)"
            )
            for label, figure in FIGURES.items():
                print(f"| {label} | {row(found, *figure)} |", flush=True)
