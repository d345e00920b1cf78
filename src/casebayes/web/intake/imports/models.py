"""An import's state, its file until the import ends, and the mappings that are kept for later files."""

from datetime import timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from casebayes.web.cases.models import Batch
from casebayes.web.catalogue.models import CaseModel
from casebayes.web.core.accounts.models import Team, User
from casebayes.web.core.jobs.models import Job

KEPT_UNTOUCHED = timedelta(hours=2)


class Import(models.Model):
    """One file on its way in. Once it has ended, only counts remain.

    Whom a file is about is not known until it is read, so every erasure ends every unfinished import.
    The file's name is never kept, since that can name a person.
    """

    class Kind(models.TextChoices):
        REPORTS = "reports"
        CASES = "cases"

    class State(models.TextChoices):
        CHECKING = "checking"
        FAULTY = "faulty", "Needs attention"
        READY = "ready", "Ready to import"
        IMPORTING = "importing"
        DONE = "done", "Imported"
        DISCARDED = "discarded"
        UNDONE = "undone"

    user = models.ForeignKey(User, models.PROTECT, related_name="imports")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    state = models.CharField(max_length=10, choices=State.choices, default=State.CHECKING)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)
    choices = models.JSONField(default=dict)
    """How the user wants the file read: the fields of ``reading.ImportOptions``."""
    findings = models.JSONField(default=dict)
    """The preview and the faults, which quote the file."""
    counts = models.JSONField(default=dict)
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="+")
    """The reports that it stored."""

    def get_absolute_url(self) -> str:
        return reverse("imports:review", args=[self.pk])


class ImportFile(models.Model):
    """The file as it was sent or, with a ``basis``, its rows as the check left them."""

    owner = models.ForeignKey(Import, models.CASCADE, related_name="files")
    data = models.BinaryField()
    basis = models.JSONField(null=True)
    """What the check rested on."""


class SavedMapping(models.Model):
    """How a team's own spreadsheet is read: which column is which, and what its words mean."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Import.Kind.choices)
    name = models.CharField(max_length=80)
    text = models.TextField()
    """As TOML, which ``--mapping`` reads."""
    digest = models.CharField(max_length=64)
    """Of the headings of the file that it was made for."""
    model = models.ForeignKey(CaseModel, models.SET_NULL, null=True, related_name="+")
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "kind", "name"], name="one_mapping_per_name")]


AT_WORK = (Import.State.CHECKING, Import.State.IMPORTING)
ENDED = (Import.State.DONE, Import.State.DISCARDED, Import.State.UNDONE)
