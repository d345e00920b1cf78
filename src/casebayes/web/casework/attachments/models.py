from django.db import models
from django.db.models import Q

from casebayes.web.cases.models import Note, Report, SourceDocument
from casebayes.web.cases.models.case import CaseRecord
from casebayes.web.core.extraction.stored import FileText

Holder = Report | Note | SourceDocument


def holder_field(holder: Holder) -> str:
    """The name of the field that links a file to it."""
    return {Report: "report", Note: "note", SourceDocument: "document"}[type(holder)]


class Attachment(CaseRecord):
    """A file on one report, one note or one document."""

    report = models.ForeignKey(Report, models.CASCADE, null=True, blank=True, related_name="attachments")
    note = models.ForeignKey(Note, models.CASCADE, null=True, blank=True, related_name="attachments")
    document = models.ForeignKey(
        SourceDocument, models.CASCADE, null=True, blank=True, related_name="attachments"
    )
    name = models.CharField(max_length=200)
    size = models.PositiveIntegerField()
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(report__isnull=False, note=None, document=None)
                | Q(report=None, note__isnull=False, document=None)
                | Q(report=None, note=None, document__isnull=False),
                name="attachment_has_one_holder",
            )
        ]


class Content(models.Model):
    """Kept apart, so that listing attachments never loads them."""

    attachment = models.OneToOneField(Attachment, models.CASCADE, primary_key=True, related_name="content")
    data = models.BinaryField()


class AttachmentText(FileText):
    NAME_AND_DATA = ("file__name", "file__content__data")

    file = models.OneToOneField(Attachment, models.CASCADE, primary_key=True, related_name="extracted")

    class Meta:
        verbose_name = "attached file"
