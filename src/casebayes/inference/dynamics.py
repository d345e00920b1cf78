"""A model's continuous-time chain under any circumstances: its generators, and what they lead to."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from casebayes.evidence.circumstances import Schedule, members_of, within
from casebayes.evidence.model_cache import derived
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.inference.exponential import carried_back, transition_matrix
from casebayes.inference.generator import Cells, generator
from casebayes.inference.parameters import Parameters
from casebayes.kernels import Bools, Floats, Ints, offsets_of
from casebayes.model import Model
from casebayes.model.schema import DAYS_PER_YEAR

_ENTRIES_AT_ONCE = 500_000
_ENTRIES_KEPT = 8_000_000
_Key = TypeVar("_Key", bound=Hashable)


class Multipliers(NamedTuple):
    """What circumstances, or a policy option, do to the rates."""

    rates: Floats | float = 1.0
    """``[..., from, to]``; see ``parameters.rate_multipliers``."""
    pace: Floats | float = 1.0
    incidents: Floats | float = 1.0


NO_CHANGE = Multipliers()


class Dynamics:
    """The parameters may share a leading axis of versions, which then leads every result but for schedules.

    ``circumstances`` is a set as a bit mask, or an array of sets, whose axis then comes first of all. The
    *kinds* of incident are the model's ``incident_states`` and then its ``incident_events``.
    """

    def __init__(self, model: Model, parameters: Parameters) -> None:
        self.model, self.parameters = model, parameters
        self.cells, self._vocabulary = derived(model, Cells.of), Vocabulary.of(model)
        self._kept: dict[Hashable, dict[Any, Floats]] = {}
        self._entries_kept = 0

    @cached_property
    def harms(self) -> Floats:
        """``[kinds]``: the harm of each incident state, and then of each incident event."""
        model = self.model
        states = [model.states[name].harm for name in model.incident_states]
        return np.array(states + [model.signals[name].harm for name in model.incident_events])

    def multipliers(self, circumstances: int | Ints, option: Multipliers = NO_CHANGE) -> Multipliers:
        """The product of those of a set's members, and of an option."""
        if _is_empty(circumstances):
            return option
        own, sets = self.parameters, np.array(circumstances, ndmin=1)
        members = members_of(sets, len(self.model.circumstances))

        def product(table: Floats, axis: int) -> Floats:
            each = np.moveaxis(table, axis, 0)
            whole = np.ones((len(sets), *each.shape[1:]))
            for bit in np.flatnonzero(members.any(axis=0) & (each != 1).any(axis=tuple(range(1, each.ndim)))):
                whole[members[:, bit]] *= each[bit]
            return whole.reshape(np.shape(circumstances) + each.shape[1:])

        return Multipliers(
            product(own.circumstance_rates, -3) * option.rates,
            product(own.circumstance_pace, -1) * option.pace,
            product(own.circumstance_incidents, -1) * option.incidents,
        )

    def incident_multipliers(self, sets: Ints) -> Floats:
        """``[..., sets]``: the factor by which each set of circumstances multiplies incident rates."""
        members = members_of(sets, len(self.model.circumstances))
        return np.asarray(np.exp(np.log(self.parameters.circumstance_incidents) @ members.T))

    def generator(
        self, circumstances: int | Ints = 0, diverted: Bools | None = None, option: Multipliers = NO_CHANGE
    ) -> Floats:
        """``[..., regimes, n, n]``: rates a day, over the cells and then a sink for each diverted state."""
        own = self.parameters
        if _is_empty(circumstances) and option is NO_CHANGE:
            return generator(self.cells, own.rates, own.pace, diverted)
        rates, pace, incidents = map(np.asarray, self.multipliers(circumstances, option))
        factors = rates * np.where(self.cells.incident, incidents[..., None, None], 1)
        return generator(self.cells, own.rates, own.pace * pace[..., None], diverted, factors)

    def event_rates(
        self, channels: Bools, circumstances: int | Ints = 0, option: Multipliers = NO_CHANGE
    ) -> Floats:
        """``[..., regimes, states, chosen channels]``: events a day on some event signals."""
        own, states = self.parameters, len(self.cells.phases)
        incidents = np.asarray(self.multipliers(circumstances, option).incidents)
        multiplier = np.where(self._vocabulary.is_incident[channels], incidents[..., None], 1) / DAYS_PER_YEAR
        yearly = own.emission[..., :states, 0][..., channels, :]
        return np.asarray(
            np.einsum("...cs,...cr,...c->...rsc", yearly, own.scales[..., channels, :], multiplier)
        )

    def logged_events(self, circumstances: int | Ints = 0) -> Floats:
        """``[..., regimes, cells]``: the mean number of events in a period, over all complete logs."""
        daily = self.event_rates(self._vocabulary.is_complete, circumstances).sum(axis=-1)
        return np.asarray(daily[..., self.cells.state] * self.model.period_days)

    def period(self, circumstances: int = 0) -> Floats:
        """``[..., regimes, cells, n]``: a period's transition matrix, with each incident state a sink."""
        return self.periods([circumstances])[0]

    def periods(self, sets: Sequence[int]) -> list[Floats]:
        """``period`` for each set."""
        return self.remembered("period", sets, self._work_out_periods)

    def _work_out_periods(self, sets: Sequence[int]) -> Floats:
        rates = self.generator(np.array(sets), self.cells.incident)
        return transition_matrix(rates, self.model.period_days)[..., : len(self.cells), :]

    def until_incident(self, circumstances: int | Ints = 0, option: Multipliers = NO_CHANGE) -> Floats:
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
        any_kind = np.ones((len(self.harms), 1))

        def work_out(some: Sequence[Schedule]) -> Floats:
            return np.minimum(self._gains(self.until_incident, some, horizon, any_kind)[..., 0], 1)

        if len(schedules) == 1:
            return self.remembered(("risks", horizon), [within(schedules[0], horizon)], work_out)[0][None]
        return work_out(schedules)

    def expected_incidents(
        self, horizon: float, schedules: Sequence[Schedule], option: Multipliers = NO_CHANGE
    ) -> Floats:
        """``[schedules, ..., regimes, cells, kinds]``: the mean number in the horizon, with repeats."""
        cells = len(self.cells)

        def counting(sets: Ints) -> Floats:
            # Van Loan: with nothing diverted, each sink's column integrates the rate of its incidents.
            rates = self.until_incident(sets, option)
            rates[..., :cells, :cells] = self.generator(sets, None, option)
            return rates

        return self._gains(counting, schedules, horizon, np.eye(len(self.harms)))

    def remembered(
        self, topic: Hashable, keys: Sequence[_Key], work_out: Callable[[list[_Key]], Floats]
    ) -> list[Floats]:
        """An array for each key. ``work_out`` stacks those that are new, which is far quicker than singly."""
        kept = self._kept.setdefault(topic, {})
        found = {key: kept[key] for key in keys if key in kept}
        new = [key for key in dict.fromkeys(keys) if key not in found]
        for start in range(0, len(new), self._sets_at_once):
            some = new[start : start + self._sets_at_once]
            arrays = work_out(some)
            if self._entries_kept > _ENTRIES_KEPT:
                self._kept, self._entries_kept = {}, 0
            found.update(made := dict(zip(some, arrays, strict=True)))
            self._kept.setdefault(topic, {}).update(made)
            self._entries_kept += arrays.size
        return [found[key] for key in keys]

    @cached_property
    def _sets_at_once(self) -> int:
        return max(1, _ENTRIES_AT_ONCE // (self.parameters.pace.size * (len(self.cells) + 1) ** 2))

    def _gains(
        self,
        generators: Callable[[Ints], Floats],
        schedules: Sequence[Schedule],
        horizon: float,
        worth: Floats,
    ) -> Floats:
        """``[schedules, ..., cells, gains]``: the mass sent to the sinks, times ``worth[sinks, gains]``.

        A schedule that changes is taken in powers of one day's matrix, so that the many lengths of stretch
        need no exponentials of their own.
        """
        cells = len(self.cells)
        gains = np.empty((len(schedules), *self.parameters.pace.shape, cells, worth.shape[1]))
        last = np.concatenate([np.zeros((cells, worth.shape[1])), worth])
        runs = [stretches_of(schedule, horizon) or [(0, 0)] for schedule in schedules]
        # In this order, schedules that share their matrices mostly come together.
        waiting = sorted(range(len(runs)), key=runs.__getitem__)
        while waiting:
            places, chosen, factors = dict[tuple[int, float], int](), [], []
            while waiting and len(places) < self._sets_at_once:
                chosen.append(waiting.pop())
                run = runs[chosen[-1]]
                factors += [
                    (places.setdefault((on, 1), len(places)), int(days))
                    if len(run) > 1
                    else (places.setdefault((on, days), len(places)), 1)
                    for on, days in run
                ]
            sets, lengths = zip(*places, strict=True)
            matrices = transition_matrix(generators(np.array(sets)), np.array(lengths))
            offsets = offsets_of(np.array([len(runs[at]) for at in chosen]))
            which, powers = np.array(factors).T.copy()
            gains[chosen] = carried_back(matrices, offsets, which, powers, last)[..., :cells, :]
        return gains


def _is_empty(circumstances: int | Ints) -> bool:
    return not isinstance(circumstances, np.ndarray) and not circumstances


def stretches_of(schedule: Schedule, horizon: float) -> list[tuple[int, float]]:
    """Each run of days within the horizon that is under one set: the set, and how many days."""
    changes = [(0, 0), *within(schedule, horizon), (horizon, 0)]
    return [(on, end - day) for (day, on), (end, _) in pairwise(changes) if end > day]
