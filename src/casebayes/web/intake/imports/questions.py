"""Words in a file that the app does not know. Each is asked about once, however many rows have it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from casebayes.errors import Fault, InputError, quote
from casebayes.tables.recoding import word_key
from casebayes.web.intake.imports.reading import SAME_PERSON

MOST_ASKED = 100
LEAVE_OUT = "-"
"""The answer that stands for nothing: a blank cell, or a row or column that is left out."""
_LONGEST_WORD = 200


@dataclass
class UnknownWord:
    column: str
    word: str
    first_row: int | None
    rows: int = 0
    meanings: dict[str, str] = field(default_factory=dict)
    """The possible answers, each with its label."""


class Questions:
    """Gathers the words that a check met, with those already answered, so that an answer can be changed."""

    def __init__(self, words: Mapping[str, Mapping[str, str]]) -> None:
        self._answers = {
            (column, word_key(word)): meaning
            for column, own in words.items()
            for word, meaning in own.items()
        }
        self.signal_headings: list[str] = []
        """In a wide table, the headings that are read as signals."""
        self._met: dict[tuple[str, str], UnknownWord] = {}
        self._open: dict[tuple[str, str], UnknownWord] = {}

    def answer(self, column: str, word: str) -> str | None:
        return self._answers.get((column, word_key(word)))

    def ask(
        self, column: str, word: str, meanings: Mapping[str, str], row: int | None, rows: int = 1
    ) -> str | None:
        """The word's meaning, or None until the user has chosen one of ``meanings``.

        A word that is on no ``row`` is offered but need not be answered.
        """
        key = column, word_key(word)
        question = self._met.setdefault(key, UnknownWord(column, word, row))
        question.rows += rows
        question.first_row = question.first_row or row
        question.meanings |= meanings
        answer = self._answers.get(key)
        if answer is not None and (answer or LEAVE_OUT) in meanings:
            return answer
        if row is not None:
            self._open[key] = question
        return None

    @property
    def errors(self) -> list[InputError]:
        """One fault for each word that has no answer."""
        faults = [
            Fault(
                "",
                _problem(each),
                code="unknown_word" if _is_askable(each.word) else None,
            ).at_row(each.first_row or 0, "reference" if each.column == SAME_PERSON else each.column)
            for each in self._open.values()
        ]
        return [InputError("Nothing was saved:", faults)] if faults else []

    def for_the_page(self) -> list[dict[str, Any]]:
        """Up to ``MOST_ASKED`` of each sort. The rest are asked about once these have answers."""
        answered = [each for key, each in self._met.items() if key not in self._open]
        return [
            {**vars(each), "meanings": list(each.meanings.items()), "is_open": is_open}
            for is_open, some in ((True, self._open.values()), (False, answered))
            for each in [each for each in some if _is_askable(each.word)][:MOST_ASKED]
        ]


def _problem(question: UnknownWord) -> str:
    if question.column == SAME_PERSON:
        return f"{quote(question.word)} has the reference of a case that is held under another name"
    return f"{quote(question.word)} is not known" + "; say what it means" * _is_askable(question.word)


def _is_askable(word: str) -> bool:
    return "\0" not in word and len(word) <= _LONGEST_WORD
