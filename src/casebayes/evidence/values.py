"""What the words in a row's ``value`` mean. Values compare by meaning, not spelling."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from casebayes.errors import quote, suggest
from casebayes.evidence.rows import Kind
from casebayes.evidence.vocabulary import Form, Topic, fold
from casebayes.kernels import Floats
from casebayes.model import Model
from casebayes.tables import parse_boolean

SUM_TOLERANCE = 1e-6

_SHARE = re.compile(r"([^\s=;,]+)(?:\s*=\s*(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(%?))?(?:[\s;,]+|$)", re.IGNORECASE)


class UnreadableValueError(Exception):
    """The message says what arrived and what was expected."""


class Meaning(NamedTuple):
    spelling: str
    kind: Kind
    target: int = 0
    value: float = 0.0
    flagged: bool = False


class ShareTable:
    """The distinct sets of shares that rows have given, so that a row can hold one as a number."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[float, ...], int] = {}

    def number(self, shares: Sequence[float]) -> int:
        # Shares that differ only by rounding in a lookup's sums are one value.
        key = tuple(float(f"{share:.13g}") for share in shares)
        return self._numbers.setdefault(key, len(self._numbers))

    def to_array(self) -> Floats:
        """``[sets, widest set]``: each distinct set of shares, padded with zeros."""
        array = np.zeros((len(self._numbers), max(map(len, self._numbers), default=0)))
        for shares, number in self._numbers.items():
            array[number, : len(shares)] = shares
        return array


def in_words(topic: Topic) -> str:
    """For a message that pages show too: "adjust pace" for ``adjust:pace``."""
    return topic.name.replace(":", " ").replace("_", " ")


def read_words(model: Model, topic: Topic, text: str, table: ShareTable) -> Meaning:
    """The meaning of a value that is not a number."""
    answer = parse_boolean(text)
    if topic.form == Form.NOTHING:
        if answer is False:
            raise UnreadableValueError(
                f"{in_words(topic)} takes no value, but {quote(text)} seems to deny it"
            )
        return Meaning("", topic.kind)
    if topic.form == Form.EVENT:
        return read_events(topic, float(answer is not False))
    if not text:
        raise UnreadableValueError(f"is blank; {in_words(topic)} needs a value")
    match topic.form:
        case Form.BINARY:
            if answer is None:
                raise UnreadableValueError(f"{in_words(topic)} takes yes or no, not {quote(text)}")
            return Meaning("yes" if answer else "no", Kind.REPORT, topic.target, float(answer))
        case Form.START_OR_STOP if topic.kind == Kind.CIRCUMSTANCE:
            word = _one_of(text, ("start", "stop"), "a value of a circumstance")
            return Meaning(word, Kind.CIRCUMSTANCE, topic.target, float(word == "start"))
        case Form.START_OR_STOP:
            word = _one_of(text, ("start", "stop"), "a value of a watch")
            return Meaning(word, Kind.WATCH_START if word == "start" else Kind.WATCH_STOP, topic.target)
        case Form.INCIDENT:
            state = _one_of(text, model.incident_states, "an incident stage")
            return Meaning(state, Kind.INCIDENT, list(model.states).index(state))
        case Form.STATE_SHARES:
            shares = _read_shares(text, list(model.states), "a stage")
            return Meaning(
                _spell(shares), topic.kind, topic.target, table.number(_in_order(shares, model.states))
            )
        case Form.CATEGORY:
            return _read_category(model, topic, text, table)
    return Meaning(text, Kind.OPTION)


def is_word_for_events(text: str) -> bool:
    """Whether an event signal's value is blank, yes or no, and so is not to be read as a number."""
    return not text or parse_boolean(text) is not None


def read_events(topic: Topic, events: float) -> Meaning:
    """The meaning of a report of so many events."""
    spelling = {0.0: "no", 1.0: "yes"}.get(events, f"{events:.0f}")
    return Meaning(spelling, Kind.REPORT if events else Kind.NO_EVIDENCE, topic.target, events)


def _read_category(model: Model, topic: Topic, text: str, table: ShareTable) -> Meaning:
    signal = model.signals[topic.name]
    lookup = signal.lookup
    answers = [*lookup.rows, *lookup.columns] if lookup else []
    shares = _read_shares(text, [*signal.levels, *answers], f"a value of {in_words(topic)}")
    if lookup is None or shares.keys() <= set(signal.levels):
        return Meaning(
            _spell(shares), Kind.REPORT, topic.target, table.number(_in_order(shares, signal.levels))
        )
    if not shares.keys() <= set(answers):
        raise UnreadableValueError(f"{quote(text)} mixes levels with lookup answers; give one or the other")

    down, across = (
        _in_order(shares, axis) if shares.keys() & set(axis) else None
        for axis in (lookup.rows, lookup.columns)
    )
    if down is None or across is None:
        return Meaning(_spell(shares), Kind.NO_EVIDENCE, topic.target)
    levels = dict.fromkeys(signal.levels, 0.0)
    flagged = False
    for row, row_share, row_levels in zip(lookup.rows, down, lookup.table, strict=True):
        for column, column_share, level in zip(lookup.columns, across, row_levels, strict=True):
            levels[level] += row_share * column_share
            flagged |= row_share * column_share > 0 and f"{row} {column}" in lookup.flagged
    return Meaning(_spell(shares), Kind.REPORT, topic.target, table.number(list(levels.values())), flagged)


def _one_of(text: str, names: Sequence[str], what: str) -> str:
    if text in names:
        return text
    for name in names:
        if fold(name) == fold(text):
            return name
    raise UnreadableValueError(f"{quote(text)} is not {what}; {suggest(text, names)}")


def _read_shares(text: str, names: Sequence[str], what: str) -> dict[str, float]:
    """Read ``m2`` or ``m2=0.6 m3=0.4`` into shares, in the order of ``names``."""
    if fold(text) in map(fold, names):
        return {_one_of(text, names, what): 1.0}
    shares: dict[str, float] = {}
    read_to = 0
    while read_to < len(text):
        part = _SHARE.match(text, read_to)
        if part is None:
            raise UnreadableValueError(f"cannot read {quote(text)}; write shares as name=0.6 other=0.4")
        name = _one_of(part[1], names, what)
        if name in shares:
            raise UnreadableValueError(f"{quote(text)} names {name} twice")
        shares[name] = float((part[2] or "1").replace(",", ".")) / (100 if part[3] else 1)
        read_to = part.end()
    return {name: shares[name] for name in names if name in shares}


def _in_order(shares: dict[str, float], names: Iterable[str]) -> list[float]:
    """The shares of ``names``, which must sum to 1."""
    ordered = [shares.get(name, 0.0) for name in names]
    total = sum(ordered)
    if not abs(total - 1) <= SUM_TOLERANCE * (1 + 1e-9):
        raise UnreadableValueError(f"the shares in {quote(_spell(shares))} sum to {total:.7g}, not 1")
    return [share / total for share in ordered]


def _spell(shares: dict[str, float]) -> str:
    return " ".join(name if share == 1 else f"{name}={share:.15g}" for name, share in shares.items())
