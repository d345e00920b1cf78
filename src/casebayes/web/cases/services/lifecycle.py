"""Editing, closing and reopening a case."""

from collections.abc import Iterable, Sequence
from datetime import date

from django.db.models import F
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Alias, Case, Label, Report, Status
from casebayes.web.cases.services.concern import review_date_faults
from casebayes.web.cases.services.details import details_of, record_former_details
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.labels import label_faults
from casebayes.web.cases.services.opening import members_by_team, placement_faults
from casebayes.web.cases.services.validation import SPELL_SIGNALS
from casebayes.web.core.access import CASEWORKERS, SUPERVISORS, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import field_faults, require_reason, save_checked, writing

_SUBJECT_FIELDS = {"name", "date_of_birth"}
_ACCESS_FIELDS = {"team", "owner", "restricted"}
_CASE_FIELDS = {"lawful_basis", "basis_fact", "area", "route", "case_type", "review_on", *_ACCESS_FIELDS}


def edit_case(
    user: User,
    case: Case,
    edits_seen: int,
    *,
    aliases: Sequence[str] | None = None,
    readers: Iterable[User] | None = None,
    tags: Iterable[Label] | None = None,
    **changes: object,
) -> Case:
    """Change a case's details or its subject's, unless ``case.edits`` has moved on from ``edits_seen``.

    Only the owner or a supervisor changes who may see the case.
    """
    if unknown := changes.keys() - _SUBJECT_FIELDS - _CASE_FIELDS:
        raise TypeError(f"cannot edit {', '.join(unknown)}")
    with writing():
        case = workable_case(user, case.pk)
        if case.edits != edits_seen:
            raise EditConflictError("Someone else changed this case while you were editing it.")
        former, former_review, former_type = details_of(case), case.review_on, case.case_type
        moved = {name for name in _ACCESS_FIELDS & changes.keys() if changes[name] != getattr(case, name)}
        named = None if readers is None or (chosen := set(readers)) == set(case.readers.all()) else chosen
        if (moved or named is not None) and user != case.owner:
            SUPERVISORS.require(user)
        if moved:
            case.require_unmerged()
        for name, value in changes.items():
            setattr(
                case.subject if name in _SUBJECT_FIELDS else case,
                name,
                value.strip() if isinstance(value, str) else value,
            )
        faults = [*field_faults(case), *field_faults(case.subject)]
        if case.review_on != former_review:
            faults += review_date_faults(case)
        tags = None if tags is None else set(tags)
        faults += label_faults(
            None if case.case_type == former_type else case.case_type,
            tags - set(case.tags.all()) if tags else (),
            Label.objects.filter(retired=False),
        )
        if moved - {"restricted"}:
            faults += placement_faults(user, case, members_by_team())
        if not all(map(CASEWORKERS.admits, named or ())):
            faults.append(Fault("readers", "only analysts and supervisors can be named on a case"))
        if faults:
            raise InputError("Nothing was changed:", faults)
        case.subject.save()
        case.save()
        if aliases is not None:
            case.subject.aliases.all().delete()
            for name in aliases:
                save_checked(Alias(subject=case.subject, name=name.strip()))
        if named is not None:
            case.readers.set(named)
        if tags is not None:
            case.tags.set(tags)
        record_former_details(user, case, former)
        if moved:
            # A case that was merged in holds the same person and reports, so it is hidden alike.
            shared = {name: getattr(case, name) for name in _ACCESS_FIELDS}
            case.absorbed.update(**shared, edits=F("edits") + 1)
        # The subject's other cases show the same details, so their forms are out of date too.
        case.subject.cases.update(edits=F("edits") + 1, changed_at=timezone.now())
        access = {name: getattr(case, name) for name in moved}
        record(user, "case.edit", case, **access, **({} if named is None else {"readers": list(named)}))
    case.refresh_from_db()
    return case


def close_case(user: User, case: Case, reason: str, on: date | None = None, *, proposed_by: User) -> Case:
    """Close a case that someone else proposed closing. The caller refreshes its figure at closure.

    Pages and the API come here through ``supervision.closing``: ``propose_closure``, then ``sign_off``.
    """
    if user == proposed_by:
        raise InputError("You proposed this closure, so someone else must sign it off.")
    if not (SUPERVISORS.admits(user) or SUPERVISORS.admits(proposed_by)):
        raise InputError("A supervisor must sign off this closure.")
    return change_status(user, case, Status.CLOSED, reason, on or timezone.localdate())


def reopen_case(user: User, case: Case, reason: str, on: date | None = None) -> Case:
    case = change_status(user, case, Status.OPEN, reason, on or timezone.localdate())
    refresh_after_write(case)
    return case


def require_spell_date(case: Case, on: date) -> None:
    last = case.reports.filter(signal__in=SPELL_SIGNALS, withdrawn=None).latest("date").date
    if not last <= on <= timezone.localdate():
        raise InputError("Nothing was changed:", [Fault("on", f"expected a date from {last} to today")])


def change_status(user: User, case: Case, status: Status, reason: str, on: date) -> Case:
    """Close or reopen a case on a date, and add the ``closed`` or ``opened`` row that says so."""
    closing, reason = status == Status.CLOSED, require_reason(reason)
    with writing():
        case = workable_case(user, case.pk)
        case.require_unmerged()
        if case.status == status:
            raise InputError(f"This case is already {status}.")
        spells = case.reports.filter(signal__in=SPELL_SIGNALS, withdrawn=None).order_by("date", "pk")
        first, last = spells.earliest("date", "pk"), spells.latest("date", "pk")
        require_spell_date(case, on)
        # Rows of one date have no order, so undoing that day's change withdraws it instead.
        if last.date == on and last != first:
            spells.filter(pk=last.pk).update(
                withdrawn=timezone.localdate(), withdrawn_by=user, withdrawal_reason=reason
            )
        else:
            Report.objects.create(
                case=case, date=on, signal="closed" if closing else "opened", note=reason, author=user
            )
        case.status, case.closed_on = status, spells.latest("date", "pk").date if closing else None
        case.revision, case.estimated_on, case.changed_at = case.revision + 1, None, timezone.now()
        case.save()
        record(user, "case.close" if closing else "case.reopen", case, on=on)
    return case
