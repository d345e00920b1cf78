"""What a model file holds. The classes mirror its keys; ``checks`` holds the rules between keys."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator, model_validator

from casebayes.model.editing import edit_text
from casebayes.model.names import spaced
from casebayes.model.provenance import IsoDate, Provenance
from casebayes.model.tomlfile import Label, Probability, Prose, TomlTable

MAX_STATES = 64
MAX_PHASES = 160
MAX_REGIMES = 12
MAX_TASKS = 200
MAX_SIGNALS = 1000
MAX_CIRCUMSTANCES = 60
MAX_EVENTS_PER_PERIOD = 100_000
MAX_LEVELS = 100
MAX_GRADES = 200
MAX_DAYS = 36_500
LARGEST = 1e12
SHORTEST_STAY = 0.001
MAX_PACE = 1000
LEAST_WEIGHT = 0.01
LEAST_MULTIPLIER = 1e-9

DEFAULT = "default"
DAYS_PER_YEAR = 365.25
MOST_PER_PERIOD = 3

_PARTS = ("state", "task", "signal", "regime", "circumstance")
_WORDS = {"label", "description", "source", "prompt", "red_flag", "wording", "questionnaire"}

Days = Annotated[int, Field(ge=0, le=MAX_DAYS)]
Multiplier = Annotated[float, Field(ge=LEAST_MULTIPLIER, le=MAX_PACE)]
Names = Annotated[list[str], Field(max_length=MAX_LEVELS)]
Entry = TypeVar("Entry")
AnyPart = TypeVar("AnyPart", bound="Part")


Weight = Annotated[float, Field(ge=LEAST_WEIGHT, le=LARGEST)]
"""An equivalent sample size: the number is as sure as if it came from this many observations."""
KeyedWeights = Annotated[
    Annotated[Weight, Tag("<number>")] | Annotated[dict[str, Weight], Tag("<table>")],
    Discriminator(lambda entry: "<table>" if isinstance(entry, dict) else "<number>"),
]


class Weights(TomlTable):
    """How sure the numbers of each sort are, where a part gives no weight of its own."""

    prior: Weight | None = None
    stays: KeyedWeights | None = None
    next: KeyedWeights | None = None
    tasks: KeyedWeights | None = None
    signals: KeyedWeights | None = None
    concealable: Weight | None = None
    regimes: Weight | None = None
    pace: Weight | None = None
    scales: Weight | None = None
    circumstances: Weight | None = None


class Part(TomlTable):
    """A named part of a model. Once loaded, its label is never blank."""

    label: Label = ""
    description: Prose = ""
    source: Prose = ""


def labelled(parts: Mapping[str, AnyPart]) -> dict[str, AnyPart]:
    """The parts, each called by its name if it has no label."""
    return {
        name: part if part.label.strip() else part.model_copy(update={"label": spaced(name)})
        for name, part in parts.items()
    }


class State(Part):
    """A stage on the path. With no ``next`` it is absorbing, and ``stay_days`` is ``None``."""

    prior: Probability = 0.0
    next: dict[str, Probability] = {}
    stay_days: Annotated[float, Field(ge=SHORTEST_STAY, le=LARGEST)] | None = None
    phases: Annotated[int, Field(ge=1, le=MAX_PHASES)] = 1
    incident: bool = False
    harm: Annotated[float, Field(ge=0, le=LARGEST)] = 1.0
    dropout: bool = False
    stay_weight: Weight | None = None
    next_weight: Weight | None = None

    @model_validator(mode="after")
    def _absorbing_has_no_stay(self) -> "State":
        if not self.next:
            object.__setattr__(self, "stay_days", None)
        return self


class Task(Part):
    """Something a person may be doing, with the chance that it is under way in a period, by state."""

    active: dict[str, Probability]
    weight: KeyedWeights | None = None


class Regime(Part):
    """A hidden kind of person: own pace, own method, disguise."""

    prior: Probability
    pace: Annotated[float, Field(ge=0, le=MAX_PACE)] = 1.0
    conceals: bool = False
    active: dict[str, dict[str, Probability]] = {}
    scales: dict[str, Multiplier] = {}
    """By event signal: what its rates are multiplied by for this kind of person."""
    weight: KeyedWeights | None = None
    pace_weight: Weight | None = None
    scale_weight: Weight | None = None


class Reportable(Part):
    """A part that a row of reports can name."""

    red_flag: bool = False
    """A report of it is urgent at any grade, whatever the figure."""
    prompt: Prose = ""
    """Plain words for whoever reads such a report, such as "Consider a welfare check"."""


class Circumstance(Reportable):
    """A known, dated fact that multiplies the rates of what happens next. It is no evidence of the stage."""

    rates: dict[str, dict[str, Multiplier]] = {}
    """By the state left, then the state entered."""
    pace: Multiplier = 1.0
    incidents: Multiplier = 1.0
    lasts_days: Annotated[Days, Field(ge=1)] | None = None
    restrains: bool = False
    """The person is held, so silence says nothing about them."""
    weight: Weight | None = None


class Normal(TomlTable):
    """The spread of a measure."""

    mean: Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
    sd: Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)]


def _shape(entry: object) -> str:
    if isinstance(entry, list):
        return "<list>"
    return "<table>" if isinstance(entry, dict | Normal) else "<number>"


Given = Annotated[
    Annotated[float, Field(ge=0, le=LARGEST), Tag("<number>")]
    | Annotated[list[Probability], Tag("<list>")]
    | Annotated[Normal, Tag("<table>")],
    Discriminator(_shape),
]


class Lookup(TomlTable):
    """Two answers that together give a level: ``table[row][column]``."""

    rows: Annotated[Names, Field(min_length=1)]
    columns: Annotated[Names, Field(min_length=1)]
    table: Annotated[list[Names], Field(max_length=MAX_LEVELS)]
    flagged: Annotated[list[str], Field(max_length=MAX_LEVELS**2)] = []
    rows_label: Label = "First answer"
    columns_label: Label = "Second answer"


class Signal(Reportable):
    """Something that can be reported, and how likely each value is."""

    kind: Literal["binary", "category", "count", "measure", "event"]
    tasks: Annotated[list[str], Field(max_length=MAX_TASKS)] = []
    given: dict[str, Given]
    levels: Names = []
    dispersion: Annotated[float, Field(ge=1e-6, le=LARGEST)] | None = None
    concealable: Probability = 0.0
    once_per_days: Days = 0
    most_per_period: Annotated[int, Field(ge=1, le=MAX_EVENTS_PER_PERIOD)] = MOST_PER_PERIOD
    complete: bool = False
    """The unit keeps this log of events for every open case, so its silence is evidence."""
    incident: bool = False
    """Each event is an incident. It can recur, and leaves the person at their stage."""
    harm: Annotated[float, Field(ge=0, le=LARGEST)] = 1.0
    lookup: Lookup | None = None
    wording: dict[str, Prose] = {}
    questionnaire: Label = ""
    weight: KeyedWeights | None = None
    concealable_weight: Weight | None = None


class FlagLimits(TomlTable):
    """Where the flags beside a result are raised."""

    thin_below: Annotated[float, Field(ge=0, le=LARGEST)] = 2.0
    stale_days: Days = 90
    recent_days: Days = 30
    incident_days: Days = 180
    surprise_below: Probability = 0.005


def _known_format(number: int) -> int:
    if number not in (1, 2):
        raise ValueError("1 or 2, the formats that this version reads")
    return number


class Model(TomlTable):
    """A checked model. Get one from ``load_model``, ``parse_model`` or ``build_model``."""

    format: Annotated[int, AfterValidator(_known_format)]
    name: Annotated[Label, Field(min_length=1)]
    description: Prose = ""
    source: Prose = ""
    illustrative: bool = False
    learned: Provenance | None = None
    period_days: Annotated[Days, Field(ge=1)]
    default_credibility: Probability
    watch_days: Days = 90
    grades: Annotated[dict[str, Probability], Field(max_length=MAX_GRADES)] = {}
    flags: FlagLimits = FlagLimits()
    weights: Weights = Weights()
    states: Annotated[dict[str, State], Field(min_length=1, max_length=MAX_STATES)]
    tasks: Annotated[dict[str, Task], Field(max_length=MAX_TASKS)] = {}
    signals: Annotated[dict[str, Signal], Field(max_length=MAX_SIGNALS)] = {}
    regimes: Annotated[dict[str, Regime], Field(max_length=MAX_REGIMES, validate_default=True)] = {}
    circumstances: Annotated[dict[str, Circumstance], Field(max_length=MAX_CIRCUMSTANCES)] = {}
    fitted_cases: dict[IsoDate, list[Label]] = {}
    """Written by a fit: under the day that it followed cases to, digests that recognise those cases."""

    def __repr__(self) -> str:
        sizes = {name: len(getattr(self, f"{name}s")) for name in _PARTS}
        parts = ", ".join(f"{size} {name}{'s' * (size != 1)}" for name, size in sizes.items() if size)
        return f"<Model {self.name!r}: {parts}>"

    __str__ = __repr__

    @field_validator("regimes")
    @classmethod
    def _at_least_one_regime(cls, regimes: dict[str, Regime]) -> dict[str, Regime]:
        return regimes or {"typical": Regime(prior=1.0)}

    @field_validator("states", "tasks", "signals", "regimes", "circumstances")
    @classmethod
    def _fill_labels(cls, parts: dict[str, Part]) -> dict[str, Part]:
        return labelled(parts)

    @property
    def incident_states(self) -> list[str]:
        """The states whose entry is always known, in file order."""
        return [name for name, state in self.states.items() if state.incident]

    @property
    def incident_events(self) -> list[str]:
        """The event signals that are incidents, in file order."""
        return [name for name, signal in self.signals.items() if signal.incident]

    def by_state(self, table: Mapping[str, Entry]) -> list[Entry]:
        """A table's entries in state order, with ``default`` standing in for the states not named."""
        return [table[name] if name in table else table[DEFAULT] for name in self.states]

    def weight_of(self, *key: str) -> float | None:
        """The weight behind the number at a key of the file, or ``None`` if it has none.

        For example ``("states", "planning", "stay_days")``, ``("states", "planning", "next")``,
        ``("tasks", "study_target", "active", "planning")`` or ``("signals", "threat_made", "given", "on")``.
        """
        usual = self.weights
        match key:
            case ("states", _, "prior"):
                return usual.prior
            case ("states", name, "stay_days"):
                return _first_weight(name, self.states[name].stay_weight, usual.stays)
            case ("states", name, "next", *_):
                return _first_weight(name, self.states[name].next_weight, usual.next)
            case ("tasks", name, "active", state):
                return _first_weight(state, self.tasks[name].weight, usual.tasks)
            case ("signals", name, "given", condition, *_):
                return _first_weight(condition, self.signals[name].weight, usual.signals)
            case ("signals", name, "concealable"):
                return self.signals[name].concealable_weight or usual.concealable
            case ("regimes", _, "prior"):
                return usual.regimes
            case ("regimes", name, "pace"):
                return self.regimes[name].pace_weight or usual.pace
            case ("regimes", name, "active", task, state):
                return _first_weight(state, self.regimes[name].weight, self.tasks[task].weight, usual.tasks)
            case ("regimes", name, "scales", _):
                return self.regimes[name].scale_weight or usual.scales
            case ("circumstances", name, *_):
                return self.circumstances[name].weight or usual.circumstances
        raise KeyError(key)

    def fingerprint(self) -> str:
        """A digest of all that shapes a risk. Rewording the model leaves it as it is."""
        shaping = {f"{part}s" for part in _PARTS}
        keys = self.model_dump(
            include={"period_days", "default_credibility", "grades", *shaping},
            exclude={part: {"__all__": _WORDS} for part in shaping},
            exclude_defaults=True,
        )
        return sha256(json.dumps(keys, sort_keys=True).encode()).hexdigest()[:16]

    def to_dict(self) -> dict[str, Any]:
        """The keys of the model file, without those left at their defaults. ``build_model`` reads it back."""
        return self.model_dump(exclude_defaults=True)

    def to_toml(self) -> str:
        """The text of a model file that loads as this model. A loaded file's comments are not kept."""
        return edit_text("", {(key,): value for key, value in self.to_dict().items()})


def _first_weight(entry: str, *choices: float | dict[str, float] | None) -> float | None:
    for choice in choices:
        if weight := choice.get(entry, choice.get(DEFAULT)) if isinstance(choice, dict) else choice:
            return weight
    return None
