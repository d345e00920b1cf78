"""Read the ``signal`` and ``value`` columns together, each distinct pair once."""

from collections.abc import Callable

import numpy as np
import polars as pl

from casebayes.errors import quote
from casebayes.evidence.interning import intern
from casebayes.evidence.values import (
    Meaning,
    ShareTable,
    UnreadableValueError,
    in_words,
    is_word_for_events,
    read_events,
    read_words,
)
from casebayes.evidence.vocabulary import Form, Topic, Vocabulary
from casebayes.kernels import Bools, Floats, Ints
from casebayes.tables import Codes

LARGEST_COUNT = 10**9
LARGEST_NUMBER = 1e15

MEANING = np.dtype(
    [("value", np.float64), ("target", np.int32), ("kind", np.int8), ("flagged", np.bool_)], align=True
)

NumberReader = Callable[[pl.Series], pl.Series]

_NUMBERS = {
    Form.COUNT: (0, LARGEST_COUNT, f"a whole number from 0 to {LARGEST_COUNT:,}"),
    Form.EVENT: (0, LARGEST_COUNT, f"a blank, yes, no or a whole number of events up to {LARGEST_COUNT:,}"),
    Form.MEASURE: (-LARGEST_NUMBER, LARGEST_NUMBER, f"a number within ±{LARGEST_NUMBER:g}"),
    Form.RATIO: (1e-300, LARGEST_NUMBER, f"a likelihood ratio above 0 and up to {LARGEST_NUMBER:g}"),
    Form.CHANCE: (0, 1, "a chance from 0 to 1"),
    Form.RATE: (0, LARGEST_COUNT, f"a mean count from 0 to {LARGEST_COUNT:,}"),
    Form.PACE: (0.01, 100, "a factor from 0.01 to 100"),
}
"""The forms that are numbers: the least, the most, and how to say so."""


class Meanings:
    """What each row's signal and value mean. All but ``pair`` is by distinct pair."""

    def __init__(
        self, signals: Codes, values: Codes, vocabulary: Vocabulary, read_numbers: NumberReader
    ) -> None:
        self._vocabulary, self._signal_texts, self._value_texts = vocabulary, signals.texts, values.texts
        self.pair, firsts = intern(np.stack([signals.numbers, values.numbers], axis=1).view(np.int64))
        self._signal, self._value = signals.numbers[firsts], values.numbers[firsts]
        self._topics = [vocabulary.topic(text) for text in signals.texts]
        self._problems: dict[int, str] = {}
        self._spellings: dict[int, str] = {}

        self.meaning = np.zeros(len(firsts), MEANING)
        self.is_faulty: Bools = np.array([topic is None for topic in self._topics], bool)[self._signal]
        self._is_number = np.array([bool(topic and topic.form in _NUMBERS) for topic in self._topics], bool)[
            self._signal
        ]
        events = self._event_pairs()
        for pair in events:
            self._is_number[pair] = not is_word_for_events(self._value_texts[self._value[pair]])
        if self._is_number.any():
            self._read_numbers(self._is_number.nonzero()[0], read_numbers)
        for pair, topic in events.items():
            if self._is_number[pair] and not self.is_faulty[pair]:
                self._keep(pair, read_events(topic, float(self.meaning["value"][pair])))
        self.shares = self._read_words((~(self._is_number | self.is_faulty)).nonzero()[0])

    def fault(self, pair: int) -> tuple[str, str]:
        """Why a pair of signal and value cannot be read: the column at fault, and the problem."""
        topic = self._topics[self._signal[pair]]
        if topic is None:
            return "signal", self._vocabulary.why_unknown(self._signal_texts[self._signal[pair]])
        if topic.form in _NUMBERS:
            text = self._value_texts[self._value[pair]]
            return "value", f"{in_words(topic)} takes {_NUMBERS[topic.form][2]}, not {quote(text)}"
        return "value", self._problems[pair]

    def canonical(self) -> tuple[pl.Series, pl.Series]:
        """By row: the signal and the value in their canonical spellings."""
        signals = pl.Series("signal", [topic and topic.name for topic in self._topics], pl.String)
        values = pl.Series("value", self.meaning["value"]).cast(pl.String).str.strip_suffix(".0")
        values.scatter(
            list(self._spellings),
            pl.Series([text or None for text in self._spellings.values()], dtype=pl.String),
        )
        return signals.gather(self._signal).gather(self.pair), values.gather(self.pair)

    def _read_numbers(self, pairs: Ints, read_numbers: NumberReader) -> None:
        texts = pl.Series("value", self._value_texts, pl.String).gather(self._value[pairs])
        numbers = read_numbers(texts).to_numpy() + 0.0  # Adding zero turns -0 into 0.
        signal = self._signal[pairs]
        rules = [
            (*_NUMBERS[topic.form][:2], topic.form in (Form.COUNT, Form.EVENT))
            if topic and topic.form in _NUMBERS
            else (0, 0, 0)
            for topic in self._topics
        ]
        least, most, whole = np.array(rules, float)[signal].T
        self.is_faulty[pairs] = ~((numbers >= least) & (numbers <= most) & (whole * (numbers % 1) == 0))
        by_signal = [
            (0.0, topic.target, topic.kind, False) if topic else (0.0, 0, 0, False) for topic in self._topics
        ]
        self.meaning[pairs] = np.array(by_signal, MEANING)[signal]
        self.meaning["value"][pairs] = numbers

    def _read_words(self, pairs: Ints) -> Floats:
        table = ShareTable()
        for pair, signal, value in zip(
            pairs.tolist(), self._signal[pairs].tolist(), self._value[pairs].tolist(), strict=True
        ):
            try:
                read = read_words(
                    self._vocabulary.model, self._topics[signal], self._value_texts[value], table
                )
            except UnreadableValueError as problem:
                self.is_faulty[pair], self._problems[pair] = True, str(problem)
            else:
                self._keep(pair, read)
        return table.to_array()

    def _event_pairs(self) -> dict[int, Topic]:
        """The pairs of event signals, whose values may be words or numbers."""
        events = {at: topic for at, topic in enumerate(self._topics) if topic and topic.form == Form.EVENT}
        pairs = np.flatnonzero(np.isin(self._signal, list(events))).tolist() if events else []
        return {pair: events[self._signal[pair]] for pair in pairs}

    def _keep(self, pair: int, read: Meaning) -> None:
        self.meaning[pair] = read.value, read.target, read.kind.value, read.flagged
        self._spellings[pair] = read.spelling
