"""Text as words, and words as the terms that the index holds. Letter case and accents are ignored."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from casebayes.errors import Fault, InputError

MOST_WORDS = 12
SHORTEST_PREFIX = 4
_LONGEST_WORD = 40
_PAIR = "·"  # In no word, and no separator to either database.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese: each character stands as a word.
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]{{1,{_LONGEST_WORD}}}")
_ASCII_WORD = re.compile(f"[a-z0-9]{{1,{_LONGEST_WORD}}}")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
_STROKED = dict(zip("øłđħı", "oldhi", strict=True))
APOSTROPHES = "'‘’ʼʻ`´′"
# Not the apostrophe of a contraction, or "shed" would find "she'd".
_JOINT = r"'(?!(?:ll|d|re|ve|m)\b)"
_JOINT_IN_A_NAME = rf"{_JOINT}(?!s\b)"
_IN_A_NAME = re.compile(rf"{_JOINT_IN_A_NAME}(?<=\w')(?=\w)")
_IN_ANY_WORD = re.compile(rf"{_JOINT}(?<=\w')(?=\w)")
_QUERY_PART = re.compile(r'["“”]([^"“”]*)["“”]?|([^\s"“”]+)')


class Term(NamedTuple):
    text: str
    is_prefix: bool = False


def fold(text: str) -> str:
    if text.isascii():
        return text.lower().replace("`", "'")
    for mark in APOSTROPHES:
        text = text.replace(mark, "'")
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))
    for stroked, plain in _STROKED.items():
        bare = bare.replace(stroked, plain)  # Many times quicker than ``translate``.
    return bare


def fold_in_place(text: str) -> tuple[str, list[int]]:
    """Folding can change a text's length, so this also gives the place that each folded letter came from."""
    letters = [fold(letter) for letter in text]
    return "".join(letters), [at for at, folded in enumerate(letters) for _ in folded]


def spellings(text: str) -> list[str]:
    """The folded text, and that with its apostrophes closed up: in names (OConnor's), and in all words."""
    if "'" not in (folded := fold(text)):
        return [folded]
    return list(dict.fromkeys([folded, _IN_A_NAME.sub("", folded), _IN_ANY_WORD.sub("", folded)]))


def words_of(text: str) -> list[str]:
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(fold(text))


def terms_of(texts: Iterable[str]) -> list[str]:
    """Each word, and each pair of neighbours, by which phrases are found."""
    terms: set[str] = set()
    for text in {spelling for each in set(texts) for spelling in spellings(each)}:
        words = words_of(text)
        terms.update(words, _pairs(words))
    return sorted(terms)


def _pairs(words: Iterable[str]) -> list[str]:
    return [f"{_PAIR}{first}{_PAIR}{second}" for first, second in pairwise(words)]


@dataclass(frozen=True)
class Phrase:
    """Words that must stand together. A lone, unquoted word also finds the words that start with it."""

    words: tuple[str, ...]
    is_prefix: bool

    @property
    def terms(self) -> list[Term]:
        return [Term(text, self.is_prefix) for text in _pairs(self.words) or self.words]

    @property
    def pattern(self) -> re.Pattern[str]:
        """Finds the phrase in folded text."""
        return self._pattern("")

    @property
    def loose_pattern(self) -> re.Pattern[str]:
        """Also finds it with apostrophes inside its words."""
        return self._pattern(f"(?:{_JOINT})?")

    @property
    def name_pattern(self) -> re.Pattern[str]:
        """The same, but not with a possessive's: Roberts is not Robert's."""
        return self._pattern(f"(?:{_JOINT_IN_A_NAME})?")

    def _pattern(self, joint: str) -> re.Pattern[str]:
        letter = f"[^\\W_{_UNSPACED}]"
        unspaced = [bool(re.match(f"[{_UNSPACED}]", word)) for word in self.words]
        first, *rest = (joint.join(word) for word in self.words)
        # The look-behind follows a literal, so that the search can skip ahead to that.
        literal = first[0] if joint else first
        start = first if unspaced[0] else f"{literal}(?<!{letter}{literal}){first[len(literal) :]}"
        end = f"{letter}*" if self.is_prefix else "" if unspaced[-1] else f"(?!{letter})"
        return re.compile(r"[\W_]*".join([start, *rest]) + end)


Readings = list[list[Phrase]]
"""A query's phrases as typed, and then in each of its other ``spellings``."""


def joined(phrases: Iterable[Phrase]) -> Phrase:
    return Phrase(tuple(word for phrase in phrases for word in phrase.words), is_prefix=False)


def parse_query(query: str) -> Readings:
    readings = [_phrases(spelling) for spelling in spellings(query)]
    if not 0 < sum(len(phrase.words) for phrase in readings[0]) <= MOST_WORDS:
        raise InputError("Nothing was searched:", [Fault("q", f"give from 1 to {MOST_WORDS} words")])
    return readings


def _phrases(query: str) -> list[Phrase]:
    return [
        Phrase(words, not quoted and len(words) == 1 and len(words[0]) >= SHORTEST_PREFIX)
        for quoted, bare in _QUERY_PART.findall(query)
        if (words := tuple(words_of(quoted or bare)))
    ]
