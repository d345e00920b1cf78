"""A template made ready for a log, so that an ordinary fit can take its numbers as priors."""

from collections.abc import Collection
from typing import Any

import numpy as np

from casebayes.evidence import Reports
from casebayes.evidence.rows import Kind, of_kind
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.kernels import Floats, owners
from casebayes.learning.kinds import Survey, chosen, named
from casebayes.model import Model, Signal, build_model
from casebayes.model.checks import least_cap
from casebayes.model.editing import to_figures
from casebayes.model.schema import DAYS_PER_YEAR, DEFAULT, MAX_EVENTS_PER_PERIOD, MOST_PER_PERIOD

CAN_BE_LOGGED = ("binary", "count", "event")
_KEPT = ("label", "description", "source", "red_flag", "prompt", "incident", "harm")
_ROOM_TO_RISE = 3
_WEIGHT = 3
"""How sure a rate is that the template did not state as one."""


def widened(template: Model, found: Survey, incidents: Collection[str]) -> tuple[Model, list[str]]:
    """The template with the log's other kinds and circumstances, and the signals that are incidents."""
    vocabulary, keys = Vocabulary.of(template), template.to_dict()
    kinds = named([text for text in found.kinds if not vocabulary.topic(text)], template.signals)
    circumstances = named(
        [text for text in found.circumstances if not vocabulary.topic(f"circumstance:{text}")],
        template.circumstances,
    )
    keys["format"] = 2
    for name, label in kinds.items():
        keys.setdefault("signals", {})[name] = {"label": label, "kind": "event", "given": {DEFAULT: 1.0}}
    for name, label in circumstances.items():
        keys.setdefault("circumstances", {})[name] = {"label": label}
    model = build_model(keys, found.name)
    names = chosen(incidents, predictable(model, found), "incident", "kind of record")
    own = _topics(model, found)
    return model, [name for name in names if name in own]


def _topics(model: Model, found: Survey) -> set[str]:
    return {topic.name for text in found.kinds if (topic := Vocabulary.of(model).topic(text))}


def predictable(model: Model, found: Survey) -> dict[str, str]:
    """The labels, by name, of the model's incident states and signals that can be the log's incident."""
    own = _topics(model, found)
    return {name: model.states[name].label for name in model.incident_states if "incident" in own} | {
        name: signal.label
        for name, signal in model.signals.items()
        if name in own and signal.kind in CAN_BE_LOGGED
    }


def as_logs(template: Model, reports: Reports, incidents: Collection[str], end: int) -> Model:
    """Each signal that is only ever reported when it happens becomes a complete log.

    The template gives the shape of its rates over the stages, and the log their level. A kind that the
    template lacks takes the mean shape of those that it has.
    """
    model, rows = reports.model, reports.rows
    said = rows[of_kind(rows, Kind.REPORT)]
    size = len(reports.vocabulary.channels)
    happened = np.bincount(said["target"], np.nan_to_num(said["value"]), size)
    observed_absent = {*said["target"][said["value"] == 0], *rows["target"][of_kind(rows, Kind.WATCH_START)]}
    firsts = np.flatnonzero(np.diff(owners(reports.offsets), prepend=-1))
    years = max(float((end - rows["day"][firsts]).clip(0).sum()), model.period_days) / DAYS_PER_YEAR
    prior = np.array([state.prior for state in model.states.values()])
    shapes = {
        name: _shape(template, one) for name, one in template.signals.items() if one.kind in CAN_BE_LOGGED
    }
    usual = np.exp(np.mean(np.log(list(shapes.values())), axis=0)) if shapes else np.ones(len(prior))

    keys: dict[str, Any] = model.to_dict()
    for channel, (name, signal) in enumerate(model.signals.items()):
        is_log = happened[channel] > 0 and (signal.kind == "event" or channel not in observed_absent)
        if signal.kind not in CAN_BE_LOGGED or not (is_log or name in incidents):
            continue
        own, shape = keys["signals"][name], shapes.get(name, usual)
        if signal.kind != "event" or name not in shapes:
            rates = shape * (happened[channel] + 0.5) / years / (prior @ shape)
            given = {state: to_figures(rate, 3) for state, rate in zip(model.states, rates, strict=True)}
            own = {key: own[key] for key in _KEPT if key in own} | {
                "kind": "event",
                "given": given,
                "weight": _WEIGHT,
            }
        cap = least_cap(_ROOM_TO_RISE * max(own["given"].values()), model.period_days)
        cap = min(max(cap, own.get("most_per_period", MOST_PER_PERIOD)), MAX_EVENTS_PER_PERIOD)
        marks = {"complete": True, "incident": signal.incident or name in incidents, "most_per_period": cap}
        keys["signals"][name] = own | marks
    return build_model(keys)


def _shape(model: Model, signal: Signal) -> Floats:
    """By state: how much of the signal to expect."""
    if signal.tasks:
        idle = np.prod(
            [1 - np.array(model.by_state(model.tasks[task].active)) for task in signal.tasks], axis=0
        )
        means = np.array([signal.given["off"], signal.given["on"]], float) @ [idle, 1 - idle]
    else:
        means = np.array(model.by_state(signal.given), float)
    return np.asarray(np.maximum(means, 1e-4 * means.max() + 1e-12))
