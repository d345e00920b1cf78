"""Finding cases by their words. The index names the cases; excerpts are read from the cases themselves."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from django.core.paginator import Page, Paginator
from django.urls import reverse

from casebayes.web.cases.models import Case, Report
from casebayes.web.cases.words import Phrase, fold, parse_query
from casebayes.web.casework.search.fulltext import cases_with
from casebayes.web.casework.search.indexing import catch_up
from casebayes.web.casework.search.sources import Passage, passages_of
from casebayes.web.core.access import CASE_READERS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import read_frame

CASES_A_PAGE = 20
_INDEXED_WHILE_WAITING = 25
_EXCERPTS, _BEFORE, _AFTER = 3, 70, 170
_FEW = 2000


@dataclass(frozen=True)
class Snippet:
    kind: str
    url: str
    pieces: list[tuple[str, bool]]
    """Stretches of text, and whether each matched."""
    withdrawn: bool

    @property
    def text(self) -> str:
        return "".join(piece for piece, _ in self.pieces)


@dataclass(frozen=True)
class Hit:
    case: Case
    excerpts: list[Snippet]
    more: int


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    page: "Page[int]"
    unindexed: int
    """The user's cases whose latest changes could not be searched yet."""


def search(user: User, query: str, page_number: int | str | None = 1) -> Results:
    """The user's cases that hold all the words: first those with them side by side, then the newest."""
    CASE_READERS.require(user)
    phrases, cases = parse_query(query), visible_cases(user)
    unindexed = catch_up(cases, _INDEXED_WHILE_WAITING)
    found = cases_with([term for phrase in phrases for term in phrase.terms])
    visible = (cases.filter(pk__in=found) if len(found) <= _FEW else cases).values_list("pk")
    found.intersection_update(read_frame(visible, {"pk": pl.Int64})["pk"].to_list())
    whole = Phrase(tuple(word for phrase in phrases for word in phrase.words), is_prefix=False)
    together = found & cases_with(whole.terms) if found and len(phrases) > 1 else found
    ids = sorted(together, reverse=True) + sorted(found - together, reverse=True)
    page = Paginator(ids, CASES_A_PAGE).get_page(page_number)
    hits = _hits(list(page), phrases, whole)
    record(user, "case.search_text", [hit.case.pk for hit in hits], found=len(ids))
    return Results(hits, page, unindexed)


def _hits(ids: list[int], phrases: Sequence[Phrase], whole: Phrase) -> list[Hit]:
    patterns, together = [phrase.pattern for phrase in phrases], whole.pattern
    matching: dict[int, list[tuple[int, Passage]]] = defaultdict(list)
    for passage in passages_of(ids):
        folded = fold(passage.text)
        if score := sum(bool(pattern.search(folded)) for pattern in patterns):
            score += len(patterns) > 1 and bool(together.search(folded))
            matching[passage.case_id].append((score, passage))
    best = {
        pk: [passage for _, passage in sorted(scored, key=lambda pair: -pair[0])[:_EXCERPTS]]
        for pk, scored in matching.items()
    }
    reports = [each.pk for some in best.values() for each in some if each.source.model is Report]
    withdrawn = set(
        Report.objects.filter(pk__in=reports).exclude(withdrawn=None).values_list("pk", flat=True)
    )
    cases = Case.objects.select_related("subject", "owner").in_bulk(best)
    anything = re.compile("|".join(pattern.pattern for pattern in patterns))
    return [
        Hit(
            cases[pk],
            [_excerpt(each, anything, withdrawn) for each in best[pk]],
            len(matching[pk]) - len(best[pk]),
        )
        for pk in ids
        if pk in cases
    ]


def _excerpt(passage: Passage, pattern: re.Pattern[str], withdrawn: set[int]) -> Snippet:
    is_report = passage.source.model is Report
    url = reverse(
        passage.source.route, args=[passage.case_id, passage.pk] if is_report else [passage.case_id]
    )
    return Snippet(
        passage.source.kind, url, _pieces(passage.text, pattern), is_report and passage.pk in withdrawn
    )


def _pieces(text: str, pattern: re.Pattern[str]) -> list[tuple[str, bool]]:
    """The text around its first match."""
    folded = fold(text)
    # Folding may change the length (ß becomes ss), and then only an unmarked excerpt is safe.
    aligned, first = len(folded) == len(text), pattern.search(folded)
    at = first.start() * len(text) // len(folded) if first else 0
    start = text.find(" ", at - _BEFORE, at) + 1 or at if at > _BEFORE else 0
    end = max(text.rfind(" ", at, at + _AFTER), at + _AFTER // 2) if at + _AFTER < len(text) else len(text)
    pieces, done = [("… " * (start > 0), False)], start
    for match in pattern.finditer(folded, start, end) if aligned else ():
        pieces += [(text[done : match.start()], False), (text[match.start() : match.end()], True)]
        done = match.end()
    return [*pieces, (text[done:end] + " …" * (end < len(text)), False)]
