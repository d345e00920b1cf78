"""How alike people's names and dates of birth are. This is the app's one matcher."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import jellyfish
import numpy as np
import polars as pl
from anyascii import anyascii
from rapidfuzz.distance import Indel, JaroWinkler
from rapidfuzz.process import cdist

from casebayes.kernels import Floats, Ints

POSSIBLE, LIKELY = 0.82, 0.92
PEOPLE: dict[str, type[pl.DataType]] = {"key": pl.Int64, "name": pl.String, "born": pl.String}
_SAME_WORD, _INITIAL, _SAME_LETTERS = 0.84, 0.8, 0.88
_SAME_SOUND = 0.83
"""Enough to offer a match, and too little to call a referral a repeat or to erase it."""
_LEAST_FOR_SOUND = 0.6
"""Phonetic codes drop vowels, so words that are spelt less alike than this share one only by chance."""
_MOST_WORDS = 12
_TITLES = ["mr", "mrs", "ms", "miss", "mx", "dr"]


class BirthDateMatch(StrEnum):
    SAME = "same date of birth"
    NEAR = "nearly the same date of birth"
    UNKNOWN = "no date of birth to compare"
    DIFFERENT = "a different date of birth"


_BIRTH_WEIGHTS = {
    BirthDateMatch.SAME: 0.15,
    BirthDateMatch.NEAR: 0.02,
    BirthDateMatch.UNKNOWN: 0.0,
    BirthDateMatch.DIFFERENT: -0.15,
}


@dataclass(frozen=True, slots=True)
class NameMatch:
    """A person whose name is like the one sought. ``score`` ranks matches, and is not a probability."""

    key: int
    score: float
    same_name: bool
    birth: BirthDateMatch

    @property
    def reason(self) -> str:
        return f"{'Same' if self.same_name else 'Similar'} name or alias; {self.birth}"


class NameIndex:
    """People to search among: rows of a key, one name or alias, and an ISO date of birth or ``None``."""

    def __init__(self, rows: pl.DataFrame | Sequence[tuple[int, str, str | None]]) -> None:
        people = rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, PEOPLE, orient="row")
        words = _words(people["name"].fill_null(""))
        kept = words.list.len() > 0
        self._people, words = people.filter(kept).drop("name"), words.filter(kept)
        self._lengths = words.list.len().to_numpy().astype(np.int64)
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._joined = words.list.join("").to_list()
        every = words.explode().drop_nulls()
        hashes, self._codes = np.unique(every.hash().to_numpy(), return_inverse=True)
        places = np.empty(len(hashes), np.int64)
        places[self._codes] = np.arange(len(every))
        distinct = every.gather(places)
        self._vocabulary = distinct.to_list()
        self._initials = distinct.str.head(1).to_numpy().astype("U1")
        self._is_initial = (distinct.str.len_chars() == 1).to_numpy()

    def like(self, names: Iterable[str], born: date | None) -> list[NameMatch]:
        """The people who may be the one with these names and date of birth, likeliest first."""
        asked = [words for words in _words(pl.Series(list(names), dtype=pl.String)).to_list() if words]
        if not asked or not self._joined:
            return []
        scores = np.max([self._scores(words) for words in asked], axis=0)
        least = POSSIBLE - (_BIRTH_WEIGHTS[BirthDateMatch.SAME] if born else 0)
        iso, best = born.isoformat() if born else None, {}
        found = np.flatnonzero(scores >= least)
        found = found[np.argsort(scores[found], kind="stable")]
        for (key, other), score in zip(self._people[found].rows(), scores[found].tolist(), strict=True):
            if score >= POSSIBLE or other == iso:
                birth = _compare_births(iso, other)
                best[key] = NameMatch(key, score + _BIRTH_WEIGHTS[birth], score > 0.999, birth)
        possible = (each for each in best.values() if each.score >= POSSIBLE)
        return sorted(possible, key=lambda each: (-each.score, -each.key))

    def _scores(self, words: list[str]) -> Floats:
        """Word against word, in any order; or letter against letter, for names split in other places."""
        alike = cdist(words, self._vocabulary, scorer=JaroWinkler.similarity, score_cutoff=_LEAST_FOR_SOUND)
        for row, word in zip(alike, words, strict=True):
            sounds = _sounds(word)
            for place in np.flatnonzero((row > 0) & (row < _SAME_WORD)).tolist():
                row[place] = _SAME_SOUND if sounds & _sounds(self._vocabulary[place]) else 0
            abbreviated = (self._initials == word[0]) & (self._is_initial | (len(word) == 1))
            row[abbreviated & (row < 1)] = _INITIAL
        by_words = np.zeros(len(self._lengths))
        # Most people have no word like any of these, and are passed over.
        has_one = np.logical_or.reduceat(alike.max(axis=0)[self._codes] > 0, self._starts)
        if has_one.any():
            pairs = alike[:, self._codes[np.repeat(has_one, self._lengths)]]
            by_words[has_one] = _by_words(pairs, self._lengths[has_one])
        spellings = ["".join(words[turn:] + words[:turn]) for turn in range(len(words))]
        by_letters = cdist(
            spellings, self._joined, scorer=Indel.normalized_similarity, score_cutoff=_SAME_LETTERS
        )
        scores: Floats = np.maximum(by_words, 0.98 * by_letters.max(axis=0))
        return scores


def _sounds(word: str) -> set[tuple[str, str]]:
    """Metaphone knows that Carl is Karl, and NYSIIS that Sean is Shaun. Neither takes y for a vowel."""
    if not word.isalpha():
        return set()
    spelt = word[0] + word[1:].replace("y", "i")
    return {("metaphone", jellyfish.metaphone(spelt)), ("nysiis", jellyfish.nysiis(spelt))}


def _by_words(pairs: Floats, lengths: Ints) -> Floats:
    """Score each person from the word similarities in ``pairs``, shaped ``[sought words, held words]``."""
    starts = np.cumsum(lengths) - lengths
    ours, theirs = np.maximum.reduceat(pairs, starts, axis=1), pairs.max(axis=0)
    # Counted from both sides, so that one word cannot stand for two.
    shared = np.minimum((ours > 0).sum(axis=0), np.add.reduceat(theirs > 0, starts, dtype=np.int64))
    total = np.minimum(ours.sum(axis=0), np.add.reduceat(theirs, starts))
    return _combine_scores(np.minimum(total / np.maximum(shared, 1), 1), shared, len(pairs), lengths)


def _combine_scores(similarity: Floats, shared: Ints, length: int, lengths: Ints) -> Floats:
    """A missing middle name costs little. One word in common needs the date of birth, if each has more."""
    shorter, longer = np.minimum(length, lengths), np.maximum(length, lengths)
    several = similarity - 0.1 * (shorter - shared) - 0.02 * (longer - shorter)
    one = similarity * np.select([longer == 1, shorter == 1], [1.0, 0.83], 0.7)
    scores: Floats = np.where(shared > 1, several, one)
    return scores


def _words(written: pl.Series) -> pl.Series:
    # Each distinct letter once, which is far quicker than each name.
    letters = np.frombuffer(written.str.join().item().encode("utf-32-le"), "<u4")
    foreign = {letter: anyascii(letter) for letter in map(chr, np.unique(letters[letters > 127]).tolist())}
    latin = written.str.replace_many(foreign) if foreign else written
    plain = latin.str.to_lowercase().str.replace_all(rf"['`]|^(?:{'|'.join(_TITLES)})\.? ", "")
    return plain.str.extract_all("[a-z0-9]+").list.head(_MOST_WORDS)


def _compare_births(one: str | None, other: str | None) -> BirthDateMatch:
    if not one or not other:
        return BirthDateMatch.UNKNOWN
    if one == other:
        return BirthDateMatch.SAME
    swapped = f"{one[:4]}-{one[8:]}-{one[5:7]}" == other
    return (
        BirthDateMatch.NEAR if swapped or sum(map(str.__ne__, one, other)) == 1 else BirthDateMatch.DIFFERENT
    )
