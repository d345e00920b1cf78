from casebayes.web.casework.attachments.models import Attachment, AttachmentText
from casebayes.web.casework.search.indexing import mark_stale
from casebayes.web.core.extraction.stored import read_waiting
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=2)
def read_attachments() -> None:
    read_waiting(AttachmentText, lambda pk: mark_stale(Attachment.objects.get(pk=pk).case_id))
