"""What gets reported about hidden paths. Only events are more often reported in some states."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casebayes.kernels import Bools, Floats, Ints
from casebayes.model import Model, Signal
from casebayes.simulation.draws import Categorical, Keys, between, spaced, uniform
from casebayes.simulation.events import draw_events
from casebayes.simulation.paths import Paths
from casebayes.simulation.values import draw_values

TASK_PREFIX = "task:"


@dataclass(frozen=True)
class Reporting:
    """How often things are reported, and how credibly."""

    rates: dict[str, float]
    """By signal or ``task:NAME``: the chance of a report in a period. For an event signal: the share
    of its events that are reported. Incidents are always reported."""
    credibilities: Sequence[float]
    """Each report comes from one of these sources, at random."""

    @staticmethod
    def of(model: Model, rate: float, credibilities: Sequence[float]) -> "Reporting":
        """Every event, and each other signal with the chance ``rate``."""
        rates = {name: 1 if signal.kind == "event" else rate for name, signal in model.signals.items()}
        return Reporting(rates, credibilities)


class DrawnReports(NamedTuple):
    """The reports of one signal, in order of period."""

    signal: str
    case: Ints
    """The case's place in the paths."""
    day: Ints
    value: Floats
    """1 or 0 for yes or no, a level's index, a count, a measure or a period's number of events."""
    source: Ints
    """The place of its credibility in ``Reporting.credibilities``."""
    coverage: Floats


def channel(model: Model, name: str) -> Signal:
    """A signal by name. Direct word on a task is a yes-or-no signal that is never wrong or concealed."""
    if name.startswith(TASK_PREFIX):
        return Signal(kind="binary", tasks=[name.removeprefix(TASK_PREFIX)], given={"on": 1.0, "off": 0.0})
    return model.signals[name]


def draw_reports(model: Model, paths: Paths, reporting: Reporting) -> Iterator[DrawnReports]:
    """At most one entry for each signal in each period that a case is followed."""
    for name, rate in reporting.rates.items():
        signal = channel(model, name)
        if rate > 0 and signal.kind != "event":
            yield _draw_signal(model, paths, reporting, name)
        elif rate > 0 and not signal.incident:
            case, day, count = draw_events(model, paths, name, rate)
            yield DrawnReports(name, case, day, count.astype(float), np.zeros_like(case), np.ones(len(case)))


def _draw_signal(model: Model, paths: Paths, reporting: Reporting, name: str) -> DrawnReports:
    signal = channel(model, name)
    reported = (uniform(paths.keys, f"{name} reported") < reporting.rates[name]) & paths.followed
    period, case = np.divmod(np.flatnonzero(reported), len(paths.numbers))
    keys = paths.keys[period, case]
    first, last = paths.days_followed(period, case)
    # A count is dated when it is complete, so an assessment as of any day reads its coverage rightly.
    day = last if signal.kind == "count" else between(first, last, uniform(keys, f"{name} day"))
    coverage = (last - first + 1) / model.period_days if signal.kind == "count" else np.ones(len(day))
    if signal.once_per_days > 1:
        # A whole window apart, so that counting once drops none.
        kept = spaced(period, case, day, day + signal.once_per_days)
        period, case, keys, day, coverage = period[kept], case[kept], keys[kept], day[kept], coverage[kept]

    source = between(0, len(reporting.credibilities) - 1, uniform(keys, f"{name} source"))
    truthful = uniform(keys, f"{name} truthful") < np.array(reporting.credibilities)[source]
    regime, state, noise = paths.regime[case], paths.state[period, case], uniform(keys, f"{name} noise")
    if signal.tasks:
        given = [signal.given["off"], signal.given["on"]]
        entry = np.where(truthful, _seems_on(model, name, keys, regime, state), noise < 0.5).astype(np.int64)
    else:
        given = model.by_state(signal.given)
        anyone = Categorical([about.prior for about in model.states.values()]).pick(noise)
        entry = np.where(truthful, state, anyone)
    value = draw_values(signal, given, entry, coverage, uniform(keys, f"{name} value"))
    return DrawnReports(name, case, day, value, source, coverage)


def _seems_on(model: Model, name: str, keys: Keys, regime: Ints, state: Ints) -> Bools:
    signal, regimes = channel(model, name), model.regimes.values()
    on = np.zeros(len(keys), bool)
    for task in signal.tasks:
        tables = [model.tasks[task].active | about.active.get(task, {}) for about in regimes]
        active = np.array([model.by_state(table) for table in tables])
        # Drawn under the task's name, so that every signal of the period sees the same tasks.
        on |= uniform(keys, f"{TASK_PREFIX}{task} active") < active[regime, state]
    hidden = np.array([signal.concealable * about.conceals for about in regimes])
    return on & (uniform(keys, f"{name} concealed") >= hidden[regime])
