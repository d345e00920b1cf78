"""What a model lets a row's ``signal`` say, and the channel that each kind of report arrives on."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from casebayes.errors import quote, suggest
from casebayes.evidence.model_cache import derived
from casebayes.evidence.rows import NEVER, Kind
from casebayes.kernels import Bools, Ints, Records
from casebayes.model import Model, names


class Form(IntEnum):
    """The form that a row's value takes."""

    BINARY = 0
    CATEGORY = 1
    COUNT = 2
    MEASURE = 3
    RATIO = 4
    CHANCE = 5
    RATE = 6
    PACE = 7
    NOTHING = 8
    INCIDENT = 9
    STATE_SHARES = 10
    START_OR_STOP = 11
    OPTION = 12
    EVENT = 13


PRIOR, PACE = -1, -2
"""The targets of the adjustments that are not to a channel."""

_INNOCENT_FORMS = {Form.BINARY: Form.CHANCE, Form.COUNT: Form.RATE, Form.MEASURE: Form.MEASURE}


@dataclass(frozen=True, slots=True)
class Topic:
    """One thing that the ``signal`` column may say, in its canonical spelling."""

    name: str
    form: Form
    kind: Kind
    target: int = 0


def fold(text: str) -> str:
    """The spelling under which typed names are compared."""
    return names.fold(text).replace(":_", ":").replace("_:", ":")


class Vocabulary:
    """A model's topics. Channels are numbered: its signals, then its tasks, then a judgement per state."""

    def __init__(self, model: Model) -> None:
        self.model = model
        forms = [
            *((name, Form[signal.kind.upper()]) for name, signal in model.signals.items()),
            *((f"task:{name}", Form.BINARY) for name in model.tasks),
            *((f"judgement:{name}", Form.RATIO) for name in model.states),
        ]
        self.channels = [Topic(name, form, Kind.REPORT, at) for at, (name, form) in enumerate(forms)]
        self.first_task = len(model.signals)
        self.first_judgement = self.first_task + len(model.tasks)
        watches = [
            Topic(f"watch:{signal.name}", Form.START_OR_STOP, Kind.WATCH_START, signal.target)
            for signal in self.channels[: self.first_task]
            if signal.form in (Form.BINARY, Form.COUNT)
        ]
        events = [
            Topic("opened", Form.NOTHING, Kind.OPENED),
            Topic("closed", Form.NOTHING, Kind.CLOSED),
            Topic("incident", Form.INCIDENT, Kind.INCIDENT),
            Topic("override", Form.STATE_SHARES, Kind.OVERRIDE),
            Topic("option", Form.OPTION, Kind.OPTION),
        ]
        has_dropout = any(state.dropout for state in model.states.values())
        adjustments = [
            Topic("adjust:prior", Form.STATE_SHARES, Kind.ADJUSTMENT, PRIOR),
            Topic("adjust:pace", Form.PACE, Kind.ADJUSTMENT, PACE),
            *(
                Topic(f"innocent:{topic.name}", _INNOCENT_FORMS[topic.form], Kind.ADJUSTMENT, topic.target)
                for topic, signal in zip(self.channels, model.signals.values(), strict=False)
                if topic.form in _INNOCENT_FORMS and (signal.tasks or has_dropout)
            ),
        ]
        self.circumstances = [
            Topic(f"circumstance:{name}", Form.START_OR_STOP, Kind.CIRCUMSTANCE, at)
            for at, name in enumerate(model.circumstances)
        ]
        topics = (*self.channels, *watches, *self.circumstances, *events, *adjustments)
        self.topics = {topic.name: topic for topic in topics}
        self.restraints = sum(each.restrains << at for at, each in enumerate(model.circumstances.values()))
        """The circumstances under which a person is held, as a bit mask."""

    @staticmethod
    def of(model: Model) -> "Vocabulary":
        return derived(model, Vocabulary)

    @cached_property
    def forms(self) -> Ints:
        """By channel: the ``Form`` that its values take."""
        return np.array([channel.form for channel in self.channels], np.int64)

    @cached_property
    def is_count(self) -> Bools:
        """By channel: it is a count signal."""
        return np.equal(self.forms, Form.COUNT)

    @cached_property
    def once_per_days(self) -> Ints:
        """By channel: the signal's ``once_per_days``, or 0."""
        return self._by_channel("once_per_days")

    @cached_property
    def most_per_period(self) -> Ints:
        """By channel: the signal's ``most_per_period``, which applies to event signals."""
        return self._by_channel("most_per_period")

    @cached_property
    def is_complete(self) -> Bools:
        """By channel: it is a complete log of events."""
        return self._by_channel("complete").astype(bool)

    @cached_property
    def is_incident(self) -> Bools:
        """By channel: its events are incidents."""
        return self._by_channel("incident").astype(bool)

    @cached_property
    def event_channels(self) -> Ints:
        return np.flatnonzero(self.forms == Form.EVENT.value)

    @cached_property
    def lasts_days(self) -> Ints:
        """By circumstance; ``NEVER`` twice over for one that lasts until it is stopped, whatever its date."""
        return np.array(
            [each.lasts_days or 2 * NEVER for each in self.model.circumstances.values()], np.int64
        )

    def are_incidents(self, rows: Records) -> Bools:
        """By row: it is an incident, or a report of an incident event."""
        found: Bools = rows["kind"] == Kind.INCIDENT.value
        if self.is_incident.any():
            reports = rows["kind"] == Kind.REPORT.value
            found[reports] = self.is_incident[rows["target"][reports]]
        return found

    def _by_channel(self, key: str) -> Ints:
        values = np.zeros(len(self.channels), np.int64)
        values[: self.first_task] = [getattr(signal, key) for signal in self.model.signals.values()]
        return values

    @cached_property
    def _by_spelling(self) -> dict[str, Topic]:
        labels = [fold(signal.label) for signal in self.model.signals.values()]
        spellings = {label: self.channels[at] for at, label in enumerate(labels) if labels.count(label) == 1}
        labels = [fold(f"circumstance:{one.label}") for one in self.model.circumstances.values()]
        spellings |= {
            label: self.circumstances[at] for at, label in enumerate(labels) if labels.count(label) == 1
        }
        named = {fold(name): topic for name, topic in self.topics.items()}
        if "incident" in spellings and not self.model.incident_states:  # A log's own kind of record.
            del named["incident"]
        return spellings | named

    def topic(self, text: str) -> Topic | None:
        """The topic with this name or label, however it is capitalised or spaced."""
        if text != "incident" and text in self.topics:
            return self.topics[text]
        return self._by_spelling.get(fold(text).replace("judgment:", "judgement:"))

    def grade(self, text: str) -> str | None:
        """The grade with this name, however it is capitalised or spaced."""
        return text if text in self.model.grades else self._grades.get(fold(text).replace("_", ""))

    @cached_property
    def _grades(self) -> dict[str, str]:
        return {fold(name).replace("_", ""): name for name in self.model.grades}

    def why_unknown(self, text: str) -> str:
        prefix, _, name = fold(text).partition(":")
        if prefix == "watch" and self.topic(name):
            return f"{quote(name)} cannot be watched; only a binary or count signal can"
        if prefix == "innocent" and (topic := self.topic(name)):
            reason = "it is a category, or has no tasks and no drop-out state"
            reason = "it is an event" if topic.form == Form.EVENT else reason
            return f"{quote(name)} has no innocent rate: {reason}"
        if circumstance := self.topic(f"circumstance:{text}"):
            return f"{quote(text)} is a circumstance; write {circumstance.name}, with start or stop"
        return f"{quote(text)} is not a signal of this model; {suggest(text, self.topics)}"
