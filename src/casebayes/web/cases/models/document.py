from django.db import models

from casebayes.web.cases.models.case import Case, CaseRecord, long_text
from casebayes.web.cases.models.management import Note
from casebayes.web.cases.models.report import Handling, Nature, Report
from casebayes.web.core.accounts.models import User
from casebayes.web.core.database import WrittenOnce

LONGEST_DOCUMENT = 200_000


class SourceDocument(CaseRecord, WrittenOnce):
    """Something that the unit was sent or told, kept with the rows that were read in it.

    The original is its ``text`` and its attachments, or else a ``note`` and the note's attachments.
    """

    case = models.ForeignKey(Case, models.CASCADE, related_name="documents")
    date = models.DateField()
    origin = models.CharField(max_length=200)
    grade = models.CharField(max_length=40, blank=True)
    handling = models.CharField(max_length=1, choices=Handling.choices, default=Handling.CONDITIONS)
    nature = models.CharField(max_length=10, choices=Nature.choices, blank=True)
    text = models.TextField(max_length=LONGEST_DOCUMENT, blank=True)
    note = models.ForeignKey(Note, models.CASCADE, null=True, blank=True, related_name="documents")
    key = models.CharField(max_length=200, blank=True)
    """The sender's own name for it. A case takes each key once."""
    reports = models.ManyToManyField(Report, related_name="documents", blank=True)
    """With their corrections, and the copies that a merge made on another case."""

    withdrawn = models.DateField(null=True, blank=True)
    withdrawn_by = models.ForeignKey(
        User, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )
    withdrawal_reason = long_text(blank=True)

    @property
    def standing_reports(self) -> models.QuerySet[Report]:
        return self.reports.filter(case=self.case_id, withdrawn=None).order_by("date", "pk")

    @property
    def sole_reports(self) -> models.QuerySet[Report]:
        """The standing rows that rest on it alone. After a merge, two documents can share a row."""
        others = SourceDocument.objects.filter(case=self.case_id, withdrawn=None).exclude(pk=self.pk)
        return self.standing_reports.exclude(documents__in=others)
