"""A safety plan for each person at risk, and when it is due to be looked at again."""

from datetime import date, timedelta
from typing import Any

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.attention.reason import DAYS_OF_NOTICE
from casebayes.web.cases.models import Case, ConcernRating, Report
from casebayes.web.cases.models.case import ON_UNMERGED_CASE
from casebayes.web.cases.services.validation import restraint_signals
from casebayes.web.casework.casefile.services.records import assignable_users
from casebayes.web.casework.people.models import KeyDate, Party, SafetyPlan
from casebayes.web.catalogue.versions import live_definitions
from casebayes.web.core.access import may_work_on_case, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import field_faults, writing

CONTENT = ("owner", "measures", "fears", "warned", "warned_on", "warning_note", "safe_contact")
_CAUSES = {
    "is_missing": "has no safety plan",
    "has_no_owner": "its owner can no longer work on this case",
    "has_release": "there is a release to allow for",
    "has_hearing": "there is a hearing to allow for",
    "has_new_concern": "the level of concern has changed",
}


def write_safety_plan(
    user: User,
    party: Party,
    *,
    owner: User,
    measures: str,
    warned: str,
    warned_on: date | None = None,
    warning_note: str = "",
    fears: str = "",
    safe_contact: str = "",
    replaces: int | None = None,
) -> SafetyPlan:
    """Put a plan in force, unless the one that it ``replaces`` has itself been replaced meanwhile."""
    with writing():
        case, now = workable_case(user, party.case_id), timezone.now()
        case.require_unmerged()
        party.refresh_from_db()
        if party.ended_on or party.kind not in Party.AT_RISK:
            raise InputError("A safety plan is for a person or place that is on the case as at risk.")
        if party.safety_plan and party.safety_plan_id != replaces:
            raise EditConflictError(
                f"{party.safety_plan.author} changed this safety plan while you were writing. "
                "Theirs is shown here. Bring over what should stay, and save again."
            )
        plan = SafetyPlan(
            case=case,
            party=party,
            author=user,
            created_at=now,
            owner=owner,
            measures=measures.strip(),
            fears=fears.strip(),
            warned=warned,
            warned_on=warned_on,
            warning_note=warning_note.strip(),
            safe_contact=safe_contact.strip(),
            concern=case.concern or 0,
            covers_until=_end_of_notice(),
        )
        if faults := [*field_faults(plan), *_faults(plan)]:
            raise InputError("Nothing was saved:", faults)
        plan.save()
        Party.objects.filter(pk=party.pk).update(safety_plan=plan)
        Case.objects.filter(pk=case.pk).update(changed_at=now)
        record(user, "safety_plan.set", case, party=party, owner=owner)
    return plan


def _faults(plan: SafetyPlan) -> list[Fault]:
    was_warned = plan.warned == SafetyPlan.Warned.YES
    problems = [
        ("owner", plan.owner not in assignable_users(plan.case), "that person may not work on this case"),
        ("warned_on", was_warned and not plan.warned_on, "say when they were warned"),
        ("warned_on", plan.warned_on and not was_warned, "give a date only if they have been warned"),
        ("warned_on", plan.warned_on and plan.warned_on > timezone.localdate(), "that date is in the future"),
        ("warning_note", plan.warned == SafetyPlan.Warned.NO and not plan.warning_note, "say why not"),
    ]
    return [Fault(field, problem) for field, holds, problem in problems if holds]


def due_for_review(restraints: frozenset[str] | None = None) -> QuerySet[Any]:
    """The people and places whose plan is missing or due, on any case, ready for ``why_due``.

    A closed case's plan still comes up at a release or a hearing. Pass ``live_restraints`` if known.
    """
    signals = sorted(live_restraints() if restraints is None else restraints)
    written, on_case = OuterRef("safety_plan__created_at"), Q(case=OuterRef("case"))
    # Near or past, and unknown to the plan's writer or too far off for them.
    unallowed_for = Q(date__lte=_end_of_notice(), date__gte=OuterRef("written_on")) & (
        Q(date__gt=OuterRef("safety_plan__covers_until")) | Q(created_at__gt=written)
    )
    dates = KeyDate.objects.filter(on_case, unallowed_for, ended_on=None)
    stops = Report.objects.filter(on_case, signal__in=signals, value="stop", withdrawn=None)
    # A release is often heard of late.
    releases = stops.filter(unallowed_for | Q(created_at__gt=written, date__lt=OuterRef("written_on")))
    ratings = ConcernRating.objects.filter(on_case, created_at__gt=written)
    is_open, has_plan = Q(case__closed_on=None), Q(safety_plan__isnull=False)
    causes: dict[str, Q | Exists] = {
        "is_missing": is_open & Q(safety_plan=None, kind__in=Party.PEOPLE_AT_RISK),
        "has_no_owner": is_open & has_plan & ~may_work_on_case("safety_plan__owner"),
        "has_release": Q(Exists(dates.filter(kind=KeyDate.Kind.RELEASE))) | Q(Exists(releases)),
        "has_hearing": Q(Exists(dates.filter(kind=KeyDate.Kind.HEARING))),
        "has_new_concern": Q(Exists(ratings.exclude(level=OuterRef("safety_plan__concern")))),
    }
    parties = Party.objects.filter(ON_UNMERGED_CASE, kind__in=Party.AT_RISK, ended_on=None)
    return (
        parties.annotate(written_on=TruncDate("safety_plan__created_at"))
        .annotate(**{name: ExpressionWrapper(cause, BooleanField()) for name, cause in causes.items()})
        .filter(Q(*((name, True) for name in causes), _connector=Q.OR))
    )


def why_due(party: Party) -> str:
    """Why a safety plan needs writing or review, in words, for a party from ``due_for_review``."""
    return "; ".join(words for name, words in _CAUSES.items() if getattr(party, name))


def _end_of_notice() -> date:
    return timezone.localdate() + timedelta(days=DAYS_OF_NOTICE)


def live_restraints() -> frozenset[str]:
    """The signals that start and stop a restraint, in any live model."""
    return frozenset(signal for model in live_definitions() for signal in restraint_signals(model))
