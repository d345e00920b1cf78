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
_STROKED = str.maketrans("øłđħı", "oldhi")
_QUERY_PART = re.compile(r'["“”]([^"“”]*)["“”]?|([^\s"“”]+)')


class Term(NamedTuple):
    text: str
    is_prefix: bool = False


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def words_of(text: str) -> list[str]:
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else _WORD.findall(fold(text))


def terms_of(texts: Iterable[str]) -> list[str]:
    """Each word, and each pair of neighbours, by which phrases are found."""
    terms: set[str] = set()
    for text in set(texts):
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
        letter = f"[^\\W_{_UNSPACED}]"
        unspaced = [bool(re.match(f"[{_UNSPACED}]", word)) for word in self.words]
        first, *rest = self.words
        # The look-behind follows the word, so that the search can skip ahead to a literal.
        start = first if unspaced[0] else f"{first}(?<!{letter}{first})"
        end = f"{letter}*" if self.is_prefix else "" if unspaced[-1] else f"(?!{letter})"
        return re.compile(r"[\W_]*".join([start, *rest]) + end)


def parse_query(query: str) -> list[Phrase]:
    phrases = [
        Phrase(words, not quoted and len(words) == 1 and len(words[0]) >= SHORTEST_PREFIX)
        for quoted, bare in _QUERY_PART.findall(query)
        if (words := tuple(words_of(quoted or bare)))
    ]
    if not 0 < sum(len(phrase.words) for phrase in phrases) <= MOST_WORDS:
        raise InputError("Nothing was searched:", [Fault("q", f"give from 1 to {MOST_WORDS} words")])
    return phrases
