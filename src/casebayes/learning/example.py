"""A simulated log to learn from."""

from importlib.resources import files

import polars as pl

from casebayes.model import parse_model
from casebayes.simulation.simulate import simulate

CASES, DAYS, END = 400, 1461, "2026-06-30"


def example_log() -> pl.DataFrame:
    """Four years of a fictional unit's records, as it would keep them: a case, a date and a kind."""
    model = parse_model((files("casebayes") / "examples" / "log-source.toml").read_text(encoding="utf-8"))
    labels = {name: signal.label for name, signal in model.signals.items()}
    records = simulate(model, CASES, DAYS, 1, END).reports.filter(pl.col("signal").is_in(labels))
    return records.select("case", "date", pl.col("signal").replace(labels)).sort("date", "case")
