"""Erasing cases: their rows, the copies that jobs and sessions hold, and the bytes left in the files."""

import logging
from collections.abc import Callable, Collection, Sequence
from enum import StrEnum

from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import Error
from django.db.models import F, Q
from django.utils import timezone

from casebayes.web.cases.models import Case, Subject
from casebayes.web.cases.names import NameFinder
from casebayes.web.casework.drafts.models import FormDraft
from casebayes.web.casework.drafts.services import erase_from_drafts
from casebayes.web.casework.people.merge import blank_copies, with_merged
from casebayes.web.core.access import CASE_READERS, SUPERVISORS, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.core.jobs.models import Job, JobFile
from casebayes.web.governance.retention.mentions import Mention, names_in
from casebayes.web.governance.retention.models import Erasure
from casebayes.web.governance.retention.person_rows import holdings, rows_of
from casebayes.web.governance.retention.receipts import write_receipt
from casebayes.web.governance.retention.redaction import GAP, MentionSurvey, redact, survey
from casebayes.web.governance.retention.vacuum import rewrite_files

logger = logging.getLogger(__name__)

_IMPERSONAL_SESSION_KEYS = {auth.SESSION_KEY, auth.BACKEND_SESSION_KEY, auth.HASH_SESSION_KEY}


class Ground(StrEnum):
    """Why a case was erased. The log outlives the case, so it takes a code and no free text."""

    NO_LONGER_NEEDED = "no_longer_needed"
    REQUEST = "request"
    MISTAKE = "mistake"
    ORDER = "order"
    RESTORED = "restored_from_backup"


def erase(
    user: User,
    cases: Sequence[Case],
    ground: Ground,
    found: MentionSurvey | None = None,
    to_redact: Sequence[Mention] = (),
    check: Callable[[], None] = lambda: None,
) -> bool:
    """Erase one person's cases, those merged with them, and subjects left with none.

    ``to_redact`` is chosen from the mentions ``found``. ``check`` runs inside the transaction, and may
    refuse by raising. Returns whether the files are clean.
    """
    SUPERVISORS.require(user)
    found = found or survey(user, cases[0])
    with writing():
        cases = [workable_case(user, case.pk) for case in cases]
        check()
        redact(user, to_redact)
        write_receipt(user, cases, found, to_redact)
        delete_cases(user, cases, ground)
    return scrub()


def delete_cases(user: User | None, cases: Sequence[Case], ground: Ground) -> None:
    """The part of an erasure that is one transaction. It checks no access."""
    with writing():
        chosen = Case.objects.filter(pk__in=[case.pk for case in cases])
        ids = sorted(with_merged(chosen).values_list("pk", flat=True))
        to_delete = Case.objects.filter(pk__in=ids)
        Erasure.objects.bulk_create(Erasure(case_id=c.pk, case_created_at=c.created_at) for c in to_delete)
        blank_copies(ids)
        subjects = set(to_delete.values_list("subject", flat=True))
        _erase_from_drafts(subjects)
        others = Case.objects.filter(subject__in=subjects).exclude(pk__in=ids)
        # Subjects go first, so that whatever listens for their deletion can still see their cases.
        Subject.objects.filter(pk__in=subjects).exclude(pk__in=others.values("subject")).delete()
        to_delete.delete()
        _empty_jobs()
        _empty_sessions()
        for pk in ids:
            record(user, "case.erase", pk, ground=ground)


def scrub() -> bool:
    """Vacuum the database's files after an erasure. False if that must wait; a chore then tries again."""
    try:
        if waiting := list(Erasure.objects.filter(scrubbed=False).values_list("pk", flat=True)):
            if not rewrite_files():
                return False
            with writing():
                Erasure.objects.filter(pk__in=waiting).update(scrubbed=True)
    except Error:
        logger.exception("the database was not rewritten after an erasure; it will be tried again")
        return False
    return True


def _erase_from_drafts(subjects: Collection[int]) -> None:
    elsewhere = FormDraft.objects.filter(ended=False).exclude(case__subject__in=subjects)
    for subject in Subject.objects.filter(pk__in=subjects) if elsewhere.exists() else ():
        held = holdings(subject)
        finder = NameFinder(names_in(held), [case.reference for case in rows_of(held, Case)])
        erase_from_drafts(elsewhere, finder, GAP)


def _empty_jobs() -> None:
    """A workbook or a PDF cannot be searched for a person, so every job that could hold one is emptied."""
    # A modeller's job names nobody, but one marked ``of_cases`` may quote a stored case's rows.
    marked = Q(arguments__of_cases=True) | Q(result__of_cases=True)
    jobs = Job.objects.filter(CASE_READERS.held_by("user") | marked)
    JobFile.objects.filter(job__in=jobs).only("pk").delete()
    jobs.filter(state=Job.State.DONE).update(
        result={"message": "This job finished. Its results were removed when a case was erased."}, step=""
    )
    jobs.filter(state=Job.State.FAILED).update(
        error="This job failed. Its details were removed when a case was erased.", step=""
    )
    jobs.filter(ended_at=None).update(
        state=Job.State.FAILED,
        error="This job was stopped because a case was erased meanwhile. Start it again.",
        arguments={},
        step="",
        attempts=F("attempts") + 1,
        ended_at=timezone.now(),
    )


def _empty_sessions() -> None:
    """Strip every session to its sign-in, since a pending message could name the erased person."""
    for session in Session.objects.all():
        held = session.get_decoded()
        kept = {key: value for key, value in held.items() if key in _IMPERSONAL_SESSION_KEYS}
        if kept != held or not held:
            Session.objects.filter(pk=session.pk).update(session_data=SessionStore().encode(kept))
