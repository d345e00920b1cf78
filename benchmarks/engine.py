"""Time the filter, smoother and fitting step beside hmmlearn, dynamax and pyAgrum, checking that all agree.

Every engine starts from its own arrays in memory, and is compiled before it is timed. Each result leads with
the ratio against the fastest peer.
Needs the ``bench`` extra. Run: python benchmarks/engine.py [--cases N] [--states N ...] [--data KIND ...]
"""

import argparse
from itertools import product

import numpy as np
import peers
from chains import draw, draw_logs
from common import Timing, report, timed

import casebayes
from casebayes.fitting.gradient import fitting_step
from casebayes.inference import Engine, filter_histories, smooth
from casebayes.inference.arithmetic import normalise

DATA = ("one", "dense", "counts", "patchy", "logs")
EVENTS_PER_PERIOD = {"Quiet": 0.3, "Busy": 3.0}


def assert_agree(answer, other, slack=1e-12):
    np.testing.assert_allclose(np.ravel(answer), np.ravel(other), rtol=1e-8, atol=slack)


def best_of(runs, repeats):
    """The quickest of several ways to do one job, each run once and then repeated."""
    results = [timed(run, 1 + repeats) for run in runs]
    for answer, _ in results[1:]:
        assert_agree(answer, results[0][0])
    return results[0][0], Timing(*np.min([timing for _, timing in results], axis=0))


def our_jobs(chains, tasks):
    engine, evidence = Engine.of(chains.model), chains.evidence()
    # The smoother answers for every period, as the peers' do, and so cannot skip the silent ones.
    periods = evidence if chains.seen.all() or "smoother" not in tasks else chains.evidence(stride=1)
    jobs = {
        "filter": lambda: normalise(filter_histories(engine, evidence).final)[1].sum(),
        "smoother": lambda: smooth(engine, periods),
        "fitting step": lambda: fitting_step(engine, evidence).log_likelihoods.sum(),
    }
    return {task: jobs[task] for task in tasks}


def race(title, chains, rivals, tasks=("filter", "smoother", "fitting step")):
    ours = {task: best_of([job], 5) for task, job in our_jobs(chains, tasks).items()}
    timings = {task: {} for task in tasks}
    for peer, (make_jobs, repeats) in rivals.items():
        jobs = make_jobs(chains)
        for task, (answer, _) in ours.items():
            theirs, timings[task][peer] = best_of(jobs[task], repeats)
            # dynamax raises every probability to at least 1e-15, which its smoother can magnify.
            assert_agree(answer, theirs, slack=1e-7 if "dynamax" in peer else 1e-12)
    steps = chains.values.shape[0] * chains.values.shape[1]
    for task, (_, timing) in ours.items():
        fastest, *others = sorted(timings[task].items(), key=lambda item: item[1].wall)
        report(f"{title}, {task}, against the fastest peer", fastest[0], timing, fastest[1])
        print(f"    {steps / timing.wall / 1e6:.1f} million case-periods a second")
        for peer, theirs in others:
            report("    Also", peer, timing, theirs)


def one_case(states):
    # With 12 signals the likelihood is about 1e-320, where pyAgrum underflows and gives a wrong answer.
    chains = draw(states, cases=1, periods=100, signals=10)
    frame = chains.frame()
    result, ours = best_of([lambda: casebayes.assess(frame, chains.model, as_of=chains.last_day)["0"]], 200)
    posterior, theirs = best_of(peers.pyagrum_jobs(chains), 3)
    np.testing.assert_allclose(list(result.states.values()), posterior, rtol=1e-8)
    report(f"One case of 100 periods from a frame, {states} states", "pyAgrum", ours, theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=20_000)
    parser.add_argument("--states", type=int, nargs="+", default=[9, 27])
    parser.add_argument("--data", nargs="+", choices=DATA, default=DATA)
    arguments = parser.parse_args()
    tuned = {
        "tuned dynamax": (peers.dynamax_tuned_jobs, 2),
        "tuned dynamax in blocks": (peers.dynamax_blocked_jobs, 2),
    }
    binary = {
        "dynamax as shipped": (peers.dynamax_shipped_jobs, 1),
        "hmmlearn, subclassed": (peers.hmmlearn_tuned_jobs, 0),
    }
    counts = {"hmmlearn as shipped": (peers.hmmlearn_shipped_jobs, 0)}
    cases = arguments.cases
    for states, data in product(arguments.states, arguments.data):
        match data:
            case "one":
                one_case(states)
            case "dense":
                race(f"Dense, {states} states", draw(states, cases), tuned | binary)
            case "counts":
                race(f"Counts, {states} states", draw(states, cases, counts=True), tuned | counts)
            case "patchy":
                race(f"Patchy, {states} states", draw(states, cases, patchy=True), tuned)
            case "logs":
                for name, events in EVENTS_PER_PERIOD.items():
                    title = f"{name} logs and circumstances, {states} states"
                    race(title, draw_logs(states, cases, events), tuned, ["filter"])


if __name__ == "__main__":
    main()
