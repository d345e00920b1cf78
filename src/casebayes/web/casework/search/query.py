"""Finding cases and referrals by their words. The index names them; excerpts come from the texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

import polars as pl
from django.core.paginator import Page, Paginator
from django.db.models import Count, Q, QuerySet

from casebayes.web.cases.models import Case
from casebayes.web.cases.words import Phrase, Readings, Term, joined, parse_query
from casebayes.web.casework.search.excerpts import Snippet, best_excerpts
from casebayes.web.casework.search.fulltext import cases_with
from casebayes.web.casework.search.indexing import catch_up
from casebayes.web.casework.search.referrals import (
    catch_up_referrals,
    holding,
    passages_of_referrals,
    searched,
)
from casebayes.web.casework.search.sources import FILE_TEXTS, passages_of
from casebayes.web.core.access import CASE_READERS, visible_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import read_frame
from casebayes.web.core.extraction import Outcome
from casebayes.web.intake.referrals.access import visible_referrals
from casebayes.web.intake.referrals.models import Referral, ReferralFileText

HITS_A_PAGE = 20
_INDEXED_WHILE_WAITING = 25
_FEW = 2000
_NOT_READ = ["", *(each for each in Outcome if each != Outcome.READ)]


@dataclass(frozen=True)
class Hit:
    case: Case
    excerpts: list[Snippet]
    more: int


@dataclass(frozen=True)
class ReferralHit:
    referral: Referral
    excerpts: list[Snippet]
    more: int


@dataclass(frozen=True)
class Results:
    """One page of a list that has the cases, and then the referrals."""

    hits: list[Hit]
    cases_found: int
    referrals: list[ReferralHit]
    referrals_found: int
    page: "Page[int]"
    unindexed: int
    """The user's cases and referrals whose latest changes could not be searched yet."""
    files_waiting: int
    files_unreadable: int
    """Wholly or in part."""

    @property
    def first_page_of_referrals(self) -> int:
        return self.cases_found // HITS_A_PAGE + 1


def search(user: User, query: str, page_number: int | str | None = 1) -> Results:
    """What the user may see that holds all the words: first cases with them side by side, then the newest."""
    CASE_READERS.require(user)
    readings, cases, referrals = parse_query(query), visible_cases(user), searched(visible_referrals(user))
    unindexed = catch_up(cases, _INDEXED_WHILE_WAITING) + catch_up_referrals(
        referrals, _INDEXED_WHILE_WAITING
    )
    case_ids = _case_ids(cases, readings)
    matching = referrals.filter(reduce(or_, (holding(_terms(phrases)) for phrases in readings)))
    referral_ids = list(matching.order_by("-pk").values_list("pk", flat=True))
    page = Paginator(case_ids + referral_ids, HITS_A_PAGE).get_page(page_number)
    cases_here = max(len(case_ids) - (page.number - 1) * HITS_A_PAGE, 0)
    hits, items = _hits(list(page)[:cases_here], readings), _referral_hits(list(page)[cases_here:], readings)
    shown = [hit.case.pk for hit in hits] + [each.referral.case_id for each in items if each.referral.case_id]
    details = {"referrals": [each.referral.pk for each in items]} if items else {}
    record(user, "case.search_text", list(dict.fromkeys(shown)), found=len(case_ids), **details)
    unread = _unread_files(cases, referrals)
    return Results(hits, len(case_ids), items, len(referral_ids), page, unindexed, *unread)


def _terms(phrases: Sequence[Phrase]) -> list[Term]:
    return [term for phrase in phrases for term in phrase.terms]


def _case_ids(cases: QuerySet[Case], readings: Readings) -> list[int]:
    found = {pk for phrases in readings for pk in cases_with(_terms(phrases))}
    visible = (cases.filter(pk__in=found) if len(found) <= _FEW else cases).values_list("pk")
    found.intersection_update(read_frame(visible, {"pk": pl.Int64})["pk"].to_list())
    together = found
    if found and len(readings[0]) > 1:
        together = found & {pk for phrases in readings for pk in cases_with(joined(phrases).terms)}
    return sorted(together, reverse=True) + sorted(found - together, reverse=True)


def _hits(ids: list[int], readings: Readings) -> list[Hit]:
    best = best_excerpts(passages_of(ids), readings) if ids else {}
    cases = Case.objects.select_related("subject", "owner").in_bulk(best)
    return [Hit(cases[pk], *best[pk]) for pk in ids if pk in cases]


def _referral_hits(ids: list[int], readings: Readings) -> list[ReferralHit]:
    best = best_excerpts(passages_of_referrals(ids), readings) if ids else {}
    referrals = Referral.objects.in_bulk(best)
    return [ReferralHit(referrals[pk], *best[pk]) for pk in ids if pk in referrals]


def _unread_files(cases: QuerySet[Case], referrals: QuerySet[Referral]) -> tuple[int, int]:
    """How many files wait to be read, and how many could not be."""
    tables = [table._default_manager.filter(file__case__in=cases) for table in FILE_TEXTS]
    counts = [
        rows.filter(outcome__in=_NOT_READ).aggregate(
            all=Count("pk"), waiting=Count("pk", filter=Q(outcome=""))
        )
        for rows in [*tables, ReferralFileText.objects.filter(file__referral__in=referrals)]
    ]
    waiting = sum(each["waiting"] for each in counts)
    return waiting, sum(each["all"] for each in counts) - waiting
