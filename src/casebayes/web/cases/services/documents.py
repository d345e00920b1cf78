"""Withdrawing a document as a whole, and keeping hold of its rows. ``casework.documents`` enters one."""

from collections.abc import Iterable

from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.cases.models import Case, SourceDocument
from casebayes.web.cases.services.estimates import refresh_after_write
from casebayes.web.cases.services.reports import store_withdrawal
from casebayes.web.core.access import workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import chunks, require_reason, writing


def withdraw_document(user: User, document: SourceDocument, reason: str) -> None:
    """End the effect of the rows that rest on it alone, from today. It stays on file, as they do."""
    with writing():
        store_document_withdrawal(user, document, reason)
    refresh_after_write(Case.objects.filter(pk=document.case_id))


def store_document_withdrawal(user: User, document: SourceDocument, reason: str) -> None:
    """Call it inside ``writing()``, and refresh the estimate after the commit."""
    reason, case = require_reason(reason), require_standing(user, document)
    # Asked afresh each time, since withdrawing one row can cancel a key date and so withdraw another.
    while report := document.sole_reports.first():
        store_withdrawal(user, report, reason)
    case.documents.filter(pk=document.pk).update(
        withdrawn=timezone.localdate(), withdrawn_by=user, withdrawal_reason=reason
    )
    Case.objects.filter(pk=case.pk).update(changed_at=timezone.now())
    record(user, "document.withdraw", case, document=document)


def pass_on_documents(successions: Iterable[tuple[int, int]]) -> None:
    """Given the ids of rows and of those that take their places, put each in its forerunner's documents."""
    links, successors = SourceDocument.reports.through, dict(successions)
    for some in chunks(list(successors)):
        held = links.objects.filter(report__in=some).values_list("sourcedocument", "report")
        passed = [links(sourcedocument_id=pk, report_id=successors[report_id]) for pk, report_id in held]
        links.objects.bulk_create(passed, ignore_conflicts=True)


def require_standing(user: User, document: SourceDocument) -> Case:
    """The document's case, if the user may still change both."""
    case = workable_case(user, document.case_id)
    case.require_unmerged()
    if not case.documents.filter(pk=document.pk, withdrawn=None).exists():
        raise InputError("That document has been withdrawn or moved meanwhile. Look at the case again.")
    return case
