"""The order of every list: by first reason, then by concern, then by the figure when at large."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from casebayes.web.cases.attention.queries import kinds_for, sources_shown_to
from casebayes.web.cases.attention.statements import all_that_waits
from casebayes.web.cases.models import Case, ReasonKind
from casebayes.web.core.access import figures_hidden
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import one_of

_SORTED_WHOLE = 3000
"""A list of up to this many cases is sorted whole, even for its first page."""


def by_urgency(user: User, cases: QuerySet[Case], *, only_waiting: bool = False) -> list[int]:
    """The cases' ids in order, or those alone that have a reason."""
    ids = _by_concern(user, cases)
    ranks = {pk: kinds[0].rank for pk, kinds in kinds_for(user, ids).items()}
    return _by_rank(filter(ranks.__contains__, ids) if only_waiting else ids, ranks)


class UrgencyPages(Sequence[int]):
    """``by_urgency`` for a paginator. The first pages of a long list need only the most urgent kinds."""

    def __init__(self, user: User, cases: QuerySet[Case] | set[int]) -> None:
        """Give the cases' ids if finding them is slow, since a query may be run more than once."""
        self._user = user
        if isinstance(cases, set):
            self._cases, self._count = Case.objects.filter(pk__in=one_of(cases)), len(cases)
        else:
            self._cases, self._count = cases, cases.count()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice) and self._count > _SORTED_WHOLE:
            wanted = range(self._count)[place]
            if leading := self._leading(max(wanted, default=0) + 1):
                return [leading[at] for at in wanted]
        return self._all[place]

    @cached_property
    def _all(self) -> list[int]:
        return by_urgency(self._user, self._cases)

    def _leading(self, count: int) -> list[int] | None:
        """At least the first ``count``, if that many have a reason."""
        ranks, enough = dict[int, int](), count
        for kind, sources in groupby(sources_shown_to(self._user), lambda source: source.kind):
            waiting = all_that_waits(self._user, list(sources)).inside("SELECT on_case FROM {}")
            ranks = dict.fromkeys((case for (case,) in waiting.rows()), kind.rank) | ranks
            if len(ranks) >= enough:
                ids = _by_concern(self._user, self._cases.filter(pk__in=one_of(ranks)))
                if len(ids) >= count:
                    return _by_rank(ids, ranks)
                enough = 2 * len(ranks)  # Most are not on this list.
        return None


def _by_concern(user: User, cases: QuerySet[Case]) -> list[int]:
    order = [F("concern").desc(nulls_last=True)]
    if not figures_hidden(user):
        order.append(Coalesce("risk_at_large", "risk").desc(nulls_first=True))
    return list(cases.order_by(*order, "pk").values_list("pk", flat=True))


def _by_rank(ids: Iterable[int], ranks: Mapping[int, int]) -> list[int]:
    last = len(ReasonKind)
    return sorted(ids, key=lambda pk: ranks.get(pk, last))
