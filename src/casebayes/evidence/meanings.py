"""Read the ``signal`` and ``value`` columns together, each distinct pair once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from casebayes.errors import quote
from casebayes.evidence.interning import intern_columns
from casebayes.evidence.values import ShareTable, UnreadableValueError, read_words
from casebayes.evidence.vocabulary import Form, Topic, Vocabulary
from casebayes.kernels import Bools, Floats, Ints, Records
from casebayes.tables import parse_booleans

LARGEST_COUNT = 10**9
LARGEST_NUMBER = 1e15

MEANING = np.dtype(
    [("value", np.float64), ("target", np.int32), ("kind", np.int8), ("flagged", np.bool_)], align=True
)

NumberReader = Callable[[pl.Series], pl.Series]

_NUMBERS = {
    Form.COUNT: (0, LARGEST_COUNT, f"a whole number from 0 to {LARGEST_COUNT:,}"),
    Form.MEASURE: (-LARGEST_NUMBER, LARGEST_NUMBER, f"a number within ±{LARGEST_NUMBER:g}"),
    Form.RATIO: (1e-300, LARGEST_NUMBER, f"a likelihood ratio above 0 and up to {LARGEST_NUMBER:g}"),
    Form.CHANCE: (0, 1, "a chance from 0 to 1"),
    Form.RATE: (0, LARGEST_COUNT, f"a mean count from 0 to {LARGEST_COUNT:,}"),
    Form.PACE: (0.01, 100, "a factor from 0.01 to 100"),
}
"""The forms that are numbers: the least, the most, and how to say so."""
_LEAST, _MOST = (
    np.array([_NUMBERS[form][end] if form in _NUMBERS else np.nan for form in Form]) for end in (0, 1)
)


class Codes(NamedTuple):
    """A text column as numbers into its distinct texts, in order of first appearance. Blank is ``""``."""

    numbers: Records
    texts: pl.Series


def encode(column: pl.Series) -> Codes:
    if column.null_count() == len(column):
        return Codes(np.zeros(len(column), np.uint8), pl.Series([""]))
    column = column.fill_null("") if column.has_nulls() else column
    texts = column.unique(maintain_order=True)
    return Codes(column.cast(pl.Enum(texts)).to_physical().to_numpy(), texts)


class Meanings:
    """What each row's signal and value mean. All but ``pair`` is by distinct pair."""

    def __init__(self, frame: pl.DataFrame, vocabulary: Vocabulary, read_numbers: NumberReader) -> None:
        self._vocabulary = vocabulary
        signals, values = encode(frame["signal"]), encode(frame["value"])
        self.pair, firsts = intern_columns(signals.numbers, values.numbers)
        self._signal, self._signal_texts = signals.numbers[firsts], signals.texts
        self._topics = [vocabulary.topic(text) for text in signals.texts]
        self._texts = values.texts.gather(values.numbers[firsts])
        self._problems: dict[int, str] = {}

        self.meaning = np.zeros(len(firsts), MEANING)
        self.signal = pl.Series([topic and topic.name for topic in self._topics], dtype=pl.String).gather(
            self._signal
        )
        self.spelling = self._texts.clone()
        forms = np.array([-1 if topic is None else topic.form for topic in self._topics], np.int64)[
            self._signal
        ]
        self.is_faulty: Bools = forms < 0
        numeric = ~self.is_faulty & ~np.isnan(_LEAST[forms])
        if numeric.any():
            self._read_numbers(np.flatnonzero(numeric), forms[numeric], read_numbers)
        self.shares = self._read_words(np.flatnonzero(~numeric & ~self.is_faulty))

    def fault(self, pair: int) -> tuple[str, str]:
        """The column at fault, and the problem."""
        topic = self._topic(pair)
        if topic is None:
            return "signal", self._vocabulary.why_unknown(self._signal_texts[int(self._signal[pair])])
        if topic.form in _NUMBERS:
            return "value", f"{topic.name} takes {_NUMBERS[topic.form][2]}, not {quote(self._texts[pair])}"
        return "value", self._problems[pair]

    def _topic(self, pair: int) -> Topic | None:
        topic: Topic | None = self._topics[self._signal[pair]]
        return topic

    def _read_numbers(self, pairs: Ints, forms: Ints, read_numbers: NumberReader) -> None:
        numbers = read_numbers(self._texts.gather(pairs)).to_numpy() + 0.0  # Adding zero turns -0 into 0.
        is_whole = (forms != Form.COUNT) | (numbers == np.floor(numbers))
        self.is_faulty[pairs] = ~((numbers >= _LEAST[forms]) & (numbers <= _MOST[forms]) & is_whole)
        by_signal = [
            (0.0, topic.target, topic.kind, False) if topic else (0.0, 0, 0, False) for topic in self._topics
        ]
        self.meaning[pairs] = np.array(by_signal, MEANING)[self._signal[pairs]]
        self.meaning["value"][pairs] = numbers
        self.spelling.scatter(pairs, pl.Series(numbers).cast(pl.String).str.strip_suffix(".0"))

    def _read_words(self, pairs: Ints) -> Floats:
        table = ShareTable()
        texts = self._texts.gather(pairs)
        spellings: list[str | None] = []
        for pair, text, answer in zip(
            pairs.tolist(), texts.to_list(), parse_booleans(texts).to_list(), strict=True
        ):
            try:
                read = read_words(
                    self._vocabulary.model, self._topics[self._signal[pair]], text, answer, table
                )
            except UnreadableValueError as problem:
                self.is_faulty[pair], self._problems[pair] = True, str(problem)
                spellings.append(None)
            else:
                self.meaning[pair] = read.value, read.target, read.kind, read.flagged
                spellings.append(read.spelling or None)
        self.spelling.scatter(pairs, pl.Series(spellings, dtype=pl.String))
        return table.to_array()
