"""Files wait here between the drop and the save, so that no refused form or lost page loses them."""

import hashlib

from django.db.models import QuerySet
from django.utils import timezone

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Case
from casebayes.web.casework.attachments.services import require_size
from casebayes.web.casework.documents.models import DocumentUpload
from casebayes.web.casework.drafts.models import DRAFTS_KEPT
from casebayes.web.core.access import workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import save_checked, writing
from casebayes.web.core.extraction import extract_text

MOST_UPLOADS = 10


def waiting_uploads(user: User, case: Case) -> QuerySet[DocumentUpload]:
    """With those dropped on a case that has been merged into this one, whose draft is carried on here."""
    return (
        DocumentUpload.objects.filter(case__in=case.with_absorbed(), author=user).defer("data").order_by("pk")
    )


def hold_upload(user: User, case: Case, name: str, data: bytes) -> DocumentUpload:
    """Read a file's text, and keep both. Sending the same file again adds nothing."""
    require_size(len(data))
    digest = hashlib.sha256(data).hexdigest()
    if held := _held_or_room(user, case, name, digest):
        return held
    outcome, text = extract_text(name, data)
    with writing():
        if held := _held_or_room(user, case, name, digest):
            return held
        upload = DocumentUpload(
            case=case, author=user, name=name, sha256=digest, outcome=outcome, text=text, data=data
        )
        save_checked(upload)
    return upload


def drop_upload(user: User, case: Case, upload_id: int) -> None:
    with writing():
        waiting_uploads(user, case).filter(pk=upload_id).delete()


def drop_forgotten() -> None:
    forgotten = DocumentUpload.objects.filter(created_at__lt=timezone.now() - DRAFTS_KEPT)
    if forgotten.exists():
        with writing():
            forgotten.delete()


def _held_or_room(user: User, case: Case, name: str, digest: str) -> DocumentUpload | None:
    workable_case(user, case.pk).require_unmerged()
    waiting = waiting_uploads(user, case)
    if not (held := waiting.filter(name=name, sha256=digest).first()) and waiting.count() >= MOST_UPLOADS:
        problem = f"a document takes up to {MOST_UPLOADS} files here; attach the rest once it is saved"
        raise InputError("The file was not taken:", [Fault("file", problem)])
    return held
