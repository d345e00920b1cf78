"""A plain hidden Markov model that casebayes and all its peers can express, and data drawn from it."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from casebayes.evidence import Histories, read_reports, views_of
from casebayes.evidence.rows import NEVER, day_of
from casebayes.inference import Engine
from casebayes.model import Model, build_model

FIRST_DAY = date(2024, 1, 1)


@dataclass
class Chains:
    model: Model
    start: np.ndarray
    step: np.ndarray
    chances: np.ndarray
    """[states, signals]: the chance of a 1, or a count's mean."""
    values: np.ndarray
    """[cases, periods, signals]"""
    seen: np.ndarray

    @property
    def counts(self):
        return self.model.signals["x0"].kind == "count"

    @property
    def last_day(self):
        return FIRST_DAY + timedelta(self.values.shape[1] - 1)

    def frame(self):
        """The reports, with each case opened in the first period."""
        case, period, signal = np.nonzero(self.seen)
        seen = pl.DataFrame(
            {
                "case": case,
                "date": pl.Series(period + day_of(FIRST_DAY)).cast(pl.Int32).cast(pl.Date),
                "signal": pl.Series(list(self.model.signals)).gather(signal),
                "value": pl.Series(np.arange(256)).cast(pl.String).gather(self.values[self.seen]),
            }
        )
        opened = pl.DataFrame({"case": np.arange(len(self.seen)), "date": FIRST_DAY, "signal": "opened"})
        return pl.concat([opened, seen], how="diagonal").cast({"case": pl.String}).rechunk()

    def evidence(self, stride=NEVER):
        reports = read_reports(self.frame(), self.model)
        return Histories(reports, views_of(np.arange(len(self.seen)), day_of(self.last_day))).evidence(stride)


def draw(states, cases, periods=104, signals=12, patchy=False, counts=False, seed=0):
    """Patchy data has a tenth of its cells seen: a third of the cells, in 30% of the periods."""
    random = np.random.default_rng(seed)
    names = [f"s{number}" for number in range(states)]
    chances, start = random.uniform(0.05, 0.95, (states, signals)), random.dirichlet(np.full(states, 5))
    chances = chances * 4 if counts else chances
    model = build_model(
        {
            "format": 1,
            "name": "benchmark",
            "period_days": 1,
            "default_credibility": 1.0,
            "states": {
                name: {
                    "prior": prior,
                    "stay_days": random.uniform(5, 20),
                    "next": dict(
                        zip(
                            [other for other in names if other != name],
                            random.dirichlet(np.ones(states - 1)).tolist(),
                            strict=True,
                        )
                    ),
                }
                for name, prior in zip(names, start.tolist(), strict=True)
            },
            "signals": {
                f"x{number}": {
                    "kind": "count" if counts else "binary",
                    "given": dict(zip(names, column, strict=True)),
                }
                for number, column in enumerate(chances.T.tolist())
            },
        }
    )
    step = Engine.of(model).transitions.no_incident[0, 0]
    values = np.empty((cases, periods, signals), np.uint8)
    state = random.choice(states, cases, p=start)
    for period in range(periods):
        means = chances[state]
        values[:, period] = random.poisson(means) if counts else random.random(means.shape) < means
        state = (random.random((cases, 1)) > step.cumsum(axis=1)[state, :-1]).sum(axis=1)
    seen = np.ones(values.shape, bool)
    if patchy:
        seen = (random.random((cases, periods, 1)) < 0.3) & (random.random(values.shape, np.float32) < 1 / 3)
    return Chains(model, start, step, chances, values, seen)
