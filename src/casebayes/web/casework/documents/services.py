"""Storing a document with its files and its facts: all of it, or none."""

import datetime
from collections.abc import Collection, Sequence

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError, quote, suggest
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.web.cases.models import LONGEST_DOCUMENT, Case, Handling, Note, SourceDocument
from casebayes.web.cases.services.documents import require_standing
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.reports import store_rows
from casebayes.web.cases.services.validation import CIRCUMSTANCE_PREFIX, CheckedRows, retry_if_stale
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.documents.facts import Fact, check_facts, starts_restraint
from casebayes.web.casework.documents.uploads import waiting_uploads
from casebayes.web.casework.people.circumstances import enter_key_dates, restraint_faults
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.access import among, visible_cases, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import field_faults, writing
from casebayes.web.core.extraction import Extracted, Outcome

_REFUSED = "Nothing was saved:"


@retry_if_stale
def enter_document(
    user: User,
    case: Case,
    *,
    date: datetime.date,
    origin: str,
    grade: str = "",
    handling: str = Handling.CONDITIONS,
    nature: str = "",
    text: str = "",
    note: Note | None = None,
    uploads: Collection[int] = (),
    facts: Sequence[Fact] = (),
    key: str = "",
) -> SourceDocument:
    """Keep a document, and add a row for each fact. ``uploads`` are the ids of files that wait for it.

    If the case already has a document under this ``key``, that one is returned and nothing is added.
    """
    case = workable_case(user, case.pk)
    source = {"date": date, "origin": origin.strip(), "grade": grade, "handling": handling, "nature": nature}
    document = SourceDocument(case=case, author=user, created_at=timezone.now(), text=text, key=key, **source)
    _check_source(document)
    checked = _check(user, document, facts) if facts else None
    with writing():
        workable_case(user, case.pk).require_unmerged()
        if key and (held := case.documents.filter(key=key).first()):
            return held
        if note:
            _require_unread(user, case, note)
            document.note = note
        document.save()
        record(user, "document.add", case, document=document)
        _attach_uploads(user, document, uploads)
        Case.objects.filter(pk=case.pk).update(changed_at=timezone.now())
        if checked:
            _store(user, document, facts, checked)
    refresh_after_write(case)
    return document


@retry_if_stale
def add_facts(user: User, document: SourceDocument, facts: Sequence[Fact]) -> None:
    """Add facts that were missed at first. They take the document's source, as the others did."""
    require_standing(user, document)
    if not facts:
        raise InputError(_REFUSED, [Fault("facts", "choose at least one fact")])
    checked = _check(user, document, facts)
    with writing():
        require_standing(user, document)
        _store(user, document, facts, checked)
    refresh_after_write(document.case)


def notes_to_enter(user: User, case: Case) -> QuerySet[Note]:
    """With those of cases merged into this one, which keep their notes and take no more facts."""
    return Note.objects.filter(among(visible_cases(user)), case__in=case.with_absorbed())


def _check_source(document: SourceDocument) -> None:
    """Also spells the grade as the model does."""
    model, faults = live_version(document.case.model_id).definition, field_faults(document)
    if document.date > timezone.localdate():
        faults.append(Fault("date", f"{document.date} is in the future"))
    if len(document.text) > LONGEST_DOCUMENT:
        faults.append(Fault("text", f"is over {LONGEST_DOCUMENT:,} characters; attach it as a file"))
    if grade := Vocabulary.of(model).grade(document.grade):
        document.grade = grade
    elif given := document.grade:
        faults.append(
            Fault("grade", f"{quote(given)} is not a grade of this model; {suggest(given, model.grades)}")
        )
    if faults:
        raise InputError(_REFUSED, faults)


def _check(user: User, document: SourceDocument, facts: Sequence[Fact]) -> CheckedRows:
    checked, model = check_facts(user, document, facts), live_version(document.case.model_id).definition
    faults: list[Fault] = []
    for fact, row in zip(facts, checked.frame.iter_rows(named=True), strict=True):
        if starts_restraint(row["signal"], row["value"], model):
            found = restraint_faults(row["date"], fact.check_on, fact.release_on)
        else:
            given = [name for name in ("release_on", "check_on") if getattr(fact, name)]
            found = [
                Fault(name, "only the start of a restraint, such as custody, takes this") for name in given
            ]
        faults += [fault.at_row(row["line"], fault.field) for fault in found]
    if faults:
        raise InputError(_REFUSED, faults)
    return checked


def _require_unread(user: User, case: Case, note: Note) -> None:
    if not notes_to_enter(user, case).filter(pk=note.pk).exists():
        raise InputError("That note is no longer on this case, so nothing was saved.")
    if entered := note.documents.filter(withdrawn=None).first():
        raise InputError(
            f"{entered.author} has entered this as a document meanwhile, so nothing was saved. "
            "Find it on the timeline, and add to it any facts that it lacks."
        )


def _attach_uploads(user: User, document: SourceDocument, ids: Collection[int]) -> None:
    uploads = waiting_uploads(user, document.case).filter(pk__in=ids)
    if uploads.count() != len(set(ids)):
        problem = (
            "a file on this page has since been removed, or saved with another document; check those left"
        )
        raise InputError(_REFUSED, [Fault("file", problem)])
    for upload in uploads.iterator():
        attach(
            user, document, upload.name, bytes(upload.data), Extracted(Outcome(upload.outcome), upload.text)
        )
    uploads.delete()


def _store(user: User, document: SourceDocument, facts: Sequence[Fact], checked: CheckedRows) -> None:
    case = document.case
    model, added = (
        live_version(case.model_id).definition,
        case.reports.filter(pk__gt=case.reports.latest("pk").pk),
    )
    store_rows(user, checked)
    pairs = zip(facts, added.order_by("pk"), strict=True)
    for fact, report in sorted(pairs, key=lambda pair: pair[1].date):
        if report.signal.startswith(CIRCUMSTANCE_PREFIX):
            enter_key_dates(user, report, model, fact.check_on, fact.release_on, fact.what or "")
    # By now these include the row of any release date, which is to go if the document does.
    document.reports.add(*added.all())
