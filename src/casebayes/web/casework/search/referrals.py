"""Searching the referrals that are waiting or declined. The text of any other is on its case."""

from collections.abc import Iterator, Sequence

from django.db.models import Q, QuerySet

from casebayes.web.cases.words import Term, terms_of
from casebayes.web.casework.search.models import ReferralTerms
from casebayes.web.casework.search.sources import Passage, TextSource, passages_in
from casebayes.web.core.database import chunks, writing
from casebayes.web.intake.referrals.models import HeldReport, Referral, ReferralFile

_ROUTE = "intake:item"
_SOURCES = [
    TextSource("Name", Referral, ("name", "aliases", "reference", "receipt"), _ROUTE, "pk"),
    TextSource("Concern", Referral, ("summary",), _ROUTE, "pk"),
    TextSource("At risk", Referral, ("at_risk",), _ROUTE, "pk"),
    TextSource("Referred by", Referral, ("referrer",), _ROUTE, "pk"),
    TextSource("Why declined", Referral, ("reason",), _ROUTE, "pk"),
    TextSource("File", ReferralFile, ("name", "extracted__text"), _ROUTE, "referral", file="name"),
]
_HELD = TextSource("Held report", HeldReport, ("note", "origin"), _ROUTE, "referral")
_AT_ONCE = 50


def searched(referrals: QuerySet[Referral]) -> QuerySet[Referral]:
    return referrals.filter(status__in=(Referral.Status.WAITING, Referral.Status.DECLINED))


def passages_of_referrals(ids: Sequence[int]) -> Iterator[Passage]:
    yield from passages_in(_SOURCES, ids)
    held = HeldReport.objects.filter(referral__in=ids).values_list("referral", "pk", "cells")
    for referral_id, pk, cells in held.iterator():
        yield from (Passage(referral_id, _HELD, pk, cells[name]) for name in _HELD.fields if cells.get(name))


def holding(terms: Sequence[Term]) -> Q:
    """For the referrals that hold every term."""
    return Q(
        *(Q(search_terms__terms__contains=f" {text}{' ' * (not is_prefix)}") for text, is_prefix in terms)
    )


def catch_up_referrals(referrals: QuerySet[Referral], most: int | None = None) -> int:
    """Index those that have no terms, the newest first. Returns how many are left."""
    stale = searched(referrals).exclude(search_terms__is_ready=True)
    ids = list(stale.order_by("-pk").values_list("pk", flat=True))
    for some in chunks(ids[:most], _AT_ONCE):
        # A change deletes a referral's row, so terms that were read before it have nowhere to go.
        with writing():
            missing = stale.filter(pk__in=some, search_terms=None).values_list("pk", flat=True)
            ReferralTerms.objects.bulk_create(ReferralTerms(referral_id=pk) for pk in missing)
            rows = dict(ReferralTerms.objects.filter(referral__in=some).values_list("referral", "pk"))
        texts: dict[int, list[str]] = {pk: [] for pk in rows}
        for passage in passages_of_referrals(list(rows)):
            texts[passage.owner_id].append(passage.text)
        terms = {row: " ".join(["", *terms_of(texts[pk]), ""]) for pk, row in rows.items()}
        with writing():
            for row, text in terms.items():
                ReferralTerms.objects.filter(pk=row).update(terms=text, is_ready=True)
    return len(ids) - len(ids[:most])


def forget_referrals(ids: Sequence[int], **_: object) -> None:
    for some in chunks(ids):
        ReferralTerms.objects.filter(referral__in=some).delete()
