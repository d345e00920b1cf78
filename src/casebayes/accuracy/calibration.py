"""How often the outcome followed in each band of scores, and whether probabilities came true."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from casebayes.accuracy import kernels
from casebayes.accuracy.figures import Interval, ratio
from casebayes.accuracy.intervals import Proportion
from casebayes.accuracy.roc import Roc
from casebayes.accuracy.scales import Score, ScoreScale

BANDS = 10
_FEW_SCORES = 12


@dataclass(frozen=True)
class Band:
    """A band of scores, from its least risky ``start`` to its riskiest ``end``, and what followed."""

    start: Score | None
    end: Score | None
    people: float
    with_outcome: float
    observed: float | None
    observed_interval: Interval | None
    predicted: float | None


@dataclass(frozen=True)
class Calibration:
    """Observed against predicted rates. For scores that are not probabilities, only ``bands`` is defined.

    ``gap`` is the observed rate less the mean prediction, so above 0 the score understates the risk.
    """

    bands: tuple[Band, ...]
    brier: float | None = None
    predicted: float | None = None
    gap: float | None = None
    gap_interval: Interval | None = None


@dataclass(frozen=True)
class Banding:
    """Bands of scores, riskiest first, shared by all groups so that like is compared with like."""

    scale: ScoreScale
    floors: list[float]
    ceilings: list[float]
    probabilities: bool

    @classmethod
    def of(cls, roc: Roc, scale: ScoreScale, probabilities: bool) -> "Banding":
        """A band for each score if they are few; otherwise tenths of the people, with ties kept together."""
        last = len(roc.scores) - 1
        if last <= _FEW_SCORES:
            ends = np.arange(last + 1)
        else:
            levels = roc.outline(2000)
            reached = roc.hits[levels] + roc.alarms[levels]
            tenths = levels[np.searchsorted(reached, np.arange(BANDS) * roc.people / BANDS)]
            ends = np.unique(np.append(tenths, last))
        return cls(scale, roc.scores[ends[1:]].tolist(), roc.scores[ends[:-1] + 1].tolist(), probabilities)

    def calibrate(self, roc: Roc) -> Calibration:
        bands, expected, squared_error = [], 0.0, 0.0
        edges = pairwise([0, *roc.levels(self.floors).tolist()])
        for (above, through), floor, ceiling in zip(edges, self.floors, self.ceilings, strict=True):
            had = float(roc.hits[through] - roc.hits[above])
            rate = Proportion(had, had + float(roc.alarms[through] - roc.alarms[above]))
            predicted = None
            if self.probabilities:
                part = slice(above, through + 1)
                total, error = kernels.forecast_totals(roc.scores[part], roc.hits[part], roc.alarms[part])
                expected, squared_error = expected + total, squared_error + error
                predicted = ratio(total, rate.whole)
            start, end = self.scale.outward(floor), self.scale.outward(ceiling)
            bands.append(Band(start, end, rate.whole, had, rate.value, rate.interval(), predicted))
        observed = Proportion(roc.with_outcome, roc.people).interval()
        if not self.probabilities or observed is None:
            return Calibration(tuple(reversed(bands)))
        mean = expected / roc.people
        return Calibration(
            bands=tuple(reversed(bands)),
            brier=squared_error / roc.people,
            predicted=mean,
            gap=roc.with_outcome / roc.people - mean,
            gap_interval=(observed[0] - mean, observed[1] - mean),
        )
