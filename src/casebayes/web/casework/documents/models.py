from django.db import models

from casebayes.web.cases.models.case import CaseRecord
from casebayes.web.core.extraction import Outcome


class DocumentUpload(CaseRecord):
    """A file that its author has dropped on the page, and has yet to save with a document."""

    name = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    outcome = models.CharField(max_length=20, choices=[(each.value, each.value) for each in Outcome])
    text = models.TextField(blank=True)
    data = models.BinaryField()

    @property
    def problem(self) -> str:
        return Outcome(self.outcome).problem
