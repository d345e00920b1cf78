"""Raising a reason, and a named person's dealing with it."""

from collections.abc import Collection
from datetime import date

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.attention.queries import reason_from, reasons_of
from casebayes.web.cases.attention.reason import FROM_FIGURES, Reason
from casebayes.web.cases.models import Case, ReasonKind, ReasonRecord
from casebayes.web.core.access import figures_hidden, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import LONGEST_TEXT, field_faults, writing

NEWS = frozenset({ReasonKind.ESCALATION_ANSWERED, ReasonKind.CLOSURE_REFUSED})
"""The kinds that need only be read, and take no words in answer."""


def raise_reason(
    case: Case,
    kind: ReasonKind,
    identity: object,
    words: str,
    *,
    since: date | None = None,
    addressee: User | None = None,
) -> None:
    """Raise a reason, inside ``writing()``. One with the same kind and identity is never raised twice."""
    details = {"words": words[:LONGEST_TEXT], "since": since or timezone.localdate(), "addressee": addressee}
    ReasonRecord.objects.get_or_create(case=case, kind=kind, identity=str(identity), defaults=details)


def deal_with(user: User, case: Case, keys: Collection[str], outcome: str) -> list[Reason]:
    """Record what the user did about the reasons with these ``keys``: all of them, or none."""
    outcome, now = outcome.strip(), timezone.now()
    with writing():
        case = workable_case(user, case.pk)
        case.require_unmerged()
        chosen = [each for each in reasons_of(user, case) if each.key in keys]
        if set(keys) - {each.key for each in chosen}:
            raise EditConflictError("Someone has just dealt with one of these. Look at what is left.")
        faults = field_faults(ReasonRecord(kind=ReasonKind.RED_FLAG, identity="-", outcome=outcome))
        faults += [
            Fault("reasons", f"“{each.label}” goes when this is done: {each.next_step}")
            for each in chosen
            if not each.takes_an_answer
        ]
        if not chosen:
            faults.append(Fault("reasons", "Choose what you have dealt with."))
        if not outcome and any(each.kind not in NEWS for each in chosen):
            faults.append(Fault("outcome", "Say what you did, or why nothing is needed."))
        if faults:
            raise InputError("Nothing was saved:", faults)
        for each in chosen:
            same = _records_of(case).filter(kind=each.kind, identity=each.identity)
            if not same.exists():
                raise_reason(case, each.kind, each.identity, each.words, since=each.since)
            for waiting in same.filter(dealt_at=None):
                waiting.dealt_at, waiting.dealt_by, waiting.outcome = now, user, outcome
                waiting.save()
        record(user, "attention.deal", case, reasons=len(chosen))
    return chosen


def dealt_with(user: User, case: Case) -> list[Reason]:
    """The reasons that someone has answered, the latest first."""
    records = _records_of(case).exclude(dealt_by=None).select_related("dealt_by")
    if figures_hidden(user):
        records = records.exclude(kind__in=FROM_FIGURES)
    return [reason_from(each, case.pk) for each in records.order_by("-dealt_at", "pk")]


def _records_of(case: Case) -> QuerySet[ReasonRecord]:
    return ReasonRecord.objects.filter(case__in=case.with_absorbed())
