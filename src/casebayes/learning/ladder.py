"""A family of models with ordered stages, and the prior that shrinks each toward a plain ladder.

In the plain ladder, stages are evenly spaced levels of activity, every kind of record rises with the level
alike, and a case moves mostly to a neighbouring stage. A kind's log rate is::

    base[kind] + slope[kind] * level[stage] + quirk[stage, kind] + volume[regime] + taste[regime, kind]

Each term but the base is pulled toward the ladder, so a rare kind borrows its shape from the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds
from scipy.special import softmax

from casebayes.kernels import Bools, Floats
from casebayes.learning.objective import LIKELIHOOD_WEIGHT, Numbers
from casebayes.learning.training_set import TrainingSet
from casebayes.model.schema import DAYS_PER_YEAR

SHORTEST_STAY_PERIODS = 2
"""A shorter stage would be learned only to explain several records of one event."""
RESTRAINT_PACE, RESTRAINT_INCIDENTS = 0.1, 0.05
"""What a restraint is taken to multiply by, until the log says otherwise."""
_LEVELS = (-1.3, 1.0)
_FARTHEST = 5
_MOVES_A_YEAR = 0.15
_RARER_PER_STAGE_SKIPPED = 0.5


@dataclass(frozen=True)
class Design:
    """How flexible a model is."""

    stages: int
    regimes: int
    freedom: float
    """The prior standard deviation of a quirk or a taste: how little is shrunk."""


class Ladder:
    """Turns a vector of free parameters into a model's numbers. Zeros give the plain ladder."""

    def __init__(self, design: Design, data: TrainingSet, restrains: Bools) -> None:
        stages, regimes, records = design.stages, design.regimes, data.records_by_kind
        kinds, total = len(records), records.sum()
        rung = np.arange(stages)
        skipped = np.abs(rung - rung[:, None]) - 1
        self.design = design
        self._fastest = DAYS_PER_YEAR / (SHORTEST_STAY_PERIODS * data.period_days)
        self._staying = skipped < 0
        base = np.log((records + 0.5) * DAYS_PER_YEAR / (data.exposed_days + data.period_days)) - 0.3
        volume = np.linspace(-0.4, 0.4, regimes) * (regimes > 1)
        moves = np.log(_MOVES_A_YEAR / self._fastest) - _RARER_PER_STAGE_SKIPPED * skipped
        # A prior mean, a prior standard deviation, and roughly what the data add, which scales the search.
        terms = {
            "base": (base, 2.0, records),
            "slope": (np.ones(kinds), 0.25, records),
            "level": (np.linspace(*_LEVELS, stages), 0.22, total / stages / 3),
            "quirk": (np.zeros((stages, kinds)), design.freedom, records / stages / 2),
            "volume": (volume, 0.5, total / regimes / 3),
            "taste": (np.zeros((regimes, kinds)), design.freedom, records / regimes / 2),
            "moves": (moves, 1.5, len(data) / stages**2 / 10),
            "stage_prior": (np.zeros(stages), 1.0, len(data) / stages / 10),
            "regime_prior": (np.zeros(regimes), 1.0, len(data) / regimes / 10),
            "regime_pace": (np.zeros(regimes), 0.3, len(data) / regimes / 10),
            "circumstance_pace": (np.log(RESTRAINT_PACE) * restrains, 0.3, 0),
            "circumstance_incidents": (np.log(RESTRAINT_INCIDENTS) * restrains, 0.7, 0),
        }
        self._shapes = {name: np.shape(mean) for name, (mean, _, _) in terms.items()}
        self._mean, self._spread, information = (
            np.concatenate(
                [np.broadcast_to(term[at], self._shapes[name]).ravel() for name, term in terms.items()]
            )
            for at in range(3)
        )
        self._scale = (self._spread**-2.0 + LIKELIHOOD_WEIGHT * information) ** -0.5

    def __len__(self) -> int:
        return len(self._mean)

    def start(self, seed: int) -> Floats:
        """Near the plain ladder, but off it, where stages and regimes that look alike can part."""
        return np.asarray(np.random.default_rng(seed).normal(0, 0.2 * self._spread) / self._scale)

    def bounds(self) -> Bounds:
        """Far beyond what a log can call for. They keep a line search from overflowing."""
        reach = np.maximum(_FARTHEST * self._spread, 3) / self._scale
        return Bounds(-reach, reach)

    def carried_over(self, other: "Ladder", point: Floats) -> Floats:
        """The point that gives the same numbers as a point of the same design on other data."""
        return np.asarray((other._mean + other._scale * point - self._mean) / self._scale)

    def log_prior(self, point: Floats) -> tuple[float, Floats]:
        ratio = self._scale / self._spread
        return -0.5 * float(np.sum((point * ratio) ** 2)), -point * ratio**2

    def numbers(self, point: Floats) -> tuple[Numbers, Callable[[Numbers], Floats]]:
        """The numbers, and the function that turns a gradient in them into one in the point."""
        flat, ends = self._mean + self._scale * point, np.cumsum([0, *map(np.prod, self._shapes.values())])
        own = {
            name: flat[start:end].reshape(shape)
            for (name, shape), (start, end) in zip(self._shapes.items(), pairwise(ends), strict=True)
        }
        shares = softmax(np.where(self._staying, 0.0, own["moves"]), axis=1)
        numbers = Numbers(
            softmax(own["stage_prior"]),
            softmax(own["regime_prior"]),
            self._fastest * shares * ~self._staying,
            np.exp(own["base"] + np.outer(own["level"], own["slope"]) + own["quirk"]),
            np.exp(own["volume"][:, None] + own["taste"]),
            *(np.exp(own[name]) for name in ("regime_pace", "circumstance_pace", "circumstance_incidents")),
        )

        def pull(gradient: Numbers) -> Floats:
            logs = Numbers(*(value * slope for value, slope in zip(numbers, gradient, strict=True)))
            slopes = logs._asdict() | {
                "base": logs.rates.sum(axis=0),
                "slope": own["level"] @ logs.rates,
                "level": logs.rates @ own["slope"],
                "quirk": logs.rates,
                "volume": logs.scales.sum(axis=1),
                "taste": logs.scales,
                "moves": (logs.moves - shares * logs.moves.sum(axis=1, keepdims=True)) * ~self._staying,
                "stage_prior": logs.stage_prior - numbers.stage_prior * logs.stage_prior.sum(),
                "regime_prior": logs.regime_prior - numbers.regime_prior * logs.regime_prior.sum(),
            }
            return np.asarray(np.concatenate([slopes[name].ravel() for name in own]) * self._scale)

        return numbers, pull
