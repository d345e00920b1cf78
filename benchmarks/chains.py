"""Hidden Markov models that casebayes and its peers can all express, and data drawn from them."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.linalg import expm

from casebayes.evidence import Histories, read_reports, views_of
from casebayes.evidence.rows import NEVER, day_of
from casebayes.inference import Engine
from casebayes.model import Model, build_model

FIRST_DAY = date(2024, 1, 1)
DAYS_PER_YEAR = 365.25
PACES = {"c0": 0.5, "c1": 1.5, "c2": 2.5}
"""Circumstances, and how much faster each makes every move."""


@dataclass
class Chains:
    model: Model
    start: np.ndarray
    step: np.ndarray
    chances: np.ndarray
    """[states, signals]: the chance of a 1, or the mean of a count or of a log's events."""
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


@dataclass
class LoggedChains(Chains):
    """Every signal is a complete log. ``step`` has a matrix for each set of circumstances."""

    sets: np.ndarray
    """[cases, periods]: the circumstances in force, as a bit mask. They govern the next move."""

    def frame(self):
        in_force = self.sets[..., None] >> np.arange(len(PACES)) & 1
        case, period, which = changes = np.nonzero(np.diff(in_force, axis=1, prepend=0))
        circumstances = pl.DataFrame(
            {
                "case": pl.Series(case).cast(pl.String),
                "date": pl.Series(period + day_of(FIRST_DAY)).cast(pl.Int32).cast(pl.Date),
                "signal": pl.Series([f"circumstance:{name}" for name in PACES]).gather(which),
                "value": pl.Series(["stop", "start"]).gather(in_force[changes]),
            }
        )
        return pl.concat([super().frame(), circumstances], how="diagonal").rechunk()


def _model(random, start, given, signal, **more):
    """With random stays and moves, and a signal like ``signal`` for each column of ``given``."""
    names = [f"s{number}" for number in range(len(start))]
    return build_model(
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
                            random.dirichlet(np.ones(len(names) - 1)).tolist(),
                            strict=True,
                        )
                    ),
                }
                for name, prior in zip(names, start.tolist(), strict=True)
            },
            "signals": {
                f"x{number}": {**signal, "given": dict(zip(names, column, strict=True))}
                for number, column in enumerate(given.T.tolist())
            },
            **more,
        }
    )


def draw_logs(states, cases, events, periods=104, signals=12, seed=0):
    """About so many ``events`` a period in all. Each circumstance starts or stops in one period in fifty."""
    random = np.random.default_rng(seed)
    means, start = (
        random.uniform(0.1, 1.9, (states, signals)) * events / signals,
        random.dirichlet([5] * states),
    )
    log = {"kind": "event", "complete": True, "most_per_period": 255}
    circumstances = {name: {"pace": pace} for name, pace in PACES.items()}
    model = _model(random, start, means * DAYS_PER_YEAR, log, format=2, circumstances=circumstances)
    rates, bits = Engine.of(model).parameters.rates, np.arange(len(PACES))
    paces = np.where(np.arange(2 ** len(PACES))[:, None] >> bits & 1, list(PACES.values()), 1).prod(axis=1)
    step = expm(paces[:, None, None] * (rates - np.diag(rates.sum(axis=1))))
    sets = (random.random((cases, periods, len(PACES))) < 0.02).cumsum(axis=1) % 2 @ (1 << bits)
    values, state = np.zeros((cases, periods, signals), np.uint8), random.choice(states, cases, p=start)
    for period in range(1, periods):  # A log is kept from the period after a case is opened.
        state = (random.random((cases, 1)) > step.cumsum(axis=2)[sets[:, period - 1], state, :-1]).sum(axis=1)
        values[:, period] = random.poisson(means[state])
    return LoggedChains(model, start, step, means, values, values > 0, sets)


def draw(states, cases, periods=104, signals=12, patchy=False, counts=False, seed=0):
    """Patchy data has a tenth of its cells seen: a third of the cells, in 30% of the periods."""
    random = np.random.default_rng(seed)
    chances, start = random.uniform(0.05, 0.95, (states, signals)), random.dirichlet(np.full(states, 5))
    chances = chances * 4 if counts else chances
    model = _model(random, start, chances, {"kind": "count" if counts else "binary"})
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
