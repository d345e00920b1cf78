"""Hidden paths: each case's regime, and its state in every period."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from casebayes.errors import InputError
from casebayes.inference import Engine
from casebayes.kernels import Bools, Floats, Ints
from casebayes.model import Model
from casebayes.simulation.calendar import Calendar
from casebayes.simulation.circumstances import Episodes, draw_episodes, in_force_by_period
from casebayes.simulation.draws import (
    MAX_CATEGORICAL_ROWS,
    Categorical,
    Keys,
    between,
    branch,
    case_keys,
    uniform,
)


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
    in_force: Ints
    """The circumstances that governed the move into the period, with a bit for each."""
    episodes: list[Episodes]

    def days_followed(self, period: Ints, case: Ints) -> tuple[Ints, Ints]:
        """The first and last day of each period on which its case was followed."""
        return self.calendar.days_followed(period, self.opened[case])

    def incidents(self) -> tuple[Ints, Ints, Ints]:
        """The case, day and state of every incident."""
        period, case = np.nonzero(self.incident)
        day = between(*self.days_followed(period, case), uniform(self.keys[period, case], "incident day"))
        return case, day, self.state[period, case]


def draw_paths(
    model: Model, calendar: Calendar, seed: int, numbers: Ints, rates: Mapping[str, float] | None = None
) -> Paths:
    """Draw the numbered cases. ``rates`` may give ``circumstance:NAME`` its chance of starting."""
    dynamics, keys = Engine.of(model).dynamics, case_keys(seed, numbers)
    cells = dynamics.cells
    landing = np.concatenate([np.arange(len(cells)), cells.first[cells.incident]])
    shape = (len(calendar.periods), len(numbers))
    opened = between(calendar.first_day, calendar.first_day + calendar.stagger_days, uniform(keys, "opened"))
    regime = Categorical([regime.prior for regime in model.regimes.values()]).pick(uniform(keys, "regime"))
    periods = np.arange(shape[0])[:, None]
    since_opening = periods - calendar.period_of(opened)
    period_keys = branch(keys, periods)

    episodes = list(draw_episodes(model, calendar, opened, period_keys, rates or {}))
    in_force = in_force_by_period(calendar, len(numbers), episodes)
    sets = np.union1d(in_force[in_force > 0], [0])
    if len(sets) * len(model.regimes) * len(cells) > MAX_CATEGORICAL_ROWS:
        raise InputError(f"{len(sets):,} sets of circumstances are too many to simulate. Lower their rates.")
    step = Categorical([dynamics.period(one) for one in sets.tolist()])
    first_row = (np.searchsorted(sets, in_force) * len(model.regimes) + regime) * len(cells)
    luck = uniform(period_keys, "move")
    outcome = np.empty(shape, np.int64)
    prior = np.array([state.prior for state in model.states.values()])
    cell = Categorical(cells.spread(prior)).pick(uniform(keys, "start"))
    for period in range(shape[0]):
        # The prior describes the period of opening, so the first move is into the one after.
        outcome[period] = np.where(
            since_opening[period] > 0, step.pick(luck[period], first_row[period] + cell), cell
        )
        cell = landing[outcome[period]]
    by_period = period_keys, since_opening >= 0, cells.state[landing][outcome], outcome >= len(cells)
    return Paths(calendar, numbers, opened, regime, cell, *by_period, in_force, episodes)


def draw_futures(model: Model, paths: Paths, horizon: int) -> tuple[Floats, Bools]:
    """By case: the true chance of an incident within the horizon, and whether one comes.

    What is in force on the last day lasts until it lapses, and nothing else starts.
    """
    dynamics, today = Engine.of(model).dynamics, paths.calendar.last_day
    days_left = np.zeros((len(paths.numbers), len(model.circumstances) + 1), np.int64)
    for name, bit, case, _, end in paths.episodes:
        left = np.minimum(end - today - 1, horizon) if model.circumstances[name].lasts_days else horizon
        np.maximum.at(days_left[:, bit], case, np.where(end > today, left, 0))
    futures, own = np.unique(days_left, axis=0, return_inverse=True)
    schedules = [
        tuple(
            (day, sum(1 << bit for bit, days in enumerate(left) if days > day)) for day in sorted({0, *left})
        )
        for left in futures.tolist()
    ]
    risks = dynamics.risks_by_cell(horizon, schedules)
    risk = risks[own, paths.regime, paths.last_cell]
    return risk, uniform(paths.keys[-1], "future") < risk
