"""Seeded histories under a template, each with and without one more adverse report."""

from datetime import date, timedelta
from random import Random

import polars as pl

import casebayes

TODAY = date(2026, 6, 28)
PROTECTIVE = {"help_accepted", "future_plans_made", "limits_respected"}
GRADES = ["1A", "1A", "1B", "1C", "2B", "2D", "3C", None]
SCHEMA = {"case": str, "date": pl.Date, "signal": str, "value": str, "grade": str}


def adverse_reports(model):
    values = {"binary": ["yes"], "event": ["yes"], "count": ["1", "3", "40"], "category": []}
    found = [
        (name, value)
        for name, signal in model.signals.items()
        for value in (["no"] if name in PROTECTIVE else values[signal.kind])
    ]
    return [*found, ("motivation", "m4")]


def other_reports(model):
    values = {"binary": ["yes", "no"], "event": [], "count": ["0"]}
    signals = model.signals.items()
    return [
        *((name, value) for name, signal in signals for value in signal.levels or values[signal.kind]),
        *(
            (f"watch:{name}", "start")
            for name, signal in signals
            if signal.kind in ("binary", "count") and name not in PROTECTIVE
        ),
        *((f"circumstance:{name}", value) for name in model.circumstances for value in ("start", "stop")),
    ]


def changes_from_one_more_report(model, histories, seed):
    """For each history: the ratio of its risks, the added row, and its other rows. Dates are in days ago."""
    random, adverse, others = Random(seed), adverse_reports(model), other_reports(model)
    drawn, table = [], []
    for number in range(histories):
        span, share = random.choice([7, 30, 90, 365, 1000]), random.choice([0.3, 0.7, 1])
        said = [
            random.choice(adverse if random.random() < share else others) for _ in range(random.randrange(16))
        ]
        *rows, added = [
            (random.randrange(span + 1), *each, random.choice(GRADES))
            for each in [*said, random.choice(adverse)]
        ]
        # An answer given twice is one standing fact, which counts on just one of its dates.
        rows = [row for row in rows if not (model.signals[added[1]].once_per_days and row[1:3] == added[1:3])]
        rows.append((random.choice([span, span // 2]), "opened", None, None))
        drawn.append((added, rows))
        for case, own in ((f"{number}", rows), (f"{number}+", [*rows, added])):
            table += [(case, TODAY - timedelta(ago), *rest) for ago, *rest in own]
    risks = casebayes.assess(pl.DataFrame(table, SCHEMA, orient="row"), model, as_of=TODAY).to_polars()[
        "risk"
    ]
    return [(ratio, *each) for ratio, each in zip(risks[1::2] / risks[::2], drawn, strict=True)]
