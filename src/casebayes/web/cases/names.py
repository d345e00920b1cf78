"""Finding names and case references in free text, whatever their letter case, accents and apostrophes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from casebayes.web.cases.words import Phrase, fold, fold_in_place, spellings, words_of

_SHORTEST_REFERENCE = 4  # A shorter one, such as 12, is more often just a number.
_NEVER_ALONE = frozenset({"the", "of", "and"})
# These can be part of a name, but in small letters they carry a sentence, which may be about anyone.
_EVERYDAY = re.compile("an|at|by|can|do|for|from|he|in|is|it|known|may|no|not|on|or|so|to|unknown|will|with")
_GAP_IN_A_NAME = re.compile("[ ,-]*")


class NameSpan(NamedTuple):
    start: int
    end: int
    is_full: bool
    """A whole name of several words, or a reference. One word of a name may well mean something else."""


class NameFinder:
    """Finds names, in full or by any one of their words, and references in full."""

    def __init__(self, names: Iterable[str], references: Iterable[str] = ()) -> None:
        names = {name for name in names if words_of(name)}
        references = {each for each in references if len(each) >= _SHORTEST_REFERENCE and words_of(each)}
        parts = {part for name in names for part in re.split("[ ,-]+", name) if _can_stand_alone(part)}
        patterns = sorted({_pattern(each) for each in names | references | parts}, key=len, reverse=True)
        self._pattern = re.compile("|".join(patterns) or "(?!)")
        written = [words_of(spelling) for name in names for spelling in spellings(name)]
        self._full = [set(words) for words in written if len(words) > 1]
        self._references = {"".join(words_of(each)) for each in references}

    def find(self, text: str) -> list[NameSpan]:
        if not self._pattern.search(fold(text)):
            return []
        folded, origins = fold_in_place(text)
        spans: list[tuple[int, int]] = []
        for match in self._pattern.finditer(folded):
            start, end = origins[match.start()], origins[match.end() - 1] + 1
            while end < len(text) and unicodedata.category(text[end]).startswith("M"):
                end += 1
            if _EVERYDAY.fullmatch(text[start:end]):
                continue
            if spans and (start < spans[-1][1] or _GAP_IN_A_NAME.fullmatch(text[spans[-1][1] : start])):
                start = spans.pop()[0]
            spans.append((start, end))
        return [NameSpan(start, end, self._is_full(text[start:end])) for start, end in spans]

    def _is_full(self, found: str) -> bool:
        words = {word for spelling in spellings(found) for word in words_of(spelling)}
        joined = "".join(words_of(found))
        return any(name <= words for name in self._full) or any(each in joined for each in self._references)


def former_names(before: Mapping[str, object]) -> list[str]:
    """The name and aliases that an edit of a case's details replaced, from its ``before``."""
    return [name for part in ("name", "aliases") for name in str(before.get(part) or "").split(";")]


def _can_stand_alone(part: str) -> bool:
    return len("".join(words_of(part))) > 1 and fold(part) not in _NEVER_ALONE


def _pattern(name: str) -> str:
    # Scripts with no capitals may have no spaces either, or join small words to a name.
    if name.upper() == name.lower() and name[0].isalpha():
        return r"\s*".join(map(re.escape, fold(name).split()))
    return Phrase(tuple(words_of(name)), is_prefix=False).name_pattern.pattern
