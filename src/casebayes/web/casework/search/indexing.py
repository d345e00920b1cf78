"""Keeping the index current. Writers only leave a case stale; searches and a chore catch up."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import F, QuerySet

from casebayes.web.cases.models import Case
from casebayes.web.cases.words import terms_of
from casebayes.web.casework.search.fulltext import PART_BITS
from casebayes.web.casework.search.models import Stamp, Terms
from casebayes.web.casework.search.sources import passages_of
from casebayes.web.core.database import chunks, insert_rows, writing

_CASES_AT_ONCE = 25  # Writers wait while their terms are stored.
_TERMS_A_ROW = 3000  # The longest terms then fit PostgreSQL's megabyte.


def stale(cases: QuerySet[Case]) -> QuerySet[Case]:
    return cases.exclude(search_stamp__changed_at__isnull=False, search_stamp__changed_at=F("changed_at"))


def catch_up(cases: QuerySet[Case], most: int | None = None) -> int:
    """Index the stale cases, the latest changed first. Returns how many are left."""
    # Counting is far quicker than sorting, and there is seldom anything to sort.
    if not stale(cases).count():
        return 0
    waiting = stale(cases).order_by("-changed_at").values_list("pk", flat=True)
    ids = list(waiting if most is None else waiting[:most])
    for some in chunks(ids, _CASES_AT_ONCE):
        _index(some)
    return stale(cases).count() if len(ids) == most else 0


def mark_stale(case_id: int) -> None:
    """Note a change to a case's texts that left its ``changed_at`` alone."""
    if not Stamp.objects.filter(case=case_id).update(changed_at=None, writes=F("writes") + 1):
        Stamp.objects.create(case_id=case_id, writes=1)


def forget(case_id: int) -> None:
    """Drop a case's terms at once, since some of its text has been deleted."""
    Terms.objects.filter(case=case_id).delete()
    mark_stale(case_id)


def _index(ids: Sequence[int]) -> None:
    states = Case.objects.filter(pk__in=ids).values_list("pk", "changed_at", "search_stamp__writes")
    before, texts = set(states.all()), defaultdict(list)
    for passage in passages_of(ids):
        texts[passage.owner_id].append(passage.text)
    parts = {pk: [" ".join(some) for some in chunks(terms_of(texts[pk]), _TERMS_A_ROW)] for pk in ids}
    with writing():
        # A case that was changed or erased while it was being read is left for the next round.
        steady = sorted(before & set(states.all()))
        Terms.objects.filter(case__in=[pk for pk, _, _ in steady]).delete()
        rows = [
            ((pk << PART_BITS) + at, pk, part) for pk, _, _ in steady for at, part in enumerate(parts[pk])
        ]
        insert_rows(Terms, ["id", "case_id", "terms"], rows)
        Stamp.objects.bulk_create(
            [Stamp(case_id=pk, changed_at=changed_at) for pk, changed_at, _ in steady],
            update_conflicts=True,
            update_fields=["changed_at"],
            unique_fields=["case"],
        )
