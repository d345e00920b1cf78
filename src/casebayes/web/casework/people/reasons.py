"""A key date is a reason for attention from a fortnight before it, until someone says what is in place."""

from datetime import timedelta

from django.db.models import CharField, Exists, F, OuterRef, QuerySet, Value
from django.db.models.functions import Cast, Concat, TruncDate
from django.utils import timezone

from casebayes.web.cases.attention.reason import (
    DAYS_OF_NOTICE,
    DEAL_ROUTE,
    Description,
    Source,
    Step,
    register,
)
from casebayes.web.cases.models import ReasonKind, ReasonRecord
from casebayes.web.casework.people.models import KeyDate
from casebayes.web.core.accounts.models import User


def _key_dates(user: User) -> QuerySet[KeyDate]:
    """A closed case's count too, since a release can follow closure. One entered after the day is history."""
    near = KeyDate.objects.filter(
        date__lte=timezone.localdate() + timedelta(days=DAYS_OF_NOTICE),
        date__gte=TruncDate("created_at"),
        ended_on=None,
        case__merged_into=None,  # A merge copies them.
    ).annotate(identity=Concat(F("kind"), Value(":"), Cast("date", CharField()), output_field=CharField()))
    dealt = ReasonRecord.objects.filter(
        case=OuterRef("case"), kind=ReasonKind.KEY_DATE, identity=OuterRef("identity"), dealt_at__isnull=False
    )
    return near.filter(~Exists(dealt)).select_related("party")


def _describe(each: KeyDate, user: User) -> Description:
    words = f"{each.get_kind_display()}: {each.text}" + (f" ({each.party})" if each.party else "")
    return Description(f"{each.kind}:{each.date}", words, each.date, Step("Say what is in place", DEAL_ROUTE))


register(Source(ReasonKind.KEY_DATE, _key_dates, _describe))
