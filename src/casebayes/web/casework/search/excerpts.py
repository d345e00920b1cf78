"""The stretches of text that show why something was found."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.urls import reverse

from casebayes.web.cases.models import Report, SourceDocument
from casebayes.web.cases.words import Phrase, Readings, fold, fold_in_place, joined
from casebayes.web.casework.search.sources import Passage

_EXCERPTS, _BEFORE, _AFTER = 3, 70, 170
_STRIDE = 500


@dataclass(frozen=True)
class Snippet:
    kind: str
    url: str
    pieces: list[tuple[str, bool]]
    """Stretches of text, and whether each matched."""
    withdrawn: bool
    file: str
    """The name of the file that holds the text, if one does."""

    @property
    def text(self) -> str:
        return "".join(piece for piece, _ in self.pieces)


def best_excerpts(passages: Iterable[Passage], readings: Readings) -> dict[int, tuple[list[Snippet], int]]:
    """For each case or referral: its best excerpts, and how many more of its passages match."""
    patterns = [_any_of(spelt) for spelt in zip(*readings, strict=True)]
    together = _any_of(map(joined, readings))
    matching: dict[int, list[tuple[int, Passage]]] = defaultdict(list)
    # All the reports of a document have the same origin.
    distinct = {(p.owner_id, p.source.kind, p.file, p.withdrawn, p.text): p for p in passages}
    for passage in distinct.values():
        folded = fold(passage.text)
        if score := sum(bool(pattern.search(folded)) for pattern in patterns):
            score += len(patterns) > 1 and bool(together.search(folded))
            matching[passage.owner_id].append((score, passage))
    anything = _any_of(phrase for phrases in readings for phrase in phrases)
    return {
        pk: (
            [
                _excerpt(each, together, anything)
                for _, each in sorted(scored, key=lambda pair: -pair[0])[:_EXCERPTS]
            ],
            max(len(scored) - _EXCERPTS, 0),
        )
        for pk, scored in matching.items()
    }


def _any_of(phrases: Iterable[Phrase]) -> re.Pattern[str]:
    return re.compile("|".join(dict.fromkeys(phrase.loose_pattern.pattern for phrase in phrases)))


def _excerpt(passage: Passage, together: re.Pattern[str], anything: re.Pattern[str]) -> Snippet:
    source, text = passage.source, passage.text
    url = reverse(
        source.route, args=[passage.owner_id, *[passage.pk] * (source.model in (Report, SourceDocument))]
    )
    folded = fold(text)
    first = together.search(folded) or anything.search(folded)
    at = _unfolded(text, first.start()) if first else 0
    return Snippet(source.kind, url, _pieces(text, at, anything), passage.withdrawn, passage.file)


def _unfolded(text: str, place: int) -> int:
    """Where a place in the folded text lies in the text itself. Folding changes lengths: ß becomes ss."""
    for start in range(0, len(text), _STRIDE):
        stretch = text[start : start + _STRIDE]
        if place < (length := len(fold(stretch))):
            origins = fold_in_place(stretch)[1]
            return start + origins[min(place, len(origins) - 1)]
        place -= length
    return 0


def _pieces(text: str, at: int, pattern: re.Pattern[str]) -> list[tuple[str, bool]]:
    """The text around a place, with its matches marked."""
    start = text.find(" ", at - _BEFORE, at) + 1 or at if at > _BEFORE else 0
    end = max(text.rfind(" ", at, at + _AFTER), at + _AFTER // 2) if at + _AFTER < len(text) else len(text)
    shown, pieces, done = text[start:end], [("… " * (start > 0), False)], 0
    folded, origins = fold_in_place(shown)
    for match in pattern.finditer(folded):
        first, last = max(origins[match.start()], done), origins[match.end() - 1] + 1
        pieces += [(shown[done:first], False), (shown[first:last], True)]
        done = last
    return [*pieces, (shown[done:] + " …" * (end < len(text)), False)]
