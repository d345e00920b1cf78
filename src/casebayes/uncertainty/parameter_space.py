"""Some of a model's numbers as one vector, with the prior that their weights give it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from casebayes.inference import Engine, Parameters
from casebayes.kernels import Floats, offsets_of, owners
from casebayes.model import Model
from casebayes.uncertainty.parameters import Family, ParameterGroup

ASSUMED_WEIGHT = 10.0
"""Stands in where a fit or a ranking needs a weight that the file does not give."""

_LEAST_FACTOR = 1e-12
_MULTIPLIERS = ("scales", "circumstance_rates", "circumstance_pace", "circumstance_incidents")


class ParameterTables(NamedTuple):
    """Arrays with a place for every number of a model: for its value, or for a statistic about it."""

    prior: Floats
    stay: Floats
    next: Floats
    regime_prior: Floats
    pace: Floats
    active: Floats
    """``[tasks, idle or active, regimes, states]``"""
    emission: Floats
    """As in ``Parameters``; a binary signal's second term is the chance of no."""
    concealable: Floats
    """``[channels, shown or hidden]``"""
    scales: Floats
    circumstance_rates: Floats
    circumstance_pace: Floats
    circumstance_incidents: Floats

    @staticmethod
    def of(model: Model) -> "ParameterTables":
        own = Engine.of(model).parameters
        stay = np.array([state.stay_days or 1.0 for state in model.states.values()])
        active, concealable = (np.stack([1 - on, on], axis=1) for on in (own.active, own.concealable))
        moves = own.rates * stay[:, None]
        multipliers = (getattr(own, name) for name in _MULTIPLIERS)
        return ParameterTables(
            own.prior,
            stay,
            moves,
            own.regime_prior,
            own.pace,
            active,
            own.emission,
            concealable,
            *multipliers,
        )

    def flat(self) -> Floats:
        return np.concatenate([table.ravel() for table in self])


class ParameterSpace:
    """Free coordinates for some groups of numbers, all 0 at the model's own values.

    A *point* holds the coordinates: the log ratio of each share to its group's largest, the log of a scale's
    gamma variable, and a location in standard deviations. *Values* hold every entry as the file would.
    """

    def __init__(self, model: Model, groups: Sequence[ParameterGroup]) -> None:
        self.model, self.groups = model, list(groups)
        self.entries = [entry for group in groups for entry in group.entries]
        self.offsets = offsets_of(np.array([len(group.entries) for group in groups], np.int64))
        self.group = owners(self.offsets)
        self.start = np.array([entry.value for entry in self.entries])
        self.is_share = np.array([group.family is Family.SHARES for group in groups], bool)[self.group]
        self.is_location = np.array([group.family is Family.LOCATION for group in groups], bool)[self.group]
        self.power = np.array([group.power for group in groups], float)[self.group]
        self.unit = np.array([group.unit for group in groups], float)[self.group]
        self.size = np.array([(group.weight or ASSUMED_WEIGHT) * group.per_observation for group in groups])[
            self.group
        ]
        """By entry: its Dirichlet's total, its gamma's shape or its normal's precision."""
        self.strength = np.where(self.is_share, self.size * self.start, self.size)
        self.reference = np.array(
            [first + np.argmax([entry.value for entry in group.entries]) for first, group in self.spans()],
            np.int64,
        )[self.group]
        """By entry: the largest entry of its group."""
        self.free = np.flatnonzero(~self.is_share | (self.reference != np.arange(len(self.entries))))
        """By coordinate: its entry."""

        self._tables = tables = ParameterTables.of(model)
        self._ends = np.cumsum([table.size for table in tables])
        firsts = dict(zip(tables._fields, [0, *self._ends], strict=False))
        slots = [
            (at, firsts[field] + np.ravel_multi_index(place, getattr(tables, field).shape))
            for at, entry in enumerate(self.entries)
            for field, place in entry.slots
        ]
        self._entry_of_slot, self._slots = np.array(slots, np.int64).reshape(-1, 2).T

    def __len__(self) -> int:
        return len(self.free)

    def spans(self) -> list[tuple[int, ParameterGroup]]:
        """Each group after the place of its first entry."""
        return list(zip(self.offsets.tolist(), self.groups, strict=False))

    def totals(self, by_entry: Floats) -> Floats:
        """For each entry, the sum over its group."""
        return np.add.reduceat(by_entry, self.offsets[:-1], axis=-1)[..., self.group]

    def values(self, point: Floats) -> Floats:
        shifts = self._shifts(point)
        scaled = self.start * np.exp(np.where(self.is_location, 0, self.power * shifts))
        return np.where(self.is_location, self.start + self.unit * shifts, self._normalised(scaled))

    def parameters(self, values: Floats) -> Parameters:
        """The engine's arrays. Leading axes of ``values`` lead each array too."""
        leading = values.shape[:-1]
        flat = np.empty((*leading, self._ends[-1]))
        flat[...] = self._tables.flat()
        flat[..., self._slots] = values[..., self._entry_of_slot]
        tables = ParameterTables._make(
            np.ascontiguousarray(part).reshape(*leading, *table.shape)
            for part, table in zip(np.split(flat, self._ends[:-1], axis=-1), self._tables, strict=True)
        )
        return replace(
            Engine.of(self.model).parameters,
            prior=tables.prior,
            rates=tables.next / tables.stay[..., None],
            regime_prior=tables.regime_prior,
            pace=tables.pace,
            active=tables.active[..., 1, :, :].copy(),
            emission=tables.emission,
            concealable=tables.concealable[..., 1].copy(),
            **{name: getattr(tables, name) for name in _MULTIPLIERS},
        )

    def engine(self, point: Floats) -> Engine:
        return Engine(self.model, self.parameters(self.values(point)))

    def gather(self, statistic: ParameterTables) -> Floats:
        """By entry: a statistic summed over the places that share the number."""
        return np.bincount(self._entry_of_slot, statistic.flat()[self._slots], len(self.entries)).astype(
            float
        )

    def gradient(self, point: Floats, score: ParameterTables) -> Floats:
        """By coordinate, from the derivatives by each value's logarithm, or by a location itself."""
        own = self.gather(score) * self.power * self.unit
        return np.asarray(own - self.is_share * self.values(point) * self.totals(own))[self.free]

    def curvature(self, point: Floats, size: Floats) -> Floats:
        """By coordinate: the information in a Dirichlet, gamma or normal of this ``size``, by entry."""
        values = self.values(point)
        return np.where(self.is_share, size * values * (1 - values), size)[self.free]

    def log_prior(self, point: Floats) -> tuple[float, Floats]:
        """Relative to its peak, which is at the model's own values; and its gradient."""
        shifts = self._shifts(point)
        grown = np.expm1(np.where(self.is_location, 0, shifts))
        total = np.log1p(self.totals(np.where(self.is_share, self.start * grown, 0)))
        kinds = [self.is_share, self.is_location]
        terms = np.select(kinds, [shifts - total, -0.5 * shifts**2], shifts - grown)
        slopes = np.select(kinds, [-np.expm1(np.where(self.is_share, shifts - total, 0)), -shifts], -grown)
        return float(self.strength @ terms), (self.strength * slopes)[self.free]

    def draw(self, count: int, seed: int) -> Floats:
        """``[count, entries]``: values from the prior. Chances and rates average to the model's own."""
        generator, shape = np.random.default_rng(seed), (count, len(self.entries))
        gammas = np.maximum(generator.gamma(self.strength, size=shape) / self.strength, _LEAST_FACTOR)
        moved = self.start + self.unit * generator.normal(size=shape) / np.sqrt(self.size)
        return np.where(self.is_location, moved, self._normalised(self.start * gammas**self.power))

    def _shifts(self, point: Floats) -> Floats:
        shifts = np.zeros(len(self.entries))
        shifts[self.free] = point
        return shifts

    def _normalised(self, values: Floats) -> Floats:
        return np.divide(values, self.totals(values), out=values, where=self.is_share)
