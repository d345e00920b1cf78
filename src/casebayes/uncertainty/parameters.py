"""A model file's numbers, in the groups that are doubted and learned together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum
from typing import NamedTuple

from casebayes.inference.parameters import OFF, ON
from casebayes.model import Model, Normal, Signal
from casebayes.model.schema import DEFAULT

Key = tuple[str, ...]
Slot = tuple[str, tuple[int, ...]]
"""A field of ``ParameterTables``, and a place in it."""

SPREAD_POWER = -0.5
"""A standard deviation is its precision to this power."""


class Sort(StrEnum):
    """The sorts of number, named as in a model's ``[weights]``."""

    PRIOR = "prior"
    STAYS = "stays"
    NEXT = "next"
    TASKS = "tasks"
    SIGNALS = "signals"
    CONCEALABLE = "concealable"
    REGIMES = "regimes"
    PACE = "pace"
    SCALES = "scales"
    CIRCUMSTANCES = "circumstances"


class Family(Enum):
    """The conjugate distribution that a weight gives a number."""

    SHARES = "Dirichlet"
    SCALE = "gamma"
    LOCATION = "normal"


class ParameterEntry(NamedTuple):
    """One number. A level's key ends in its name; a chance's complement is not in the file, and has none."""

    key: Key | None
    value: float
    slots: Sequence[Slot]


@dataclass(frozen=True)
class ParameterGroup:
    """Shares that sum to 1, or a single number. Zeros are left out, so they stay zero."""

    key: Key
    sort: Sort
    family: Family
    entries: list[ParameterEntry]
    weight: float | None
    per_observation: float = 1.0
    """What one unit of weight adds to a gamma's shape, or to a normal's precision."""
    power: float = 1.0
    """A scale's value is the gamma variable to this power: -1 for a stay, -1/2 for a standard deviation."""
    unit: float = 1.0
    """The standard deviation in which a location is measured."""


def groups_of(model: Model, to_learn: bool = False) -> list[ParameterGroup]:
    """Every number that could be other than it is, in the order of the file's sections.

    ``to_learn`` adds the multipliers of 1 that only stand in for a circumstance's unknown effect.
    """
    found = [*_states(model), *_tasks(model), *_signals(model), *_regimes(model)]
    found += _circumstances(model, to_learn)
    return [group for group in found if group and group.entries[0].slots]


def _shares(model: Model, key: Key, sort: Sort, entries: list[ParameterEntry]) -> ParameterGroup | None:
    total = sum(entry.value for entry in entries)
    possible = [entry._replace(value=entry.value / total) for entry in entries if entry.value > 0]
    if len(possible) < 2:
        return None
    return ParameterGroup(key, sort, Family.SHARES, possible, model.weight_of(*(possible[0].key or key)))


def _chance(
    model: Model, key: Key, sort: Sort, chance: float, yes: Sequence[Slot], no: Sequence[Slot]
) -> ParameterGroup | None:
    return _shares(model, key, sort, [ParameterEntry(key, chance, yes), ParameterEntry(None, 1 - chance, no)])


def _single(
    model: Model, sort: Sort, family: Family, key: Key, value: float, slots: Sequence[Slot], **shape: float
) -> ParameterGroup:
    return ParameterGroup(
        key, sort, family, [ParameterEntry(key, value, slots)], model.weight_of(*key), **shape
    )


def _priors(model: Model, section: str, sort: Sort, field: str) -> ParameterGroup | None:
    entries = [
        ParameterEntry((section, name, "prior"), part.prior, [(field, (at,))])
        for at, (name, part) in enumerate(getattr(model, section).items())
    ]
    return _shares(model, (section, "prior"), sort, entries)


def _states(model: Model) -> Iterator[ParameterGroup | None]:
    yield _priors(model, "states", Sort.PRIOR, "prior")
    names = list(model.states)
    for at, (name, state) in enumerate(model.states.items()):
        if state.stay_days is None:
            continue
        stay, moves = ("states", name, "stay_days"), ("states", name, "next")
        shape = {"per_observation": state.phases, "power": -1}
        yield _single(model, Sort.STAYS, Family.SCALE, stay, state.stay_days, [("stay", (at,))], **shape)
        entries = [
            ParameterEntry((*moves, to), share, [("next", (at, names.index(to)))])
            for to, share in state.next.items()
        ]
        yield _shares(model, moves, Sort.NEXT, entries)


def _tasks(model: Model) -> Iterator[ParameterGroup | None]:
    for task, (name, own) in enumerate(model.tasks.items()):
        usual = {state: (("tasks", name, "active", state), chance) for state, chance in own.active.items()}
        places: dict[tuple[Key, float], list[tuple[int, int]]] = {number: [] for number in usual.values()}
        for regime, (regime_name, kind) in enumerate(model.regimes.items()):
            laid_over = {
                state: (("regimes", regime_name, "active", name, state), chance)
                for state, chance in kind.active.get(name, {}).items()
            }
            for state, number in enumerate(model.by_state(usual | laid_over)):
                places.setdefault(number, []).append((regime, state))
        for (key, chance), cells in places.items():
            idle, active = ([("active", (task, on, *cell)) for cell in cells] for on in (OFF, ON))
            yield _chance(model, key, Sort.TASKS, chance, active, idle)


def _signals(model: Model) -> Iterator[ParameterGroup | None]:
    for channel, (name, signal) in enumerate(model.signals.items()):
        for condition, places in _conditions(model, signal).items():
            terms = [
                [("emission", (channel, place, term)) for place in places]
                for term in range(max(2, len(signal.levels)))
            ]
            yield from _given(model, ("signals", name, "given", condition), signal, terms)
        if any(regime.conceals for regime in model.regimes.values()):
            yield _chance(
                model,
                ("signals", name, "concealable"),
                Sort.CONCEALABLE,
                signal.concealable,
                [("concealable", (channel, 1))],
                [("concealable", (channel, 0))],
            )


def _conditions(model: Model, signal: Signal) -> Mapping[str, list[int]]:
    if signal.tasks:
        return {"on": [ON], "off": [OFF]}
    spoken_for = [name if name in signal.given else DEFAULT for name in model.states]
    return {entry: [at for at, name in enumerate(spoken_for) if name == entry] for entry in signal.given}


def _given(
    model: Model, key: Key, signal: Signal, terms: Sequence[Sequence[Slot]]
) -> Iterator[ParameterGroup | None]:
    given, sort = signal.given[key[-1]], Sort.SIGNALS
    if isinstance(given, Normal):
        yield _single(model, sort, Family.LOCATION, (*key, "mean"), given.mean, terms[0], unit=given.sd)
        yield _single(
            model,
            sort,
            Family.SCALE,
            (*key, "sd"),
            given.sd,
            terms[1],
            per_observation=0.5,
            power=SPREAD_POWER,
        )
    elif isinstance(given, list):
        entries = [
            ParameterEntry((*key, level), given[at], terms[at]) for at, level in enumerate(signal.levels)
        ]
        yield _shares(model, key, sort, entries)
    elif signal.kind == "binary":
        yield _chance(model, key, sort, given, terms[0], terms[1])
    elif signal.kind == "event":
        yield _single(model, sort, Family.SCALE, key, given, terms[0])
    elif given > 0:
        events = given / (1 + given / signal.dispersion) if signal.dispersion else given
        yield _single(model, sort, Family.SCALE, key, given, terms[0], per_observation=events)


def _regimes(model: Model) -> Iterator[ParameterGroup | None]:
    yield _priors(model, "regimes", Sort.REGIMES, "regime_prior")
    for at, (name, regime) in enumerate(model.regimes.items()):
        # A pace of 1 is what the stays are measured against, and so is not in doubt.
        if regime.pace not in (0, 1):
            key = ("regimes", name, "pace")
            yield _single(model, Sort.PACE, Family.SCALE, key, regime.pace, [("pace", (at,))])
        for signal, scale in regime.scales.items():
            if scale != 1:
                slots = [("scales", (list(model.signals).index(signal), at))]
                yield _single(
                    model, Sort.SCALES, Family.SCALE, ("regimes", name, "scales", signal), scale, slots
                )


def _circumstances(model: Model, to_learn: bool) -> Iterator[ParameterGroup]:
    """A multiplier of 1 says that the circumstance has no such effect, and is not in doubt.

    It is still one to learn if the file spells it out, or gives the circumstance no multiplier at all.
    """
    place = list(model.states).index
    for at, (name, own) in enumerate(model.circumstances.items()):
        numbers: list[tuple[Key, float, tuple[int, ...]]] = [
            (("rates", source, to), value, (at, place(source), place(to)))
            for source, targets in own.rates.items()
            for to, value in targets.items()
        ]
        spelt_out = own.model_fields_set & {"pace", "incidents", "rates"} or {"pace", "incidents"}
        for key, value, slot in [
            *numbers,
            (("pace",), own.pace, (at,)),
            (("incidents",), own.incidents, (at,)),
        ]:
            if value != 1 or (to_learn and key[0] in spelt_out):
                slots = [(f"circumstance_{key[0]}", slot)]
                yield _single(
                    model, Sort.CIRCUMSTANCES, Family.SCALE, ("circumstances", name, *key), value, slots
                )
