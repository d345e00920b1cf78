"""Reasons for attention: key dates from a fortnight before, unchecked restraints, and safety plans."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial

from django.db.models import CharField, Exists, F, OuterRef, Q, QuerySet, Value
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
from casebayes.web.cases.models import Case, ReasonKind, ReasonRecord
from casebayes.web.cases.models.case import ON_UNMERGED_CASE
from casebayes.web.casework.people.circumstances import LONGEST_UNCHECKED_DAYS
from casebayes.web.casework.people.models import KeyDate, Party
from casebayes.web.casework.people.safety_plans import due_for_review, live_restraints, why_due
from casebayes.web.core.accounts.models import User


def _key_dates(user: User) -> QuerySet[KeyDate]:
    """A closed case's count too, since a release can follow closure. One entered after the day is history."""
    near = KeyDate.objects.filter(
        ON_UNMERGED_CASE,  # A merge copies them.
        date__lte=timezone.localdate() + timedelta(days=DAYS_OF_NOTICE),
        ended_on=None,
    ).annotate(identity=Concat(F("kind"), Value(":"), Cast("date", CharField()), output_field=CharField()))
    dealt = ReasonRecord.objects.filter(
        case=OuterRef("case"), kind=ReasonKind.KEY_DATE, identity=OuterRef("identity"), dealt_at__isnull=False
    )
    # As one condition, which SQLite tries last, since it must call Python for the day of entry.
    settled = Exists(dealt) | Q(date__lt=TruncDate("created_at"))
    return near.filter(~settled).exclude(kind=KeyDate.Kind.CHECK).select_related("party")


def _describe(each: KeyDate, user: User) -> Description:
    words = f"{each.get_kind_display()}: {each.text}" + (f" ({each.party})" if each.party else "")
    return Description(f"{each.kind}:{each.date}", words, each.date, Step("Say what is in place", DEAL_ROUTE))


def _unchecked_restraints(user: User) -> QuerySet[Case]:
    """However the restraint was recorded, it is owed a day on which someone checks it."""
    today = timezone.localdate()
    latest = today + timedelta(days=LONGEST_UNCHECKED_DAYS)
    to_come = KeyDate.objects.filter(
        case=OuterRef("pk"),
        kind=KeyDate.Kind.CHECK,
        ended_on=None,
        date__range=(today + timedelta(days=1), latest),
    )
    return Case.objects.filter(~Exists(to_come), risk_at_large__isnull=False, closed_on=None)


def _describe_restraint(case: Case, user: User) -> Description:
    words = "The file says that this person is held, and no check on that is to come"
    return Description("", words, None, Step("Confirm or end it", "people:check-restraint"))


def _safety_plans(user: User, restraints: frozenset[str], has_no_owner: bool) -> QuerySet[Party]:
    return due_for_review(restraints).filter(has_no_owner=has_no_owner)


def _restraints(case_ids: Collection[int] | None) -> tuple[frozenset[str]]:
    return (live_restraints(),)


def _describe_safety_plan(party: Party, user: User) -> Description:
    step = Step(
        f"{'Review the' if party.safety_plan_id else 'Write a'} safety plan",
        "people:safety-plan",
        (party.pk,),
    )
    return Description(party.pk, f"{party}: {why_due(party)}", None, step)


register(
    Source(ReasonKind.KEY_DATE, _key_dates, _describe),
    Source(ReasonKind.RESTRAINT_UNCHECKED, _unchecked_restraints, _describe_restraint, case=""),
)
for has_no_owner in (False, True):
    register(
        Source(
            ReasonKind.SAFETY_PLAN,
            partial(_safety_plans, has_no_owner=has_no_owner),
            _describe_safety_plan,
            holder="" if has_no_owner else "safety_plan__owner",
            given=_restraints,
        )
    )
