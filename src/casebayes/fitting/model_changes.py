"""Fitted numbers as changes to the keys of a model file."""

from collections.abc import Iterable, Mapping
from typing import Any

from casebayes.fitting.estimates import ParameterEstimate
from casebayes.model import Model
from casebayes.model.checks import least_cap
from casebayes.model.editing import to_figures
from casebayes.model.schema import (
    LARGEST,
    LEAST_MULTIPLIER,
    LEAST_WEIGHT,
    MAX_EVENTS_PER_PERIOD,
    MAX_PACE,
    SHORTEST_STAY,
)
from casebayes.uncertainty.parameter_space import ParameterSpace
from casebayes.uncertainty.parameters import Family, Key, Sort

_RANGES = {
    Sort.STAYS: (SHORTEST_STAY, LARGEST),
    Sort.PACE: (0, MAX_PACE),
    Sort.SCALES: (LEAST_MULTIPLIER, MAX_PACE),
    Sort.CIRCUMSTANCES: (LEAST_MULTIPLIER, MAX_PACE),
}
_LEAST_SHARE = 1e-14
_LONGEST_SOURCE = 4000


def changes_for(
    space: ParameterSpace, values: list[float], estimates: Iterable[ParameterEstimate]
) -> dict[Key, Any]:
    """Each value to six figures, with the weight that it has earned."""
    model = space.model
    changes: dict[Key, Any] = {}
    for first, group in space.spans():
        own = [to_figures(value, 6) for value in values[first : first + len(group.entries)]]
        if group.family is Family.SHARES:
            own = [max(share, _LEAST_SHARE) for share in own]
            largest = own.index(max(own))
            own[largest] = round(1 - sum(own[:largest] + own[largest + 1 :]), 15)
        elif group.family is Family.SCALE:
            least, most = _RANGES.get(group.sort, (1 / LARGEST, LARGEST))
            own = [min(max(own[0], least), most)]
        else:
            # A mean is rounded to the precision of its spread, however far from zero it lies.
            own = [to_figures(values[first], 6 + len(str(int(abs(values[first]) / group.unit))))]
        numbers = {entry.key: value for entry, value in zip(group.entries, own, strict=True) if entry.key}
        if group.sort is Sort.SIGNALS and (levels := model.signals[group.key[1]].levels):
            changes[group.key] = [numbers.get((*group.key, level), 0.0) for level in levels]
        else:
            changes |= numbers
    return changes | _weights(model, estimates)


def raised_caps(model: Model, changes: Mapping[Key, Any]) -> dict[Key, int]:
    """The ``most_per_period`` of each complete log whose changed rates have outgrown it."""
    caps: dict[Key, int] = {}
    for name, signal in model.signals.items():
        if signal.complete:
            rates = [
                changes.get(("signals", name, "given", state), rate) for state, rate in signal.given.items()
            ]
            if (
                cap := min(least_cap(max(rates), model.period_days), MAX_EVENTS_PER_PERIOD)
            ) > signal.most_per_period:
                caps["signals", name, "most_per_period"] = cap
    return caps


def sources_for(model: Model, changes: Iterable[Key], note: str) -> dict[Key, str]:
    """The note, before the model's ``source`` and before that of each changed part that has its own."""
    parts = {key[:2]: getattr(model, key[0])[key[1]].source for key in changes if key[0] != "weights"}
    earlier: dict[Key, str] = {(): model.source, **{key: source for key, source in parts.items() if source}}
    return {
        (*key, "source"): (f"{note} Before that: {source}" if source else note)[:_LONGEST_SOURCE]
        for key, source in earlier.items()
        if parts
    }


def applied(tables: Mapping[str, Any], changes: Mapping[Key, Any]) -> dict[str, Any]:
    """The changes made, in place, to a model's tables."""
    for (*path, name), value in changes.items():
        table: Any = tables
        for part in path:
            table = table.setdefault(part, {})
        table[name] = value
    return dict(tables)


def _weights(model: Model, estimates: Iterable[ParameterEstimate]) -> dict[Key, Any]:
    """Where numbers share a weight's key, as a measure's mean and spread do, the least sure decides."""
    earned: dict[Key, float] = {}
    for estimate in estimates:
        if estimate.weight is not None:
            place = _weight_key(estimate.key)
            weight = min(max(to_figures(estimate.weight, 3), LEAST_WEIGHT), LARGEST)
            earned[place] = min(weight, earned.get(place, weight))
    changes: dict[Key, Any] = {}
    for place, weight in earned.items():
        whole = int(weight) if weight.is_integer() else weight
        if len(place) < 4:
            changes[place] = whole
            continue
        own = getattr(model, place[0])[place[1]].weight
        kept = own if isinstance(own, dict) else {} if own is None else {"default": own}
        changes.setdefault(place[:3], _unfitted(model, place, kept))[place[3]] = whole
    return changes


def _unfitted(model: Model, place: Key, own: Mapping[str, float]) -> dict[str, float]:
    """A part's weights as they stand, spelt out, so that a new ``default`` does not take over the rest."""
    section, name = place[:2]
    if section == "regimes":
        return dict(own)
    field = "active" if section == "tasks" else "given"
    entries = getattr(getattr(model, section)[name], field)
    return {entry: weight for entry in entries if (weight := model.weight_of(section, name, field, entry))}


def _weight_key(key: Key) -> Key:
    match key:
        case ("states", _, "prior"):
            return "weights", "prior"
        case ("regimes", _, "prior"):
            return "weights", "regimes"
        case ("regimes", name, "scales", _):
            return "regimes", name, "scale_weight"
        case ("circumstances", name, *_):
            return "circumstances", name, "weight"
        case ("regimes", name, "active", _, state):
            return "regimes", name, "weight", state
        case (section, name, "active" | "given", entry, *_):
            return section, name, "weight", entry
    return *key[:2], key[2].removesuffix("_days") + "_weight"
