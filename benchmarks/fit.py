"""Time fitting beside R's msm, and measure intervals' coverage and what a concealing regime is worth.

    python benchmarks/fit.py [msm FOLDER] [interval] [template] [coverage] [concealers]

FOLDER holds cav.csv and cav.toml. msm needs Rscript and the package (Debian: r-cran-msm).
"""

import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
from common import Timing, report, timed

import casebayes
from casebayes.fitting.model_changes import applied, changes_for
from casebayes.model import build_model
from casebayes.uncertainty.intervals import weighted_space
from casebayes.uncertainty.parameters import groups_of

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.fitting.examples import simulated, true_values, wrong

AS_OF = date(2026, 6, 28)
MSM = """
suppressMessages(library(msm))
rows <- read.csv(commandArgs(TRUE)[1])
rows$years <- as.numeric(as.Date(rows$date) - as.Date("2000-01-01")) / 365
rows$grade <- as.integer(substring(rows$value, 2))
rates <- rbind(c(0, 0.1, 0, 0.04), c(0, 0, 0.25, 0.05), c(0, 0, 0, 0.3), c(0, 0, 0, 0))
errors <- rbind(c(0, 0.1, 0, 0), c(0.1, 0, 0.1, 0), c(0, 0.1, 0, 0), c(0, 0, 0, 0))
for (control in list(list(), list(fnscale = 4000), list(fnscale = 100))) for (again in 1:2) {
  took <- system.time(
    fit <- msm(grade ~ years, case, data = rows, qmatrix = rates, ematrix = errors, control = control))
  cat(sprintf("%.6f", c(took[3], took[1] + took[2], fit$minus2loglik)), "\\n")
}
"""


def beside_msm(folder):
    """Both start from the same numbers and give standard errors. Only our time includes reading the file."""
    reports, model = folder / "cav.csv", folder / "cav.toml"
    fit, ours = timed(lambda: casebayes.fit(reports, model, max_likelihood=True), repeats=8)
    lines = subprocess.run(
        ["Rscript", "-", reports], input=MSM, capture_output=True, text=True, check=True
    ).stdout
    runs = np.array([line.split() for line in lines.splitlines()], float)
    reached = runs[np.abs(runs[:, 2] + 2 * fit.log_likelihood) < 1e-2]
    print(f"-2 log likelihood: casebayes {-2 * fit.log_likelihood:.6f}, msm {reached[:, 2].min():.6f}")
    report("Fit of cav", "msm as it comes", ours, Timing(*runs[:2, :2].min(axis=0)))
    report("Fit of cav", "msm at its best scaling", ours, Timing(*reached[:, :2].min(axis=0)))


def interval():
    model = casebayes.load_model("lone-actor")
    reports = casebayes.simulate(model, 500, 730, 0, AS_OF, rate=0.028).reports
    casebayes.assess(reports, "lone-actor", as_of=AS_OF).intervals(reports["case"][0])
    assessment = casebayes.assess(reports, model, as_of=AS_OF)
    case = min(assessment, key=lambda result: abs(result.counted_reports - 50))
    for name, job, repeats in (
        (
            f"Interval of a case with {case.counted_reports} reports, first time",
            lambda: assessment.intervals([case.case]),
            1,
        ),
        ("The same, with the model's draws cached", lambda: assessment.intervals([case.case]), 20),
        (
            "Ranking its assumptions, with a policy",
            lambda: casebayes.doubt(assessment, case.case, policy="lone-actor"),
            3,
        ),
        (f"Intervals of {len(assessment)} such cases", assessment.intervals, 1),
    ):
        took = timed(job, repeats)[1]
        print(f"{name}: {1000 * took.wall:,.0f} ms ({1000 * took.cpu:,.0f} ms of CPU time)")


def template():
    reports = casebayes.simulate("lone-actor", 2000, 730, 0, AS_OF, rate=0.028).reports
    fit, took = timed(lambda: casebayes.fit(reports, "lone-actor"))
    print(
        f"Fit of lone-actor to {len(reports):,} rows: "
        f"{took.wall:.1f} s ({took.cpu:.1f} s of CPU time). {fit.summary()}"
    )


def coverage(runs=100):
    """By maximum likelihood from a wrong start; then with priors, on truths drawn from those priors."""
    prior, truth = wrong(), true_values()
    space, results = weighted_space(prior), {"maximum likelihood": [], "priors": []}
    for seed, values in enumerate(space.draw(runs, seed=0).tolist()):
        drawn = build_model(applied(prior.to_dict(), changes_for(space, values, [])))
        own = {entry.key: entry.value for group in groups_of(drawn) for entry in group.entries}
        for name, fit, true in (
            ("maximum likelihood", casebayes.fit(simulated(200, seed), prior, max_likelihood=True), truth),
            ("priors", casebayes.fit(simulated(200, seed, drawn), prior), own),
        ):
            inside = [
                one.interval[0] < true[one.key] < one.interval[1] for one in fit.estimates if one.interval
            ]
            results[name].append((sum(inside), len(inside), fit.converged))
    for name, found in results.items():
        inside, total, converged = np.sum(found, axis=0)
        print(
            f"By {name}, 90% intervals covered {inside / total:.1%} of {total:,}; "
            f"{converged} of {runs} fits converged"
        )


def concealers(cases=300):
    """Every case conceals. The rivals are the template, and the template with nobody concealing."""
    model = casebayes.load_model("lone-actor")
    only = {("regimes", name, "prior"): float(name == "concealing") for name in model.regimes}
    without = build_model(applied(model.to_dict(), {("regimes", "concealing", "conceals"): False}))
    reports = casebayes.simulate(build_model(applied(model.to_dict(), only)), cases, 365, 0, AS_OF).reports
    for as_given in (True, False):
        compared, took = timed(
            lambda fixed=as_given: casebayes.compare(
                reports, {"with": model, "without": without}, as_given=fixed
            )
        )
        print(f"{cases:,} concealers, numbers {'as given' if as_given else 'fitted'} ({took.wall:.1f} s):")
        for rival in compared.models:
            print(
                f"  {rival.name} the regime: log Bayes factor {rival.log_bayes_factor:.1f} ± "
                f"{rival.log_bayes_factor_error:.1f} ({rival.marginal.effective_draws or 0:.0f} "
                "effective draws), "
                f"held out {rival.held_out_gap:.1f} ± {rival.held_out_gap_error:.1f}, "
                f"favoured by {rival.cases_favouring} cases"
            )


if __name__ == "__main__":
    asked = sys.argv[1:]
    if "msm" in asked:
        beside_msm(Path(asked[asked.index("msm") + 1]))
    for job in (interval, template, coverage, concealers):
        if job.__name__ in asked or not asked:
            job()
