"""Event signals: a Poisson number in each period, at the rate of the hidden state."""

import numpy as np

from casebayes.inference import Engine
from casebayes.kernels import Floats, Ints
from casebayes.model import Model
from casebayes.simulation.draws import between, branch, uniform
from casebayes.simulation.paths import Paths
from casebayes.simulation.values import draw_counts


def event_rates(model: Model, name: str) -> Floats:
    """``[regimes, states]``: an event signal's events a day, under no circumstances."""
    engine = Engine.of(model)
    own = np.array([channel.name == name for channel in engine.vocabulary.channels])
    return engine.dynamics.event_rates(own)[..., 0]


def draw_events(model: Model, paths: Paths, name: str, share: float = 1) -> tuple[Ints, Ints, Ints]:
    """The case, last day and number of events of each period in which one could be logged.

    ``share`` multiplies the rate. Which periods are listed does not depend on the hidden state.
    """
    signal, calendar = model.signals[name], paths.calendar
    restraints = [each for each in paths.episodes if model.circumstances[each.name].restrains]
    logged = paths.followed.copy()
    if signal.complete:
        # The log is read from the first period that begins with the case open.
        logged[calendar.period_of(paths.opened), np.arange(len(paths.opened))] = False
    held = paths.in_force & sum(1 << each.bit for each in restraints) > 0
    if not signal.incident:
        logged &= ~held
    ends = np.full(logged.shape, calendar.last_day)
    for each in restraints:
        np.minimum.at(ends, (calendar.period_of(each.start), each.case), each.start)

    period, case = np.nonzero(logged)
    first, last = paths.days_followed(period, case)
    last = np.where(held[period, case], last, np.minimum(last, ends[period, case]))
    rate = event_rates(model, name)[paths.regime[case], paths.state[period, case]]
    for each in paths.episodes if signal.incident else ():
        rate[paths.in_force[period, case] >> each.bit & 1 > 0] *= model.circumstances[each.name].incidents
    mean = share * rate * (last - first + 1)
    return case, last, draw_counts(mean, None, uniform(paths.keys[period, case], f"{name} value"))


def date_events(paths: Paths, name: str, case: Ints, last: Ints, count: Ints) -> tuple[Ints, Ints]:
    """The case and day of each single event, from the numbers that ``draw_events`` gives."""
    ordinal = np.arange(count.sum()) - np.repeat(count.cumsum() - count, count)
    case, last = np.repeat(case, count), np.repeat(last, count)
    period = paths.calendar.period_of(last)
    chance = uniform(branch(paths.keys[period, case], ordinal), f"{name} day")
    return case, between(paths.days_followed(period, case)[0], last, chance)
