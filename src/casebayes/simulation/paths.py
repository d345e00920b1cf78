"""Hidden paths: each case's regime, and its state in every period."""

from dataclasses import dataclass

import numpy as np

from casebayes.evidence.rows import first_day_of, period_of
from casebayes.inference.engine import Engine
from casebayes.inference.generator import generator, transition
from casebayes.kernels import Bools, Floats, Ints
from casebayes.model import Model
from casebayes.simulation.draws import Choices, Keys, between, branch, case_keys, uniform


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
        return range(
            period_of(self.first_day, self.period_days), period_of(self.last_day, self.period_days) + 1
        )

    @property
    def first_period_start(self) -> int:
        return first_day_of(self.periods.start, self.period_days)


@dataclass(frozen=True)
class Paths:
    """The truth about a batch of cases. Periods count from the calendar's first."""

    calendar: Calendar
    numbers: Ints
    """By case, as are ``opened``, ``regime`` and ``last_cell``."""
    opened: Ints
    regime: Ints
    last_cell: Ints
    keys: Keys
    """By period and case, as are the rest: where further draws come from."""
    followed: Bools
    """The case has been opened. Elsewhere ``state`` means nothing."""
    state: Ints
    incident: Bools
    """The state is an incident that was entered in this period."""

    def days_followed(self, period: Ints, case: Ints) -> tuple[Ints, Ints]:
        """The first and last day of each period on which its case was followed."""
        length = self.calendar.period_days
        first = self.calendar.first_period_start + period * length
        return np.maximum(first, self.opened[case]), np.minimum(first + length - 1, self.calendar.last_day)

    def incidents(self) -> tuple[Ints, Ints, Ints]:
        """The case, day and state of every incident."""
        period, case = np.nonzero(self.incident)
        day = between(*self.days_followed(period, case), uniform(self.keys[period, case], "incident day"))
        return case, day, self.state[period, case]


def period_moves(model: Model, factors: Floats | None = None) -> Floats:
    """``[regimes, cells, cells + incidents]``: where a period ends, or which incident cuts it short.

    ``factors[from, to]`` multiplies the rate between two states, as a policy option does.
    """
    engine = Engine.of(model)
    cells, parameters = engine.cells, engine.parameters
    rates = generator(cells, parameters.rates, parameters.pace, cells.incident, factors)
    return transition(rates, model.period_days)[:, : len(cells)]


def draw_paths(
    model: Model,
    calendar: Calendar,
    seed: int,
    numbers: Ints,
    moves: Floats | None = None,
    option: Ints | int = 0,
) -> Paths:
    """Draw the numbered cases.

    To try other rates on the same luck, stack matrices like ``period_moves``'s as ``moves``, and let
    ``option``, by period and case, say which of them governs the move into each period.
    """
    engine, keys = Engine.of(model), case_keys(seed, numbers)
    cells = engine.cells
    landing = np.concatenate([np.arange(len(cells)), cells.first[cells.incident]])
    shape = (len(calendar.periods), len(numbers))
    opened = between(calendar.first_day, calendar.first_day + calendar.stagger_days, uniform(keys, "opened"))
    regime = Choices(engine.parameters.regime_prior).pick(uniform(keys, "regime"))
    periods = np.arange(shape[0])[:, None]
    since_opening = periods - (opened - calendar.first_period_start) // model.period_days
    period_keys = branch(keys, periods)

    step = Choices(period_moves(model) if moves is None else moves)
    first_row = np.broadcast_to((option * len(model.regimes) + regime) * len(cells), shape)
    luck = uniform(period_keys, "move")
    outcome = np.empty(shape, np.int64)
    cell = Choices(cells.spread(engine.parameters.prior)).pick(uniform(keys, "start"))
    for period in range(shape[0]):
        # The prior describes the period of opening, so the first move is into the one after.
        outcome[period] = np.where(
            since_opening[period] > 0, step.pick(luck[period], first_row[period] + cell), cell
        )
        cell = landing[outcome[period]]
    state, incident = cells.state[landing][outcome], outcome >= len(cells)
    return Paths(calendar, numbers, opened, regime, cell, period_keys, since_opening >= 0, state, incident)


def draw_futures(model: Model, paths: Paths, horizon: int) -> tuple[Floats, Bools]:
    """By case: the true chance of an incident within the horizon, and whether one comes."""
    risk = Engine.of(model).risk_by_cell(horizon)[paths.regime, paths.last_cell]
    return risk, uniform(paths.keys[-1], "future") < risk
