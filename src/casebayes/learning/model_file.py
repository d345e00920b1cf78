"""Learned numbers as the text of an ordinary model file, with stages in order and labels that read."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import tomlkit
from scipy.linalg import expm

from casebayes.kernels import Floats
from casebayes.learning.objective import LIKELIHOOD_WEIGHT, Numbers
from casebayes.learning.training_set import TrainingSet
from casebayes.model import Model
from casebayes.model.checks import least_cap
from casebayes.model.editing import edit_text, to_figures
from casebayes.model.names import name_from
from casebayes.model.schema import DAYS_PER_YEAR, MAX_PACE
from casebayes.reporting.phrases import quoted
from casebayes.reporting.quantities import frequency, two_figures

_STAGE_LABELS = {
    3: ("Low", "Moderate", "High"),
    5: ("Very low", "Low", "Moderate", "High", "Very high"),
    8: ("Lowest", "Very low", "Low", "Moderate", "Raised", "High", "Very high", "Highest"),
}
_REGIME_LABELS = {1: ("Typical",), 3: ("Seldom in incidents", "Typical", "Often in incidents")}
_PRIOR_WEIGHT = 5
_STANDS_OUT = 1.5

_HEADING = """\
# Written by casebayes learn. [learned], at the end, says from what, and how it did in its check.
# Labels, descriptions and red flags can be edited freely. Changing a number voids the check.

"""
_COMMENTS = {
    "states": """
        Stages, in order of their rate of incidents. They are patterns in the log, not diagnoses.
        prior: the share of newly opened cases. stay_days: the mean stay. next: where a stay leads.
        A weight is roughly how many observations stand behind a number. Intervals are drawn from them.
    """,
    "signals": """
        Each kind of record. given: the records to expect in a year at each stage.
        complete: the unit logs every one, so a quiet stretch is evidence.
        Add red_flag = true to a kind that must get attention whatever the figure.
    """,
    "regimes": """
        Lasting differences between cases. scales multiply the rates above, and pace the speed of moves.
    """,
    "circumstances": """
        Dated facts. While one holds, incidents multiplies the rate of incidents, and pace that of moves.
        The log shows what went with it, which need not be what it caused.
    """,
    "grades": """
        How far to believe a record of each grade. These were not learned.
    """,
}


def model_file(outline: Model, numbers: Numbers, data: TrainingSet) -> str:
    """``outline`` has the names and settings, and its kinds and circumstances are in the numbers' order."""
    numbers = _in_order(numbers, data)
    labels = _STAGE_LABELS[len(numbers.stage_prior)]
    stages = [name_from(label) for label in labels]
    years = data.exposed_days / DAYS_PER_YEAR * _occupancy(numbers, data)
    keys = outline.to_dict()
    sections = {
        "states": _states(outline, numbers, dict(zip(stages, labels, strict=True)), years),
        "signals": _signals(outline, numbers, stages, years),
        "regimes": _regimes(outline, numbers),
        "circumstances": _circumstances(outline, numbers),
        "grades": outline.grades,
    }
    keys["weights"] = dict.fromkeys(("prior", "regimes", "pace", "scales"), _weight(len(data) / len(stages)))
    parts = [tomlkit.dumps({key: value for key, value in keys.items() if key not in sections})]
    for name, section in sections.items():
        if section:
            comment = "".join(f"# {line.strip()}\n" for line in _COMMENTS[name].strip().splitlines())
            parts += [comment, tomlkit.dumps({name: section})]
    return "\n".join(parts)


def _in_order(numbers: Numbers, data: TrainingSet) -> Numbers:
    """By rate of incidents, and with scales that average 1, so that ``given`` reads as it stands."""
    mean_scale = numbers.regime_prior @ numbers.scales
    rates, scales = numbers.rates * mean_scale, numbers.scales / mean_scale
    stage = np.argsort(rates @ data.is_incident)
    regime = np.argsort(scales @ (numbers.stage_prior @ rates * data.is_incident))
    return numbers._replace(
        stage_prior=numbers.stage_prior[stage],
        regime_prior=numbers.regime_prior[regime],
        moves=numbers.moves[np.ix_(stage, stage)],
        rates=rates[stage],
        scales=scales[regime],
        regime_pace=numbers.regime_pace[regime],
    )


def _occupancy(numbers: Numbers, data: TrainingSet) -> Floats:
    """The share of cases at each stage, half way through a spell of the mean length."""
    generator = numbers.moves - np.diag(numbers.moves.sum(axis=1))
    return np.asarray(
        numbers.stage_prior @ expm(generator * data.exposed_days / len(data) / DAYS_PER_YEAR / 2)
    )


def _states(outline: Model, numbers: Numbers, labels: dict[str, str], years: Floats) -> dict[str, Any]:
    names, kinds = list(labels), list(outline.signals.values())
    priors, leaving = _shares(names, numbers.stage_prior), numbers.moves.sum(axis=1)
    mean = numbers.stage_prior @ numbers.rates
    states = {}
    for at, (name, rates) in enumerate(zip(names, numbers.rates, strict=True)):
        incidents = sum(rate for rate, kind in zip(rates, kinds, strict=True) if kind.incident)
        description = (
            f"About {two_figures(rates.sum())} records a year. Over a year at this stage, "
            f"{frequency(-np.expm1(-incidents))} cases have an incident."
        )
        excess = rates - _STANDS_OUT * mean * rates.sum() / mean.sum()
        if excess.max() > 0:
            description += f" {quoted(kinds[excess.argmax()].label)} takes an unusually large share."
        states[name] = {
            "label": labels[name],
            "description": description,
            "prior": priors[name],
            "stay_days": round(DAYS_PER_YEAR / leaving[at], 1),
            "next": _shares(names[:at] + names[at + 1 :], np.delete(numbers.moves[at], at) / leaving[at]),
            **dict.fromkeys(("stay_weight", "next_weight"), _weight(years[at] * leaving[at])),
        }
    return states


def _signals(outline: Model, numbers: Numbers, stages: list[str], years: Floats) -> dict[str, Any]:
    signals = {}
    for (name, keys), rates in zip(outline.to_dict()["signals"].items(), numbers.rates.T, strict=True):
        given = _inline(stages, map(_rounded, rates))
        cap = max(outline.signals[name].most_per_period, least_cap(max(given.values()), outline.period_days))
        weights = _inline(stages, map(_weight, years * rates))
        signals[name] = keys | {"most_per_period": cap, "given": given, "weight": weights}
    return signals


def _regimes(outline: Model, numbers: Numbers) -> dict[str, Any]:
    labels = _REGIME_LABELS[len(numbers.regime_prior)]
    priors = _shares(list(labels), numbers.regime_prior)
    return {
        name_from(label): {
            "label": label,
            "prior": priors[label],
            "pace": _multiplier(pace),
            "scales": _inline(list(outline.signals), map(_multiplier, scales)),
        }
        for label, pace, scales in zip(labels, numbers.regime_pace, numbers.scales, strict=True)
    }


def _circumstances(outline: Model, numbers: Numbers) -> dict[str, Any]:
    return {
        name: keys
        | {
            "pace": _multiplier(numbers.circumstance_pace[at]),
            "incidents": _multiplier(numbers.circumstance_incidents[at]),
            "weight": _PRIOR_WEIGHT,
        }
        for at, (name, keys) in enumerate(outline.to_dict().get("circumstances", {}).items())
    }


def _shares(names: list[str], shares: Floats) -> Any:
    """To four places, with none of them 0, and summing to 1."""
    parts = np.maximum(np.round(shares * 10_000), 1)
    parts[parts.argmax()] += 10_000 - parts.sum()
    return _inline(names, (parts / 10_000).tolist())


def _inline(names: list[str], values: Any) -> Any:
    table = tomlkit.inline_table()
    table.update(zip(names, values, strict=True))
    return table


def _rounded(number: float) -> float:
    return to_figures(number, 4)


def _multiplier(number: float) -> float:
    return _rounded(min(max(number, 1 / MAX_PACE), MAX_PACE))


def _weight(observations: float) -> int:
    """Stages are hidden, so an observation says less than if they were seen."""
    return round(_PRIOR_WEIGHT + LIKELIHOOD_WEIGHT * observations)


def with_keys(text: str, keys: dict[str, Any], red_flags: Iterable[str]) -> str:
    """A model's text with these top-level keys and red flags, under a heading that says what the file is."""
    changes: dict[tuple[str, ...], Any] = {(key,): value for key, value in keys.items()}
    changes |= {("signals", name, "red_flag"): True for name in red_flags}
    return _HEADING + edit_text(text, changes | {("illustrative",): None})
