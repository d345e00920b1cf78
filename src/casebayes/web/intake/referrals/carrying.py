"""Carrying what an item says to a case, and taking it back. Call both inside ``writing()``."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field

import polars as pl
from django.db.models import F
from django.dispatch import Signal
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.reporting.quantities import day
from casebayes.web.cases.attention import ReasonKind, raise_reason
from casebayes.web.cases.models import REPORT_FIELDS, Alias, Batch, Case, Edit, Note, fold_name
from casebayes.web.cases.services import history, storage
from casebayes.web.cases.services.batches import withdraw_batch
from casebayes.web.cases.services.details import details_of, record_former_details
from casebayes.web.cases.services.documents import store_document_withdrawal
from casebayes.web.cases.services.duplicates import check_duplicates
from casebayes.web.cases.services.validation import check_rows
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import LONGEST_TEXT
from casebayes.web.intake.referrals.meanings import reports_as_meant
from casebayes.web.intake.referrals.models import Referral
from casebayes.web.intake.referrals.services import MOST_ALIASES, frame_of

referral_noted = Signal()
"""Sent with the ``user``, the ``referral`` and the ``note`` that holds its text on a case."""
referral_taken_back = Signal()
"""Sent with the ``case`` from which a referral's notes have been deleted."""


@dataclass
class Carried:
    """What an item added to its case. All but ``aliases`` and ``date_of_birth`` are ids."""

    addressed_to: int | None = None
    """The case that its reports named while it waited."""
    notes: list[int] = field(default_factory=list)
    batch: int | None = None
    aliases: list[str] = field(default_factory=list)
    date_of_birth: bool = False
    edits: list[int] = field(default_factory=list)


def carry(user: User, referral: Referral, case: Case, *, with_person: bool) -> int:
    """Its text becomes a note and held reports become reports. Returns how many became a note instead.

    The caller saves the referral.
    """
    carried = Carried(addressed_to=referral.case_id)
    added, unread = _add_reports(user, referral, case, carried)
    if referral.summary:
        notes = _add_notes(user, referral, case, _in_words(referral, case), carried)
        referral_noted.send(Referral, user=user, referral=referral, note=notes[0])
    if unread:
        text = "\n".join(["Reports from intake that could not be added:", *unread])
        _add_notes(user, referral, case, text, carried)
    if with_person:
        _add_person(user, referral, case, carried)
    if referral.urgent:
        # Filing it is no answer to it, and the case's owner may not have seen it.
        raise_reason(case, ReasonKind.RED_FLAG, _identity(referral), f"Urgent referral: {referral.summary}")
    if added is None or referral.summary or unread:
        storage.note_arrivals([case.pk])
    if added is not None:
        history.note_imported(added)
    referral.case, referral.carried = case, asdict(carried)
    return len(unread)


def take_back(user: User, referral: Referral, case: Case, reason: str) -> None:
    """Withdraw its reports and delete the rest, which is about someone else. The caller saves it."""
    carried = Carried(**referral.carried)
    if carried.batch:
        withdraw_batch(user, carried.batch, reason)
    for document in case.documents.filter(note__in=carried.notes, withdrawn=None):
        store_document_withdrawal(user, document, reason)
    case.notes.filter(pk__in=carried.notes).delete()
    case.reason_records.filter(kind=ReasonKind.RED_FLAG, identity=_identity(referral)).delete()
    _remove_person(referral, case, carried)
    storage.note_change(Case.objects.filter(pk=case.pk))
    referral_taken_back.send(Referral, case=case)
    # With no record of where reports were addressed, they stay with those who may see this case.
    if referral.carried or not referral.reference:
        referral.case = Case.objects.filter(pk=carried.addressed_to or 0).first()
    referral.carried = {}


def source_of(note: Note) -> str:
    """Who made the referral whose text a note holds. It is empty for any other note."""
    for referral in Referral.objects.filter(case=note.case_id).exclude(carried={}):
        if note.pk in Carried(**referral.carried).notes:
            return referral.referrer or f"Intake item {referral.pk}"
    return ""


def _identity(referral: Referral) -> str:
    return f"referral:{referral.pk}"


def _in_words(referral: Referral, case: Case) -> str:
    source = ", ".join(filter(None, [referral.referrer, referral.route]))
    title = "Urgent referral" if referral.urgent else "Referral"
    lines = [f"{title}{source and f' ({source})'}: {referral.summary}"]
    if referral.at_risk:
        lines.append(f"Who may be at risk: {referral.at_risk}")
    if referral.date_of_birth and case.subject.date_of_birth not in (None, referral.date_of_birth):
        lines.append(f"The referral gave another date of birth: {day(referral.date_of_birth)}.")
    return "\n".join(lines)


def _add_notes(user: User, referral: Referral, case: Case, text: str, carried: Carried) -> list[Note]:
    parts = (text[start : start + LONGEST_TEXT] for start in range(0, len(text), LONGEST_TEXT))
    notes = [Note.objects.create(case=case, author=user, date=referral.received_on, text=p) for p in parts]
    carried.notes += [note.pk for note in notes]
    return notes


def _add_person(user: User, referral: Referral, case: Case, carried: Carried) -> None:
    """New spellings become aliases, and a date of birth fills a gap. Nothing on file is replaced."""
    subject, former = case.subject, details_of(case)
    held = list(subject.aliases.values_list("folded_name", flat=True))
    known = {"", subject.folded_name, *held}
    new = {fold_name(name): name for name in referral.names if fold_name(name) not in known}
    carried.aliases = list(new.values())[: max(MOST_ALIASES - len(held), 0)]
    for name in carried.aliases:
        Alias.objects.create(subject=subject, name=name)
    if referral.date_of_birth and not subject.date_of_birth:
        subject.date_of_birth, carried.date_of_birth = referral.date_of_birth, True
        subject.save()
    if carried.aliases or carried.date_of_birth:
        edits = Edit.objects.filter(case__subject=subject).values_list("pk", flat=True)
        before = list(edits.all())
        record_former_details(user, case, former)
        carried.edits = list(edits.exclude(pk__in=before))
        subject.cases.update(edits=F("edits") + 1, changed_at=timezone.now())


def _remove_person(referral: Referral, case: Case, carried: Carried) -> None:
    """Leaves no former name behind. What another referral on file says as well passes to that one."""
    subject = case.subject
    for other in Referral.objects.filter(case__subject=subject).exclude(pk=referral.pk).exclude(carried={}):
        theirs, names = Carried(**other.carried), set(map(fold_name, other.names))
        theirs.aliases += [name for name in carried.aliases if fold_name(name) in names]
        carried.aliases = [name for name in carried.aliases if fold_name(name) not in names]
        if carried.date_of_birth and other.date_of_birth == referral.date_of_birth:
            theirs.date_of_birth, carried.date_of_birth = True, False
        other.carried = asdict(theirs)
        other.save()
    subject.aliases.filter(name__in=carried.aliases).delete()
    if carried.date_of_birth and subject.date_of_birth == referral.date_of_birth:
        subject.date_of_birth = None
        subject.save()
    Edit.objects.filter(case__subject=subject, pk__in=carried.edits).delete()
    subject.cases.update(edits=F("edits") + 1, changed_at=timezone.now())


def _add_reports(
    user: User, referral: Referral, case: Case, carried: Carried
) -> tuple[pl.DataFrame | None, list[str]]:
    """The rows that were stored, if any, and a line of text for each that could not be."""
    held = reports_as_meant(referral)
    rows = frame_of(held).with_row_index("line", 1).with_columns(case=pl.lit(case.reference))
    dated = rows.with_columns(pl.col("date", "recorded").str.to_date(), case_id=pl.lit(case.pk, pl.Int64))
    rows, added = history.with_dates_known(dated).drop("case_id"), None
    supplied = {name for cells in held for name in cells}
    problems: dict[int, list[str]] = defaultdict(list)
    while len(rows := rows.filter(~pl.col("line").is_in(list(problems)))):
        try:
            new = check_duplicates(check_rows(user, rows, keep_recorded=True), supplied).new
        except InputError as error:
            if not any(fault.row for fault in error.faults):
                raise
            for fault in error.faults:
                problems[fault.row or 0].append(fault.problem)
        else:
            if len(new.frame):
                batch, added = Batch.objects.create(author=user, published_at=timezone.now()), new.frame
                storage.insert(user, added, batch)
                carried.batch = batch.pk
            break
    return added, [
        "; ".join(f"{name}: {held[line - 1][name]}" for name in REPORT_FIELDS if name in held[line - 1])
        + f" ({'; '.join(found)})"
        for line, found in sorted(problems.items())
    ]
