"""Finding entries of the log."""

from datetime import date, datetime, time

from django.db import connection
from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.fields.json import KeyTransform
from django.db.models.functions import Cast, Replace
from django.utils import timezone

from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.models import SEVERAL_CASES, Entry

# The log's dates are compared in UTC, where the calendar's first and last days overflow.
_EARLIEST, _LATEST = date(1900, 1, 1), date(9000, 1, 1)


def search(
    username: str | None = None,
    case_id: int | None = None,
    action: str | None = None,
    since: date | None = None,
    until: date | None = None,
) -> QuerySet[Entry]:
    """Entries that meet every condition given. ``action`` may be just the part before the dot."""
    entries = Entry.objects.all() if case_id is None else entries_about(case_id)
    if username:
        entries = entries.filter(user__username=User.normalize_username(username))
    if action:
        entries = entries.filter(Q(action=action) | Q(action__startswith=f"{action}."))
    if since:
        entries = entries.filter(at__gte=_moment(since, time.min))
    if until:
        entries = entries.filter(at__lte=_moment(until, time.max))
    return entries


def entries_about(case_id: int) -> QuerySet[Entry]:
    """Every entry that names a case, alone or among others."""
    alone = Q(case_id=case_id, case_id__gt=SEVERAL_CASES)
    if connection.features.supports_json_field_contains:
        return Entry.objects.filter(alone | Q(case_id=SEVERAL_CASES, details__contains={"cases": [case_id]}))
    # SQLite has no test of membership for JSON, so the list is searched as text: ",1,20,3,".
    listed: Cast | Replace = Cast(KeyTransform("cases", "details"), TextField())
    for mark in "[] ":
        listed = Replace(listed, Value(mark), Value(","), output_field=TextField())
    # A glance at the text as it is stored rules out most entries.
    among = Q(case_id=SEVERAL_CASES) & Q(stored__contains=str(case_id)) & Q(listed__contains=f",{case_id},")
    return Entry.objects.alias(stored=Cast("details", TextField()), listed=listed).filter(alone | among)


def _moment(day: date, at: time) -> datetime:
    return timezone.make_aware(datetime.combine(min(max(day, _EARLIEST), _LATEST), at))
