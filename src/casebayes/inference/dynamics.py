"""A model's continuous-time chain under any circumstances: its generators, and what they lead to."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from casebayes.evidence.circumstances import Schedule, members_of, within
from casebayes.evidence.interning import intern
from casebayes.evidence.model_cache import derived
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.inference.generator import Cells, generator, transition_matrix
from casebayes.inference.parameters import Parameters
from casebayes.kernels import Bools, Floats, Ints
from casebayes.model import Model
from casebayes.model.schema import DAYS_PER_YEAR

_ENTRIES_AT_ONCE = 12_000
_ENTRIES_KEPT = 8_000_000


class Multipliers(NamedTuple):
    """What circumstances, or a policy option, do to the rates."""

    rates: Floats | float = 1.0
    """``[..., from, to]``; see ``parameters.rate_multipliers``."""
    pace: Floats | float = 1.0
    incidents: Floats | float = 1.0


NO_CHANGE = Multipliers()


class Dynamics:
    """The parameters may share a leading axis of versions, which then leads every result but for schedules.

    ``circumstances`` is always a set as a bit mask. The *kinds* of incident are the model's
    ``incident_states`` and then its ``incident_events``.
    """

    def __init__(self, model: Model, parameters: Parameters) -> None:
        self.model, self.parameters = model, parameters
        self.cells, self._vocabulary = derived(model, Cells.of), Vocabulary.of(model)
        self._kept: dict[Hashable, Floats] = {}
        self._entries_kept = 0

    @cached_property
    def harms(self) -> Floats:
        """``[kinds]``: the harm of each incident state, and then of each incident event."""
        model = self.model
        states = [model.states[name].harm for name in model.incident_states]
        return np.array(states + [model.signals[name].harm for name in model.incident_events])

    def multipliers(self, circumstances: int, option: Multipliers = NO_CHANGE) -> Multipliers:
        """The product of those of a set's members, and of an option."""
        if not circumstances:
            return option
        own, (members,) = (
            self.parameters,
            members_of(np.array([circumstances]), len(self.model.circumstances)),
        )
        return Multipliers(
            own.circumstance_rates[..., members, :, :].prod(axis=-3) * option.rates,
            own.circumstance_pace[..., members].prod(axis=-1) * option.pace,
            own.circumstance_incidents[..., members].prod(axis=-1) * option.incidents,
        )

    def incident_multipliers(self, sets: Ints) -> Floats:
        """``[..., sets]``: the factor by which each set of circumstances multiplies incident rates."""
        members = members_of(sets, len(self.model.circumstances))
        return np.asarray(np.exp(np.log(self.parameters.circumstance_incidents) @ members.T))

    def generator(
        self, circumstances: int = 0, diverted: Bools | None = None, option: Multipliers = NO_CHANGE
    ) -> Floats:
        """``[..., regimes, n, n]``: rates a day, over the cells and then a sink for each diverted state."""
        own = self.parameters
        if not circumstances and option is NO_CHANGE:
            return generator(self.cells, own.rates, own.pace, diverted)
        rates, pace, incidents = map(np.asarray, self.multipliers(circumstances, option))
        factors = rates * np.where(self.cells.incident, incidents[..., None, None], 1)
        return generator(self.cells, own.rates, own.pace * pace[..., None], diverted, factors)

    def event_rates(self, channels: Bools, circumstances: int = 0, option: Multipliers = NO_CHANGE) -> Floats:
        """``[..., regimes, states, chosen channels]``: events a day on some event signals."""
        own, states = self.parameters, len(self.cells.phases)
        incidents = np.asarray(self.multipliers(circumstances, option).incidents)
        multiplier = np.where(self._vocabulary.is_incident[channels], incidents[..., None], 1) / DAYS_PER_YEAR
        yearly = own.emission[..., :states, 0][..., channels, :]
        return np.asarray(
            np.einsum("...cs,...cr,...c->...rsc", yearly, own.scales[..., channels, :], multiplier)
        )

    def logged_events(self, circumstances: int = 0) -> Floats:
        """``[..., regimes, cells]``: the mean number of events in a period, over all complete logs."""
        daily = self.event_rates(self._vocabulary.is_complete, circumstances).sum(axis=-1)
        return np.asarray(daily[..., self.cells.state] * self.model.period_days)

    def period(self, circumstances: int = 0) -> Floats:
        """``[..., regimes, cells, n]``: a period's transition matrix, with each incident state a sink."""

        def work_out() -> Floats:
            rates = self.generator(circumstances, self.cells.incident)
            return _exponential(rates, self.model.period_days)[..., : len(self.cells), :]

        return self._remember(("period", circumstances), work_out)

    def until_incident(self, circumstances: int = 0, option: Multipliers = NO_CHANGE) -> Floats:
        """``[..., regimes, n, n]``: the generator in which the next incident leads to a sink for its kind."""
        moves = self.generator(circumstances, self.cells.incident, option)
        if not self._vocabulary.is_incident.any():
            return moves
        events = self.event_rates(self._vocabulary.is_incident, circumstances, option)[
            ..., self.cells.state, :
        ]
        size, cells = moves.shape[-1], np.arange(len(self.cells))
        whole = np.zeros((*moves.shape[:-2], *[size + events.shape[-1]] * 2))
        whole[..., :size, :size], whole[..., : len(cells), size:] = moves, events
        whole[..., cells, cells] -= events.sum(axis=-1)
        return whole

    def risks_by_cell(self, horizon: float, schedules: Sequence[Schedule]) -> Floats:
        """``[schedules, ..., regimes, cells]``: the chance of an incident within ``horizon`` days."""
        cells, schedules = len(self.cells), [within(schedule, horizon) for schedule in schedules]

        def moves(circumstances: int, days: float) -> Floats:
            key = ("risk", circumstances, days)
            return self._remember(key, lambda: _exponential(self.until_incident(circumstances), days))

        def work_out() -> Floats:
            any_kind = np.ones((len(self.harms), 1))
            return np.minimum(_gains(moves, schedules, horizon, cells, any_kind)[..., 0], 1)

        return self._remember(("risks", horizon, *schedules), work_out) if len(schedules) == 1 else work_out()

    def expected_incidents(
        self, horizon: float, schedules: Sequence[Schedule], option: Multipliers = NO_CHANGE
    ) -> Floats:
        """``[schedules, ..., regimes, cells, kinds]``: the mean number in the horizon, with repeats."""
        cells, known = len(self.cells), dict[tuple[int, float], Floats]()

        def moves(circumstances: int, days: float) -> Floats:
            # Van Loan: with nothing diverted, each sink's column integrates the rate of its incidents.
            if (circumstances, days) not in known:
                counting = self.until_incident(circumstances, option)
                counting[..., :cells, :cells] = self.generator(circumstances, None, option)
                known[circumstances, days] = _exponential(counting, days)
            return known[circumstances, days]

        schedules = [within(schedule, horizon) for schedule in schedules]
        return _gains(moves, schedules, horizon, cells, np.eye(len(self.harms)))

    def _remember(self, key: Hashable, work_out: Callable[[], Floats]) -> Floats:
        found = self._kept.get(key)
        if found is None:
            found = work_out()
            if self._entries_kept > _ENTRIES_KEPT:
                self._kept, self._entries_kept = {}, 0
            self._kept[key], self._entries_kept = found, self._entries_kept + found.size
        return found


def stretches_of(schedule: Schedule, horizon: float) -> list[tuple[int, float]]:
    """Each run of days within the horizon that is under one set: the set, and how many days."""
    changes = [(0, 0), *within(schedule, horizon), (horizon, 0)]
    return [(on, end - day) for (day, on), (end, _) in pairwise(changes) if end > day]


def _gains(
    moves: Callable[[int, float], Floats],
    schedules: list[Schedule],
    horizon: float,
    cells: int,
    worth: Floats,
) -> Floats:
    """``[schedules, ..., cells, gains]``: the mass sent to the sinks, times their ``worth[sinks, gains]``.

    ``moves`` gives the transition matrix for a set and a number of days. A schedule that changes is taken
    backwards in squares of one day's, so that the many lengths of stretch need no exponentials of their own.
    """
    stretches = [stretches_of(schedule, horizon) or [(0, 0)] for schedule in schedules]
    shape = moves(stretches[0][0][0], horizon if len(stretches[0]) == 1 else 1).shape[:-1]
    gains = np.zeros((len(schedules), *shape, worth.shape[1]))
    gains[..., cells:, :] = worth
    turns: dict[tuple[int, int], list[tuple[int, float]]] = defaultdict(list)
    for at, own in enumerate(stretches):
        if len(own) == 1:
            gains[at] = moves(*own[0])[..., cells:] @ worth
            continue
        for from_last, (circumstances, days) in enumerate(reversed(own)):
            turns[from_last, circumstances].append((at, days))
    for (_, circumstances), due in sorted(turns.items()):
        (places, left), power = np.array(due, np.int64).T, moves(circumstances, 1)
        while left.any():
            odd = places[left % 2 == 1]
            gains[odd] = power @ gains[odd]
            left, power = left // 2, power @ power
    return gains[..., :cells, :]


def _exponential(rates: Floats, days: float) -> Floats:
    """``transition_matrix``, for generators that may be of many versions, of which many may move alike."""
    if rates.ndim == 3:
        return transition_matrix(rates, days)
    flat = np.ascontiguousarray(rates).reshape(-1, *rates.shape[-2:])
    alike, firsts = intern(flat.reshape(len(flat), -1).view(np.int64))
    size = max(1, _ENTRIES_AT_ONCE // flat[0].size)
    parts = [
        transition_matrix(flat[firsts[start : start + size]], days) for start in range(0, len(firsts), size)
    ]
    return np.concatenate(parts)[alike].reshape(rates.shape)
