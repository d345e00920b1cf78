"""When circumstances are in force. They come at random, whatever the hidden state."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from casebayes.kernels import Ints
from casebayes.model import Model
from casebayes.simulation.calendar import Calendar
from casebayes.simulation.draws import Keys, between, spaced, uniform

CIRCUMSTANCE_PREFIX = "circumstance:"
MEAN_DAYS_BETWEEN_STARTS = 1461
MEAN_DAYS_UNTIL_STOPPED = 90


class Episodes(NamedTuple):
    """The times when one circumstance was in force, in order of period."""

    name: str
    bit: int
    """Its place in the model. A set of circumstances is a number with a bit set for each."""
    case: Ints
    start: Ints
    end: Ints
    """The first day on which it is no longer in force, which may be past the calendar's last."""


def draw_episodes(
    model: Model, calendar: Calendar, opened: Ints, keys: Keys, rates: Mapping[str, float]
) -> Iterable[Episodes]:
    """``keys`` is by period and case. ``rates`` gives the chance of a start in a period, by row name."""
    opening = calendar.period_of(opened)
    since_opening = np.arange(len(keys))[:, None] - opening
    for bit, (name, circumstance) in enumerate(model.circumstances.items()):
        row = CIRCUMSTANCE_PREFIX + name
        rate = rates.get(row, min(model.period_days / MEAN_DAYS_BETWEEN_STARTS, 1))
        # A case opens with it as often as an old case has it.
        odds = rate * (circumstance.lasts_days or MEAN_DAYS_UNTIL_STOPPED) / model.period_days
        chance = np.select([since_opening > 0, since_opening == 0], [rate, odds / (1 + odds)])
        period, case = np.nonzero(uniform(keys, f"{row} starts") < chance)
        own = keys[period, case]
        later = between(*calendar.days_followed(period, opened[case]), uniform(own, f"{row} day"))
        start = np.where(period == opening[case], opened[case], later)
        length = np.ceil(-MEAN_DAYS_UNTIL_STOPPED * np.log(uniform(own, f"{row} length"))).astype(np.int64)
        end = start + (circumstance.lasts_days or length)
        # A day apart, so that a stop and a start never share a date.
        kept = spaced(period, case, start, end + 1)
        yield Episodes(name, bit, case[kept], start[kept], end[kept])


def in_force_by_period(calendar: Calendar, cases: int, episodes: Iterable[Episodes]) -> Ints:
    """By period and case: the set of circumstances in force on the day before the period."""
    periods = len(calendar.periods)
    changes = np.zeros((periods + 1, cases), np.int64)
    for _, bit, case, start, end in episodes:
        for day, sign in ((start, 1), (end, -1)):
            np.add.at(changes, (np.minimum(calendar.period_of(day) + 1, periods), case), sign << bit)
    return changes[:-1].cumsum(axis=0)
