"""Attaching, reading and removing files. A chore reads their text, away from the pages."""

import hashlib
from pathlib import PureWindowsPath

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from casebayes.errors import Fault, InputError
from casebayes.web.cases.models import Report
from casebayes.web.casework.attachments.models import (
    Attachment,
    AttachmentText,
    Content,
    Holder,
    holder_field,
)
from casebayes.web.casework.search.indexing import forget
from casebayes.web.core.access import SUPERVISORS, visible_case, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import save_checked, writing
from casebayes.web.core.extraction import Extracted, Outcome

MOST_MEGABYTES = 20
MOST_BYTES = MOST_MEGABYTES * 2**20
MOST_FILES = 500


def attach(user: User, holder: Holder, name: str, data: bytes, read: Extracted | None = None) -> Attachment:
    """Keep a file, with its text if that has been ``read`` already. Sending it again adds nothing."""
    require_size(len(data))
    # Unprintable characters include those that would reverse a name to disguise its ending.
    name = "".join(filter(str.isprintable, PureWindowsPath(name).name)).strip() or "unnamed"
    digest = hashlib.sha256(data).hexdigest()
    with writing():
        case = workable_case(user, holder.case_id)
        case.require_unmerged()
        held = {holder_field(holder): _as_it_stands(holder)}
        if same := case.attachments.filter(sha256=digest, name=name, **held).first():
            return same
        if case.attachments.count() >= MOST_FILES:
            raise InputError(f"This case has {MOST_FILES} files, which is the most.")
        attachment = Attachment(case=case, author=user, name=name, size=len(data), sha256=digest, **held)
        save_checked(attachment)
        Content.objects.create(attachment=attachment, data=data)
        known = read._asdict() if read and read.outcome != Outcome.INTERRUPTED else {}
        AttachmentText.objects.create(file=attachment, **known)
        record(user, "attachment.add", case, attachment=attachment, size=len(data))
    return attachment


def require_size(size: int) -> None:
    if not 0 < size <= MOST_BYTES:
        problem = f"the file is over {MOST_MEGABYTES} MB, which is the most" if size else "the file is empty"
        raise InputError("Nothing was attached:", [Fault("file", problem)])


def download(user: User, attachment: Attachment) -> HttpResponse:
    """The file as a download. Whatever it holds, no browser will show or run it."""
    record(user, "attachment.download", visible_case(user, attachment.case_id), attachment=attachment)
    headers = {
        "Content-Disposition": content_disposition_header(True, attachment.name),
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(attachment.content.data, "application/octet-stream", headers=headers)


def may_remove(user: User, attachment: Attachment) -> bool:
    return SUPERVISORS.admits(user) or user.pk == attachment.author_id


def remove(user: User, attachment: Attachment) -> None:
    """Delete a file, such as one put on the wrong case. The log keeps the fact."""
    with writing():
        case = workable_case(user, attachment.case_id)
        if not may_remove(user, attachment):
            raise PermissionDenied
        record(user, "attachment.remove", case, attachment=attachment)
        case.attachments.filter(pk=attachment.pk).delete()
        forget(case.pk)


def follow_correction(report: Report, correction: Report | None, **_: object) -> None:
    """A corrected report's files go to the version that counts."""
    if correction:
        report.attachments.update(report=correction)


def _as_it_stands(holder: Holder) -> Holder:
    """The page may have shown a report that has been corrected since."""
    while isinstance(holder, Report) and (later := holder.corrections.first()):
        holder = later
    return holder
