"""Deciding an item: open a case, attach it to one or decline it. The last two can be undone."""

from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Case
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.opening import CaseToOpen, open_cases
from casebayes.web.core.access import workable_case, workable_cases
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import require_reason, writing
from casebayes.web.intake.referrals.access import visible_referral
from casebayes.web.intake.referrals.carrying import carry, take_back
from casebayes.web.intake.referrals.models import Referral


def open_from(user: User, referral: Referral, new: CaseToOpen) -> tuple[Case, int]:
    """Open a case for an item. Also returns how many of its reports could not be added."""
    with writing():
        referral = _waiting(user, referral)
        (case,) = open_cases(user, [new])
        brings_more = referral.reports.exists() or referral.files.exists()
        if brings_more and not workable_cases(user).filter(pk=case.pk).exists():
            problem = "its reports or files cannot go on a case hidden from you; own it, then hand it over"
            raise InputError("No case was opened:", [Fault("owner", problem)])
        # A new person's names were on the form, as the user chose to leave them.
        unread = carry(user, referral, case, with_person=new.subject is not None)
        _decide(user, referral, Referral.Status.OPENED)
    refresh_after_write(case)
    return case, unread


def attach(user: User, referral: Referral, case: Case) -> int:
    """Put an item on a case. Returns how many of its reports could not be added."""
    with writing():
        case = workable_case(user, case.pk)
        case.require_unmerged()
        referral = _waiting(user, referral)
        unread = carry(user, referral, case, with_person=True)
        _decide(user, referral, Referral.Status.ATTACHED)
    refresh_after_write(case)
    return unread


def decline(user: User, referral: Referral, reason: str) -> None:
    reason = require_reason(reason)
    with writing():
        referral = _waiting(user, referral)
        referral.reason = reason
        _decide(user, referral, Referral.Status.DECLINED)


def undo(user: User, referral: Referral, reason: str) -> None:
    """Put an attached or declined item back in the queue."""
    reason, case = require_reason(reason), None
    with writing():
        referral = visible_referral(user, referral.pk)
        if referral.status == Referral.Status.WAITING:
            raise InputError("This item is back in the queue already.")
        if referral.status == Referral.Status.OPENED:
            raise InputError("A case was opened for this item. Close or merge that case instead.")
        if referral.status == Referral.Status.ATTACHED:
            case = workable_case(user, referral.case_id or 0)
            case.require_unmerged()
            take_back(user, referral, case, reason)
        record(user, "referral.undo", case or referral.case_id, referral=referral)
        referral.status, referral.reason = Referral.Status.WAITING, ""
        referral.decided_by = referral.decided_at = None
        referral.save()
    if case:
        refresh_after_write(case)


def _waiting(user: User, referral: Referral) -> Referral:
    referral = visible_referral(user, referral.pk)
    if referral.status != Referral.Status.WAITING:
        raise InputError(f"{referral.decided_by} has already dealt with this item, so nothing was changed.")
    return referral


def _decide(user: User, referral: Referral, status: Referral.Status) -> None:
    referral.status, referral.decided_by, referral.decided_at = status, user, timezone.now()
    referral.save()
    record(user, f"referral.{status.value}", referral.case_id, referral=referral)
