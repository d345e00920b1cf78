"""The days and periods over which simulated cases are followed."""

from dataclasses import dataclass

import numpy as np

from casebayes.evidence.rows import first_day_of, period_of
from casebayes.kernels import Ints


@dataclass(frozen=True)
class Calendar:
    """When cases are followed. Days count from 1970-01-01."""

    first_day: int
    last_day: int
    period_days: int
    stagger_days: int = 0
    """Cases open on the first day or up to this many days later."""

    @property
    def periods(self) -> range:
        length = self.period_days
        return range(period_of(self.first_day, length), period_of(self.last_day, length) + 1)

    def period_of(self, day: Ints) -> Ints:
        """Counting from the calendar's first period, as ``days_followed`` does."""
        return (day - first_day_of(self.periods.start, self.period_days)) // self.period_days

    def days_followed(self, period: Ints, opened: Ints) -> tuple[Ints, Ints]:
        """The first and last day of each period on which a case that opened then was followed."""
        first = first_day_of(self.periods.start, self.period_days) + period * self.period_days
        return np.maximum(first, opened), np.minimum(first + self.period_days - 1, self.last_day)
