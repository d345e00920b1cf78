"""Time whole commands, from start to exit, on tiny and on large inputs, and see how ``assess`` scales.

Run: python benchmarks/commands.py [headline] [scaling] [slowest] [every] [--model M]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import tomlkit
from common import timed
from served.fiction import slower

import casebayes
from casebayes.model import load_model, template_text

CASEBAYES = str(Path(sys.executable).with_name("casebayes"))
AS_OF = ["--as-of", "2026-12-31"]
VEHICLE = ["--model", "vehicle-attack"]


def measure(*command, repeats=3):
    """The least wall seconds, and the peak memory in MB."""
    # A fresh interpreter starts the command, since a child's peak includes its parent's size.
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE);"
        "assert not done.returncode, done.stderr;"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", script, *map(str, command)]) for _ in range(repeats)
    ]
    return np.min([[float(figure) for figure in run.split()] for run in runs], axis=0)


def simulated(name, cases, days=365, model="vehicle-attack", rate=0.152, seed=7):
    reports = casebayes.simulate(model, cases, days, seed, AS_OF[1], rate=rate).reports
    reports.write_csv(name)
    return len(reports)


def widened(template, copies):
    """A model file with so many copies of each signal."""
    wide = load_model(template).to_dict()
    signals = wide["signals"].items()
    wide["signals"] |= {f"{name}_{copy}": signal for name, signal in signals for copy in range(1, copies)}
    Path("wide.toml").write_text(tomlkit.dumps(wide))
    return "wide.toml"


def headline():
    print(f"--help: {measure(CASEBAYES, '--help', repeats=10)[0]:.2f} s")
    subprocess.run([CASEBAYES, "example", "small.csv"], check=True, stdout=subprocess.DEVNULL)
    print(
        f"assess, 12 cases: {measure(CASEBAYES, 'assess', 'small.csv', *VEHICLE, *AS_OF, repeats=6)[0]:.2f} s"
    )
    rows = simulated("large.csv", 40_000)
    reading, _ = measure(sys.executable, "-c", "import polars; polars.read_csv('large.csv')", repeats=5)
    for label, output in (
        ("to CSV", ["--out", "out.csv"]),
        ("as JSON", ["--format", "json"]),
        ("as a table", []),
    ):
        seconds, memory = measure(CASEBAYES, "assess", "large.csv", *VEHICLE, *AS_OF, *output)
        print(
            f"assess, 40,000 cases and {rows:,} rows, {label}: {seconds:.2f} s and {memory:,.0f} MB; "
            f"{seconds / reading:.1f} times the {reading:.2f} s of a process that only reads it with Polars"
        )


def scaling():
    base = None
    for label, cases, days, model in (
        ("4,000 cases of a year", 4_000, 365, "vehicle-attack"),
        ("ten times the cases", 40_000, 365, "vehicle-attack"),
        ("ten times the history", 4_000, 3_650, "vehicle-attack"),
        ("ten times the signals", 4_000, 365, widened("vehicle-attack", 10)),
    ):
        simulated("scaled.csv", cases, days, model)
        figures = measure(CASEBAYES, "assess", "scaled.csv", "--model", model, *AS_OF, "--out", "out.csv")
        casebayes.assess("scaled.csv", loaded := load_model(model), as_of=AS_OF[1])
        _, call = timed(lambda loaded=loaded: casebayes.assess("scaled.csv", loaded, as_of=AS_OF[1]), 2)
        figures = np.append(figures, call.wall)
        base = figures if base is None else base
        process, memory, library = figures / base
        print(
            f"assess, {label}: process {figures[0]:.2f} s (×{process:.1f}), "
            f"{figures[1]:,.0f} MB (×{memory:.1f}); library call {call.wall:.2f} s (×{library:.1f})"
        )


def slowest(model):
    """The two commands that go over every case hundreds of times. The small runs also compile them."""
    for cases in (30, 5_000):
        rows = simulated("cases.csv", cases, 730, model, seed=11)
        for name, more in (("assess --interval", []), ("fit", ["--out", "fitted.toml"])):
            seconds, memory = measure(
                CASEBAYES, *name.split(), *more, "cases.csv", "--model", model, *AS_OF, repeats=2
            )
            print(
                f"{name}, {cases:,} cases and {rows:,} rows: {seconds:.1f} s and {memory:,.0f} MB", flush=True
            )


def on_caseload(cases, scores):
    """Commands on tables of this size, under a template that the engine was not tuned to."""
    model, policy = ["--model", "targeted-violence"], ["--policy", "targeted-violence"]
    simulated("cases.csv", cases, 730, "targeted-violence", seed=11)
    Path("slower.toml").write_text(slower(template_text("targeted-violence")))
    random = np.random.default_rng(5)
    risk, group = random.beta(1, 4, scores), random.choice(list("ABCD"), scores)
    pl.DataFrame({"risk": risk, "outcome": random.random(scores) < risk, "group": group}).write_csv(
        "scores.csv"
    )
    pl.DataFrame({f"step{at}": random.choice(list("abc"), scores // 10) for at in range(5)}).write_csv(
        "paths.csv"
    )
    caseload, one = ["cases.csv", *model, *AS_OF], ["--case", "sim-000001"]
    outcomes = ["scores.csv", "--outcome", "outcome", "--group", "group"]
    return {
        "assess": caseload,
        "assess --interval": caseload,
        "explain": [*caseload, *one],
        "explain --out out.pdf": [*caseload, *one],
        "advise": [*caseload, *one, *policy],
        "doubt": [*caseload, *one],
        "allocate": [*caseload, *policy],
        "landscape": caseload,
        "backtest": caseload,
        "fit": [*caseload, "--out", f"fitted{cases}.toml"],
        "compare --as-given": [*caseload, "--model", "slower.toml"],
        "simulate": [*model, "--cases", cases, "--days", 730, "--out", "out.csv"],
        "stress": [*model, "--cases", max(cases, 200)],
        "audit": [*outcomes, "--score", "risk"],
        "risk-groups": [*outcomes, "--base-rate", 0.01, "--miss-cost", 80],
        "stages": ["paths.csv"],
    }


def on_model(model):
    return {
        **{f"model {verb}": [model] for verb in ("show", "check", "describe", "graph")},
        "model card": [model, "--cases", 200],
        "model diff": ["lone-actor", model],
        "policy check": ["targeted-violence", "--model", model],
    }


def on_no_file():
    costs = ["--d-prime", 2, "--base-rate", 1e-6, "--miss-cost", 1e6]
    return {
        "example": [],
        "threshold": costs,
        "adapt": [*costs, "--mimic", "0:0.4", "--deterred", 0.1],
        "invert": ["--base-rate", 0.01, "--trait-given-case", 0.77, "--trait-rate", 0.3],
        "model list": [],
        "model new": ["lone-actor", "--force"],
        "policy new": ["lone-actor", "--force"],
        "instrument new": ["--force"],
        "instrument check": ["instrument.toml"],
    }


def every():
    """Each command but the app's own, which ``app.py`` times, once it is compiled."""
    timings = {}
    for size, commands, repeats in (
        ("tiny", lambda: on_caseload(30, 100) | on_model("targeted-violence") | on_no_file(), 2),
        ("large", lambda: on_caseload(5_000, 2_000_000) | on_model(widened("targeted-violence", 10)), 1),
    ):
        for name, arguments in commands().items():
            seconds, _ = measure(CASEBAYES, *name.split(), *arguments, repeats=repeats)
            timings.setdefault(name, []).append(f"{size} {seconds:.1f} s")
    for name, figures in timings.items():
        print(f"{name}: {', '.join(figures)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["headline", "scaling", "every"])
    parser.add_argument(
        "--model", default="targeted-violence", help="For slowest: a template or a full path."
    )
    arguments = parser.parse_args()
    parts = {
        "headline": headline,
        "scaling": scaling,
        "slowest": lambda: slowest(arguments.model),
        "every": every,
    }
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # As after pip: with no bytecode, each start would compile every library's source anew.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "bytecode"))
        for name in arguments.parts:
            parts[name]()


if __name__ == "__main__":
    main()
